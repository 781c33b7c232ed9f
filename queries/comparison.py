"""Causes compared between sites, periods or any other grouping of the reports."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec.structs import replace

from queries.causes import NONE_STATED, NONE_STATED_LABEL, Causes, list_cause_supports
from queries.counts import ConceptRow, Scope, Support
from queries.keys import Keys, intersect_keys, unite_keys
from queries.statistics import adjust_p_values, compute_fisher_p_value, compute_wilson_interval

SIGNIFICANCE_LEVEL = 0.05


class ComparisonRow(ConceptRow, frozen=True):
    """One cause in one group.

    Attributes:
        value: The group.
        compared_count: The denominator of the test: the group's reports that state a cause of this kind (a
            Condition, or any other phase), so that thorough investigation does not count against a group.
            For `none_stated` it is `total_count`.
        compared_ci_low: The lower end of the 95% Wilson interval of `report_count` / `compared_count`.
        compared_ci_high: Its upper end.
        p_value: Fisher's exact test against all other groups together, with Holm's correction.
        change: The direction of the difference, if `p_value` is under `SIGNIFICANCE_LEVEL`.
    """

    value: str
    compared_count: int
    compared_ci_low: float
    compared_ci_high: float
    p_value: float
    change: Literal["higher", "lower"] | None


def _count_by_group(keys: Keys, groups: Mapping[str, Keys]) -> dict[str, int]:
    return {value: len(intersect_keys(group_keys, keys)) for value, group_keys in groups.items()}


def _compare_cause(
    scope: Scope, concept: str, support: Support, groups: Mapping[str, Keys], totals: Mapping[str, int]
) -> Iterator[ComparisonRow]:
    """Yield a row for each group, with its uncorrected `p_value`, and a `change` that may not be significant."""
    counts = _count_by_group(support.keys, groups)
    count_sum, total_sum = sum(counts.values()), sum(totals.values())
    for value, keys in groups.items():
        count, total = counts[value], totals[value]
        ci_low, ci_high = compute_wilson_interval(count, total)
        yield ComparisonRow(
            **scope.describe_concept(concept, NONE_STATED_LABEL),
            **scope.count_support(support.select(keys), len(keys), evidence_count=1),
            value=value,
            compared_count=total,
            compared_ci_low=ci_low,
            compared_ci_high=ci_high,
            p_value=compute_fisher_p_value(count, total, count_sum - count, total_sum - total),
            change="higher" if count * total_sum > count_sum * total else "lower",
        )


def compare_causes(scope: Scope, causes: Causes, groups: Mapping[str, Keys], limit: int | None) -> list[ComparisonRow]:
    """Return a row for each of up to `limit` causes in each of the `groups` that holds the effect."""
    groups = {value: intersect_keys(keys, causes.effects.keys) for value, keys in groups.items()}
    groups = {value: keys for value, keys in groups.items() if len(keys)}
    denominators = {NONE_STATED: {value: len(keys) for value, keys in groups.items()}}
    for supports in (causes.conditions, causes.other_causes):
        stated_keys = unite_keys(support.keys for support in supports.values())
        denominators |= dict.fromkeys(supports, _count_by_group(stated_keys, groups))

    rows: list[ComparisonRow] = []
    for concept, support in list_cause_supports(causes, limit).items():
        rows += _compare_cause(scope, concept, support, groups, denominators[concept])
    p_values = adjust_p_values([row.p_value for row in rows])
    return [
        replace(row, p_value=p_value, change=row.change if p_value < SIGNIFICANCE_LEVEL else None)
        for row, p_value in zip(rows, p_values, strict=True)
    ]
