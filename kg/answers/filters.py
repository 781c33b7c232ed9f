"""The filters that every question takes, and the reports that they select."""

import calendar
import datetime
import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypedDict

from kg.answers.answer import format_count
from kg.answers.concepts import format_concept, format_suggestions
from kg.snapshot import Snapshot
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term
from queries.counts import Scope
from queries.graph import ORIGIN_FIELDS
from queries.keys import Keys, intersect_keys, subtract_keys, to_keys, unite_keys
from queries.words import join_words

PERIODS = ("year", "quarter")
MAX_LISTED_NAMES = 20


class Filters(TypedDict, total=False):
    """A report must pass every filter.

    Attributes:
        since: The first day: a date, or YYYY, YYYY-MM or YYYY-MM-DD.
        until: The last day, in the same forms.
        where: Values by field, or FIELD=VALUE strings; several values of one field are alternatives.
        with_: Concepts or words that a report must all hold.
        without: Concepts or words that it must not hold.
    """

    since: str | datetime.date | None
    until: str | datetime.date | None
    where: Mapping[str, str | Sequence[str]] | Sequence[str] | None
    with_: Sequence[str] | None
    without: Sequence[str] | None


def select_reports(snapshot: Snapshot, filters: Filters) -> tuple[Scope, list[str]]:
    """Return the reports that pass `filters`, and notes that state the filters and what they left out."""
    if unknown := filters.keys() - Filters.__optional_keys__:
        raise TypeError(f"Unknown keyword {min(unknown)!r}; the filters are {sorted(Filters.__optional_keys__)}.")
    total_count = snapshot.revision.manifest.report_count
    keys, descriptions = None, []
    for description, selected_keys in _evaluate_filters(snapshot, filters):
        keys = intersect_keys(selected_keys, keys)
        descriptions.append(description)
    if keys is None:
        return _build_unfiltered_scope(snapshot), [f"No filters: all {format_count(total_count)}."]
    notes = [
        f"Filters: {'; '.join(descriptions)}. They keep {len(keys):,} of {format_count(total_count)} "
        f"and leave out {total_count - len(keys):,}."
    ]
    if filters.get("since") or filters.get("until"):
        undated_count = total_count - sum(map(len, snapshot.graph.keys_by_date.values()))
        if undated_count:
            notes.append(f"The date filter left out {format_count(undated_count)} with no date.")
    return Scope(snapshot.graph, keys, len(keys), snapshot.quote_step), notes


def _build_unfiltered_scope(snapshot: Snapshot) -> Scope:
    return Scope(snapshot.graph, None, snapshot.revision.manifest.report_count, snapshot.quote_step)


def _evaluate_filters(snapshot: Snapshot, filters: Filters) -> Iterator[tuple[str, Keys]]:
    since, until = _parse_date(filters.get("since"), is_last=False), _parse_date(filters.get("until"), is_last=True)
    if since and until and since > until:
        raise SafetyKgError(f"--since {since} is later than --until {until}.")
    if since or until:
        first, last = since or datetime.date.min, until or datetime.date.max
        description = " ".join(f"{name} {date}" for name, date in (("since", since), ("until", until)) if date)
        keys_by_date = snapshot.graph.keys_by_date
        yield description, unite_keys(keys for date, keys in keys_by_date.items() if first <= date <= last)
    for field, names in _parse_conditions(snapshot, filters.get("where") or ()).items():
        groups = _group_by_field(snapshot, field)
        values = [_match_name(name, groups, f"value of {field}") for name in names]
        yield f"{field} is {' or '.join(values)}", unite_keys(groups[value] for value in values)
    for name in _to_list(filters.get("with_")):
        description, keys = _find_matching_reports(snapshot, name)
        yield f"with {description}", keys
    for name in _to_list(filters.get("without")):
        description, keys = _find_matching_reports(snapshot, name)
        yield f"without {description}", subtract_keys(snapshot.graph.keys, keys)


def _to_list(value: object) -> list[str]:
    if isinstance(value, Collection) and not isinstance(value, str):
        return [str(item) for item in value]
    return [] if value is None else [str(value)]


def _parse_date(value: str | datetime.date | None, *, is_last: bool) -> datetime.date | None:
    """A year or a month stands for its first day, or with `is_last` for its last."""
    if not value:
        return None
    if isinstance(value, datetime.date):
        return datetime.date(value.year, value.month, value.day)
    try:
        if not (match := re.fullmatch(r"(\d{4})(?:[-/.](\d\d?)(?:[-/.](\d\d?))?)?", str(value).strip())):
            raise ValueError("use YYYY, YYYY-MM or YYYY-MM-DD")
        year, month = int(match[1]), int(match[2] or (12 if is_last else 1))
        return datetime.date(year, month, int(match[3] or (calendar.monthrange(year, month)[1] if is_last else 1)))
    except ValueError as error:
        raise SafetyKgError(f"Invalid {'--until' if is_last else '--since'} date {value!r}: {error}.") from error


