"""Texts that break similar tools, from the file to the answer."""

import pandas as pd
import pytest

import kg

TEXTS = {
    "denial": "No fire occurred. He was wearing his harness and did not fall.",
    "unicode": "İ班の作業員がP-101ポンプ付近で転倒した👷。ｱﾝﾓﾆｱが漏えいした。",
    "long": "The shift log was updated as usual. " * 400 + "The rigger fell from the platform and broke his hip.",
    "fire": "Sparks from welding ignited oily rags.",
    "ruled out": "Oil leaked from the flange. Corrosion was ruled out.",
}


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    graph = kg.open_graph(tmp_path_factory.mktemp("cases"))
    graph.add_reports(pd.DataFrame({"id": list(TEXTS), "description": list(TEXTS.values())}))
    return graph


@pytest.mark.parametrize(
    ("concept", "expected_ids"),
    [
        ("fire", {"fire"}),
        ("fall", {"unicode", "long"}),
        ("fracture", {"long"}),
        ("leak", {"unicode", "ruled out"}),
        ("no_fall_protection", set()),
        ("corrosion", set()),
    ],
)
def test_only_stated_steps_count(graph, concept, expected_ids):
    assert set(graph.list_reports(with_=concept).id) == expected_ids


def test_quotes_have_exact_offsets(graph):
    (evidence,) = graph.find_causes(["fall", "leak"]).query("concept == 'none_stated'").evidence
    assert {"unicode", "long"} <= {item["report_id"] for item in evidence}
    assert all(TEXTS[item["report_id"]][item["start"] : item["end"]] == item["text"] for item in evidence)


def test_event_at_the_end_of_a_long_report_is_found(graph):
    assert graph.find_similar_reports("rigger fell").id[0] == "long"
