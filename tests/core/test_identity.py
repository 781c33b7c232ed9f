"""No report is duplicated, and none is lost."""

import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kg
from kg.building import EXAMPLE_PATH
from tests.support import count_extractions, find_files_holding, write_csv

FALL = "A roofer slipped on wet sheets and fell four metres."
LEAK = "Ammonia leaked from a corroded pipe."
FIRE = "Sparks from welding ignited oily rags."


def get_texts(graph):
    return dict(graph.list_reports()[["id", "text"]].to_numpy())


def test_rebuild_extracts_only_new_and_changed_reports(empty_graph, tmp_path):
    path = write_csv(tmp_path / "log.csv", id=["1", "2"], description=[FALL, LEAK])
    assert count_extractions(empty_graph, path) == 2
    revisions = list(empty_graph.workspace.directory.glob("projection-*"))
    assert count_extractions(empty_graph, path) == 0
    assert list(empty_graph.workspace.directory.glob("projection-*")) == revisions
    write_csv(path, id=["1", "2", "3"], description=[FALL, FIRE, "A fitter cut his thumb on a blade."])
    assert count_extractions(empty_graph, path) == 2
    assert get_texts(empty_graph)["2"] == FIRE


def test_report_absent_from_a_later_file_is_kept(empty_graph, tmp_path):
    empty_graph.add_reports(write_csv(tmp_path / "log.csv", id=["1"], description=[FALL]))
    (summary,) = empty_graph.add_reports(write_csv(tmp_path / "log.csv", id=["2"], description=[LEAK])).sources
    assert (summary.added_count, summary.absent_count) == (1, 1)
    assert get_texts(empty_graph) == {"1": FALL, "2": LEAK}


def test_fresh_export_under_another_name_duplicates_nothing(empty_graph, tmp_path):
    empty_graph.add_reports(write_csv(tmp_path / "may.csv", id=["1"], description=[FALL], site=["North"]))
    june = write_csv(tmp_path / "june.csv", id=["1", "2"], description=[FALL, LEAK])
    (summary,) = empty_graph.add_reports(june).sources
    assert (summary.matched_count, summary.added_count) == (1, 1)
    empty_graph.add_reports(write_csv(june, id=["1", "2"], description=[FIRE, LEAK]))
    assert get_texts(empty_graph) == {"1": FIRE, "2": LEAK}
    assert list(empty_graph.list_reports(where="site=North").id) == ["1"]


def test_shared_id_is_qualified_by_source(empty_graph, tmp_path):
    north = write_csv(tmp_path / "north.csv", id=["1", "007", "7"], description=[FALL, FIRE, FIRE])
    empty_graph.add_reports([north, write_csv(tmp_path / "south.csv", id=["1"], description=[LEAK])])
    assert get_texts(empty_graph) == {"north.csv:1": FALL, "south.csv:1": LEAK, "007": FIRE, "7": FIRE}
    with pytest.raises(kg.SafetyKgError, match=r"north\.csv:1, south\.csv:1"):
        empty_graph.remove_reports(["1"])
    empty_graph.remove_reports(["north.csv:1"])
    assert get_texts(empty_graph) == {"1": LEAK, "007": FIRE, "7": FIRE}


def test_other_file_of_the_same_name_never_overwrites(empty_graph, tmp_path):
    north = write_csv(tmp_path / "north" / "log.csv", id=["1"], description=[FALL])
    south = write_csv(tmp_path / "south" / "log.csv", id=["1"], description=[LEAK])
    empty_graph.add_reports(north)
    for sources in (south, [north, south]):
        with pytest.raises(kg.SafetyKgError, match="--source"):
            empty_graph.add_reports(sources)
        assert get_texts(empty_graph) == {"1": FALL}
    assert empty_graph.add_reports(south, source="south").report_count == 2


def test_other_dataframe_never_overwrites(empty_graph):
    empty_graph.add_reports(pd.DataFrame({"id": ["1", "2"], "description": [FALL, LEAK]}))
    with pytest.raises(kg.SafetyKgError, match="source='NEW_NAME'"):
        empty_graph.add_reports(pd.DataFrame({"id": ["1", "2"], "description": [FIRE, FALL]}))
    empty_graph.add_reports(pd.DataFrame({"id": ["2"], "description": [FIRE]}))
    assert get_texts(empty_graph) == {"1": FALL, "2": FIRE}


def test_removal_erases_the_name_of_a_document(empty_graph, tmp_path):
    (tmp_path / "Quillfeather.txt").write_text(FALL)
    empty_graph.add_reports(tmp_path / "Quillfeather.txt")
    empty_graph.remove_reports(empty_graph.list_reports().id)
    assert not find_files_holding(empty_graph.workspace.directory, "Quillfeather")


def test_stock_phrase_from_two_sites_is_two_reports(empty_graph, tmp_path):
    for sites in (["North", "South"], ["South", "North"]):
        path = write_csv(tmp_path / "log.csv", site=sites, description=["Slipped on ice."] * 2)
        assert empty_graph.add_reports(path).report_count == 2
    empty_graph.add_reports(write_csv(tmp_path / "east.csv", site=["East"], description=["Slipped on ice."]))
    assert empty_graph.get_stats().fields == {"site": ["East", "North", "South"]}


def test_other_text_columns_replace_reports_without_ids(empty_graph, tmp_path):
    path = write_csv(tmp_path / "log.csv", description=[FALL, LEAK], cause=["No harness was worn.", "It was old."])
    empty_graph.add_reports(path, text="description")
    assert empty_graph.add_reports(path, text=["description", "cause"]).report_count == 2


