"""Merging the reports of a source into the store, so that none is doubled and none is lost."""

from collections.abc import Collection, Iterable, Sequence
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


def is_same_report(first: Report, second: Report) -> bool:
    """Given equal ids: a stock phrase such as "Slipped on ice." from another day or site is another report."""
    if normalize_term(first.text) != normalize_term(second.text):
        return False
    is_other_day = first.date and second.date and first.date != second.date
    is_other_site = any(
        normalize_term(second.fields.get(field, value)) != normalize_term(value) and is_site_field(field)
        for field, value in first.fields.items()
    )
    return len(first.text) > MAX_STOCK_PHRASE_LENGTH or not (is_other_day or is_other_site)


def split_sections(report: Report) -> dict[str, str]:
    """Return the text of each column of `report`."""
    sections = (*report.sections, Section("", len(report.text)))
    return {section.column: report.text[section.start : following.start] for section, following in pairwise(sections)}


def merge_source(store: Store, result: ReadResult, record: SourceRecord) -> SourceSummary:
    """Add or update the reports of `result`, and remember how its source was read."""
    source, history = result.summary.source, load_source_history(store)
    previous_texts = []
    if previous := history.records.get(source):
        _check_same_source(store, result.reports, previous.origin, record.origin)
        if record.id_columns != previous.id_columns and record.columns == previous.columns:
            previous_texts += _delete_superseded_reports(store, source, result.reports)

    summary = SourceSummary(result.summary)
    for report in result.reports:
        if stored := _merge_report(store, report, summary):
            previous_texts.append(stored.text)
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
        namesakes = store.find_reports(report.source_id)
        key = next((key for key, other in namesakes.items() if is_same_report(other, report)), None)
        if key is None:
            store.add_report(report)
            summary.added_count += 1
            summary.shared_id_count += bool(namesakes)
            return None
        store.add_identity(report.source, report.source_id, key)
        summary.matched_count += 1
        stored = namesakes[key]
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
    if origin is None or origin == previous_origin != DATAFRAME_ORIGIN:
        return
    keys = ((store.find_identity(report.source, report.source_id), report) for report in reports)
    matches = [is_same_report(store.get_report(key), report) for key, report in keys if key is not None]
    clash_count, source = matches.count(False), reports[0].source
    # A DataFrame that holds one edited row is an update.
    if origin == DATAFRAME_ORIGIN and clash_count > 1 and not any(matches):
        raise SafetyKgError(
            f"An earlier DataFrame has other reports under {clash_count} of these ids. "
            f"Pass source='NEW_NAME' to keep both, or source={source!r} to replace them."
        )
    if origin != DATAFRAME_ORIGIN and clash_count > matches.count(True):
        raise SafetyKgError(
            f"{origin} has the same name as {previous_origin or 'an earlier source'}, and other reports under "
            f"{clash_count} of its ids. Build it alone with --source NEW_NAME to keep both, or --source {source!r} "
            "to update."
        )


def _delete_superseded_reports(store: Store, source: str, reports: Sequence[Report]) -> list[str]:
    """Other columns give the same rows other ids, so a stored row is recognised by its text. Return those texts."""
    new_ids = {report.source_id for report in reports}
    cells = {cell.strip() for report in reports for cell in (split_sections(report) | report.fields).values()}
    texts = []
    for key in store.list_source_keys(source):
        stored = store.get_report(key)
        if stored.source_id not in new_ids and any(cell.strip() in cells for cell in split_sections(stored).values()):
            store.delete_report(key)
            texts.append(stored.text)
    return texts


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
