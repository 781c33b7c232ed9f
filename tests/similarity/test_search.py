import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kg
from kg.answers.similar import MAX_QUERY_LENGTH, build_profile, find_similar_reports
from queries.similarity import get_stored_query, rank_reports

LEAK = "ammonia leaked from a corroded pipe"
LONG_REPORT = (
    " ".join(f"The crew checked item {number} and signed the sheet." for number in range(400))
    + " The rigger fell from the platform and broke his hip."
)


def find_similar(graph, text=None, **options):
    with graph.workspace.read() as snapshot:
        return find_similar_reports(snapshot, text, **options)


def list_ids(graph, text=None, **options):
    return [row.id for row in find_similar(graph, text, **options).rows]


def test_hit_says_why_it_matches(build_graph):
    text = "The night shift was quiet. Corrosion of the pipe caused an ammonia leak. A fitter was burned."
    graph = build_graph({"leak": text, "fall": "The roofer fell from a ladder and broke his leg."})
    answer = find_similar(graph, "A pipe was corroded, and so ammonia leaked out of the pipe.")
    (row,) = answer.rows
    reasons = {(reason.kind, reason.id) for reason in row.reasons}
    assert {("step", "leak"), ("link", "corrosion>leak"), ("thing", "ammonia"), ("hazard_class", "toxic")} <= reasons
    assert ("word", "ammonia") in reasons
    assert ("word", "and") not in reasons
    assert {"corrosion", "leak", "ammonia"} <= set(row.shared_concepts)
    assert row.quote.text == "Corrosion of the pipe caused an ammonia leak."
    assert "corrosion" in [step.concept for step in row.causes]
    assert "burn" in [step.concept for step in row.effects]
    assert ("ammonia", ["leak"]) in [(entity.concept, entity.report_ids) for entity in answer.entities]


def test_chlorine_is_nearer_to_ammonia_than_to_nitrogen(build_graph):
    template = "{} leaked from the flange of a valve."
    graph = build_graph({"a": template.format("Nitrogen"), "b": template.format("Ammonia")})
    assert list_ids(graph, template.format("Chlorine")) == list_ids(graph, "chlorine leak") == ["b", "a"]


@pytest.mark.parametrize(
    "text", ["A worker fell from a ladder.", "作業員がはしごから転落した。", "工人从梯子上摔下。", "caduta dalla scala"]
)
def test_search_crosses_languages(build_graph, text):
    graph = build_graph(
        {
            "ladder": "作業者が脚立に上っていたところ、バランスを崩して墜落し、足を骨折した。",
            "leak": "Ammonia leaked from a corroded pipe in the plant room.",
            "press": "L'operaio si è schiacciato la mano nella pressa.",
            "exit": "厨房的疏散通道被杂物堵塞。",
        }
    )
    assert list_ids(graph, text)[0] == "ladder"


@pytest.mark.parametrize(
    "text",
    ["asdf qwer zxcv", "???", "the of and", "recipe for chocolate cake", "我喜欢看电影", "football match results"],
)
def test_nonsense_has_nothing_close(example_graph, text):
    answer = find_similar(example_graph, text)
    assert (answer.rows, answer.entities) == ([], [])
    assert "nothing close" in answer.notes[-1]


@pytest.mark.parametrize("text", ["chlorine", "塩素", "muletto", "fell", "no harness", "pinhole", "welding on a tank"])
def test_short_query_returns_hits(example_graph, text):
    assert list_ids(example_graph, text)


def test_short_query_finds_the_end_of_a_long_report(build_graph, graph_copy):
    graph_copy.add_reports(pd.DataFrame({"id": ["long"], "text": [LONG_REPORT]}), id="id", text="text")
    for graph in (graph_copy, build_graph({"long": LONG_REPORT})):
        (row,) = [row for row in find_similar(graph, "rigger fell", limit=3).rows if row.id == "long"]
        assert row.quote.text == "The rigger fell from the platform and broke his hip."
        assert row.quote.text in row.excerpt


def test_denied_event_is_not_shared(build_graph):
    graph = build_graph({"denied": "Diesel leaked from the tank. No fire occurred.", "fire": "The tank caught fire."})
    rows = {row.id: row for row in find_similar(graph, "Diesel leaked from the tank and caught fire.").rows}
    assert "fire" in rows["fire"].shared_concepts
    assert "fire" not in rows["denied"].shared_concepts


def test_filters_apply_before_the_limit(example_graph):
    filters = {"since": "2025", "without": ["ammonia"]}
    expected_ids = set(example_graph.list_reports(**filters)["id"])
    actual_ids = list_ids(example_graph, LEAK, limit=3, **filters)
    assert len(actual_ids) == 3
    assert set(actual_ids) <= expected_ids
    assert list_ids(example_graph, LEAK, since="2999") == []


def test_limit_only_truncates_the_rows(example_graph):
    rows = find_similar(example_graph, LEAK, limit=None).rows
    assert find_similar(example_graph, LEAK, limit=4).rows == rows[:4]
    assert rows == sorted(rows, key=lambda row: (-row.score, row.id))


