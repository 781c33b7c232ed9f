"""The category columns of the stored reports, with spellings that differ only in case or width joined."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from kg.categories import select_category_fields
from ontology.normalization import normalize_term


def _group_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each spelling to the most frequent one with the same normal form."""
    preferred: dict[str, str] = {}
    by_frequency = sorted(counts, key=lambda spelling: (-counts[spelling], spelling))
    return {spelling: preferred.setdefault(normalize_term(spelling), spelling) for spelling in by_frequency}


def index_category_values(report_fields: Iterable[Mapping[str, str]]) -> dict[tuple[str, str], tuple[str, str]]:
    """Map each (column, cell) that is a category value to its preferred spelling."""
    cell_counts: Counter[tuple[str, str]] = Counter()
    for fields in report_fields:
        cell_counts.update(fields.items())
    column_counts: Counter[str] = Counter()
    for (column, _), count in cell_counts.items():
        column_counts[column] += count
    field_names = _group_spellings(column_counts)
    value_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for (column, cell), count in cell_counts.items():
        value_counts[field_names[column]][cell] += count
    values = {field: _group_spellings(value_counts[field]) for field in select_category_fields(value_counts)}
    return {
        (column, cell): (field, values[field][cell])
        for column, cell in cell_counts
        if (field := field_names[column]) in values
    }
