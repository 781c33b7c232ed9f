"""What causes this: the stated causes of an event, their groups and their chains."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from queries.counts import ConceptRow, Counts, Scope, Support, sort_supports
from queries.keys import Keys, is_member, sort_distinct, unite_keys
from queries.sequences import POSITION_BITS

CONDITION = "Condition"
NONE_STATED = "none_stated"
NONE_STATED_LABEL = "no condition stated"


class ChainRow(Counts, frozen=True):
    """The reports in which each concept of `chain` directly caused the next."""

    chain: list[str]
    label: str


@dataclass(frozen=True)
class Causes:
    """The steps of an effect, and the steps that lead to them by concept, in display order."""

    effects: Support
    conditions: dict[str, Support]
    other_causes: dict[str, Support]

    @property
    def none_stated(self) -> Support:
        """The effect steps of the reports in which no Condition leads to one."""
        return self.effects.exclude(unite_keys(support.keys for support in self.conditions.values()))


def fetch_causes(scope: Scope, concept_ids: Sequence[str], *, groups: bool = False) -> Causes:
    """With `groups`, a concept counts under its group; one without a group stands for itself."""
    ontology = scope.graph.ontology
    members = defaultdict(list)
    for concept_id, support in scope.fetch_supports("causes", concepts=scope.expand_concepts(concept_ids)).items():
        parent_id = ontology.get_ancestors(concept_id)[0]
        members[parent_id if groups and ontology.concepts[parent_id].kind == "Group" else concept_id].append(support)
    ranked = sort_supports({concept_id: Support.unite(parts) for concept_id, parts in members.items()})
    conditions = {cause: support for cause, support in ranked if ontology.get_phase(cause) == CONDITION}
    other_causes = {cause: support for cause, support in ranked if cause not in conditions}
    return Causes(scope.fetch_steps(concept_ids), conditions, other_causes)


def list_cause_supports(causes: Causes, limit: int | None) -> dict[str, Support]:
    """Return Conditions, other causes, then `NONE_STATED`, which counts towards `limit` but is never cut."""
    stated_limit = None if limit is None else max(limit - 1, 1)
    ranked = list((causes.conditions | causes.other_causes).items())[:stated_limit]
    return dict(ranked) | {NONE_STATED: causes.none_stated}


def build_cause_rows(scope: Scope, causes: Causes, limit: int | None) -> list[ConceptRow]:
    total_count = len(causes.effects.keys)
    return [
        ConceptRow(**scope.describe_concept(concept, NONE_STATED_LABEL), **scope.count_support(support, total_count))
        for concept, support in list_cause_supports(causes, limit).items()
    ]


def find_effects(scope: Scope, concept_ids: Sequence[str], limit: int | None) -> list[ConceptRow]:
    """Return what `concept_ids` led to, out of the reports that hold any of them."""
    supports = scope.fetch_supports("effects", concepts=scope.expand_concepts(concept_ids))
    return scope.build_rows(supports, len(scope.fetch_steps(concept_ids).keys), limit)


def _has_self_link(chain: str) -> bool:
    """A concept that causes itself is nearly always one step stated twice."""
    return any(cause == effect for cause, effect in pairwise(chain.split(",")))


def find_chains(scope: Scope, concept_ids: Sequence[str], total_count: int, limit: int) -> list[ChainRow]:
    """Return the commonest chains of two or three links that end in `concept_ids`."""
    records = scope.graph.run("cause_chains", concepts=scope.expand_concepts(concept_ids))
    records.sort(key=lambda record: -len(record["step_ids"]))
    ranked: list[tuple[str, Support]] = []
    min_report_count = 1
    for record in records:
        # A chain has no more reports than steps, so no later record can enter `ranked`.
        if len(record["step_ids"]) < min_report_count:
            break
        support = Support.from_record(record).select(scope.keys)
        if len(support.keys) >= min_report_count and not _has_self_link(record["concept"]):
            ranked = sort_supports(dict(ranked) | {record["concept"]: support})[:limit]
            if len(ranked) == limit:
                min_report_count = len(ranked[-1][1].keys)
    concepts = scope.graph.ontology.concepts
    return [
        ChainRow(
            chain=chain.split(","),
            label=" → ".join(concepts[concept_id].label for concept_id in chain.split(",")),
            **scope.count_support(support, total_count),
        )
        for chain, support in ranked
    ]


def find_cause_reports(scope: Scope, cause_id: str, effect_ids: Sequence[str]) -> Keys:
    """Return the reports behind the row `cause_id` of the causes of `effect_ids`."""
    causes = fetch_causes(scope, effect_ids)
    if cause_id == NONE_STATED:
        return causes.none_stated.keys
    supports = causes.conditions | causes.other_causes
    return unite_keys(supports[cause].keys for cause in scope.expand_concepts([cause_id]) if cause in supports)


def find_chain_reports(scope: Scope, chain: Sequence[str]) -> Keys:
    """Return the reports in which each concept of `chain` directly caused the next."""
    reached = sort_distinct(scope.fetch_steps(chain[:1]).step_ids)
    for cause_concepts, effect_concepts in pairwise(scope.expand_concepts([concept_id]) for concept_id in chain):
        (record,) = scope.graph.run("cause_links", causes=cause_concepts, effects=effect_concepts)
        cause_ids, effect_ids = (np.array(record[name] or (), np.int64) for name in ("cause_ids", "effect_ids"))
        reached = sort_distinct(effect_ids[is_member(cause_ids, reached)])
    return sort_distinct(reached >> POSITION_BITS)
