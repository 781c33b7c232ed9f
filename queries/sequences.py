"""The step sequences of many reports, as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

END = "end"
# A step's id is its report's key shifted left by this, plus its position.
POSITION_BITS = 20


@dataclass(frozen=True)
class Sequences:
    """Each report contributes its steps in time order, then one `END`.

    Attributes:
        outcomes: The step concept ids, then `END`.
        codes: For each item, its index in `outcomes`.
        step_ids: For each item, its step id; ascending. An `END` has the id after its report's last step.
    """

    outcomes: tuple[str, ...]
    codes: NDArray[np.int16]
    step_ids: NDArray[np.int64]

    @classmethod
    def parse(cls, keys: Sequence[int], sequences: Sequence[str], concept_ids: Sequence[str]) -> Self:
        """Read `Report.sequence` values, in which a comma precedes each concept id; empty ones are left out."""
        outcomes = (*concept_ids, END)
        code_by_id = {concept_id: code for code, concept_id in enumerate(outcomes)}
        key_array = np.array(keys, np.int64)
        order = [index for index in key_array.argsort().tolist() if sequences[index]]
        items = f",{END}".join([*(sequences[index] for index in order), ""]).split(",")[1:]
        codes = np.fromiter(map(code_by_id.__getitem__, items), np.int16, len(items))
        stops = np.flatnonzero(codes == code_by_id[END]) + 1
        lengths = np.diff(stops, prepend=0)
        bases = (key_array[order] << POSITION_BITS) - (stops - lengths)
        return cls(outcomes, codes, np.repeat(bases, lengths) + np.arange(len(codes)))

    @property
    def end_code(self) -> int:
        return len(self.outcomes) - 1

    @property
    def report_keys(self) -> NDArray[np.int64]:
        """For each item, the key of its report."""
        return self.step_ids >> POSITION_BITS

    def get_codes(self, concept_ids: Sequence[str]) -> list[int]:
        return [self.outcomes.index(concept_id) for concept_id in concept_ids]

    def select(self, keys: NDArray[np.int64] | None) -> Self:
        """Keep the reports with these `keys`; None keeps all."""
        if keys is None:
            return self
        stops = np.flatnonzero(self.codes == self.end_code)
        is_selected = np.isin(self.step_ids[stops] >> POSITION_BITS, keys, assume_unique=True, kind="sort")
        mask = np.repeat(is_selected, np.diff(stops, prepend=-1))
        return type(self)(self.outcomes, self.codes[mask], self.step_ids[mask])

    def count_pairs(self) -> list[tuple[int, int, int]]:
        """Return the codes of each pair of consecutive steps, and the number of reports that hold it."""
        size = len(self.outcomes)
        is_pair = (self.codes[:-1] != self.end_code) & (self.codes[1:] != self.end_code)
        pairs = (self.report_keys[1:] * size + self.codes[:-1]) * size + self.codes[1:]
        counts = np.bincount(np.unique(pairs[is_pair]) % size**2)
        return [(*divmod(pair, size), int(counts[pair])) for pair in np.flatnonzero(counts).tolist()]
