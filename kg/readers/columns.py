"""Chooses the text, id and date columns of a table, from their headers and values."""

import datetime
import re
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from kg.categories import has_person_names, is_category_header, is_personal_header, is_site_field, sample_values
from kg.readers.cells import count_words, has_digit, is_sentence
from kg.readers.dates import parse_date
from kg.readers.records import Column, ReadOptions, Table
from kg.readers.vocabulary import (
    DateRank,
    IdRank,
    TextRole,
    get_date_part,
    get_date_rank,
    get_id_rank,
    get_text_role,
    is_date_header,
    is_narrative_header,
)
from ontology.normalization import normalize_term

MAX_ID_LENGTH = 100
MIN_WORKING_AGE = 15
MIN_DISTINCT_SHARE = 0.6
# The header multiplies a column's amount of distinct text when the main narrative is chosen.
_ROLE_WEIGHTS = {
    TextRole.LABEL: 0.5,
    TextRole.UNKNOWN: 1,
    TextRole.RESPONSE: 1,
    TextRole.CAUSE: 1,
    TextRole.DETAIL: 2,
    TextRole.SUMMARY: 4,
    TextRole.NARRATIVE: 8,
}


class Layout(Struct):
    """The role of each column of `table`; `text` is empty if it has no narrative."""

    table: Table
    text: list[Column]
    id: Column | None
    date: Column | None
    other: list[Column]
    excluded: list[Column]


class _Profile(Struct):
    """`distinct_share` is the share of the column's characters that remains when repeated values are dropped."""

    column: Column
    role: TextRole
    values: list[str]
    filled_share: float
    distinct_length: int
    distinct_share: float
    mean_word_count: float
    sentence_share: float


def find_columns(columns: Sequence[Column], names: Iterable[str | None]) -> list[Column]:
    """Return the columns called `names`, in that order; a header that occurs twice matches both columns."""
    matches = []
    for name in map(normalize_term, filter(None, names)):
        matches += [column for column in columns if name in map(normalize_term, (column.name, column.header))]
    return list(dict.fromkeys(matches))


def find_excluded_columns(columns: Sequence[Column], names: Sequence[str]) -> list[Column]:
    """Return the columns called `names`, and the members of the nested objects called `names`."""
    prefixes = tuple(f"{normalize_term(name)}." for name in names)
    members = [column for column in columns if normalize_term(column.name).startswith(prefixes)]
    return find_columns(columns, names) + members


def detect_layout(table: Table, options: ReadOptions) -> Layout:
    if table.holds_documents:
        options = replace(options, id=options.id or "id", text=options.text or ("text",))
    excluded = find_excluded_columns(table.columns, options.exclude)
    available = [column for column in table.columns if column not in excluded]
    named = find_columns(available, (*options.text, options.id, options.date))
    unnamed = [column for column in available if column not in named]
    impersonal = [column for column in unnamed if not is_personal_header(column.header)]

    id_column = next(iter(find_columns(available, [options.id])), None) if options.id else _detect_id(impersonal)
    unnamed = [column for column in unnamed if column is not id_column]
    date_column = next(iter(find_columns(available, [options.date])), None) if options.date else _detect_date(unnamed)
    text_candidates = [column for column in impersonal if column not in (id_column, date_column)]
    text = find_columns(available, options.text) if options.text else _detect_text(text_candidates)
    other = [column for column in available if column not in (*text, id_column, date_column)]
    return Layout(table, text, id_column, date_column, other, excluded)


def _get_distinct_values(column: Column) -> set[str]:
    return set(map(str.strip, set(column.cells))) - {""}


def _count_filled_cells(column: Column) -> int:
    return sum(1 for cell in column.cells if cell.strip())


def _detect_id(columns: list[Column]) -> Column | None:
    scores = {column: score for column in columns if (score := _score_id_column(column))}
    return max(scores, key=scores.__getitem__, default=None)


def _score_id_column(column: Column) -> tuple[bool, IdRank, int] | None:
    """Return a sort key that is greatest for the best id column, or None if `column` does not hold ids."""
    rank = get_id_rank(column.header)
    if rank == IdRank.NONE or not (values := _get_distinct_values(column)):
        return None
    sample = sample_values(values)
    # `No` and `S/N` are also the headers of yes-or-no columns.
    if rank == IdRank.NUMBER and not any(map(has_digit, sample)):
        return None
    is_personal = has_person_names(sample) or any("@" in value for value in sample)
    filled_count = _count_filled_cells(column)
    # A column whose values mostly repeat is a code or a quantity; a few rows cannot show that.
    is_repetitive = filled_count > 10 and len(values) < 0.3 * filled_count
    if is_personal or is_repetitive or max(map(len, sample)) > MAX_ID_LENGTH:
        return None
    is_near_unique = len(values) >= 0.9 * len(column.cells)
    return is_near_unique, rank, len(values)


def _detect_date(columns: list[Column]) -> Column | None:
    candidates = (*columns, *_join_date_parts(columns))
    scores = {column: score for column in candidates if (score := _score_date_column(column))}
    return max(scores, key=scores.__getitem__, default=None)


