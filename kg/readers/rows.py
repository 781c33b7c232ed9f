"""Converts the rows of the chosen tables to reports."""

import datetime
from collections.abc import Iterator, Sequence
from itertools import repeat

from kg.readers.columns import Layout
from kg.readers.dates import is_month_only, parse_dates
from kg.readers.files import MAX_REPORT_LENGTH
from kg.readers.records import Column, DateOrder, ReadSummary
from kg.report import Report, Section

SECTION_SEPARATOR = "\n\n"
MIN_COPY_LENGTH = 80


def create_reports(layouts: list[Layout], date_order: DateOrder | None, summary: ReadSummary) -> list[Report]:
    """Return a report for each row that has text, with a blank `source_id` where the row has no id."""
    # The sheets of a workbook share one date order, so that one sheet's dates resolve another's.
    date_cells = [cell for layout in layouts if layout.date for cell in layout.date.cells if cell.strip()]
    dates = parse_dates(dict.fromkeys(date_cells), date_order)
    if invalid_cells := [cell for cell in date_cells if cell not in dates]:
        summary.notes.append(
            f"{len(invalid_cells):,} dates, such as {invalid_cells[0][:40]!r}, cannot be read, so those reports have "
            "no date; correct them, or name another column with --date."
        )
    if any(map(is_month_only, dates)):
        summary.notes.append("Dates that give only a month are read as its first day.")
    reports: list[Report] = []
    for layout in layouts:
        sheet_reports = list(_convert_rows(layout, dates, summary))
        reports += _drop_copies(sheet_reports, reports, summary)
    return reports


def _drop_copies(sheet_reports: list[Report], earlier_reports: list[Report], summary: ReadSummary) -> list[Report]:
    """Merge the rows that were copied from an earlier sheet, which have no id to merge by."""
    earlier_keys = {(report.text, report.date) for report in earlier_reports}
    # Two sites can each report "Slipped on ice." on one day, but they do not write the same paragraph.
    new_reports = [
        report
        for report in sheet_reports
        if report.source_id or len(report.text) < MIN_COPY_LENGTH or (report.text, report.date) not in earlier_keys
    ]
    summary.merged_count += len(sheet_reports) - len(new_reports)
    return new_reports


def _convert_rows(layout: Layout, dates: dict[str, datetime.date], summary: ReadSummary) -> Iterator[Report]:
    table = layout.table
    summary.row_count += len(table.locations) + len(table.rejected_rows)
    summary.add_rejected_rows(table)
    text_names = [column.name for column in layout.text]
    field_names = [column.name for column in layout.other]
    for location, source_id, date_cell, text_cells, field_cells in zip(
        table.locations,
        _get_cells(layout.id),
        _get_cells(layout.date),
        zip(*(column.cells for column in layout.text), strict=True),
        zip(*(map(str.strip, column.cells) for column in layout.other), strict=True) if layout.other else repeat(()),
        strict=False,
    ):
        text, sections = _join_sections(text_names, text_cells)
        if not text:
            summary.add_skipped_row("has no text", table.format_location(location))
        elif len(text) > MAX_REPORT_LENGTH:
            reason = f"is longer than the limit of {MAX_REPORT_LENGTH:,} characters"
            summary.add_skipped_row(reason, table.format_location(location))
        else:
            fields = {name: cell for name, cell in zip(field_names, field_cells, strict=True) if cell}
            yield Report(summary.source, source_id.strip(), text, dates.get(date_cell), sections, fields)


def _get_cells(column: Column | None) -> Iterator[str]:
    return iter(column.cells) if column else repeat("")


def _join_sections(names: Sequence[str], cells: Sequence[str]) -> tuple[str, tuple[Section, ...]]:
    text = ""
    sections = []
    for name, cell in zip(names, cells, strict=True):
        if cell.strip():
            text += SECTION_SEPARATOR if text else ""
            sections.append(Section(name, len(text)))
            text += cell
    return text, tuple(sections)
