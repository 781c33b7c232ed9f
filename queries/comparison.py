"""Causes compared between sites, periods or any other grouping of the reports."""

from collections.abc import Mapping
from typing import Literal

from queries.causes import NONE_STATED, NONE_STATED_LABEL, Causes, list_cause_supports
from queries.counts import ConceptRow, Scope
from queries.keys import Keys, is_member, unite_keys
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


def count_by_group(keys: Keys, groups: Mapping[str, Keys]) -> dict[str, int]:
    return {value: int(is_member(group_keys, keys).sum()) for value, group_keys in groups.items()}


def compare_causes(scope: Scope, causes: Causes, groups: Mapping[str, Keys], limit: int | None) -> list[ComparisonRow]:
    """Return a row for each of up to `limit` causes in each of the `groups` that holds the effect."""
    groups = {value: keys[is_member(keys, causes.effects.keys)] for value, keys in groups.items()}
    groups = {value: keys for value, keys in groups.items() if len(keys)}
    denominators = {NONE_STATED: {value: len(keys) for value, keys in groups.items()}}
    for supports in (causes.conditions, causes.other_causes):
        stated_keys = unite_keys(support.keys for support in supports.values())
        denominators |= dict.fromkeys(supports, count_by_group(stated_keys, groups))

    cells, p_values = [], []
    for concept, support in list_cause_supports(causes, limit).items():
        counts, totals = count_by_group(support.keys, groups), denominators[concept]
        count_sum, total_sum = sum(counts.values()), sum(totals.values())
        for value, count in counts.items():
            p_values.append(compute_fisher_p_value(count, totals[value], count_sum - count, total_sum - totals[value]))
            cells.append((concept, support, value, count * total_sum > count_sum * totals[value]))

    rows = []
    for (concept, support, value, is_higher), p_value in zip(cells, adjust_p_values(p_values), strict=True):
        fields = scope.count_support(support.select(groups[value]), len(groups[value]), evidence_count=1)
        compared_count = denominators[concept][value]
        ci_low, ci_high = compute_wilson_interval(fields["report_count"], compared_count)
        direction: Literal["higher", "lower"] = "higher" if is_higher else "lower"
        rows.append(
            ComparisonRow(
                **scope.describe_concept(concept, NONE_STATED_LABEL),
                **fields,
                value=value,
                compared_count=compared_count,
                compared_ci_low=ci_low,
                compared_ci_high=ci_high,
                p_value=p_value,
                change=direction if p_value < SIGNIFICANCE_LEVEL else None,
            )
        )
    return rows
