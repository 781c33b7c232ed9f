"""What every question returns."""

from collections.abc import Sequence

from msgspec import Struct

from ontology.errors import SafetyKgError


class Answer[Row](Struct, frozen=True):
    """`title` names the concepts that were matched; `notes` state the filters and the limits of the answer."""

    title: str
    columns: Sequence[str]
    rows: list[Row]
    notes: list[str]


def build_answer[Row: Struct](title: str, row_type: type[Row], rows: list[Row], notes: list[str]) -> Answer[Row]:
    return Answer(title, row_type.__struct_fields__, rows, notes)


def check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise SafetyKgError(f"limit must be 1 or more, not {limit}.")


def format_count(count: int, noun: str = "report") -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
