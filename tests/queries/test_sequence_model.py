from itertools import pairwise, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontology import Concept, Ontology
from queries.ordering import find_best_order, solve_order
from queries.sequence_model import estimate_outcomes
from queries.sequences import Sequences

CONCEPTS = "abcd"
ONTOLOGY = Ontology([Concept("Event", "Phase"), *(Concept(name, "Event", "Event") for name in CONCEPTS)])
OUTCOMES = list(range(len(CONCEPTS) + 1))


def build_sequences(texts):
    return Sequences.parse(range(len(texts)), ["".join(f",{step}" for step in text) for text in texts], ONTOLOGY)


def estimate_probabilities(texts, history, **options):
    return estimate_outcomes(build_sequences(texts), [[CONCEPTS.index(step)] for step in history], OUTCOMES, **options)


@given(st.lists(st.text(CONCEPTS, max_size=6), max_size=12), st.text(CONCEPTS, min_size=1, max_size=8))
def test_probabilities_sum_to_one(texts, history):
    for model in ("history", "laplace"):
        probabilities = estimate_probabilities(texts, history, model=model)
        assert probabilities.sum() == pytest.approx(1)
        assert (probabilities > 0).all()
    eventual = estimate_probabilities(texts, history, eventually=True)
    assert ((eventual > 0) & (eventual < 1)).all()


def test_published_models_follow_their_formulas():
    texts = ["ab", "ab", "ac", "a"]
    assert estimate_probabilities(texts, "a", model="bigram") == pytest.approx(np.array([0, 2, 1, 0, 1]) / 4)
    assert estimate_probabilities(texts, "a", model="laplace") == pytest.approx(np.array([1, 3, 2, 1, 2]) / 9)


def test_default_model_uses_earlier_steps():
    texts = ["abc"] * 300 + ["dbd"] * 700
    assert estimate_probabilities(texts, "b")[2] == pytest.approx(0.3, abs=0.01)
    assert estimate_probabilities(texts, "ab")[2] == pytest.approx(1, abs=0.02)


def test_eventual_outcome_is_likelier_than_the_next_step():
    texts = ["abc"] * 90 + ["ac"] * 10
    assert estimate_probabilities(texts, "a")[2] == pytest.approx(0.1, abs=0.03)
    assert estimate_probabilities(texts, "a", eventually=True)[2] == pytest.approx(1, abs=0.03)


@given(st.integers(1, 5), st.integers(0, 1000))
def test_order_equals_brute_force(size, seed):
    generator = np.random.default_rng(seed)
    transitions, precedence = generator.normal(size=(size + 1, size + 1)), generator.normal(size=(size, size))
    scores = {
        order: sum(transitions[pair] for pair in pairwise((size, *order, size)))
        + sum(precedence[first, second] for index, first in enumerate(order) for second in order[index + 1 :])
        for order in permutations(range(size))
    }
    order, probability = solve_order(transitions, precedence)
    assert tuple(order) == max(scores, key=scores.get)
    assert probability == pytest.approx(np.exp(scores[tuple(order)]) / np.exp(list(scores.values())).sum())


@pytest.mark.parametrize("model", ["history", "bigram", "laplace"])
def test_order_follows_the_reports(model):
    assert find_best_order(build_sequences(["cab"] * 9 + ["abc"]), [[0], [1], [2]], model)[0] == [2, 0, 1]


def test_repeated_step_has_one_order():
    assert find_best_order(build_sequences(["ab"]), [[0], [0]])[1] == pytest.approx(1)
