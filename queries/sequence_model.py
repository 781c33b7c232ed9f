"""Probabilities of the step after a history.

The default model multiplies a smoothed bigram by how much each earlier step of the history changes the odds, then
moves towards the observed counts of ever longer suffixes of the history, as far as those counts support it.
The constants were chosen by cross-validation on the training reports.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from queries.sequences import Sequences

type ModelName = Literal["history", "bigram", "laplace"]
type Floats = NDArray[np.float64]
type Indexes = NDArray[np.int64]
# For each step of a history, the codes that match it.
type History = Sequence[Sequence[int]]

BIGRAM_PRIOR_WEIGHT = 2
SUFFIX_PRIOR_WEIGHT = 12
TRIGGER_PSEUDOCOUNT = 3
TRIGGER_WEIGHT = 1.5
EVENTUAL_PSEUDOCOUNT = 5


def interpolate(counts: Floats, prior: Floats, prior_weight: float = 1) -> Floats:
    """Witten-Bell smoothing: `prior` weighs in proportion to the number of distinct outcomes seen."""
    weight = prior_weight * np.maximum(np.count_nonzero(counts, axis=-1, keepdims=True), 1)
    return np.asarray((counts + weight * prior) / (counts.sum(-1, keepdims=True) + weight))


def count_transitions(sequences: Sequences, targets: NDArray[np.int16] | None = None) -> Floats:
    """Count each code followed by its target, by default the next code; the row of `END` starts a report."""
    size = len(sequences.outcomes)
    pairs = sequences.codes.astype(np.int32) * size + (np.roll(sequences.codes, -1) if targets is None else targets)
    return np.bincount(pairs, minlength=size * size).reshape(size, size).astype(float)


def smooth_transitions(counts: Floats, phases: Indexes, steps: History | None = None) -> Floats:
    """Return P(next | previous) for each code, or for each of `steps`, backing off to its phase, then to P(next)."""
    unigram = interpolate(counts[:-1].sum(0), np.full(counts.shape[1], 1 / counts.shape[1]))
    priors = interpolate(np.eye(phases.max() + 1)[phases].T @ counts, unigram)[phases]
    if steps is not None:
        counts, priors = pool_rows(counts, steps), priors[[codes[0] for codes in steps]]
    return interpolate(counts, priors, BIGRAM_PRIOR_WEIGHT)


def pool_rows(counts: Floats, steps: History) -> Floats:
    """Sum the rows of the codes of each of `steps`."""
    return np.array([counts[list(codes)].sum(0) for codes in steps])


def estimate_published_bigrams(counts: Floats, model: ModelName) -> Floats:
    """Return the unsmoothed or Laplace estimates; an unseen history has no unsmoothed ones, so gives zeros."""
    counts = counts + (model == "laplace")
    return np.asarray(counts / np.maximum(counts.sum(-1, keepdims=True), 1))


def estimate_outcomes(
    sequences: Sequences,
    history: History,
    outcomes: Sequence[int],
    *,
    model: ModelName = "history",
    eventually: bool = False,
) -> Floats:
    """Return the probability that each code of `outcomes` is the first of them to follow `history`.

    `outcomes` ends with the code of `END`. With `eventually`, the probability is that the code follows at all.
    """
    if eventually:
        return _estimate_eventual_outcomes(sequences, history, outcomes, model)
    outcome_indexes = np.flatnonzero(sequences.match(outcomes))
    # For each item, the code of the first of `outcomes` that follows it.
    targets = np.roll(np.repeat(sequences.codes[outcome_indexes], np.diff(outcome_indexes, prepend=-1)), -1)
    counts = count_transitions(sequences, targets)[:, outcomes]
    if model != "history":
        return estimate_published_bigrams(counts[history[-1]].sum(0), model)

    def count_targets(indexes: Indexes) -> Floats:
        return np.bincount(targets[indexes], minlength=len(sequences.outcomes))[outcomes].astype(float)

    bigrams = smooth_transitions(counts, sequences.phases)
    estimate: Floats = smooth_transitions(counts, sequences.phases, history[-1:])[0]
    # A trigger is an earlier step of the history. It scales each outcome by its observed / expected count after it.
    triggers = set(map(tuple, history[:-1]))
    for codes in sorted(triggers):
        later = sequences.find_later_steps(np.flatnonzero(sequences.match(codes)))
        expected = np.bincount(sequences.codes[later], minlength=len(sequences.outcomes)) @ bigrams
        ratio = (count_targets(later) + TRIGGER_PSEUDOCOUNT) / (expected + TRIGGER_PSEUDOCOUNT)
        estimate *= ratio ** (TRIGGER_WEIGHT / np.sqrt(len(triggers)))
    estimate /= estimate.sum()
    for ends in list(_match_suffixes(sequences, history))[1:]:
        estimate = interpolate(count_targets(ends), estimate, SUFFIX_PRIOR_WEIGHT)
    return estimate


def _match_suffixes(sequences: Sequences, history: History) -> Iterator[Indexes]:
    """Yield the indexes at which the last step of `history` ends, then its last two, and so on."""
    ends = np.flatnonzero(sequences.match(history[-1]))
    yield ends
    for distance, codes in enumerate(reversed(history[:-1]), 1):
        # An index below zero wraps to the final END, which matches nothing.
        ends = ends[np.isin(sequences.codes[ends - distance], codes)]
        yield ends


def _estimate_eventual_outcomes(
    sequences: Sequences, history: History, outcomes: Sequence[int], model: ModelName
) -> Floats:
    """Each outcome is its own yes-or-no event in a report, so these probabilities do not sum to 1."""
    report_indexes = sequences.report_indexes

    def count_reports(ends: Indexes) -> tuple[Floats, int]:
        later = sequences.find_later_steps(ends)
        holds = np.zeros((sequences.report_count, len(sequences.outcomes)), bool)
        rows = np.flatnonzero(np.bincount(report_indexes[ends], minlength=sequences.report_count))
        holds[report_indexes[later], sequences.codes[later]] = True
        selected = holds[rows][:, outcomes]
        selected[:, -1] = ~selected.any(1)
        return selected.sum(0).astype(float), len(rows)

    suffix_counts = map(count_reports, _match_suffixes(sequences, history))
    if model != "history":
        counts, total = next(suffix_counts)
        pseudocount = int(model == "laplace")
        return (counts + pseudocount) / max(total + 2 * pseudocount, 1)
    # The prior is how often each step occurs in a report; a step is about as likely to come later as earlier.
    frequencies = np.bincount(sequences.codes, minlength=len(sequences.outcomes))[outcomes]
    estimate = np.minimum((frequencies + 1 / len(outcomes)) / (sequences.report_count + 1), 1) / 2
    estimate[-1] = np.prod(1 - estimate[:-1])
    for counts, total in suffix_counts:
        estimate = (counts + EVENTUAL_PSEUDOCOUNT * estimate) / (total + EVENTUAL_PSEUDOCOUNT)
    return np.asarray(estimate)
