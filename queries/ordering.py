"""The likeliest order of a set of steps, solved exactly by dynamic programming over subsets."""

import math
from collections import Counter

import numpy as np

from ontology.errors import SafetyKgError
from queries.sequence_model import (
    Floats,
    History,
    ModelName,
    count_transitions,
    estimate_published_bigrams,
    pool_rows,
    smooth_transitions,
)
from queries.sequences import Sequences

MAX_STEP_COUNT = 16
# The prior on precedence: this many pseudo-reports, which follow the order of the phases with this probability.
PHASE_PSEUDOCOUNT = 3
PHASE_ORDER_PROBABILITY = 0.9
# Replaces zero before the logarithm, so that an unsmoothed model still ranks orders.
MIN_PROBABILITY = 1e-30


def estimate_precedence(sequences: Sequences, steps: History) -> Floats:
    """Return the probability that step i comes anywhere before step j in a report that holds both."""
    first_indexes = np.full((len(steps), sequences.report_count), np.nan, np.float32)
    for row, codes in zip(first_indexes, steps, strict=True):
        indexes = np.flatnonzero(sequences.match(codes))
        reports = sequences.report_indexes[indexes]
        np.fmin.at(row, reports, indexes - sequences.end_indexes[reports])
    counts = np.array([(row < first_indexes).sum(1) for row in first_indexes])
    phase_ranks = sequences.phases[[codes[0] for codes in steps]]
    prior = 0.5 - (PHASE_ORDER_PROBABILITY - 0.5) * np.sign(np.subtract.outer(phase_ranks, phase_ranks))
    return np.asarray((counts + PHASE_PSEUDOCOUNT * prior) / (counts + counts.T + PHASE_PSEUDOCOUNT))


def solve_order(transitions: Floats, precedence: Floats) -> tuple[list[int], float]:
    """Return the order with the highest score, and its softmax probability among all orders.

    An order scores `transitions[i, j]` for each adjacent pair, where the last row starts it and the last column ends
    it, plus `precedence[i, j]` for each pair with i anywhere before j.
    """
    size = len(precedence)
    subsets = np.arange(1 << size)
    members = (subsets[:, None] >> np.arange(size)) & 1 == 1
    gains, subset_sizes = members @ precedence, members.sum(1)
    # The best and the summed score of ordering each subset so that it ends with each step; the last is the start.
    best, total = np.full((2, len(subsets), size + 1), -np.inf)
    best[0, size] = total[0, size] = 0
    for subset_size in range(size):
        layer = subsets[subset_sizes == subset_size]
        for step in range(size):
            previous = layer[~members[layer, step]]
            scores = transitions[:, step] + gains[previous, step, None]
            best[previous | 1 << step, step] = (best[previous] + scores).max(1)
            total[previous | 1 << step, step] = np.logaddexp.reduce(total[previous] + scores, axis=1)
    order, subset = [size], len(subsets) - 1
    while subset:
        order.append(int((best[subset] + transitions[:, order[-1]]).argmax()))
        subset ^= 1 << order[-1]
    log_total = np.logaddexp.reduce(total[-1] + transitions[:, size])
    return order[:0:-1], float(np.exp((best[-1] + transitions[:, size]).max() - log_total))


def find_best_order(sequences: Sequences, steps: History, model: ModelName = "history") -> tuple[list[int], float]:
    """Return the indexes of `steps` in their likeliest order, and its probability among the distinct orders."""
    if len(steps) > MAX_STEP_COUNT:
        raise SafetyKgError(f"At most {MAX_STEP_COUNT} steps can be ordered; {len(steps)} were given.")
    nodes = [*steps, [sequences.end_code]]
    counts = count_transitions(sequences)
    if model == "history":
        transitions = pool_rows(smooth_transitions(counts, sequences.phases, nodes).T, nodes).T
        precedence = np.log(estimate_precedence(sequences, steps))
    else:
        transitions = pool_rows(estimate_published_bigrams(pool_rows(counts, nodes), model).T, nodes).T
        # The published score is the product of the bigrams alone.
        transitions[-1] = transitions[:, -1] = 1
        precedence = np.zeros((len(steps), len(steps)))
    order, probability = solve_order(np.log(transitions.clip(MIN_PROBABILITY)), precedence)
    # Swapping repeats of one concept gives the same order.
    repeat_factor = math.prod(map(math.factorial, Counter(map(tuple, steps)).values()))
    return order, min(probability * repeat_factor, 1.0)
