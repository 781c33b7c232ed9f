"""Reads and builds described in words, for the command line and the workbench."""

from collections.abc import Iterator

from kg.answers.answer import format_count
from kg.building import BuildSummary
from kg.ingestion import SourceSummary
from kg.readers import ReadSummary


def describe_read(summary: ReadSummary) -> Iterator[str]:
    """Yield the columns that were used, and account for every row."""
    yield (
        f"Text: {', '.join(summary.text_columns)}. Id: {summary.id_column or 'none, so computed from the text'}. "
        f"Date: {summary.date_column or 'none'}."
    )
    yield (
        f"{format_count(summary.row_count, 'row')} read = {format_count(summary.report_count)} + "
        f"{summary.merged_count:,} merged + {summary.skipped_count:,} skipped."
    )
    for reason, skipped in summary.skipped.items():
        locations = ", ".join(skipped.rows) + (", …" if skipped.count > len(skipped.rows) else "")
        yield f"Skipped {skipped.count:,}: {reason} ({locations})."
    if summary.sheets_skipped or len(summary.sheets_read) > 1:
        yield f"Sheets read: {', '.join(summary.sheets_read)}."
    for sheet, reason in summary.sheets_skipped.items():
        yield f"Sheet {sheet!r} was skipped: {reason}."
    if summary.excluded_columns:
        yield f"Excluded columns: {', '.join(summary.excluded_columns)}."
    if summary.date_column and summary.undated_count:
        yield f"Without a date: {format_count(summary.undated_count)}."
    yield from summary.notes


def describe_merge(summary: SourceSummary) -> Iterator[str]:
    matched = f", {summary.matched_count:,} already stored from another source" if summary.matched_count else ""
    changes = f"{summary.added_count:,} added, {summary.updated_count:,} updated"
    yield f"{changes}, {summary.unchanged_count:,} unchanged{matched}."
    if summary.shared_id_count:
        yield (
            f"Another source has different reports under {summary.shared_id_count:,} of these ids. Both are kept, as "
            "SOURCE:ID. To make a file update an earlier source instead, give that source's name with --source."
        )
    if summary.absent_count:
        yield f"Kept {format_count(summary.absent_count)} that this source no longer holds; `kg remove` erases reports."


def describe_graph(summary: BuildSummary) -> Iterator[str]:
    yield f"The graph holds {format_count(summary.report_count)}."
    if summary.untrained_language_count:
        yield (
            f"In a language that the model was not trained on: {format_count(summary.untrained_language_count)}. "
            "They are stored, but their steps are unreliable."
        )
    if summary.stale_correction_count:
        yield (
            f"Stale, and not applied, because the report's text changed: "
            f"{format_count(summary.stale_correction_count, 'correction')}. See `kg correct --list`."
        )
