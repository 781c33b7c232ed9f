"""Every count against a plain pandas oracle that never touches the graph."""

import itertools

import pandas as pd
import pytest
from scipy.stats import binomtest

from kg.building import EXAMPLE_PATH
from kg.models import Models
from ontology import load_ontology

ONTOLOGY = load_ontology()
FILTERS = [
    {},
    {"since": "2025", "until": "2026-06"},
    {"where": {"site": ["ashmere works", "Valdorsa Plant"], "severity": ["high", "medium"]}},
    {"with_": ["Consequence"], "without": ["fracture"]},
]
HISTORIES = [["slip_trip"], ["fall"], ["slip_trip", "fall_to_lower_level"], ["leak"], ["fatality", "roofing"]]
EFFECTS = [["fall"], ["leak", "fire"], ["fracture"], ["violence_animal"]]


@pytest.fixture(scope="module")
def reports():
    frame = pd.read_csv(EXAMPLE_PATH, index_col="id")
    extractions = frame.description.map(Models().load_extractor().extract)
    return frame.assign(
        steps=[[step.concept for step in extraction.steps] for extraction in extractions],
        links=[[(link.cause, link.effect) for link in extraction.links] for extraction in extractions],
    )


def expand_concepts(*concepts):
    return {descendant for concept in concepts for descendant in ONTOLOGY.get_descendants(concept)}


def select_reports(reports, filters):
    if "since" in filters:
        return reports[reports.date.between("2025-01-01", "2026-06-30")]
    if "where" in filters:
        return reports[
            reports.site.isin(["Ashmere Works", "Valdorsa Plant"]) & reports.severity.isin(["high", "medium"])
        ]
    if "with_" in filters:
        is_kept = [
            bool(expand_concepts("Consequence") & set(steps)) and "fracture" not in steps for steps in reports.steps
        ]
        return reports[is_kept]
    return reports


def group_ids(pairs):
    return pd.DataFrame(list(pairs), columns=["concept", "id"]).groupby("concept").id.agg(set).to_dict()


def list_continuations(reports, history, phase, eventually):
    for report_id, steps in reports.steps.items():
        tails = [
            [step for step in steps[stop:] if not phase or ONTOLOGY.get_phase(step) == phase]
            for stop in range(len(history), len(steps) + 1)
            if all(
                step in expand_concepts(item) for step, item in zip(steps[stop - len(history) :], history, strict=False)
            )
        ]
        for tail in tails[:1] if eventually else tails:
            yield from ((concept, report_id) for concept in (tail if eventually else tail[:1]) or ["end"])


def list_paths(report, effects, lengths):
    paths = [(index,) for index, concept in enumerate(report.steps) if concept in expand_concepts(*effects)]
    for length in range(1, 4):
        paths = [(cause, *path) for path in paths for cause, effect in report.links if effect == path[0]]
        if length in lengths:
            yield from ([report.steps[index] for index in path] for path in paths if path[0] != path[-1])


def assert_counts(rows, expected_ids, total_count, reports):
    assert {row.concept: row.report_count for row in rows.itertuples() if row.report_count} == {
        concept: len(ids) for concept, ids in expected_ids.items() if ids
    }
    for row in rows.itertuples():
        assert row.total_count == total_count
        assert len({item["report_id"] for item in row.evidence}) == min(row.report_count, 3)
        for item in row.evidence:
            assert item["report_id"] in expected_ids[row.concept]
            assert reports.description[item["report_id"]][item["start"] : item["end"]] == item["text"]
            assert item["phrase"] in item["text"]
            assert item["column"] == "description"
    for row in rows.head(2).itertuples() if total_count else ():
        interval = binomtest(row.report_count, total_count).proportion_ci(method="wilson")
        assert (row.ci_low, row.ci_high) == pytest.approx(tuple(interval))


@pytest.mark.parametrize("filters", FILTERS)
@pytest.mark.parametrize(("phase", "eventually"), list(itertools.product([None, "Consequence"], [False, True])))
def test_next_counts_equal_oracle(example_graph, reports, filters, phase, eventually):
    options = {"phase": phase, "eventually": eventually, **filters}
    for history in HISTORIES:
        expected_ids = group_ids(list_continuations(select_reports(reports, filters), history, phase, eventually))
        rows = example_graph.predict_next_steps(history, limit=None, **options)
        assert_counts(rows, expected_ids, len(set().union(*expected_ids.values())), reports)
        assert rows.probability.is_monotonic_decreasing
        assert eventually or rows.probability.sum() == pytest.approx(1)
        for concept in {*rows.concept[:2], "end"}:
            listed = example_graph.list_reports(sequence=[*history, concept], **options)
            assert set(listed.id) == expected_ids.get(concept, set())


