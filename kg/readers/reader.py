"""Dispatches on the format of a source, and runs the stages of a read."""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from kg.readers.cells import has_unstorable, replace_unstorable
from kg.readers.columns import Layout
from kg.readers.dates import DATE_ORDERS
from kg.readers.delimited import is_tab_delimited, read_delimited
from kg.readers.documents import DOCUMENT_SUFFIXES, read_directory, read_document
from kg.readers.files import FileError, read_bytes, read_text
from kg.readers.identity import assign_ids
from kg.readers.objects import read_dataframe, read_json
from kg.readers.records import Column, ReadOptions, ReadResult, ReadSummary, Table
from kg.readers.rows import create_reports
from kg.readers.sheets import NoReportsError, select_layouts
from ontology.errors import SafetyKgError

if TYPE_CHECKING:
    import pandas as pd

DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_DEFAULT_OPTIONS = ReadOptions()


def get_default_source(source: Path | pd.DataFrame) -> str:
    """Return the name of a file or directory, or "dataframe"."""
    if not isinstance(source, Path):
        return "dataframe"
    # Unlike `resolve`, `abspath` keeps the name of a symbolic link.
    name = Path(os.path.abspath(source)).name  # noqa: PTH100
    return replace_unstorable(unicodedata.normalize("NFC", name))


def read_reports(source: Path | pd.DataFrame, options: ReadOptions = _DEFAULT_OPTIONS) -> ReadResult:
    """Read a file, a directory of documents or a DataFrame.

    Raises:
        SafetyKgError: `source` is unreadable or ambiguous, or `options` do not fit it.
    """
    if options.date_order not in (None, *DATE_ORDERS):
        raise SafetyKgError(f"--date-order {options.date_order!r} is not one of {', '.join(DATE_ORDERS)}")
    summary = ReadSummary(options.source or get_default_source(source))
    try:
        tables = _read_tables(source, options) if isinstance(source, Path) else [read_dataframe(source)]
        for table in tables:
            _replace_unstorable_cells(table)
        layouts = select_layouts(tables, options, summary)
        _summarize_layouts(layouts, summary)
        reports = create_reports(layouts, options.date_order, summary)
        if not reports:
            raise NoReportsError(summary)
        reports = assign_ids(reports, summary, is_id_named=options.id is not None)
    except SafetyKgError as error:
        raise SafetyKgError(f"{source if isinstance(source, Path) else 'DataFrame'}: {error}") from error
    summary.report_count = len(reports)
    summary.undated_count = sum(report.date is None for report in reports)
    return ReadResult(reports, summary)


def _read_tables(path: Path, options: ReadOptions) -> list[Table]:
    if path.is_dir():
        return [read_directory(path, options.encoding)]
    if not path.exists():
        raise FileError("no such file or directory; check the path")
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in DELIMITED_SUFFIXES or (suffix == ".txt" and is_tab_delimited(read_text(path, options.encoding))):
        return [read_delimited(read_text(path, options.encoding), options)]
    if suffix in JSON_SUFFIXES:
        return [read_json(read_text(path, options.encoding), options)]
    if suffix in WORKBOOK_SUFFIXES:
        from kg.readers.workbook import read_workbook

        return read_workbook(read_bytes(path), options, has_merged_cells=suffix != ".ods")
    if suffix in DOCUMENT_SUFFIXES:
        return [read_document(path, options.encoding)]
    suffixes = ", ".join((*DELIMITED_SUFFIXES, *WORKBOOK_SUFFIXES, *JSON_SUFFIXES, *DOCUMENT_SUFFIXES))
    raise FileError(f"the extension {suffix!r} is not supported; use one of {suffixes}")


def _replace_unstorable_cells(table: Table) -> None:
    for column in table.columns:
        column.name = replace_unstorable(column.name)
        if has_unstorable(column.cells):
            column.cells = list(map(replace_unstorable, column.cells))
            table.notes.append(f"NUL characters or lone surrogates in {column.name!r} are replaced with U+FFFD.")


def _summarize_layouts(layouts: list[Layout], summary: ReadSummary) -> None:
    def list_names(columns: Iterable[Column | None]) -> list[str]:
        return list(dict.fromkeys(column.name for column in columns if column))

    summary.text_columns = list_names(column for layout in layouts for column in layout.text)
    summary.other_columns = list_names(column for layout in layouts for column in layout.other)
    summary.excluded_columns = list_names(column for layout in layouts for column in layout.excluded)
    summary.id_column = ", ".join(list_names(layout.id for layout in layouts)) or None
    summary.date_column = ", ".join(list_names(layout.date for layout in layouts)) or None
    for layout in layouts:
        sheet = layout.table.sheet
        summary.sheets_read += [sheet] if sheet else []
        summary.notes += [f"Sheet {sheet!r}: {note}" if sheet else note for note in layout.table.notes]
