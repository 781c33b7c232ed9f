"""The step sequences of many reports, as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ontology import Ontology
from queries.keys import is_member

END = "end"
# A step's id is its report's key shifted left by this, plus its position.
POSITION_BITS = 20


@dataclass(frozen=True)
class Sequences:
    """Each report contributes its steps in time order, then one `END`.

    Attributes:
        outcomes: The step concept ids, then `END`.
        phases: For each of `outcomes`, the index of its phase; `END` has a phase of its own.
        codes: For each item, its index in `outcomes`.
        step_ids: For each item, its step id; ascending. An `END` has the id after its report's last step.
    """

    outcomes: tuple[str, ...]
    phases: NDArray[np.int64]
    codes: NDArray[np.int16]
    step_ids: NDArray[np.int64]

    @classmethod
    def parse(cls, keys: Sequence[int], sequences: Sequence[str], ontology: Ontology) -> Self:
        """Read `Report.sequence` values, in which a comma precedes each concept id; empty ones are left out."""
        outcomes = (*ontology.step_concept_ids, END)
        phases = [ontology.phases.index(ontology.get_phase(concept_id)) for concept_id in ontology.step_concept_ids]
        code_by_id = {concept_id: code for code, concept_id in enumerate(outcomes)}
        key_array = np.array(keys, np.int64)
        order = [index for index in key_array.argsort().tolist() if sequences[index]]
        items = f",{END}".join([*(sequences[index] for index in order), ""]).split(",")[1:]
        codes = np.fromiter(map(code_by_id.__getitem__, items), np.int16, len(items))
        stops = np.flatnonzero(codes == code_by_id[END]) + 1
        lengths = np.diff(stops, prepend=0)
        # Adding an item's index to its report's base gives its step id.
        bases = (key_array[order] << POSITION_BITS) - (stops - lengths)
        return cls(
            outcomes,
            np.array([*phases, len(ontology.phases)]),
            codes,
            np.repeat(bases, lengths) + np.arange(len(codes)),
        )

    @property
    def end_code(self) -> int:
        return len(self.outcomes) - 1

    @property
    def report_keys(self) -> NDArray[np.int64]:
        """For each item, the key of its report."""
        return self.step_ids >> POSITION_BITS

    @cached_property
    def end_indexes(self) -> NDArray[np.int64]:
        """For each report, the index of its `END`."""
        return np.flatnonzero(self.codes == self.end_code)

    @property
    def report_count(self) -> int:
        return len(self.end_indexes)

    @cached_property
    def report_indexes(self) -> NDArray[np.int64]:
        """For each item, the index of its report."""
        return np.repeat(np.arange(self.report_count), np.diff(self.end_indexes, prepend=-1))

    def match(self, codes: Sequence[int]) -> NDArray[np.bool_]:
        """Return a mask of the items that have one of `codes`."""
        is_matching = np.zeros(len(self.outcomes), bool)
        is_matching[list(codes)] = True
        return is_matching.take(self.codes)

    def find_later_steps(self, indexes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the index of each step that comes after one of the ascending `indexes` in the same report."""
        reports = self.report_indexes[indexes]
        is_first = np.diff(reports, prepend=-1) > 0
        starts = indexes[is_first] + 1
        lengths = self.end_indexes[reports[is_first]] - starts
        return np.asarray(np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum()))

    def get_codes(self, concept_ids: Sequence[str]) -> list[int]:
        return [self.outcomes.index(concept_id) for concept_id in concept_ids]

    def select(self, keys: NDArray[np.int64] | None) -> Self:
        """Keep the reports with these `keys`; None keeps all."""
        if keys is None:
            return self
        mask = is_member(self.step_ids[self.end_indexes] >> POSITION_BITS, keys)[self.report_indexes]
        return type(self)(self.outcomes, self.phases, self.codes[mask], self.step_ids[mask])

    def count_pairs(self) -> list[tuple[int, int, int]]:
        """Return the codes of each pair of consecutive steps, and the number of reports that hold it."""
        size = len(self.outcomes)
        is_pair = (self.codes[:-1] != self.end_code) & (self.codes[1:] != self.end_code)
        # One integer encodes the report and both codes, so a pair counts once in a report.
        pairs = (self.report_keys[1:] * size + self.codes[:-1]) * size + self.codes[1:]
        counts = np.bincount(np.unique(pairs[is_pair]) % size**2)
        return [(*divmod(pair, size), int(counts[pair])) for pair in np.flatnonzero(counts).tolist()]