def split_condition(condition: str, fields: Collection[str]) -> tuple[str, str]:
    """Split FIELD=VALUE at the first "=" that ends one of `fields`, such as "Severity (1=low)", else at the first."""
    splits = [(condition[: match.start()], condition[match.end() :]) for match in re.finditer("=", condition)]
    if not splits:
        raise SafetyKgError(f"--where needs FIELD=VALUE, not {condition!r}.")
    known_fields = set(map(normalize_term, fields))
    return next((split for split in splits if normalize_term(split[0]) in known_fields), splits[0])


def _parse_conditions(snapshot: Snapshot, where: Mapping[str, object] | Sequence[str]) -> dict[str, list[str]]:
    pairs: list[tuple[str, str]] = []
    if isinstance(where, Mapping):
        for field, value_or_values in where.items():
            if not (values := _to_list(value_or_values)):
                raise SafetyKgError(f"where has no value for {field!r}. Give at least one, or omit the field.")
            pairs += [(field, value) for value in values]
    else:
        pairs = [split_condition(condition, list_fields(snapshot)) for condition in _to_list(where)]
    values_by_field = defaultdict(list)
    for field, value in pairs:
        values_by_field[_match_name(field, list_fields(snapshot), "category field")].append(value)
    return values_by_field


def _match_name(name: str, choices: Collection[str], kind: str) -> str:
    """Return the first of `choices` that is `name`, whatever the letter case."""
    if name in choices:
        return name
    by_form = {normalize_term(choice): choice for choice in reversed(list(choices))}
    if (form := normalize_term(name)) in by_form:
        return by_form[form]
    if len(choices) <= MAX_LISTED_NAMES:
        raise SafetyKgError(f"{name!r} is not a {kind}. Use one of: {', '.join(sorted(choices))}.")
    suggestions = format_suggestions(by_form[match] for match in difflib.get_close_matches(form, by_form))
    raise SafetyKgError(f"{name!r} is not a {kind}.{suggestions} `kg stats` lists the fields and their values.")


def list_fields(snapshot: Snapshot) -> list[str]:
    """Return the user's category columns, then the fields that every report has."""
    categories = snapshot.revision.manifest.categories
    return [*categories, *(field for field in ORIGIN_FIELDS if field not in map(normalize_term, categories))]


def _group_by_field(snapshot: Snapshot, field: str) -> dict[str, Keys]:
    if field in snapshot.revision.manifest.categories:
        return snapshot.graph.get_keys_by_value(field)
    return snapshot.graph.get_keys_by_origin(field)


def group_reports(snapshot: Snapshot, name: str) -> tuple[str, dict[str, Keys]]:
    """Return the field or period that `name` matches, and the reports for each of its values, in order."""
    field = _match_name(name, [*list_fields(snapshot), *PERIODS], "category field or period")
    if field in list_fields(snapshot):
        return field, dict(sorted(_group_by_field(snapshot, field).items()))
    periods = defaultdict(list)
    for date, keys in snapshot.graph.keys_by_date.items():
        periods[f"{date.year}-Q{(date.month + 2) // 3}" if field == "quarter" else str(date.year)].append(keys)
    return field, {period: unite_keys(periods[period]) for period in sorted(periods)}


def _find_matching_reports(snapshot: Snapshot, name: str) -> tuple[str, Keys]:
    """Return what `name` was taken to mean, and the reports that hold it."""
    ontology, graph = snapshot.ontology, snapshot.graph
    concept = ontology.find_concept(name)
    if concept and ontology.is_step_concept(concept.id):
        steps = _build_unfiltered_scope(snapshot).fetch_steps([concept.id])
        return f"the step {format_concept(ontology, concept.id)}", steps.keys
    if concept:
        (record,) = graph.run("reports_mentioning", concepts=list(ontology.get_descendants(concept.id)))
        return f"a mention of {format_concept(ontology, concept.id)}", to_keys(record["keys"])
    keys = to_keys(snapshot.store.find_keys_with_words(name) if join_words(name).strip() else ())
    if not len(keys):
        suggestions = format_suggestions(ontology.suggest_concepts(name))
        raise SafetyKgError(f"{name!r} is no known concept, and no report has these words.{suggestions}")
    return f"the words {name!r}", keys