def test_other_text_columns_keep_reports_absent_from_the_file(empty_graph, tmp_path):
    old = {"date": ["2025-01-20", "2025-01-21"], "description": [FALL, "Slipped on ice."], "action": ["None."] * 2}
    new = {"date": ["2026-01-20", "2026-01-21"], "description": [LEAK, "Slipped on ice."], "action": ["None."] * 2}
    empty_graph.add_reports(write_csv(tmp_path / "log.csv", **old), text=["description", "action"])
    assert empty_graph.add_reports(write_csv(tmp_path / "log.csv", **new), text="description").report_count == 4


def test_other_date_column_replaces_reports_without_ids(empty_graph, tmp_path):
    path = write_csv(tmp_path / "log.csv", date=["2026-01-20"], closed=["2026-02-21"], description=[FALL])
    empty_graph.add_reports(path)
    assert empty_graph.add_reports(path, date="closed").report_count == 1


def test_new_id_column_replaces_reports_and_keeps_corrections(empty_graph, tmp_path):
    empty_graph.add_reports(write_csv(tmp_path / "log.csv", description=[FALL, LEAK]))
    (report_id,) = (report_id for report_id, text in get_texts(empty_graph).items() if text == FALL)
    empty_graph.correct_reports([kg.RelabelStep(report_id, 1, "leak")])
    empty_graph.add_reports(write_csv(tmp_path / "log.csv", id=["1", "2"], description=[FALL, LEAK]))
    assert get_texts(empty_graph) == {"1": FALL, "2": LEAK}
    assert len(empty_graph.list_corrections()) == 1


def test_column_choice_applies_where_no_narrative_is_detected(empty_graph, tmp_path):
    empty_graph.add_reports(write_csv(tmp_path / "may.csv", id=["1"], kind=["Fall"]), text="kind")
    empty_graph.add_reports(write_csv(tmp_path / "june.csv", id=["2"], kind=["Leak"]))
    assert get_texts(empty_graph) == {"1": "Fall", "2": "Leak"}


def test_column_choice_is_remembered(empty_graph, tmp_path):
    columns = {"id": ["1"], "description": [FALL], "remark": [LEAK]}
    empty_graph.add_reports(write_csv(tmp_path / "may.csv", **columns), text="remark")
    for name in ("may.csv", "june.csv"):
        empty_graph.add_reports(write_csv(tmp_path / name, **columns))
        assert get_texts(empty_graph) == {"1": LEAK}


def test_excluded_column_stays_out_of_every_file(empty_graph, tmp_path):
    directory = empty_graph.workspace.directory
    empty_graph.add_reports(write_csv(tmp_path / "may.csv", id=["1"], description=[FALL], crew=["Quillfeather"]))
    assert find_files_holding(directory, "Quillfeather")
    empty_graph.add_reports(write_csv(tmp_path / "june.csv", id=["2"], description=[LEAK], crew=["x"]), exclude="crew")
    empty_graph.add_reports(write_csv(tmp_path / "july.csv", id=["3"], description=[FIRE], Crew=["Quillfeather"]))
    assert not find_files_holding(directory, "Quillfeather")


def test_removal_leaves_no_trace(graph_copy, example_graph):
    text = "Zorana Quillfeather slipped on oil beside the Quillfeather press and cut her wrist."
    graph_copy.add_reports(pd.DataFrame({"id": ["Z-1"], "description": [text], "site": ["Quillfeather Mill"]}))
    graph_copy.correct_reports([kg.RelabelStep("Z-1", 1, "leak")])
    assert graph_copy.remove_reports("Z-1") == 1
    assert not find_files_holding(graph_copy.workspace.directory, "Quillfeather")
    assert graph_copy.get_stats() == example_graph.get_stats()


def test_graph_with_every_report_removed_still_answers(empty_graph):
    empty_graph.add_reports(pd.DataFrame({"id": ["1"], "description": [FALL]}))
    empty_graph.remove_reports(["1"])
    assert empty_graph.get_stats().report_count == 0
    assert list(empty_graph.find_causes(["fall"]).total_count) == [0]
    assert empty_graph.predict_next_steps(["slip_trip", "fall"], limit=None).probability.sum() == pytest.approx(1)
    assert empty_graph.find_similar_reports(FALL).empty


@settings(max_examples=4)
@given(
    order=st.permutations(range(12)),
    split=st.integers(1, 11),
    removed=st.sets(st.integers(0, 11), min_size=1, max_size=6),
)
def test_adding_in_any_order_and_removing_equals_a_fresh_build(order, split, removed):
    reports = pd.read_csv(EXAMPLE_PATH, nrows=12)
    with tempfile.TemporaryDirectory() as directory:
        edited, fresh = (kg.open_graph(Path(directory, name)) for name in ("edited", "fresh"))
        edited.add_reports(reports.iloc[order[:split]])
        edited.add_reports(reports.iloc[order[split:]])
        edited.remove_reports(reports.id[list(removed)])
        fresh.add_reports(reports.drop(list(removed)))
        assert edited.get_stats() == fresh.get_stats()
        for query in (
            lambda graph: graph.list_reports(),
            lambda graph: graph.find_causes(["Event"]),
            lambda graph: graph.predict_next_steps(["Event"]),
            lambda graph: graph.find_similar_reports(FALL),
        ):
            pd.testing.assert_frame_equal(query(edited), query(fresh))
