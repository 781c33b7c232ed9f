import pandas as pd
import pytest

import kg
from extractors.extraction import Extraction, Link, Step
from kg.corrections import Correction, apply_corrections

TEXT = "The floor was wet. A fitter slipped and fell to the floor. He broke his wrist. Form B7."
SLIP, FALL, FRACTURE = (
    Step("slip_trip", ((0, 10),), 0.9),
    Step("fall_same_level", ((15, 30),), 0.8),
    Step("fracture", ((40, 50),), 0.7),
)
EXTRACTION = Extraction("en", (), (SLIP, FALL, FRACTURE), (Link(0, 1, 0.9), Link(1, 2, 0.9)), (), b"")


def list_concepts(extraction):
    return [step.concept for step in extraction.steps]


def list_links(extraction):
    return sorted((link.cause, link.effect) for link in extraction.links)


def test_rejecting_a_step_deletes_its_links():
    corrected = apply_corrections(EXTRACTION, [Correction("reject_step", SLIP)])
    assert (list_concepts(corrected), list_links(corrected)) == (["fall_same_level", "fracture"], [(0, 1)])


def test_step_added_at_the_spans_of_a_rejected_step_has_no_links():
    added_step = Step("leak", FALL.spans, 1.0)
    corrected = apply_corrections(EXTRACTION, [Correction("reject_step", FALL), Correction("set_step", added_step)])
    assert (list_concepts(corrected), list_links(corrected)) == (["slip_trip", "leak", "fracture"], [])


def test_correction_follows_a_span_that_another_model_moved():
    relabel = Correction("set_step", Step("fall_to_lower_level", ((12, 26),), 0.5))
    unlink = Correction("reject_link", Step("slip_trip", ((2, 11),), 0.5), Step("other_event", ((12, 26),), 0.5))
    corrected = apply_corrections(EXTRACTION, [relabel, unlink])
    assert (list_concepts(corrected), list_links(corrected)) == (
        ["slip_trip", "fall_to_lower_level", "fracture"],
        [(1, 2)],
    )


def test_link_restores_a_step_that_another_model_missed():
    corrected = apply_corrections(
        EXTRACTION, [Correction("add_link", Step("poor_housekeeping", ((60, 70),), 0.5), SLIP)]
    )
    assert list_concepts(corrected)[0] == "poor_housekeeping"
    assert list_links(corrected) == [(0, 1), (1, 2), (2, 3)]


@pytest.fixture
def graph(empty_graph):
    empty_graph.add_reports(pd.DataFrame({"id": ["A"], "description": [TEXT]}))
    return empty_graph


def find_step(graph, concept):
    return next(step.number for step in graph.get_report("A").steps if step.concept == concept)


def test_correction_changes_every_answer_and_can_be_undone(graph):
    original = graph.get_report("A")
    correction_ids = graph.correct_reports(
        [kg.RelabelStep("A", find_step(graph, "fracture"), "amputation"), kg.AddStep("A", "Form", "corrosion")]
    )
    correction_ids += graph.correct_reports(
        [kg.AddLink("A", find_step(graph, "corrosion"), find_step(graph, "amputation"))]
    )
    graph.add_reports(pd.DataFrame({"id": ["A", "B"], "description": [TEXT, "Oil leaked from a drum."]}))
    assert graph.list_reports(with_="fracture").empty
    assert list(graph.list_reports(cause="corrosion", effect="amputation").id) == ["A"]
    assert graph.predict_next_steps(["slip_trip"], eventually=True).set_index("concept").report_count["amputation"] == 1
    graph.undo_corrections(correction_ids)
    assert graph.get_report("A") == original


def test_correction_is_flagged_when_the_text_changes(graph):
    graph.correct_reports([kg.RejectStep("A", find_step(graph, "fracture"))])
    summary = graph.add_reports(pd.DataFrame({"id": ["A"], "description": ["Update: " + TEXT]}))
    assert summary.stale_correction_count == 1
    assert list(graph.list_corrections().is_stale) == [True]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (kg.RejectStep("A", 99), "no step 99"),
        (kg.RejectStep("Z", 1), "No report has the id 'Z'"),
        (kg.RelabelStep("A", 1, "fall"), "fall_to_lower_level"),
        (kg.AddStep("A", "floor", "leak"), "2 times"),
        (kg.AddStep("A", "slipped", "leak"), "overlaps step"),
        (kg.AddLink("A", 1, 1), "cannot cause itself"),
    ],
)
def test_invalid_edit_changes_nothing(graph, edit, message):
    with pytest.raises(kg.SafetyKgError, match=message):
        graph.correct_reports([kg.RejectStep("A", 1), edit])
    assert graph.list_corrections().empty


def test_new_steps_that_overlap_each_other_are_refused(graph):
    with pytest.raises(kg.SafetyKgError, match="'Form B7' and 'B7' of report A overlap"):
        graph.correct_reports([kg.AddStep("A", "Form B7", "leak"), kg.AddStep("A", "B7", "fire")])
    assert graph.list_corrections().empty


def test_command_does_not_undo_a_correction_of_another_report(graph_copy, run_kg):
    (correction_id,) = graph_copy.correct_reports([kg.RejectStep("EX-001", 1)])
    for arguments, message in (
        (["EX-002", "--undo", correction_id], "EX-002 has no correction"),
        (["EX-999", "--undo", correction_id], "No report has the id"),
        (["--undo", 2**64], "No correction has the id"),
    ):
        result = run_kg("correct", *arguments, "--graph", graph_copy.workspace.directory, expected_status=1)
        assert message in result.stderr
    assert list(graph_copy.list_corrections().id) == [correction_id]


def test_command_corrects_and_undoes(graph, run_kg):
    options = ("--graph", graph.workspace.directory, "--format", "json")
    (row,) = run_kg("correct", "A", "--relabel", f"{find_step(graph, 'fracture')}=burn", *options).rows
    assert list(graph.list_reports(with_="burn").id) == ["A"]
    assert run_kg("correct", "--undo", row["id"], *options).rows == []
