"""Gives the reports of one source unique ids that do not depend on the order of its rows."""

import datetime
import hashlib
import unicodedata
from collections import defaultdict

from msgspec.structs import replace

from kg.readers.files import FileError
from kg.readers.records import ReadSummary
from kg.report import Report


def assign_ids(reports: list[Report], summary: ReadSummary, *, is_id_named: bool) -> list[Report]:
    """Merge the rows that repeat an id and its text, and fill in the blank `source_id`s."""
    indexes_by_id: defaultdict[str, list[int]] = defaultdict(list)
    for index, report in enumerate(reports):
        indexes_by_id[report.source_id].append(index)
    unidentified = indexes_by_id.pop("", [])
    used_ids = set(indexes_by_id)
    results = dict(enumerate(reports))

    def set_id(index: int, base_id: str) -> None:
        ordinals[base_id] += 1
        while (source_id := f"{base_id}-{ordinals[base_id]}".removesuffix("-1")) in used_ids:
            ordinals[base_id] += 1
        used_ids.add(source_id)
        results[index] = replace(results[index], source_id=source_id)

    ordinals: defaultdict[str, int] = defaultdict(int)
    shared_ids = []
    for source_id, indexes in indexes_by_id.items():
        if len(indexes) == 1:
            continue
        versions = _merge_versions(results, indexes)
        if len(versions) > 1:
            shared_ids.append(source_id)
        # One version keeps the plain id, so that a report stored under it is never left behind as a duplicate.
        for text_hash, index in sorted(versions.items())[1:]:
            set_id(index, f"{source_id}-{text_hash}")
    if shared_ids:
        message = f"{len(shared_ids):,} ids, such as {shared_ids[0]!r}, occur with different texts"
        if is_id_named:
            raise FileError(f"{message}; give --id a column whose values are unique, or omit --id")
        summary.notes.append(f"{message}; each text is kept, with a suffix on its id.")
    if unidentified and indexes_by_id:
        summary.notes.append(f"{len(unidentified):,} rows have no id; theirs is a hash of the text and date.")

    for index in sorted(unidentified, key=lambda index: _get_sort_key(reports[index])):
        set_id(index, hash_text(reports[index].text, reports[index].date))
    summary.merged_count += len(reports) - len(results)
    return list(results.values())


def hash_text(text: str, date: datetime.date | None = None) -> str:
    """Return a short hash that ignores line ends, other white space and how accents are typed."""
    normalized = " ".join(unicodedata.normalize("NFC", text).split())
    return hashlib.blake2b(f"{date}\n{normalized}".encode(), digest_size=6).hexdigest()


def _merge_versions(results: dict[int, Report], indexes: list[int]) -> dict[str, int]:
    """Merge those `results` at `indexes` that have the same text; return the remaining index for each text's hash."""
    indexes_by_hash: defaultdict[str, list[int]] = defaultdict(list)
    for index in indexes:
        indexes_by_hash[hash_text(results[index].text)].append(index)
    for first_index, *other_indexes in indexes_by_hash.values():
        rows = sorted([results[first_index], *map(results.pop, other_indexes)], key=_get_sort_key)
        fields = {name: value for row in reversed(rows) for name, value in row.fields.items()}
        results[first_index] = replace(rows[0], fields=fields)
    return {text_hash: indexes[0] for text_hash, indexes in indexes_by_hash.items()}


def _get_sort_key(report: Report) -> tuple[datetime.date, list[tuple[str, str]], str]:
    return report.date or datetime.date.max, sorted(report.fields.items()), report.text