def test_answer_is_independent_of_build_order(build_graph):
    texts = {str(number): "The fitter slipped on oil and cut his wrist." for number in range(70)}
    texts |= {"ice": "A driver slipped on ice.", "leak": "Oil leaked from the pump."}
    graph = build_graph(dict(list(texts.items())[:35:-1]), "reversed")
    build_graph(texts, "reversed")
    rows = find_similar(graph, "slipped on oil", limit=5).rows
    assert rows == find_similar(build_graph(texts), "slipped on oil", limit=5).rows
    assert [row.id for row in rows] == ["0", "1", "10", "11", "12"]


def test_engines_give_identical_rows(example_graph, neo4j_example_graph):
    for options in ({"text": LEAK}, {"report": "EX-003", "limit": 60}, {"text": "ladder", "since": "2025"}):
        assert find_similar(neo4j_example_graph, **options) == find_similar(example_graph, **options)


def test_ranking_ignores_rounding_of_cosines(example_graph):
    with example_graph.workspace.read() as snapshot:
        index = snapshot.revision.similarity_index
    mask = np.ones(len(index.keys), bool)
    for row in range(0, len(mask), 10):
        query = get_stored_query(index, row)
        cosines = index.embeddings.astype(float) @ index.centre_embeddings(query.embedding)
        noisy_cosines = cosines + np.random.default_rng(row).uniform(-1e-4, 1e-4, len(mask))
        expected, actual = (
            rank_reports(index, query, *arguments) for arguments in ((cosines, mask, None), (noisy_cosines, mask, 60))
        )
        assert actual.rows.tolist() == expected.rows[:60].tolist()
        assert actual.scores.tolist() == expected.scores[:60].tolist()


def test_index_and_query_compute_the_same_features(example_graph):
    with example_graph.workspace.read() as snapshot:
        index = snapshot.revision.similarity_index
        for row, key in enumerate(index.keys.tolist()):
            profile = build_profile(snapshot, snapshot.get_document(key))
            assert profile.compute_features().tolist() == index.get_features(row).tolist(), profile.text


def test_all_agrees_with_single_searches(example_graph):
    frame = example_graph.find_all_neighbours()
    assert sorted(frame["id"]) == list(frame["id"]) == sorted(example_graph.list_reports()["id"])
    assert {len(hits) for hits in frame["similar"]} == {20}
    for report_id, hits in list(zip(frame["id"], frame["similar"], strict=True))[::15]:
        by_id = {hit["id"]: hit for hit in hits}
        assert report_id not in by_id
        for row in find_similar(example_graph, report=report_id, limit=2).rows:
            assert by_id[row.id] == {"id": row.id, "score": row.score, "shared_concepts": row.shared_concepts}


def test_all_applies_filters_to_both_sides(example_graph):
    frame = example_graph.find_all_neighbours(with_=["ammonia"])
    expected_ids = set(example_graph.list_reports(with_=["ammonia"])["id"])
    assert set(frame["id"]) == {hit["id"] for hits in frame["similar"] for hit in hits} == expected_ids


def test_graph_of_one_report_or_none(build_graph):
    graph = build_graph({"only": "Slipped on ice."})
    assert list_ids(graph, "Slipped on ice.") == ["only"]
    assert list_ids(graph, report="only") == []
    assert graph.find_all_neighbours()["similar"].tolist() == [[]]
    graph.remove_reports("only")
    assert list_ids(graph, "Slipped on ice.") == []
    assert graph.find_all_neighbours().empty
    assert graph.create_briefing("walking on ice").report_ids == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": " "}, "empty"),
        ({"text": "x" * (MAX_QUERY_LENGTH + 1)}, "limit is"),
        ({"text": "leak", "report": "EX-003"}, "one of them"),
        ({"report": "missing"}, "missing"),
        ({"text": "leak", "limit": 0}, "limit"),
    ],
)
def test_bad_query_is_refused(example_graph, options, message):
    with pytest.raises(kg.SafetyKgError, match=message):
        find_similar(example_graph, **options)


@settings(max_examples=30)
@given(st.text(st.characters(), max_size=20), st.sampled_from(["", " ammonia leak", "はしごから転落", "\udc80"]))
def test_any_text_gives_valid_rows(example_graph, prefix, suffix):
    for row in find_similar(example_graph, f"{prefix}{suffix}.", limit=3).rows:
        assert 0 <= row.score <= 1
        assert row.quote.text == row.text[row.quote.start : row.quote.end]
        assert all(step.text in row.text for step in row.causes + row.effects)


def test_command(run_kg, example_directory):
    table = run_kg("similar", LEAK, "--graph", example_directory).stdout
    assert all(part in table for part in ("Shares steps:", "Causes:", "Mentioned most"))
    rows = run_kg("similar", "--all", "--limit", 2, "--graph", example_directory, "--format", "json").rows
    assert list(rows[0]) == ["id", "similar"]
    assert list(rows[0]["similar"][1]) == ["id", "score", "shared_concepts"]
    assert "exactly one" in run_kg("similar", "leak", "--all", expected_status=1).stderr


def test_command_imports_no_slow_library(run_kg, example_directory):
    result = run_kg("brief", LEAK, "--graph", example_directory, env={"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in modules
    assert not modules & {"pandas", "pyarrow", "scipy", "torch"}
