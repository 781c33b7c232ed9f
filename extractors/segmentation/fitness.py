"""Fitness functions: element i of each result scores joining character i (a) to character i + 1 (b)."""

from collections.abc import Callable

import numpy as np

from extractors.segmentation.methods import Method
from extractors.segmentation.statistics import CharacterStatistics, Floats, shift_array


def _divide_arrays(numerators: Floats, denominators: Floats) -> Floats:
    """Return the quotients, with 0 where the denominator is 0."""
    quotients = np.zeros(len(numerators))
    return np.divide(numerators, denominators, out=quotients, where=denominators != 0)


def _compute_log2(values: Floats) -> Floats:
    """Return the logarithms, with 0 where the value is 0."""
    return np.log2(np.where(values > 0, values, 1.0))


def _compute_entropy(counts: Floats, statistics: CharacterStatistics) -> Floats:
    probabilities = counts / statistics.total_count
    return -probabilities * _compute_log2(probabilities)


def compute_neighbour_entropy(statistics: CharacterStatistics) -> Floats:
    """The entropy of the bigrams beside a b, as a share of that plus the entropy of those that overlap it."""
    entropy = _compute_entropy(statistics.pair_counts, statistics)
    adjacent = shift_array(entropy, -2) + shift_array(entropy, 2)
    overlapping = shift_array(entropy, -1) + shift_array(entropy, 1)
    return _divide_arrays(adjacent, adjacent + overlapping)


def compute_bigram_probability(statistics: CharacterStatistics) -> Floats:
    return statistics.pair_counts / statistics.total_count


def compute_mutual_information(statistics: CharacterStatistics) -> Floats:
    counts = statistics.character_counts
    ratios = _divide_arrays(statistics.pair_counts * statistics.total_count, counts * shift_array(counts, 1))
    return compute_bigram_probability(statistics) * _compute_log2(ratios)


def compute_t_score(statistics: CharacterStatistics) -> Floats:
    """p(b | a) minus p(a | previous), over the standard error of that difference."""
    probabilities = _divide_arrays(statistics.pair_counts, statistics.character_counts)
    variances = _divide_arrays(probabilities, statistics.character_counts)
    return _divide_arrays(
        probabilities - shift_array(probabilities, -1), np.sqrt(variances + shift_array(variances, -1))
    )


def compute_boundary_entropy(statistics: CharacterStatistics) -> Floats:
    """The entropy of the successors of a, in bits, negated because a high entropy indicates a boundary."""
    successor_counts = statistics.sum_by_character(statistics.is_pair.astype(np.float64))
    log_probabilities = _compute_log2(_divide_arrays(statistics.pair_counts, successor_counts))
    return _divide_arrays(statistics.sum_by_character(log_probabilities), successor_counts)


def compute_normalized_mutual_information(statistics: CharacterStatistics) -> Floats:
    entropy = _compute_entropy(statistics.character_counts, statistics)
    return _divide_arrays(compute_mutual_information(statistics), np.minimum(entropy, shift_array(entropy, 1)))


def compute_symmetric_mutual_information(statistics: CharacterStatistics) -> Floats:
    entropy = _compute_entropy(statistics.character_counts, statistics)
    return _divide_arrays(2 * compute_mutual_information(statistics), entropy + shift_array(entropy, 1))


def compute_correlation(statistics: CharacterStatistics) -> Floats:
    counts = statistics.character_counts
    return _divide_arrays(statistics.pair_counts**2, counts * shift_array(counts, 1))


FITNESS_FUNCTIONS: dict[Method, Callable[[CharacterStatistics], Floats]] = {
    "nes": compute_neighbour_entropy,
    "bigram": compute_bigram_probability,
    "mutual-information": compute_mutual_information,
    "t-model": compute_t_score,
    "boundary-entropy": compute_boundary_entropy,
    "normalized-mi": compute_normalized_mutual_information,
    "symmetric-mi": compute_symmetric_mutual_information,
    "correlation": compute_correlation,
}
