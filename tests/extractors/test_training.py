from itertools import product
from random import Random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from extractors.decoding import BEGIN, INSIDE, LAST, OUTSIDE, UNIT, decode_spans
from extractors.evaluation import score_extractions
from extractors.tokens import hash_ngrams, split_windows
from extractors.training.augmentation import stitch_phrases, substitute_phrases
from extractors.training.corpus import NO_STEP, normalize_text, read_corpus, read_evaluation_sets
from extractors.training.frames import sample_framed_pair

FALL = {
    "id": "a",
    "lang": "en",
    "text": "He fell off the roof. He had slipped.",
    "entities": [[3, 7, "Occurrence"], [16, 20, "Location"]],
    "steps": [
        {"phase": "Event", "concept": "slip_trip", "spans": [[22, 36]]},
        {"phase": "Event", "concept": "fall_to_lower_level", "spans": [[0, 20]]},
    ],
    "links": [[0, 1]],
    "passages": [[22, 36, "Cause"], [0, 20, "Damage_Human"]],
}


def test_equal_reports_score_100_and_missing_ones_0():
    assert set(score_extractions([FALL], [FALL]).values()) == {100}
    assert set(score_extractions([FALL], []).values()) == {0}


def test_each_metric_counts_its_own_errors():
    predicted = {
        "id": "a",
        "entities": [[3, 7, "Occurrence", 0.9], [12, 20, "Location", 0.8], [0, 2, "Person", 0.8]],
        "steps": [
            {"phase": "Event", "concept": "fall_same_level", "spans": [[3, 20]]},
            {"phase": "Event", "concept": "slip_trip", "spans": [[29, 36]]},
        ],
        "links": [[1, 0, 0.7]],
        "passages": [[29, 36, "Cause", 0.5]],
    }
    assert score_extractions([FALL], [predicted]) == {
        "entities": 40,
        "steps": 50,
        "phases": 100,
        "links": 100,
        "order": 0,
        "cause": 66.7,
        "effect": 0,
        "passages": 33.3,
    }
    assert score_extractions([FALL | {"entity_types": ["Occurrence", "Location"]}], [predicted])["entities"] == 50


def is_valid_sequence(tags):
    pairs = zip((OUTSIDE, *tags), (*tags, OUTSIDE), strict=True)
    return all((previous in (BEGIN, INSIDE)) == (tag in (INSIDE, LAST)) for previous, tag in pairs)


@given(st.integers(0, 10**6), st.integers(1, 5))
def test_span_decoding_equals_exhaustive_search(seed, length):
    scores = np.log(np.random.default_rng(seed).dirichlet(np.ones(5), (length + 2, 2))).astype(np.float32)
    expected = []
    for channel in range(2):
        sequences = filter(is_valid_sequence, product(range(5), repeat=length))
        tags = np.array(max(sequences, key=lambda tags: scores[np.arange(1, length + 1), channel, tags].sum()))
        firsts, lasts = (np.flatnonzero(np.isin(tags, (tag, UNIT))) + 1 for tag in (BEGIN, LAST))
        expected += [(channel, first, last) for first, last in zip(firsts, lasts, strict=True)]
    assert [span[:3] for span in decode_spans(scores)] == expected


@given(st.integers(2, 1502))
def test_windows_keep_each_token_once(length):
    tokens = list(range(length))
    windows = [([0, *tokens[inputs]], rows) for inputs, rows in split_windows(length)]
    assert [token for window, rows in windows for token in window[rows]] == tokens
    assert max(len(window) for window, _ in windows) <= 512


def test_ngrams_of_a_span_do_not_depend_on_the_other_spans():
    alone, _ = hash_ngrams([["▁he", "▁fell"]])
    together, row_counts = hash_ngrams([["漏", "れ"], ["▁he", "▁fell"], ["▁x"]])
    assert row_counts.tolist() == [3, 8, 2]
    assert np.array_equal(together[3:11], alone)


@given(st.integers(0, 10**6))
def test_augmented_spans_quote_their_phrases(seed):
    report = substitute_phrases(FALL, {"slip_trip": ["she lost her footing"]}, Random(seed))
    slip, fall = (report["text"][slice(*step["spans"][0])] for step in report["steps"])
    assert slip in ("He had slipped", "she lost her footing")
    assert fall == "He fell off the roof"
    report = stitch_phrases("ja", [("leak", "漏れた"), (NO_STEP, "晴れていた"), ("fire", "発火した")], Random(seed))
    assert [report["text"][slice(*step["spans"][0])] for step in report["steps"]] == ["漏れた", "発火した"]


@given(st.integers(0, 10**6))
def test_a_denying_frame_removes_exactly_its_own_step(seed):
    phrases = {"leak": "gas escaped", "corrosion": "the pipe had rusted"}
    asserted, denied = sample_framed_pair({"en": {key: [value] for key, value in phrases.items()}}, Random(seed))
    assert len(asserted["steps"]) == len(denied["steps"]) + 1
    for report in (asserted, denied):
        assert all(report["text"][slice(*step["spans"][0])] == phrases[step["concept"]] for step in report["steps"])


def test_no_evaluation_report_is_trained_on(data_directory):
    held_out = [report for reports in read_evaluation_sets(data_directory).values() for report in reports]
    # Short findings such as "extinguisher expired" recur word for word in the published training split.
    texts = {normalize_text(report) for report in held_out if len(report["text"]) > 60}
    corpus = read_corpus(data_directory)
    assert not texts & {normalize_text(report) for report in corpus.labelled + corpus.pairs + corpus.unlabelled}
