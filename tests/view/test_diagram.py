from itertools import combinations

import pytest

from kg import SafetyKgError
from kg.answers.causes import answer_causes
from kg.answers.diagram import build_diagram
from kg.answers.diagram_elements import MAX_NODE_COUNT, build_element_diagram
from kg.answers.diagram_overview import find_neighbours
from kg.answers.diagram_rankings import rank_causes, rank_steps
from kg.answers.reports import get_report, list_reports
from kg.cypher.values import build_edge, build_node, build_path
from kg.view.layout import compute_layout

FILTERS = [{}, {"where": ["site=Ashmere Works"], "since": "2024-06"}]


@pytest.fixture
def snapshot(example_graph):
    with example_graph.workspace.read() as snapshot:
        yield snapshot


@pytest.mark.parametrize("filters", FILTERS)
@pytest.mark.parametrize("question", ["overview", "bow_tie", "group_bow_tie", "neighbours"])
def test_every_count_and_quote_matches_the_reports_behind_it(snapshot, question, filters):
    if question == "neighbours":
        diagram = find_neighbours(snapshot, "fall_to_lower_level", **filters)
    else:
        center = {"overview": None, "bow_tie": "fall_to_lower_level", "group_bow_tie": "fall"}[question]
        diagram = build_diagram(snapshot, center=center, **filters)
    assert diagram.nodes and diagram.edges
    for item in (*diagram.nodes, *diagram.edges):
        texts = {row.id: row.text for row in list_reports(snapshot, **item.selector, **filters).rows}
        assert item.report_count == len(texts), item.selector
        assert item.quotes
        for quote in item.quotes:
            for excerpt in quote.excerpts:
                assert excerpt.text in texts[quote.report_id]
                assert all(phrase in excerpt.text for phrase in excerpt.phrases)


def test_overview_has_the_commonest_concepts_and_counts_the_rest(snapshot):
    diagram = build_diagram(snapshot, limit=2)
    counts = {}
    for row in list_reports(snapshot).rows:
        for concept in {step.concept for step in get_report(snapshot, row.id).steps}:
            counts[concept] = counts.get(concept, 0) + 1
    shown = {node.id: node for node in diagram.nodes}
    for concept in counts.keys() - shown.keys():
        phase = snapshot.ontology.get_phase(concept)
        assert counts[concept] <= min(node.report_count for node in diagram.nodes if node.lane == phase)
    assert f"Left out: {len(counts) - len(shown)} of {len(counts)} concepts" in diagram.notes[-1]


@pytest.mark.parametrize("options", [{}, {"limit": 30}, {"center": "leak"}, {"report": "EX-001"}])
def test_layout_is_repeatable_with_nodes_apart_and_in_their_lanes(snapshot, options):
    diagram = build_diagram(snapshot, **options)
    positions, lanes = compute_layout(diagram)
    assert (positions, lanes) == compute_layout(diagram)
    assert [lane.title for lane in sorted(lanes, key=lambda lane: lane.left)] == diagram.lanes
    for node, (x, _) in zip(diagram.nodes, positions, strict=True):
        assert [lane.title for lane in lanes if lane.left < x < lane.right] == [node.lane]
    assert all(max(abs(a[0] - b[0]), abs(a[1] - b[1])) > 55 for a, b in combinations(positions, 2))


def test_report_diagram_has_the_steps_and_links_of_the_report(snapshot):
    diagram, steps = build_diagram(snapshot, report="EX-001"), get_report(snapshot, "EX-001").steps
    assert [node.concept for node in diagram.nodes] == [step.concept for step in steps]
    links = {(int(edge.source), int(edge.target)) for edge in diagram.edges if edge.kind == "cause"}
    assert links == {(cause, step.number) for step in steps for cause in step.causes}


@pytest.mark.parametrize("options", [{}, {"center": "leak"}])
def test_filter_that_selects_nothing_gives_an_empty_diagram(example_graph, options):
    assert "There is nothing to draw" in example_graph.draw_graph(since="2099", **options).html


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"center": "laek"}, "Did you mean: leak"),
        ({"report": "nope"}, "No report has the id"),
        ({"report": "EX-001", "since": "2024"}, "one whole report"),
        ({"report": "EX-001", "center": "leak"}, "one whole report"),
        ({"limit": 31}, "at most 30"),
    ],
)
def test_invalid_options_are_refused(snapshot, options, message):
    with pytest.raises(SafetyKgError, match=message):
        build_diagram(snapshot, **options)


def test_query_result_is_cut_to_whole_edges_and_says_so():
    nodes = [build_node(str(index), "Step", {"concept": "leak"}) for index in range(MAX_NODE_COUNT + 5)]
    edges = [build_edge(f"e{index}", "NEXT", str(index), str(index + 1), {}) for index in range(len(nodes) - 1)]
    diagram = build_element_diagram([{"path": build_path(nodes, edges), "again": nodes[0], "map": {"kind": "node"}}])
    assert (len(diagram.nodes), len(diagram.edges)) == (MAX_NODE_COUNT, MAX_NODE_COUNT - 1)
    assert "100 of 105 nodes" in diagram.notes[0]
    assert len(set(compute_layout(diagram)[0])) == MAX_NODE_COUNT


def test_cached_rankings_equal_the_questions_under_each_filter(snapshot):
    for filters in FILTERS * 2:
        rows = rank_steps(snapshot, "Event", limit=None, **filters).rows
        assert rows
        for row in rows:
            assert row.report_count == len(list_reports(snapshot, effect=row.concept, **filters).rows)
        assert (
            rank_causes(snapshot, "Event", limit=None, **filters).rows
            == answer_causes(snapshot, ["Event"], **filters).rows
        )
