"""All reports here are fictitious and model-written."""

import pandas as pd
import pytest

import kg
from extractors.segmentation.matching import TermMatcher
from extractors.segmentation.terms import discover_terms
from kg.discovery import load_discovery
from tests.support import find_files_holding

LOCATIONS = ["车间", "仓库", "食堂", "宿舍", "码头", "泵房", "锅炉房", "办公室", "实验室", "配电室"]
NAME = "翡翠麒麟"
MENTIONS_QUERY = "MATCH (r:Report)-[:MENTIONS]->(t:Term) RETURN r.id AS report, t.text AS text, t.type AS type"


def create_reports(template, count, first_id=0):
    texts = [template.format(LOCATIONS[index % len(LOCATIONS)]) for index in range(count)]
    return pd.DataFrame({"id": [f"r{first_id + index}" for index in range(count)], "text": texts})


def add_reports(graph, reports):
    graph.add_reports(reports, text="text", id="id", source="findings")


def list_mentions(graph):
    return sorted(graph.run_cypher(MENTIONS_QUERY).itertuples(index=False, name=None))


def list_stored_terms(graph):
    with graph.workspace.open_store() as store:
        return load_discovery(store).terms["zh"]


def count_mentions(graph, term_text):
    return len({report for report, text, _ in list_mentions(graph) if text == term_text})


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("zh", "安全出口未设置警示标志。", ["安全出口", "警示标志"]),
        ("zh", "存在隐患，三楼车间的货物挡住通道。", []),
        ("zh", "消防安全重点单位", ["消防安全重点单位"]),
        ("ja", "移動式クレーンが倒れた。", ["移動式クレーン"]),
        ("ja", "高圧ガス漏えいを認め、清掃作業中に2号機本体が止まった。", []),
        ("ja", "バランスを崩し、くも膜下出血となった。", []),
        ("en", "安全出口 was locked.", []),
    ],
)
def test_discovery_keeps_terms_and_omits_fragments(language, text, expected):
    assert discover_terms([text] * 8, [language] * 8).get(language, []) == expected


def test_repetition_within_reports_is_not_support():
    assert discover_terms(["安全出口，" * 20] * 7, ["zh"] * 7) == {"ja": [], "zh": []}


def test_matcher_finds_nested_terms_but_not_part_of_a_katakana_word():
    matcher = TermMatcher({"ja": ["ローラー部"], "zh": ["安全出口", "安全出口指示灯"]})
    assert matcher.find_spans("𠮷安全出口指示灯", "zh") == [(1, 5), (1, 8)]
    assert matcher.find_spans("コントローラー部とローラー部", "ja") == [(9, 14)]
    assert matcher.find_spans("安全出口", "ja") == []


def test_discovered_terms_are_linked_nodes_and_never_duplicate_an_entity(empty_graph):
    reports = create_reports("{}的安全出口被货物堵塞，未制定应急预案，员工缺乏安全意识。", 8)
    add_reports(empty_graph, reports)
    mentions = list_mentions(empty_graph)
    discovered = {(report, text) for report, text, term_type in mentions if term_type == "Discovered"}
    assert discovered
    assert discovered.isdisjoint((report, text) for report, text, term_type in mentions if term_type != "Discovered")
    assert [count_mentions(empty_graph, text) for text in ("安全出口", "应急预案", "安全意识")] == [8, 8, 8]
    assert empty_graph.run_cypher("MATCH (:Step)-[:INVOLVES]->(:Term {type: 'Discovered'}) RETURN count(*) AS n").n[0]
    links = empty_graph.run_cypher(
        "MATCH (t:Term {type: 'Discovered'}) OPTIONAL MATCH (t)-[:DENOTES]->(c:Concept) "
        "RETURN t.text AS text, coalesce(c.id, '') AS concept"
    )
    linker = empty_graph.workspace.load_vocabulary().linker
    assert list(links.concept) == [linker.link(text, None, "zh") or "" for text in links.text]


def test_terms_are_recomputed_after_growth_by_half_or_on_request(empty_graph, run_kg):
    add_reports(empty_graph, create_reports("{}的地面有积水。", 20))
    add_reports(empty_graph, create_reports("{}缺少奖惩记录。", 9, first_id=20))
    assert list_stored_terms(empty_graph) == []
    add_reports(empty_graph, create_reports("{}的地面有油污。", 1, first_id=29))
    assert list_stored_terms(empty_graph) == ["奖惩记录"]

    add_reports(empty_graph, create_reports(f"{NAME}的{{}}已整改。", 8, first_id=30))
    assert list_stored_terms(empty_graph) == ["奖惩记录"]
    rows = run_kg("terms", "discover", "--graph", empty_graph.workspace.directory, "--format", "json").rows
    assert {"text": NAME, "language": "zh", "report_count": 8} in rows
    assert count_mentions(empty_graph, NAME) == 8
    assert empty_graph.discover_terms().to_dict("records") == rows


def test_removal_equals_a_fresh_build_and_leaves_no_term(empty_graph, tmp_path):
    reports = pd.concat([create_reports(f"{NAME}的{{}}已整改。", 8), create_reports("{}缺少奖惩记录。", 8, first_id=8)])
    add_reports(empty_graph, reports)
    assert count_mentions(empty_graph, NAME) == 8
    empty_graph.remove_reports("r0")
    fresh_graph = kg.open_graph(tmp_path / "fresh")
    add_reports(fresh_graph, reports[1:])
    assert list_mentions(empty_graph) == list_mentions(fresh_graph)
    empty_graph.remove_reports(reports["id"][1:8])
    assert find_files_holding(empty_graph.workspace.directory, NAME) == []


def test_term_edited_out_of_every_report_leaves_the_store(empty_graph):
    other_reports = create_reports("{}的地面有积水。", 10, first_id=8)
    add_reports(empty_graph, pd.concat([create_reports(f"{NAME}的{{}}已整改。", 8), other_reports]))
    assert count_mentions(empty_graph, NAME) == 8
    add_reports(empty_graph, pd.concat([create_reports("某人的{}已整改。", 8), other_reports]))
    assert find_files_holding(empty_graph.workspace.directory, NAME) == []


def test_discovery_without_a_graph_creates_none(empty_graph):
    with pytest.raises(kg.SafetyKgError, match="no graph"):
        empty_graph.discover_terms()
    assert not empty_graph.workspace.directory.exists()
