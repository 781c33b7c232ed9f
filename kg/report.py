"""A report as a reader gives it."""

import datetime

from msgspec import Struct


class Section(Struct, frozen=True, array_like=True, gc=False):
    """The offset in `Report.text` at which the text of `column` starts."""

    column: str
    start: int


class Report(Struct, frozen=True, gc=False):
    """`source_id` is unique within `source`; `fields` holds the non-empty cells of the remaining columns."""

    source: str
    source_id: str
    text: str
    date: datetime.date | None = None
    sections: tuple[Section, ...] = ()
    fields: dict[str, str] = {}
