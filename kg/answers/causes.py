"""What causes this, and what it leads to."""

from collections.abc import Sequence
from typing import Any, Unpack

from kg.answers.answer import Answer, build_answer, check_limit, format_count
from kg.answers.concepts import format_concepts, resolve_step_concepts
from kg.answers.filters import Filters, group_reports, select_reports
from kg.snapshot import Snapshot
from ontology.errors import SafetyKgError
from queries import causes as cause_queries
from queries.causes import ChainRow
from queries.comparison import SIGNIFICANCE_LEVEL, ComparisonRow, compare_causes
from queries.counts import ConceptRow
from queries.keys import subtract_keys, unite_keys

DEFAULT_CHAIN_LIMIT = 10
DEFAULT_COMPARISON_LIMIT = 6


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
    """Count the stated causes of any of `concepts`, as `ConceptRow`s by default.

    Args:
        snapshot: The graph.
        concepts: The effects.
        groups: Count the groups of the causes.
        chains: Count chains of two or three causal links, as `ChainRow`s.
        by: Compare the causes between the values of a field, "year" or "quarter", as `ComparisonRow`s.
        limit: The maximum number of causes or chains.
        **filters: The reports to count.
    """
    if chains and (groups or by):
        raise SafetyKgError("--chains cannot be combined with --groups or --by. Ask for them separately.")
    check_limit(limit)
    concept_ids = resolve_step_concepts(snapshot.ontology, concepts)
    scope, notes = select_reports(snapshot, filters)
    causes = cause_queries.fetch_causes(scope, concept_ids, groups=groups)
    effect_names, effect_keys = format_concepts(snapshot.ontology, concept_ids, " or "), causes.effects.keys
    unstated_note = (
        f"{len(causes.none_stated.keys):,} of {format_count(len(effect_keys))} state no condition as a "
        "cause. A cause that no one wrote down is not counted."
    )
    if chains:
        chain_rows = cause_queries.find_chains(scope, concept_ids, len(effect_keys), limit or DEFAULT_CHAIN_LIMIT)
        return build_answer(f"Causal chains that end in {effect_names}", ChainRow, chain_rows, [*notes, unstated_note])
    if not by:
        cause_rows = cause_queries.build_cause_rows(scope, causes, limit)
        return build_answer(f"Stated causes of {effect_names}", ConceptRow, cause_rows, [*notes, unstated_note])

    field, keys_by_value = group_reports(snapshot, by)
    rows = compare_causes(scope, causes, keys_by_value, limit or DEFAULT_COMPARISON_LIMIT)
    if ungrouped_count := len(subtract_keys(effect_keys, unite_keys(keys_by_value.values()))):
        notes.append(f"Left out: {format_count(ungrouped_count)} with no {field}.")
    notes.append(
        f"Each {field} is compared with the rest, among the reports that state a cause of that kind. A change is "
        f"marked only at p < {SIGNIFICANCE_LEVEL} after allowing for the {len(rows):,} rows tested."
    )
    return build_answer(f"Stated causes of {effect_names}, by {field}", ComparisonRow, rows, [*notes, unstated_note])


def find_effects(
    snapshot: Snapshot, concepts: Sequence[str], *, limit: int | None = None, **filters: Unpack[Filters]
) -> Answer[ConceptRow]:
    """Count what any of `concepts` led to."""
    check_limit(limit)
    concept_ids = resolve_step_concepts(snapshot.ontology, concepts)
    scope, notes = select_reports(snapshot, filters)
    title = f"Stated effects of {format_concepts(snapshot.ontology, concept_ids, ' or ')}"
    return build_answer(title, ConceptRow, cause_queries.find_effects(scope, concept_ids, limit), notes)
