"""The counts and evidence behind each row of an answer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from queries.graph import Graph, Record
from queries.keys import Keys, is_member, sort_distinct
from queries.sequences import POSITION_BITS
from queries.statistics import compute_wilson_interval

EVIDENCE_COUNT = 3


class Evidence(Struct, frozen=True):
    """`text` is the report's text from `start` to `end`, in `column`; `phrase` is the step within it."""

    report_id: str
    text: str
    phrase: str
    start: int
    end: int
    column: str | None


class Counts(Struct, frozen=True, kw_only=True):
    """`report_count` of `total_count` reports, with the 95% Wilson interval of that share."""

    report_count: int
    total_count: int
    ci_low: float
    ci_high: float
    evidence: list[Evidence]


class ConceptRow(Counts, frozen=True):
    """The reports that hold `concept`."""

    concept: str
    label: str
    phase: str | None


@dataclass(frozen=True)
class Support:
    """The steps behind a row; a step may repeat."""

    step_ids: Keys
    confidences: NDArray[np.float64]

    @classmethod
    def from_record(cls, record: Record) -> Self:
        return cls(np.array(record["step_ids"] or (), np.int64), np.array(record["confidences"] or (), np.float64))

    @classmethod
    def unite(cls, supports: Iterable[Self]) -> Self:
        parts = [cls(np.empty(0, np.int64), np.empty(0)), *supports]
        step_ids = np.concatenate([part.step_ids for part in parts])
        return cls(step_ids, np.concatenate([part.confidences for part in parts]))

    @cached_property
    def keys(self) -> Keys:
        """The distinct reports of the steps."""
        return sort_distinct(self.step_ids >> POSITION_BITS)

    def select(self, keys: Keys | None) -> Self:
        """Keep the steps of the reports with these `keys`; None keeps all."""
        return self if keys is None else self.apply_mask(is_member(self.step_ids >> POSITION_BITS, keys))

    def exclude(self, keys: Keys) -> Self:
        return self.apply_mask(~is_member(self.step_ids >> POSITION_BITS, keys))

    def apply_mask(self, mask: NDArray[np.bool_]) -> Self:
        return type(self)(self.step_ids[mask], self.confidences[mask])

    def find_best_steps(self, count: int) -> list[int]:
        """Return the most confident steps of up to `count` different reports; ties go to the lower id."""
        remaining, best_ids = self, list[int]()
        while len(best_ids) < count and len(remaining.step_ids):
            best_id = int(remaining.step_ids[remaining.confidences == remaining.confidences.max()].min())
            best_ids.append(best_id)
            remaining = remaining.apply_mask(remaining.step_ids >> POSITION_BITS != best_id >> POSITION_BITS)
        return best_ids


NO_SUPPORT = Support.unite([])


def sort_supports(supports: dict[str, Support]) -> list[tuple[str, Support]]:
    """Return the items of `supports` by falling report count, then by concept id."""
    return sorted(supports.items(), key=lambda item: (-len(item[1].keys), item[0]))


@dataclass(frozen=True)
class Scope:
    """The reports that a question is asked of: those with the sorted `keys`, or all if that is None."""

    graph: Graph
    keys: Keys | None
    report_count: int
    quote_step: Callable[[int], Evidence]

    def fetch_unfiltered_supports(self, query_name: str, **parameters: Any) -> dict[str, Support]:
        """Run a query that groups steps by `concept`."""
        return {record["concept"]: Support.from_record(record) for record in self.graph.run(query_name, **parameters)}

    def fetch_supports(self, query_name: str, **parameters: Any) -> dict[str, Support]:
        """Run a query that groups steps by `concept`, and keep the steps that are in scope."""
        unfiltered = self.fetch_unfiltered_supports(query_name, **parameters)
        supports = {concept: support.select(self.keys) for concept, support in unfiltered.items()}
        return {concept: support for concept, support in supports.items() if len(support.step_ids)}

    def fetch_steps(self, concept_ids: Sequence[str]) -> Support:
        """Return the steps in scope that are instances of `concept_ids` or of narrower concepts."""
        return Support.unite(self.fetch_supports("concept_steps", concepts=self.expand_concepts(concept_ids)).values())

    def expand_concepts(self, concept_ids: Iterable[str]) -> list[str]:
        """Return the step concepts at or below `concept_ids`."""
        ontology = self.graph.ontology
        descendants = {descendant for concept_id in concept_ids for descendant in ontology.get_descendants(concept_id)}
        return [concept_id for concept_id in ontology.step_concept_ids if concept_id in descendants]

    def describe_concept(self, concept_id: str, fallback_label: str = "") -> dict[str, Any]:
        """Return the naming fields of a `ConceptRow`; a row such as `end` takes `fallback_label` and no phase."""
        ontology = self.graph.ontology
        if concept_id not in ontology.concepts:
            return {"concept": concept_id, "label": fallback_label, "phase": None}
        label = ontology.concepts[concept_id].label
        return {"concept": concept_id, "label": label, "phase": ontology.get_phase(concept_id)}

    def count_support(self, support: Support, total_count: int, evidence_count: int = EVIDENCE_COUNT) -> dict[str, Any]:
        """Return the fields of `Counts`."""
        ci_low, ci_high = compute_wilson_interval(len(support.keys), total_count)
        return {
            "report_count": len(support.keys),
            "total_count": total_count,
            "ci_low": ci_low,
            "ci_high": ci_high,
            "evidence": [self.quote_step(step_id) for step_id in support.find_best_steps(evidence_count)],
        }

    def build_rows(self, supports: dict[str, Support], total_count: int, limit: int | None) -> list[ConceptRow]:
        """Return a row for each concept of `supports`, commonest first."""
        return [
            ConceptRow(**self.describe_concept(concept), **self.count_support(support, total_count))
            for concept, support in sort_supports(supports)[:limit]
        ]
