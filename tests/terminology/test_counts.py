import pytest

import kg


@pytest.mark.parametrize("filters", [{}, {"without": ["fall"], "where": ["language=en"]}])
def test_counts_equal_the_reports_with_the_concept(example_graph, filters):
    rows = example_graph.count_terms(limit=None, broad=True, **filters)
    assert {"Event", "Equipment"} <= set(rows["kind"])
    assert list(rows["report_count"]) == sorted(rows["report_count"], reverse=True)
    assert set(rows["total_count"]) == {len(example_graph.list_reports(**filters))}
    for row in [*rows[:15].itertuples(), *rows[15::12].itertuples()]:
        reports = example_graph.list_reports(with_=[row.concept], **filters)
        texts = dict(zip(reports["id"], reports["text"], strict=True))
        assert row.report_count == len(reports), row.concept
        assert row.evidence
        assert all(quote["text"] in texts[quote["report_id"]] for quote in row.evidence)


def test_variants_join_languages_and_follow_filters(term_graph):
    row = term_graph.count_terms(type="equipment").set_index("concept").loc["forklift"]
    assert (row.report_count, row.total_count) == (3, 6)
    assert {variant["text"] for variant in row.variants} == {"forklift", "flt", "muletto"}
    row = term_graph.count_terms(where={"Site": "South"}).set_index("concept").loc["forklift"]
    assert (row.report_count, row.total_count, row.variants) == (1, 3, [{"text": "muletto", "report_count": 1}])


def test_type_selects_a_branch(example_graph):
    assert set(example_graph.count_terms(type="body part")["kind"]) == {"BodyPart"}
    assert "Consequence" in set(example_graph.count_terms(type="Injury")["kind"])
    with pytest.raises(kg.SafetyKgError, match=r"Unknown type 'Tools'.*Equipment"):
        example_graph.count_terms(type="Tools")


def test_engines_agree(example_graph, neo4j_example_graph):
    assert neo4j_example_graph.count_terms(limit=40).equals(example_graph.count_terms(limit=40))


def test_link_needs_no_graph(run_kg, tmp_path):
    rows = run_kg("terms", "link", "叉车", "zorbler", "--graph", "none", "--format", "json").rows
    assert [(row["text"], row["concept"]) for row in rows] == [("叉车", "forklift"), ("zorbler", None)]
    assert not (tmp_path / "none").exists()


def test_link_replaces_undecodable_bytes(empty_graph):
    assert list(empty_graph.link_terms("pump \udcff").iloc[0]) == ["pump \ufffd", "pump", "pump"]


def test_options_before_a_subcommand_are_refused(run_kg):
    assert "after `link`" in run_kg("terms", "--graph", "other", "link", "FLT", expected_status=2).stderr
