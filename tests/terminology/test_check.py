from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kg
from kg.vocabulary import build_vocabulary
from ontology import LANGUAGES
from ontology.decisions import Decision
from ontology.normalization import normalize_term
from ontology.synonym_sets import load_synonym_sets


def list_suggestions(text, language, *decisions):
    suggestions = build_vocabulary(decisions).wording_checker.suggest_terms(text, language)
    return [(text[found.start : found.end], found.term) for found in suggestions]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("it", "L'area era bagnata e la zona è stata isolata.", [("zona", "area")]),
        ("it", "La zona era bagnata. L’area è stata isolata.", [("area", "zona")]),
        ("it", "Una fuoriuscita ha causato un focolaio.", [("fuoriuscita", "perdita"), ("focolaio", "incendio")]),
        ("it", "Un focolaio d'incendio.", [("focolaio d'incendio", "incendio")]),
        ("it", "Due muletti.", [("muletti", "carrello elevatore")]),
        ("en", "👷 İ saw two Fork-lift trucks and an FLT.", [("Fork-lift trucks", "forklift"), ("FLT", "forklift")]),
        ("en", "A coworker told a colleague.", [("colleague", "coworker")]),
        ("ja", "ｺﾝﾌﾟﾚｯｻｰから漏洩した。", [("ｺﾝﾌﾟﾚｯｻｰ", "圧縮機"), ("漏洩", "漏えい")]),
        ("zh", "司机驾驶铲车，驾驶员受伤。", [("铲车", "装载机"), ("驾驶员", "司机")]),
    ],
)
def test_suggestions(language, text, expected):
    assert list_suggestions(text, language) == expected


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "The forklift and two forklifts were in the area; both areas leaked."),
        ("en", "A vehicle, a truck, a freezer and a refrigerator. His brother is a relative."),
        ("en", "Methane, methanol, hydrogen and hydrogen sulfide in P-101 and P-102."),
        ("en", "PSV-101 and FLT 3 failed."),
        ("en", "Hydrogen sulfide (H2S) escaped, and H2S was measured."),
        ("en", "He dropped the fork. Lift it. The area is an exclusion zone."),
        ("it", "Nell'area, dolore alla zona lombare. L'acqua è fuoriuscita; il gas fuoriuscito sulla via di fuga."),
        ("ja", "トランスミッションとタンクローリーの確認漏れ。"),
        ("zh", "当天车辆的发电机故障。冲卡车间"),
    ],
)
def test_no_change_of_meaning_or_inflection(language, text):
    assert list_suggestions(text, language) == []


def test_decisions_change_the_suggestions():
    text = "The forklift, the FLT, the fork truck and the zorbler."
    assert list_suggestions(text, "en", Decision(1, "label", "FLT", "forklift")) == [
        ("forklift", "FLT"),
        ("fork truck", "FLT"),
    ]
    decisions = (Decision(1, "unlink", "FLT"), Decision(2, "link", "zorbler", "forklift"))
    assert list_suggestions(text, "en", *decisions) == [("fork truck", "forklift")]
    assert (
        list_suggestions("Due zorbler.", "it", Decision(1, "synonym", "zorbler", "forklift"))[0][1]
        == "carrello elevatore"
    )


@pytest.mark.parametrize("language", LANGUAGES)
def test_synonym_sets_are_disjoint_and_stable(language):
    terms = [term for synonym_set in load_synonym_sets(language) for term in synonym_set.terms]
    assert [term for term, count in Counter(map(normalize_term, terms)).items() if count > 1] == []
    for term in terms:
        for _, suggestion in list_suggestions(term, language):
            assert list_suggestions(suggestion, language) == []


@given(st.lists(st.sampled_from(["FLT", "zone", "area", "叉", "ﾞ", "é", "İ", " ", "-", "(", "d'", "漏洩", "\0"])))
def test_spans_are_ordered_and_disjoint(parts):
    text = "".join(parts)
    for language in LANGUAGES:
        suggestions = build_vocabulary().wording_checker.suggest_terms(text, language)
        offsets = [0, *(offset for found in suggestions for offset in (found.start, found.end)), len(text)]
        assert offsets == sorted(offsets)


def test_omissions(empty_graph):
    short_draft = "The worker fell from the roof and broke his leg."
    assert {"cause", "measures"} <= set(empty_graph.check_draft(short_draft)["suggestion"])
    full_draft = f"While installing roof sheets, he was not wearing fall protection. {short_draft}"
    assert set(empty_graph.check_draft(full_draft)["suggestion"]) == {"measures"}


@pytest.mark.parametrize(("text", "message"), [(" ", "empty"), ("a " * 50_001, "limit")], ids=["empty", "long"])
def test_invalid_drafts(empty_graph, text, message):
    with pytest.raises(kg.SafetyKgError, match=message):
        empty_graph.check_draft(text)


def test_command_needs_no_graph(run_kg):
    row = run_kg("check", "Il muletto ha urtato la porta.", "--format", "json").rows[0]
    assert (row["start"], row["end"], row["suggestion"], row["concept"]) == (3, 10, "carrello elevatore", "forklift")