@pytest.mark.parametrize("filters", FILTERS)
@pytest.mark.parametrize("groups", [False, True])
def test_cause_counts_equal_oracle(example_graph, reports, filters, groups):
    def get_row_concept(concept):
        parent = ONTOLOGY.concepts[ONTOLOGY.concepts[concept].broader]
        return parent.id if groups and parent.kind == "Group" else concept

    selected = select_reports(reports, filters)
    for effects in EFFECTS:
        effect_ids = {report.Index for report in selected.itertuples() if expand_concepts(*effects) & set(report.steps)}
        expected_ids = group_ids(
            (get_row_concept(path[0]), report.Index)
            for report in selected.itertuples()
            for path in list_paths(report, effects, (1, 2, 3))
        )
        stated = [ids for concept, ids in expected_ids.items() if ONTOLOGY.get_phase(concept) == "Condition"]
        expected_ids["none_stated"] = effect_ids.difference(*stated)
        rows = example_graph.find_causes(effects, groups=groups, **filters)
        assert_counts(rows, expected_ids, len(effect_ids), reports)
        assert (rows.phase == "Condition").is_monotonic_decreasing
        for concept in {*rows.concept[:3], "none_stated"}:
            assert set(example_graph.list_reports(cause=concept, effect=effects, **filters).id) == expected_ids[concept]


@pytest.mark.parametrize("filters", FILTERS)
def test_chain_counts_equal_oracle(example_graph, reports, filters):
    expected_ids = group_ids(
        (",".join(path), report.Index)
        for report in select_reports(reports, filters).itertuples()
        for path in list_paths(report, ["fall"], (2, 3))
        if all(first != second for first, second in itertools.pairwise(path))
    )
    rows = example_graph.find_causes(["fall"], chains=True, limit=4, **filters)
    expected_chains = sorted(expected_ids, key=lambda chain: (-len(expected_ids[chain]), chain))[:4]
    assert list(rows.chain.str.join(",")) == expected_chains
    for row, chain in zip(rows.itertuples(), expected_chains, strict=True):
        assert row.report_count == len(expected_ids[chain])
        assert set(example_graph.list_reports(chain=row.chain, **filters).id) == expected_ids[chain]


@pytest.mark.parametrize("by", ["site", "year"])
def test_comparison_counts_equal_filtered_causes(example_graph, by):
    for value, rows in example_graph.find_causes(["fall"], by=by).groupby("value"):
        filters = {"where": {"site": value}} if by == "site" else {"since": value, "until": value}
        expected = example_graph.find_causes(["fall"], **filters).set_index("concept")
        assert list(rows.report_count) == list(expected.report_count.reindex(rows.concept, fill_value=0))
        assert set(rows.total_count) == set(expected.total_count)


def test_stats_equal_oracle(example_graph, reports):
    stats = example_graph.get_stats()
    assert (stats.report_count, stats.step_count) == (len(reports), reports.steps.map(len).sum())
    assert stats.link_count == reports.links.map(len).sum()
    assert stats.term_count == example_graph.run_cypher("MATCH (t:Term) RETURN count(t) AS n").n[0]
    assert stats.fields["site"] == sorted(set(reports.site))


def test_followed_by_edges_equal_oracle(example_graph, reports):
    expected_ids = group_ids(
        (pair, index) for index, steps in reports.steps.items() for pair in itertools.pairwise(steps)
    )
    edges = example_graph.run_cypher(
        "MATCH (a:Concept)-[f:FOLLOWED_BY]->(b:Concept) RETURN a.id AS a, b.id AS b, f.count AS n, f.probability AS p"
    )
    assert {(edge.a, edge.b): edge.n for edge in edges.itertuples()} == {
        pair: len(ids) for pair, ids in expected_ids.items()
    }
    predicted = example_graph.predict_next_steps(["leak"], limit=None).set_index("concept").probability
    leak_edges = edges[edges.a == "leak"]
    assert list(leak_edges.p) == pytest.approx(list(predicted[leak_edges.b]))


def test_limit_keeps_none_stated(example_graph):
    rows = example_graph.find_causes(["fall"], limit=3)
    assert list(rows.concept) == [*example_graph.find_causes(["fall"]).concept[:2], "none_stated"]
