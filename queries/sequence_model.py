"""Probabilities of the step after a history."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from queries.sequences import Sequences

type ModelName = Literal["history", "bigram", "laplace"]
type Floats = NDArray[np.float64]


def interpolate(counts: Floats, prior: Floats) -> Floats:
    """Witten-Bell smoothing: `prior` weighs as much as the number of distinct outcomes seen."""
    weight = np.maximum(np.count_nonzero(counts, axis=-1, keepdims=True), 1)
    return np.asarray((counts + weight * prior) / (counts.sum(-1, keepdims=True) + weight))


def estimate_bigrams(sequences: Sequences) -> Floats:
    """Return P(next | previous) over `sequences.outcomes`; the row of `END` is the start of a report."""
    size = len(sequences.outcomes)
    pairs = np.roll(sequences.codes, 1).astype(np.int64) * size + sequences.codes
    counts = np.bincount(pairs, minlength=size * size).reshape(size, size).astype(float)
    return interpolate(counts, interpolate(counts.sum(0), np.full(size, 1 / size)))


def estimate_outcomes(
    sequences: Sequences,
    history: Sequence[Sequence[int]],
    outcomes: Sequence[int],
    *,
    model: ModelName = "history",
    eventually: bool = False,
) -> Floats:
    """Return the probability of each code in `outcomes`."""
    probabilities = estimate_bigrams(sequences)[history[-1]].mean(0)[outcomes]
    return np.asarray(probabilities / probabilities.sum())
