"""Intervals and significance tests for counts of reports."""

import math
from collections.abc import Sequence

import numpy as np

Z_95 = 1.959963984540054


def compute_wilson_interval(count: int, total: int) -> tuple[float, float]:
    """Return the 95% Wilson interval of `count` / `total`; with no data it is (0, 1)."""
    if not total:
        return 0.0, 1.0
    centre = count + Z_95**2 / 2
    margin = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    scale = total + Z_95**2
    return (centre - margin) / scale if count else 0.0, (centre + margin) / scale if count < total else 1.0


def compute_fisher_p_value(count: int, total: int, other_count: int, other_total: int) -> float:
    """Return the two-sided p-value of Fisher's exact test that two proportions are equal."""
    success_count = count + other_count
    lowest = max(0, success_count - other_total)
    values = np.arange(lowest, min(total, success_count), dtype=float)
    # The ratio of successive hypergeometric terms needs no factorials.
    ratios = (total - values) * (success_count - values) / ((values + 1) * (other_total - success_count + values + 1))
    log_terms = np.concatenate([[0.0], np.log(ratios).cumsum()])
    terms = np.exp(log_terms - log_terms.max())
    return float(terms[log_terms <= log_terms[count - lowest] + 1e-7].sum() / terms.sum())


def adjust_p_values(p_values: Sequence[float]) -> list[float]:
    """Apply Holm's correction, which bounds the chance of any false finding among all the tests."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [float(value) for value in adjusted.clip(max=1)]