def _score_date_column(column: Column) -> tuple[bool, DateRank, int] | None:
    """Return a sort key that is greatest for the best date column, or None if `column` does not hold report dates."""
    rank = get_date_rank(column.header)
    if rank == DateRank.NONE or not (values := sample_values(_get_distinct_values(column))):
        return None
    has_date_header = is_date_header(column.header)
    # A bare number is a date only under a date header.
    readings = [parse_date(value) for value in values if has_date_header or not re.fullmatch(r"[\d.,]+", value)]
    dates = [max(reading.values()) for reading in readings if reading]
    has_dates = len(dates) >= len(values) * (0.3 if has_date_header else 0.8)
    is_prose = sum(map(count_words, values)) > 4 * len(values)
    # A column named "date" is chosen even if its values are unreadable, so that the summary reports them.
    is_named_date = rank >= DateRank.DATE and "date" in normalize_term(column.header).split()
    if not is_named_date and (not has_dates or is_prose):
        return None
    # Under an unknown header, only recent dates are certain not to be birth dates.
    if rank == DateRank.UNKNOWN and max(dates).year <= datetime.date.today().year - MIN_WORKING_AGE:
        return None
    return has_dates, rank, _count_filled_cells(column)


def _join_date_parts(columns: list[Column]) -> list[Column]:
    """Return a date column made of the year, month and day columns, if all three exist."""
    columns_by_part = {get_date_part(column.header): column for column in columns}
    parts = [columns_by_part[part] for part in ("year", "month", "day") if part in columns_by_part]
    if len(parts) < 3:
        return []
    cells = [" ".join(map(str.strip, row)) for row in zip(*(part.cells for part in parts), strict=True)]
    return [Column(" + ".join(part.name for part in parts), "date", cells)]


def _detect_text(columns: list[Column]) -> list[Column]:
    profiles = [profile for column in columns if not column.holds_lists and (profile := _create_profile(column))]
    candidates = [profile for profile in profiles if _can_be_narrative(profile)]
    if not candidates:
        return []
    main = max(candidates, key=lambda profile: _ROLE_WEIGHTS[profile.role] * profile.distinct_length)
    selected = [profile for profile in profiles if profile is main or _is_further_narrative(profile, main)]
    # What happened, then why, then what was done: the order of the columns does not change the text.
    selected.sort(key=lambda profile: (profile.role == TextRole.RESPONSE, profile.role == TextRole.CAUSE))
    return [profile.column for profile in selected]


def _create_profile(column: Column) -> _Profile | None:
    distinct_values = _get_distinct_values(column)
    if not distinct_values:
        return None
    values = sample_values(distinct_values)
    cells = list(filter(None, map(str.strip, column.cells)))
    distinct_length = sum(map(len, distinct_values))
    return _Profile(
        column,
        get_text_role(column.header),
        values,
        filled_share=len(cells) / len(column.cells),
        distinct_length=distinct_length,
        distinct_share=distinct_length / sum(map(len, cells)),
        mean_word_count=sum(map(count_words, values)) / len(values),
        sentence_share=sum(map(is_sentence, values)) / len(values),
    )


def _is_free_text(profile: _Profile, min_word_count: int) -> bool:
    """Return whether the values are written freely, rather than picked from a list or being names."""
    if profile.sentence_share >= 0.5:
        return profile.mean_word_count >= min_word_count / 2
    return (
        profile.mean_word_count >= min_word_count
        and profile.distinct_share >= MIN_DISTINCT_SHARE
        and not _is_code_list(profile)
        and not has_person_names(profile.values)
    )


def _is_code_list(profile: _Profile) -> bool:
    """Return whether the values combine a small set of items, as keywords and multiple choices do."""
    items = [item.strip() for value in profile.values for item in re.split("[,;]", value[:1000])]
    if profile.sentence_share >= 0.2 or len(items) < 3 * len(profile.values):
        return False
    return len(set(items)) < 0.4 * len(items) or sum(map(count_words, items)) < 2 * len(items)


def _can_be_narrative(profile: _Profile) -> bool:
    header = profile.column.header
    if is_narrative_header(header):
        return profile.mean_word_count > 0 and (normalize_term(header) == "text" or not _is_code_list(profile))
    if profile.role >= TextRole.DETAIL and not is_category_header(header):
        return profile.mean_word_count >= 2 and not _is_code_list(profile)
    is_repetitive = profile.distinct_share < MIN_DISTINCT_SHARE and profile.sentence_share < 0.5
    if profile.role <= TextRole.UNKNOWN and is_category_header(header) and is_repetitive:
        return False
    if profile.role == TextRole.UNKNOWN and is_site_field(header):
        return False
    return _is_free_text(profile, 3) and (profile.role != TextRole.UNKNOWN or profile.filled_share >= 0.5)


def _is_further_narrative(profile: _Profile, main: _Profile) -> bool:
    match profile.role:
        case TextRole.NARRATIVE:
            return _is_free_text(profile, 3) and not is_site_field(profile.column.header)
        case TextRole.CAUSE | TextRole.RESPONSE:
            return _is_free_text(profile, 2)
        case TextRole.DETAIL:
            # Forms have many sparse "if other, give details" columns.
            return profile.filled_share >= 0.5 and _is_free_text(profile, 4)
        case TextRole.UNKNOWN:
            return profile.filled_share >= 0.5 and _is_free_text(profile, 10) and _can_be_narrative(profile)
        case TextRole.SUMMARY:
            # A summary repeats the narrative, unless it is the longer text or some rows have nothing else.
            is_needed = profile.distinct_length > main.distinct_length or profile.filled_share > main.filled_share
            return is_needed and _is_free_text(profile, 3)
        case TextRole.LABEL:
            return False
