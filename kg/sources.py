"""Reads a source with the options that earlier builds stored for it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from kg.readers import ReadOptions, ReadResult, ReadSummary, get_default_source, read_reports
from kg.store import Store
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term

if TYPE_CHECKING:
    import pandas as pd

type Source = Path | pd.DataFrame

SOURCES_SETTING = "sources"
DATAFRAME_ORIGIN = "DataFrame"
# These also apply to another source with the same columns, whose sheets and date order may differ.
_COLUMN_OPTIONS = ("text", "id", "date")
# The encoding is not remembered: a wrong one can decode a later export without an error.
_REMEMBERED_OPTIONS = (*_COLUMN_OPTIONS, "sheet", "date_order")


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


def read_source(source: Source, options: ReadOptions, history: SourceHistory) -> tuple[ReadResult, SourceRecord]:
    """Read `source`, taking unset options from its last read, or else from a source with the same columns."""
    origin = None if options.source else _get_origin(source)
    record = history.records.get(options.source or get_default_source(source))
    # Unnamed DataFrames share one source name, but need not share their columns.
    if record and origin != DATAFRAME_ORIGIN:
        options = _fill_options(options, record.options, _REMEMBERED_OPTIONS)
        result = read_reports(source, options)
    else:
        result, options = _read_new_source(source, options, history)

    columns = _normalize_columns(result.summary)
    excluded = [name for name in list_columns(result.summary) if normalize_term(name) in history.excluded_columns]
    if missing := sorted(set(excluded) - set(result.summary.excluded_columns)):
        result = read_reports(source, replace(options, exclude=(*options.exclude, *missing)))

    summary = result.summary
    id_columns = [summary.id_column] if summary.id_column else [*summary.text_columns, summary.date_column or ""]
    remembered = _fill_options(ReadOptions(), options, _REMEMBERED_OPTIONS)
    return result, SourceRecord(origin, remembered, columns, list(map(normalize_term, id_columns)))


def _read_new_source(source: Source, options: ReadOptions, history: SourceHistory) -> tuple[ReadResult, ReadOptions]:
    """Read `source` with the column options of a source that has the same columns, if any; also return the options."""
    # The columns are known only after a read, which can fail without those options, so each set is tried.
    candidates = dict.fromkeys(
        (_fill_options(options, record.options, _COLUMN_OPTIONS), tuple(record.columns))
        for record in history.records.values()
    )
    for candidate, columns in candidates:
        if candidate != options:
            with suppress(SafetyKgError):
                result = read_reports(source, candidate)
                if _normalize_columns(result.summary) == list(columns):
                    return result, candidate
    return read_reports(source, options), options


def _get_origin(source: Source) -> str:
    return str(source.resolve()) if isinstance(source, Path) else DATAFRAME_ORIGIN


def _normalize_columns(summary: ReadSummary) -> list[str]:
    return sorted(set(map(normalize_term, list_columns(summary))))


def _fill_options(options: ReadOptions, defaults: ReadOptions, names: Iterable[str]) -> ReadOptions:
    """Return `options`, with each unset option in `names` taken from `defaults`."""
    return replace(options, **{name: getattr(options, name) or getattr(defaults, name) for name in names})
