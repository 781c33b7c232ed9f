"""The options and results of a read, and the table to which every format is converted."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from kg.report import Report

DateOrder = Literal["dmy", "mdy", "ymd"]
MAX_EXAMPLE_COUNT = 10


class ReadOptions(Struct, frozen=True, omit_defaults=True):
    """Overrides of what is otherwise detected. Column and sheet names match regardless of case and padding."""

    text: tuple[str, ...] = ()
    id: str | None = None
    date: str | None = None
    sheet: tuple[str, ...] = ()
    encoding: str | None = None
    date_order: DateOrder | None = None
    source: str | None = None
    exclude: tuple[str, ...] = ()


class SkippedRows(Struct):
    """The rows skipped for one reason; `rows` locates the first few: "7", "Sheet2!7" or a document's path."""

    count: int = 0
    rows: list[str] = []


class ReadSummary(Struct):
    """How a source was read: `row_count` = `report_count` + `merged_count` + `skipped_count`."""

    source: str
    report_count: int = 0
    text_columns: list[str] = []
    id_column: str | None = None
    date_column: str | None = None
    other_columns: list[str] = []
    excluded_columns: list[str] = []
    sheets_read: list[str] = []
    sheets_skipped: dict[str, str] = {}
    row_count: int = 0
    merged_count: int = 0
    skipped: dict[str, SkippedRows] = {}
    undated_count: int = 0
    notes: list[str] = []

    @property
    def skipped_count(self) -> int:
        return sum(rows.count for rows in self.skipped.values())

    def add_rejected_rows(self, table: Table) -> None:
        for reason, location in table.rejected_rows:
            self.add_skipped_row(reason, table.format_location(location))

    def add_skipped_row(self, reason: str, location: str) -> None:
        skipped_rows = self.skipped.setdefault(reason, SkippedRows())
        skipped_rows.count += 1
        if len(skipped_rows.rows) < MAX_EXAMPLE_COUNT:
            skipped_rows.rows.append(location)


class ReadResult(Struct, frozen=True):
    """The reports of one source, in its order."""

    reports: list[Report]
    summary: ReadSummary


class Column(Struct, eq=False):
    """`name` is unique in its table; `header` is the column's own header cell, or "" if it has none."""

    name: str
    header: str
    cells: Sequence[str]
    holds_lists: bool = False


class Table(Struct, eq=False):
    """`locations` has a row number or path for each row; `rejected_rows` has (reason, location) for those left out."""

    columns: list[Column]
    locations: Sequence[int | str]
    sheet: str | None = None
    is_hidden: bool = False
    holds_documents: bool = False
    rejected_rows: list[tuple[str, int | str]] = []
    notes: list[str] = []

    def format_location(self, location: int | str) -> str:
        return f"{self.sheet}!{location}" if self.sheet else str(location)
