"""What causes this, and what it leads to."""

from collections.abc import Sequence
from typing import Any, Unpack

from kg.answers.answer import Answer, build_answer, check_limit, format_count
from kg.answers.concepts import format_concepts, resolve_step_concepts
from kg.answers.filters import Filters, group_reports, select_reports
from kg.snapshot import Snapshot
from ontology.errors import SafetyKgError
from queries import causes as cause_queries
from queries import comparison
from queries.causes import Causes, ChainRow
from queries.comparison import SIGNIFICANCE_LEVEL, ComparisonRow
from queries.counts import ConceptRow
from queries.keys import is_member, unite_keys

DEFAULT_CHAIN_LIMIT = 10
DEFAULT_COMPARISON_LIMIT = 6


def _describe_unstated(causes: Causes) -> str:
    return (
        f"{len(causes.none_stated.keys):,} of {format_count(len(causes.effects.keys))} state no condition as a "
        "cause. A cause that no one wrote down is not counted."
    )


def find_causes(
    snapshot: Snapshot,
    concepts: Sequence[str],
    *,
    groups: bool = False,
    limit: int | None = None,
    **filters: Unpack[Filters],
) -> Answer[ConceptRow]:
    """Count the stated causes of any of `concepts`; with `groups`, count the groups of those causes."""
    check_limit(limit)
    concept_ids = resolve_step_concepts(snapshot.ontology, concepts)
    scope, notes = select_reports(snapshot, filters)
    causes = cause_queries.fetch_causes(scope, concept_ids, groups=groups)
    title = f"Stated causes of {format_concepts(snapshot.ontology, concept_ids, ' or ')}"
    rows = cause_queries.build_cause_rows(scope, causes, limit)
    return build_answer(title, ConceptRow, rows, [*notes, _describe_unstated(causes)])


def find_cause_chains(
    snapshot: Snapshot, concepts: Sequence[str], *, limit: int | None = DEFAULT_CHAIN_LIMIT, **filters: Unpack[Filters]
) -> Answer[ChainRow]:
    """Count the chains of two or three causal links that end in any of `concepts`."""
    check_limit(limit)
    concept_ids = resolve_step_concepts(snapshot.ontology, concepts)
    scope, notes = select_reports(snapshot, filters)
    causes = cause_queries.fetch_causes(scope, concept_ids)
    rows = cause_queries.find_chains(scope, concept_ids, len(causes.effects.keys), limit)
    title = f"Causal chains that end in {format_concepts(snapshot.ontology, concept_ids, ' or ')}"
    return build_answer(title, ChainRow, rows, [*notes, _describe_unstated(causes)])


def compare_causes(
    snapshot: Snapshot,
    concepts: Sequence[str],
    by: str,
    *,
    groups: bool = False,
    limit: int | None = DEFAULT_COMPARISON_LIMIT,
    **filters: Unpack[Filters],
) -> Answer[ComparisonRow]:
    """Compare up to `limit` causes of `concepts` between the values of `by`: a field, "year" or "quarter"."""
    check_limit(limit)
    concept_ids = resolve_step_concepts(snapshot.ontology, concepts)
    scope, notes = select_reports(snapshot, filters)
    field, keys_by_value = group_reports(snapshot, by)
    causes = cause_queries.fetch_causes(scope, concept_ids, groups=groups)
    rows = comparison.compare_causes(scope, causes, keys_by_value, limit)
    if ungrouped_count := int((~is_member(causes.effects.keys, unite_keys(keys_by_value.values()))).sum()):
        notes.append(f"Left out: {format_count(ungrouped_count)} with no {field}.")
    notes.append(
        f"Each {field} is compared with the rest, among the reports that state a cause of that kind. A change is "
        f"marked only at p < {SIGNIFICANCE_LEVEL} after allowing for the {len(rows):,} rows tested."
    )
    title = f"Stated causes of {format_concepts(snapshot.ontology, concept_ids, ' or ')}, by {field}"
    return build_answer(title, ComparisonRow, rows, [*notes, _describe_unstated(causes)])


def find_effects(
    snapshot: Snapshot, concepts: Sequence[str], *, limit: int | None = None, **filters: Unpack[Filters]
) -> Answer[ConceptRow]:
    """Count what any of `concepts` led to."""
    check_limit(limit)
    concept_ids = resolve_step_concepts(snapshot.ontology, concepts)
    scope, notes = select_reports(snapshot, filters)
    title = f"Stated effects of {format_concepts(snapshot.ontology, concept_ids, ' or ')}"
    return build_answer(title, ConceptRow, cause_queries.find_effects(scope, concept_ids, limit), notes)


def answer_causes(
    snapshot: Snapshot,
    concepts: Sequence[str],
    *,
    groups: bool = False,
    chains: bool = False,
    by: str | None = None,
    limit: int | None = None,
    **filters: Unpack[Filters],
) -> Answer[Any]:
    """Choose the question that the options of `kg causes` ask for."""
    if chains and (groups or by):
        raise SafetyKgError("--chains cannot be combined with --groups or --by. Ask for them separately.")
    if chains:
        return find_cause_chains(snapshot, concepts, limit=DEFAULT_CHAIN_LIMIT if limit is None else limit, **filters)
    if by:
        limit = DEFAULT_COMPARISON_LIMIT if limit is None else limit
        return compare_causes(snapshot, concepts, by, groups=groups, limit=limit, **filters)
    return find_causes(snapshot, concepts, groups=groups, limit=limit, **filters)
