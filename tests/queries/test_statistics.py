import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact

from ontology import load_ontology
from queries.causes import Causes
from queries.comparison import compare_causes
from queries.counts import Scope, Support
from queries.graph import Graph
from queries.sequences import POSITION_BITS
from queries.statistics import adjust_p_values, compute_fisher_p_value

GROUPS = {"North": np.arange(200), "South": np.arange(200, 400)}


@given(st.lists(st.integers(0, 200), min_size=4, max_size=4))
def test_fisher_equals_scipy(cells):
    a, b, c, d = cells
    assert compute_fisher_p_value(a, a + b, c, c + d) == pytest.approx(fisher_exact([[a, b], [c, d]]).pvalue)


def test_holm_adjustment():
    assert adjust_p_values([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def find_changes(**ranges_by_cause):
    def build_support(*ranges):
        keys = np.concatenate([np.arange(*bounds) for bounds in ranges])
        return Support(keys << POSITION_BITS, np.ones(len(keys)))

    conditions = {cause: build_support(*ranges) for cause, ranges in ranges_by_cause.items()}
    scope = Scope(Graph(None, load_ontology()), None, 400, str)
    rows = compare_causes(scope, Causes(build_support((0, 400)), conditions, {}), GROUPS, None)
    return {(row.concept, row.value): row.change for row in rows if row.change}


def test_real_difference_is_a_change():
    changes = find_changes(corrosion=[(0, 80), (200, 220)], blockage=[(80, 100), (220, 300)])
    assert (changes["corrosion", "North"], changes["corrosion", "South"]) == ("higher", "lower")


def test_noise_is_no_change():
    assert find_changes(corrosion=[(0, 55), (200, 245)], blockage=[(55, 100), (245, 300)]) == {}


def test_site_that_states_more_causes_does_not_look_worse():
    changes = find_changes(corrosion=[(0, 90), (200, 210)], blockage=[(90, 180), (210, 220)])
    assert changes == {("none_stated", "North"): "lower", ("none_stated", "South"): "higher"}
