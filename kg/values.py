"""The category columns of the stored reports, with spellings that differ only in case or width joined."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cache

from kg.categories import select_category_fields
from ontology.normalization import normalize_term


def _choose_spelling(counts: Mapping[str, int]) -> str:
    return min(counts, key=lambda spelling: (-counts[spelling], spelling))


def _group_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Map each spelling to the commonest one with the same normal form."""
    normalize = cache(normalize_term)
    groups: dict[str, dict[str, int]] = defaultdict(dict)
    for spelling, count in counts.items():
        groups[normalize(spelling)][spelling] = count
    preferred = {form: _choose_spelling(group) for form, group in groups.items()}
    return {spelling: preferred[normalize(spelling)] for spelling in counts}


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
