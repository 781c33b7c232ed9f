"""Gives the reports of one source unique ids that do not depend on the order of its rows."""

import datetime
import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kg.readers.files import FileError
from kg.readers.records import ReadSummary
from kg.report import Report


def assign_ids(reports: list[Report], summary: ReadSummary, *, is_id_named: bool) -> list[Report]:
    """Merge the rows that repeat an id and its text, and fill in the blank `source_id`s."""
    indexes_by_id: defaultdict[str, list[int]] = defaultdict(list)
    for index, report in enumerate(reports):
        indexes_by_id[report.source_id].append(index)
    blank_id_indexes = indexes_by_id.pop("", [])
    reports_by_index = dict(enumerate(reports))
    base_ids: dict[int, str] = {}
    for source_id, indexes in indexes_by_id.items():
        if len(indexes) > 1:
            # One version keeps the plain id, so that a report stored under it is never left behind as a duplicate.
            _, *versions = sorted(_merge_versions(reports_by_index, indexes).items())
            base_ids |= {index: f"{source_id}-{text_hash}" for text_hash, index in versions}
    if base_ids:
        example = reports[min(base_ids)].source_id
        message = f"{len(base_ids):,} rows repeat an id, such as {example!r}, with a different text"
        if is_id_named:
            raise FileError(f"{message}; give --id a column whose values are unique, or omit --id")
        summary.notes.append(f"{message}; each text is kept, with a suffix on its id.")
    if blank_id_indexes and indexes_by_id:
        summary.notes.append(f"{len(blank_id_indexes):,} rows have no id; theirs is a hash of the text and date.")
    for index in sorted(blank_id_indexes, key=lambda index: _get_sort_key(reports[index])):
        base_ids[index] = _hash_text(reports[index].text, reports[index].date)

    for index, source_id in zip(base_ids, _add_ordinals(base_ids.values(), set(indexes_by_id)), strict=True):
        reports_by_index[index] = replace(reports_by_index[index], source_id=source_id)
    summary.merged_count += len(reports) - len(reports_by_index)
    return list(reports_by_index.values())


def _add_ordinals(base_ids: Iterable[str], used_ids: set[str]) -> Iterator[str]:
    """Yield each of `base_ids`, with "-2", "-3" and so on if it is already used."""
    ordinals: dict[str, int] = {}
    for base_id in base_ids:
        source_id = base_id
        while source_id in used_ids:
            ordinals[base_id] = ordinals.get(base_id, 1) + 1
            source_id = f"{base_id}-{ordinals[base_id]}"
        used_ids.add(source_id)
        yield source_id


def _hash_text(text: str, date: datetime.date | None = None) -> str:
    """Return a short hash that ignores line ends, other white space and how accents are typed."""
    normalized = " ".join(unicodedata.normalize("NFC", text).split())
    return hashlib.blake2b(f"{date}\n{normalized}".encode(), digest_size=6).hexdigest()


def _merge_versions(reports_by_index: dict[int, Report], indexes: list[int]) -> dict[str, int]:
    """Merge the reports at `indexes` that have the same text; return the remaining index for each text's hash."""
    indexes_by_hash: defaultdict[str, list[int]] = defaultdict(list)
    for index in indexes:
        indexes_by_hash[_hash_text(reports_by_index[index].text)].append(index)
    for first_index, *other_indexes in indexes_by_hash.values():
        rows = sorted([reports_by_index[first_index], *map(reports_by_index.pop, other_indexes)], key=_get_sort_key)
        fields = {name: value for row in reversed(rows) for name, value in row.fields.items()}
        reports_by_index[first_index] = replace(rows[0], fields=fields)
    return {text_hash: indexes[0] for text_hash, indexes in indexes_by_hash.items()}


def _get_sort_key(report: Report) -> tuple[datetime.date, list[tuple[str, str]], str]:
    return report.date or datetime.date.max, sorted(report.fields.items()), report.text
