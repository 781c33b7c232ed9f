"""Merges the reports of a source into the store, so that none is duplicated or lost."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace

from kg.categories import is_site_field
from kg.readers import ReadResult, ReadSummary
from kg.report import Report, Section
from kg.sources import DATAFRAME_ORIGIN, SOURCES_SETTING, SourceRecord, load_source_history
from kg.store import Store
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term

# Different incidents can share a text of up to this length, such as "Slipped on ice."
MAX_STOCK_PHRASE_LENGTH = 80


class SourceSummary(Struct):
    """What a build did with one source; the first four counts add up to `read.report_count`.

    Attributes:
        read: How the source was read.
        added_count: New reports.
        updated_count: Stored reports whose text, date or fields changed.
        unchanged_count: Stored reports of this source that did not change.
        matched_count: Reports that another source had already supplied, with the same id and text.
        shared_id_count: New reports whose id another source uses for a different text.
        absent_count: Stored reports of this source that it no longer holds; they are kept.
    """

    read: ReadSummary
    added_count: int = 0
    updated_count: int = 0
    unchanged_count: int = 0
    matched_count: int = 0
    shared_id_count: int = 0
    absent_count: int = 0


def _is_same_report(first: Report, second: Report) -> bool:
    """Return whether two reports with equal ids describe one incident."""
    return normalize_term(first.text) == normalize_term(second.text) and not _is_other_occurrence(first, second)


def _is_other_occurrence(first: Report, second: Report) -> bool:
    """Return whether `first` is a stock phrase, and has another date or site than `second`."""
    if len(first.text) > MAX_STOCK_PHRASE_LENGTH:
        return False
    if first.date and second.date and first.date != second.date:
        return True
    return any(
        normalize_term(second.fields.get(field, value)) != normalize_term(value) and is_site_field(field)
        for field, value in first.fields.items()
    )


def split_sections(report: Report) -> dict[str, str]:
    """Return the text of each column of `report`."""
    sections = (*report.sections, Section("", len(report.text)))
    return {section.column: report.text[section.start : following.start] for section, following in pairwise(sections)}


def merge_source(store: Store, result: ReadResult, record: SourceRecord) -> SourceSummary:
    """Add or update the reports of `result`, and remember how its source was read."""
    source, history = result.summary.source, load_source_history(store)
    previous = history.records.get(source)
    if previous:
        _check_same_source(store, result.reports, previous.origin, record.origin)

    summary = SourceSummary(result.summary)
    overwritten_reports = [_merge_report(store, report, summary) for report in result.reports]
    previous_texts = [report.text for report in overwritten_reports if report]
    if previous and previous.id_columns != record.id_columns:
        previous_texts += _delete_superseded_reports(store, result)
    store.delete_extractions(previous_texts)
    summary.absent_count = len(store.list_source_keys(source)) - len(result.reports)

    history.records[source] = record
    if new_columns := set(map(normalize_term, result.summary.excluded_columns)) - set(history.excluded_columns):
        history.excluded_columns += sorted(new_columns)
        _delete_fields(store, new_columns)
    store.put_setting(SOURCES_SETTING, history)
    return summary


def _merge_report(store: Store, report: Report, summary: SourceSummary) -> Report | None:
    """Count `report` in `summary`, and return the stored report that it overwrote, if any."""
    key = store.find_identity(report.source, report.source_id)
    if key is not None:
        stored = store.get_report(key)
        report = _update_report(stored, report)
        summary.unchanged_count += report == stored
        summary.updated_count += report != stored
    else:
        same_id_reports = store.find_reports(report.source_id)
        key = next((key for key, other in same_id_reports.items() if _is_same_report(other, report)), None)
        if key is None:
            store.add_report(report)
            summary.added_count += 1
            summary.shared_id_count += bool(same_id_reports)
            return None
        store.add_identity(report.source, report.source_id, key)
        summary.matched_count += 1
        stored = same_id_reports[key]
        report = _update_report(stored, report)
    if report == stored:
        return None
    store.put_report(key, report)
    return stored


def _update_report(stored: Report, report: Report) -> Report:
    """An export under another name may have fewer columns, so it adds to the stored date and fields."""
    if report.source == stored.source:
        return report
    return replace(report, source=stored.source, date=report.date or stored.date, fields=stored.fields | report.fields)


def _check_same_source(
    store: Store, reports: Sequence[Report], previous_origin: str | None, origin: str | None
) -> None:
    """Refuse another file of the same name, or another unnamed DataFrame, that would overwrite different reports."""
    is_same_file = origin == previous_origin and origin != DATAFRAME_ORIGIN
    if origin is None or is_same_file:
        return
    keys = ((store.find_identity(report.source, report.source_id), report) for report in reports)
    matches = [_is_same_report(store.get_report(key), report) for key, report in keys if key is not None]
    conflict_count, source = matches.count(False), reports[0].source
    # A DataFrame that holds one edited row is an update.
    if origin == DATAFRAME_ORIGIN and conflict_count > 1 and not any(matches):
        raise SafetyKgError(
            f"An earlier DataFrame has other reports under {conflict_count} of these ids. "
            f"Pass source='NEW_NAME' to keep both, or source={source!r} to replace them."
        )
    if origin != DATAFRAME_ORIGIN and conflict_count > matches.count(True):
        raise SafetyKgError(
            f"{origin} has the same name as {previous_origin or 'an earlier source'}, and other reports under "
            f"{conflict_count} of its ids. Build it alone with --source NEW_NAME to keep both, or --source {source!r} "
            "to update."
        )


def _delete_superseded_reports(store: Store, result: ReadResult) -> list[str]:
    """Delete the stored reports whose rows have new ids in `result`, and return their texts."""
    texts = []
    for key, stored, successor in list(_match_successors(store, result)):
        if successor.text == stored.text:
            _copy_corrections(store, key, successor)
        store.delete_report(key)
        texts.append(stored.text)
    return texts


def _match_successors(store: Store, result: ReadResult) -> Iterator[tuple[int, Report, Report]]:
    """Yield (key, stored report, new report) for each row of `result` that is also stored under another id.

    A row matches one stored report at most, by holding all of its text cells, which may now be read as fields.
    """
    summary = result.summary
    columns = set(map(normalize_term, (*summary.text_columns, *summary.other_columns)))
    current_keys = {store.find_identity(report.source, report.source_id) for report in result.reports}
    indexes_by_cell: defaultdict[str, set[int]] = defaultdict(set)
    for index, report in enumerate(result.reports):
        for cell in (split_sections(report) | report.fields).values():
            indexes_by_cell[normalize_term(cell)].add(index)

    matched_indexes: set[int] = set()
    for key in sorted(set(store.list_source_keys(summary.source)).difference(current_keys)):
        stored = store.get_report(key)
        if summary.date_column in stored.fields:
            stored = replace(stored, date=None)  # Dates from different columns are not comparable.
        cells = [cell for column, cell in split_sections(stored).items() if normalize_term(column) in columns]
        indexes = set.intersection(*(indexes_by_cell[normalize_term(cell)] for cell in cells)) if cells else set()
        for index in sorted(indexes - matched_indexes):
            if not _is_other_occurrence(stored, result.reports[index]):
                matched_indexes.add(index)
                yield key, stored, result.reports[index]
                break


def _copy_corrections(store: Store, key: int, successor: Report) -> None:
    """Copy the current corrections of the report `key` to `successor`, unless it has its own."""
    successor_key = store.find_identity(successor.source, successor.source_id)
    if successor_key is not None and not store.list_corrections(successor_key):
        for stored in store.list_corrections(key):
            if not stored.is_stale:
                store.add_correction(successor_key, stored.correction)


def _delete_fields(store: Store, columns: Collection[str]) -> None:
    """Delete the fields whose normalised name is in `columns` from every stored report."""
    for key, fields in list(store.iterate_fields()):
        kept_fields = {name: value for name, value in fields.items() if normalize_term(name) not in columns}
        if kept_fields != fields:
            store.put_report(key, replace(store.get_report(key), fields=kept_fields))


def delete_reports(store: Store, keys: Iterable[int]) -> int:
    """Delete reports with their extractions and corrections, and return how many."""
    texts = {key: store.get_report(key).text for key in keys}
    for key in texts:
        store.delete_report(key)
    store.delete_extractions(texts.values())
    # The name of a source that held one document can be as personal as its text.
    history = load_source_history(store)
    history.records = {source: record for source, record in history.records.items() if store.list_source_keys(source)}
    store.put_setting(SOURCES_SETTING, history)
    return len(texts)
