import math
import re
from collections import Counter
from itertools import pairwise
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.corpus import read_records
from benchmarks.segmentation import score_method, score_words
from extractors.segmentation.fitness import FITNESS_FUNCTIONS
from extractors.segmentation.joining import select_pairs
from extractors.segmentation.learning import learn_lexicon
from extractors.segmentation.lexicon import load_lexicon, write_lexicon
from extractors.segmentation.methods import Method
from extractors.segmentation.statistics import CharacterStatistics
from kg import SafetyKgError
from kg.segmentation import segment_reports

METHODS = get_args(Method)
HAN_RUN_PATTERN = re.compile("[一-鿿]+")


def segment_text(text, method="lexicon"):
    return segment_reports([("1", text)], method)[0].words


@pytest.fixture(scope="module")
def catering_reports(data_directory):
    return [(record["id"], record["text"]) for record in read_records(data_directory / "segmentation/catering.jsonl")]


def test_nes_reproduces_the_published_fitness_values(catering_reports):
    statistics = CharacterStatistics(run for _, text in catering_reports for run in HAN_RUN_PATTERN.findall(text))
    start = statistics.text.index("后厨临时用电不符合安全要求")
    assert statistics.total_count == 4677
    assert FITNESS_FUNCTIONS["nes"](statistics)[start + 2 : start + 10] == pytest.approx(
        [0.7041, 0.2831, 0.7131, 0.4887, 0.3872, 0.7145, 0.2335, 0.9210], abs=5e-5
    )


def test_catering_rows_have_the_manual_format_and_the_published_terms(catering_reports):
    rows = segment_reports(catering_reports)
    assert ["".join(row.words) for row in rows] == ["".join(HAN_RUN_PATTERN.findall(t)) for _, t in catering_reports]
    assert {"安全生产", "疏散通道", "临时用电"} <= {term for row in rows for term in row.terms}


def test_default_method_beats_every_fitness_function(data_directory):
    best_rival_score = max(score_method(data_directory, method).strict for method in FITNESS_FUNCTIONS)
    assert score_method(data_directory, "lexicon").strict >= max(90, best_rival_score)


def test_lenient_measure_ignores_parts_and_runs_of_true_words():
    assert score_words([(["ab", "c", "d", "efgh"], ["ab", "cd", "ef", "gh"])]) == (25, 100)
    assert score_words([(["ab", "cde", "f"], ["ab", "cd", "ef"])]) == pytest.approx((100 / 3, 40))


def test_fitness_functions_equal_their_scalar_definitions():
    runs = ["甲乙丙甲乙丁", "乙丙乙丙", "甲乙甲"]
    counts, pairs = Counter("".join(runs)), Counter(pair for run in runs for pair in pairwise(run))
    previous, a, b, total = "甲", "乙", "丙", counts.total()
    information = pairs[a, b] / total * math.log2(pairs[a, b] * total / (counts[a] * counts[b]))
    entropies = [-counts[character] / total * math.log2(counts[character] / total) for character in (a, b)]
    successors = [count for (first, _), count in pairs.items() if first == a]
    expected = {
        "bigram": pairs[a, b] / total,
        "mutual-information": information,
        "t-model": (pairs[a, b] / counts[a] - pairs[previous, a] / counts[previous])
        / math.sqrt(pairs[a, b] / counts[a] ** 2 + pairs[previous, a] / counts[previous] ** 2),
        "boundary-entropy": sum(count / sum(successors) * math.log2(count / sum(successors)) for count in successors),
        "normalized-mi": information / min(entropies),
        "symmetric-mi": 2 * information / sum(entropies),
        "correlation": pairs[a, b] ** 2 / (counts[a] * counts[b]),
    }
    statistics = CharacterStatistics(runs)
    assert {method: FITNESS_FUNCTIONS[method](statistics)[1] for method in expected} == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from([True] * 5 + [False])), max_size=40))
def test_pair_selection_equals_the_greedy_loop(items):
    fitness, is_free = zip(*items, (0, False), strict=True)
    is_available, expected = list(is_free), [False] * len(is_free)
    for index in sorted(range(len(items)), key=lambda index: -fitness[index]):
        if is_available[index] and is_available[index + 1]:
            expected[index], is_available[index], is_available[index + 1] = True, False, False
    assert select_pairs(np.array(fitness, float), np.array(is_free)).tolist() == expected


@pytest.mark.parametrize("method", METHODS)
@given(st.lists(st.text("这检查安全未不等及的器𠮷，、1。 ", max_size=20), max_size=4))
def test_words_hold_every_han_character_in_order(method, texts):
    for text, row in zip(texts, segment_reports([("", text) for text in texts], method), strict=True):
        assert all(row.words)
        assert "".join(row.words).replace("1", "") == re.sub("[，、1。 ]", "", text)


@pytest.mark.parametrize("method", METHODS)
def test_stop_characters_stand_alone_and_negations_start_words(method):
    assert segment_text("1、阀门及管道未检查；2.护栏或盖板不牢固", method) == [
        *["阀门", "及", "管道", "未检查"],
        *["护栏", "或", "盖板", "不牢固"],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("焊工未及时清理氧气瓶旁的二氧化碳灭火器", "焊工 未及时 清理 氧气瓶 旁 的 二氧化碳 灭火器"),
        ("3、P-101泵附近的工人未佩戴PPE", "P-101 泵 附近 的 工人 未佩戴 PPE"),
        ("作業者がフォークリフトから落ちた。", "作業者 が フォークリフト から 落ちた"),
        ("He fell 2.5 m off the O'Neil scaffold.", "He fell 2.5 m off the O'Neil scaffold"),
        ("L'operaio è caduto.", "L'operaio è caduto"),
        ("मज़दूर सीढ़ी से गिरा।", "मज़दूर सीढ़ी से गिरा"),
        ("작업자가 추락했다.", "작업자가 추락했다"),
        ("……", ""),
    ],
)
def test_default_words_in_each_script(text, expected):
    assert segment_text(text) == expected.split()


def test_unknown_method_lists_the_methods():
    with pytest.raises(SafetyKgError, match=r"'viterbi'.*lexicon, nes"):
        segment_text("阀门", "viterbi")


def test_learning_adds_recurring_words_and_marks_predicates(tmp_path):
    nouns = ["阀门", "管道", "护栏", "盖板", "电缆"]
    dictionary = dict.fromkeys([*nouns, "检查", "未", "阀门管道"], 100)
    runs = [run for noun in nouns for run in (f"{noun}未检查", f"{noun}铆焊")]
    write_lexicon(tmp_path / "lexicon.tsv", *learn_lexicon(runs, dictionary, {}))
    lexicon = load_lexicon(tmp_path / "lexicon.tsv")
    assert lexicon.split_run("铆焊阀门管道") == ["铆焊", "阀门", "管道"]
    assert lexicon.stop_words == {"检查"}


def test_command_and_api_need_no_graph(run_kg, empty_graph, tmp_path):
    path = tmp_path / "findings.csv"
    path.write_text("id,text\na,1、车间阀门未检查\n", encoding="utf-8")
    expected = [{"id": "a", "words": ["车间", "阀门", "未检查"], "terms": []}]
    assert run_kg("segment", path, "--text", "text", "--method", "nes", "--format", "json").rows == expected
    assert "车间 阀门 未检查" in run_kg("segment", path).stdout
    assert empty_graph.segment_reports(path, text="text").to_dict("records") == expected
    assert list(tmp_path.iterdir()) == [path]
