"""Reading a source with the choices that earlier builds made for it."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from kg.readers import ReadOptions, ReadResult, ReadSummary, get_default_source, read_reports
from kg.store import Store
from ontology.normalization import normalize_term

if TYPE_CHECKING:
    import pandas as pd

type Source = Path | pd.DataFrame

SOURCES_SETTING = "sources"
DATAFRAME_ORIGIN = "DataFrame"
# The encoding is not remembered: a wrong one can decode a later export without an error.
_REMEMBERED_OPTIONS = ("text", "id", "date", "sheet", "date_order")


class SourceRecord(Struct, frozen=True):
    """The last read of a source.

    Attributes:
        origin: The file's path, or `DATAFRAME_ORIGIN`; None where the user named the source.
        options: The options that the user set.
        columns: The normalised names of all columns.
        id_columns: The columns that its ids came from, or were computed from.
    """

    origin: str | None
    options: ReadOptions
    columns: list[str]
    id_columns: list[str]


class SourceHistory(Struct):
    """`excluded_columns` holds normalised names, and applies to every source."""

    records: dict[str, SourceRecord] = {}
    excluded_columns: list[str] = []


def build_read_options(keywords: Mapping[str, Any]) -> ReadOptions:
    """Convert keywords, in which a repeatable option may be one name, several or None."""
    names = {name: keywords.get(name) or () for name in ("text", "sheet", "exclude")}
    tuples = {name: (value,) if isinstance(value, str) else tuple(value) for name, value in names.items()}
    return ReadOptions(**{**keywords, **tuples})


def load_source_history(store: Store) -> SourceHistory:
    return store.get_setting(SOURCES_SETTING, SourceHistory) or SourceHistory()


def list_columns(summary: ReadSummary) -> list[str]:
    names = (*summary.text_columns, summary.id_column, summary.date_column, *summary.other_columns)
    return [name for name in (*names, *summary.excluded_columns) if name]


def _fill_options(options: ReadOptions, record: SourceRecord | None) -> ReadOptions:
    names = [name for name in _REMEMBERED_OPTIONS if record and not getattr(options, name)]
    return replace(options, **{name: getattr(record.options, name) for name in names}) if record else options


def read_source(source: Source, options: ReadOptions, history: SourceHistory) -> tuple[ReadResult, SourceRecord]:
    """Read `source`, taking unset options from its last read, or else from a source with the same columns."""
    origin = None if options.source else str(source.resolve()) if isinstance(source, Path) else DATAFRAME_ORIGIN
    # Unnamed DataFrames share one source name, but need not share their columns.
    record = None if origin == DATAFRAME_ORIGIN else history.records.get(options.source or get_default_source(source))
    options = _fill_options(options, record)
    result = read_reports(source, options)

    names = {normalize_term(name): name for name in list_columns(result.summary)}
    if record is None:
        record = next((other for other in history.records.values() if other.columns == sorted(names)), None)
        # Another file's sheets and date order say nothing about this one.
        record = record and replace(record, options=replace(record.options, sheet=(), date_order=None))
    excluded = {names[name] for name in history.excluded_columns if name in names}
    final_options = _fill_options(options, record)
    if missing := excluded - set(result.summary.excluded_columns):
        final_options = replace(final_options, exclude=(*options.exclude, *sorted(missing)))
    if final_options != options:
        result = read_reports(source, final_options)

    summary = result.summary
    id_columns = [summary.id_column] if summary.id_column else [*summary.text_columns, summary.date_column or ""]
    remembered = ReadOptions(**{name: getattr(final_options, name) for name in _REMEMBERED_OPTIONS})
    return result, SourceRecord(origin, remembered, sorted(names), [normalize_term(name) for name in id_columns])
