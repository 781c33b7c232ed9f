"""How many reports hold each concept, each pair of consecutive steps and each direct causal link."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from queries.counts import Support
from queries.graph import Graph
from queries.keys import Keys, is_member
from queries.sequences import POSITION_BITS, Sequences


@dataclass(frozen=True)
class Occurrences:
    """Patterns of one or two concepts, with the most confident match in each report.

    Attributes:
        concept_ids: The concepts that `codes` index.
        codes: For each match, its concept indexes as one number; ascending, then by falling confidence.
        step_ids: For each match, a row with the ids of its steps.
    """

    concept_ids: tuple[str, ...]
    codes: NDArray[np.int64]
    step_ids: NDArray[np.int64]

    @classmethod
    def from_indexes(cls, sequences: Sequences, confidences: NDArray[np.float64], *columns: Keys) -> Self:
        """Each of `columns` has indexes into `sequences`, for one position of the pattern."""
        shape = (len(sequences.outcomes),) * len(columns)
        codes = np.asarray(np.ravel_multi_index([sequences.codes[column] for column in columns], shape))
        step_ids = np.stack([sequences.step_ids[column] for column in columns], axis=1)
        scores = np.min([confidences[column] for column in columns], axis=0)
        order = np.lexsort((step_ids[:, -1], step_ids[:, 0], -scores, codes))
        # Keep the first match of each pattern in each report.
        identities = (step_ids[order, 0] >> POSITION_BITS) * np.prod(shape) + codes[order]
        order = order[np.sort(np.unique(identities, return_index=True)[1])]
        return cls(sequences.outcomes, codes[order], step_ids[order])

    @property
    def _shape(self) -> tuple[int, ...]:
        return (len(self.concept_ids),) * int(self.step_ids.shape[1])

    def select(self, keys: Keys | None) -> Self:
        """Keep the matches in the reports with these `keys`; None keeps all."""
        if keys is None:
            return self
        mask = is_member(self.step_ids[:, 0] >> POSITION_BITS, keys)
        return type(self)(self.concept_ids, self.codes[mask], self.step_ids[mask])

    def count_reports(self) -> dict[tuple[str, ...], int]:
        """Return the number of reports for each pattern, commonest first."""
        counts = np.bincount(self.codes)
        codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        columns = [np.array(self.concept_ids)[indexes].tolist() for indexes in np.unravel_index(codes, self._shape)]
        return dict(zip(zip(*columns, strict=True), counts[codes].tolist(), strict=True))

    def find_examples(self, pattern: tuple[str, ...], count: int) -> list[list[int]]:
        """Return the step ids of the `count` most confident matches of `pattern`."""
        code = np.ravel_multi_index([self.concept_ids.index(concept_id) for concept_id in pattern], self._shape)
        start, stop = self.codes.searchsorted([code, code + 1])
        return list(self.step_ids[start:stop][:count].tolist())


@dataclass(frozen=True)
class Patterns:
    """The occurrences of single steps, of consecutive steps and of direct causal links."""

    steps: Occurrences
    sequences: Occurrences
    causes: Occurrences

    def select(self, keys: Keys | None) -> Self:
        return type(self)(self.steps.select(keys), self.sequences.select(keys), self.causes.select(keys))


def fetch_patterns(graph: Graph) -> Patterns:
    """Read every step and causal link of `graph`. The result suits any filter, so callers cache it."""
    sequences, concept_ids = graph.sequences, list(graph.ontology.step_concept_ids)
    steps = Support.unite(map(Support.from_record, graph.run("concept_steps", concepts=concept_ids)))
    confidences = np.zeros(len(sequences.codes))
    confidences[sequences.step_ids.searchsorted(steps.step_ids)] = steps.confidences
    is_step = sequences.codes != sequences.end_code
    first_indexes = np.flatnonzero(is_step[:-1] & is_step[1:])
    (links,) = graph.run("cause_links", causes=concept_ids, effects=concept_ids)
    link_indexes = [sequences.step_ids.searchsorted(links[name] or []) for name in ("cause_ids", "effect_ids")]
    return Patterns(
        Occurrences.from_indexes(sequences, confidences, np.flatnonzero(is_step)),
        Occurrences.from_indexes(sequences, confidences, first_indexes, first_indexes + 1),
        Occurrences.from_indexes(sequences, confidences, *link_indexes),
    )
