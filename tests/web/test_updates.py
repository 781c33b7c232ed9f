import re

import pandas as pd
import pytest

import kg
from tests.support import find_files_holding
from tests.web.support import get_text, wait_for_job

FIRST = "id,text\n1,A fitter slipped on oil and broke his wrist.\n2,Ammonia leaked from a corroded pipe.\n"
SECOND = "id,text\n1,A forklift overturned on the ramp.\n2,Ammonia leaked from a corroded pipe.\n"


def upload_file(client, content, name="reports.csv"):
    """Return the confirmation page, and the upload that it is for."""
    response = client.post("/upload", files={"file": (name, content)})
    return response, client.workbench.uploads.get_upload(response.url.params["upload"])


def build_upload(client, upload, **fields):
    client.post("/upload/confirm", data={"upload": upload.id, **fields}).raise_for_status()
    return wait_for_job(client)


def stage_correction(client, report_id="EX-001", **fields):
    revision = re.search(r'name="revision" value="(\w+)"', client.get("/report", params={"id": report_id}).text)[1]
    return client.post("/edits/correct", data={"id": report_id, "revision": revision, **fields})


def apply_edits(client):
    client.post("/edits/apply")
    return wait_for_job(client)


def list_concepts(graph):
    return [step.concept for step in graph.get_report("EX-001").steps]


def test_upload_of_a_known_name_changes_nothing_until_the_user_chooses(serve, empty_graph):
    client = serve(empty_graph)
    _, upload = upload_file(client, FIRST)
    assert not upload.path.is_relative_to(empty_graph.workspace.directory)
    assert "2 added" in build_upload(client, upload)
    assert not upload.path.parent.exists()

    response, upload = upload_file(client, SECOND)
    assert "already has a source named reports.csv" in get_text(response)
    for fields in ({}, {"source": "reports.csv "}, {"update": "other.csv"}):
        assert client.post("/upload/confirm", data={"upload": upload.id, **fields}).status_code == 400
    assert "1 added" in build_upload(client, upload, source="depot")
    assert len(empty_graph.list_reports()) == 3

    _, upload = upload_file(client, FIRST.replace("wrist", "ankle"))
    assert "1 updated" in build_upload(client, upload, update="reports.csv")
    assert "ankle" in empty_graph.get_report("reports.csv:1").text


def test_unreadable_upload_names_the_fix_and_can_be_retried(serve, empty_graph):
    client = serve(empty_graph)
    content = "id,text,witness\n1,配管が腐食してアンモニアが漏えいした。,Quillfeather\n".encode("shift_jis")
    response, upload = upload_file(client, content, "../../報告.csv")
    assert response.status_code == 400
    assert "--encoding" in re.search(r'role="alert">(.*?)</p>', response.text, re.S)[1]
    assert upload.path.name == "報告.csv"
    assert upload.path.parent.name not in response.text
    assert "1 added" in build_upload(client, upload, encoding="shift_jis", exclude="witness")
    assert "アンモニア" in empty_graph.get_report("1").text
    assert not find_files_holding(empty_graph.workspace.directory, "Quillfeather")


@pytest.mark.parametrize(("name", "content"), [("empty.csv", b""), ("a.xlsx", b"PK\x03"), ("a.exe", b"MZ")])
def test_invalid_upload_is_explained_and_cancelling_deletes_it(serve, empty_graph, name, content):
    client = serve(empty_graph)
    response, upload = upload_file(client, content, name)
    assert response.status_code == 400
    client.post("/upload/cancel", data={"upload": upload.id})
    assert not upload.path.parent.exists()
    assert not empty_graph.workspace.directory.exists()


def test_staged_edits_apply_together_and_can_be_undone(serve, graph_copy):
    client, before = serve(graph_copy), list_concepts(graph_copy)
    stage_correction(client, action="reject", step=1)
    stage_correction(client, action="reject", step=1)
    stage_correction(client, action="relabel", step=2, concept="corrosion")
    client.post("/edits/decide", data={"action": "accept", "term": "zorblet", "concept": "forklift"})
    assert stage_correction(client, action="relabel", step=2, concept="nope").status_code == 400
    assert client.post("/edits/decide", data={"action": "accept", "term": "x", "concept": "zzz"}).status_code == 400
    assert "3 edits not yet applied" in get_text(client.get("/"))
    assert list_concepts(graph_copy) == before

    assert "Applied 2 corrections" in apply_edits(client)
    assert list_concepts(graph_copy) == ["corrosion", *before[2:]]
    assert "“zorblet” denotes forklift" in get_text(client.get("/terms/decisions"))
    for correction_id in graph_copy.list_corrections()["id"]:
        stage_correction(client, action="undo", correction=correction_id)
    apply_edits(client)
    assert list_concepts(graph_copy) == before


def test_edit_is_refused_after_another_process_renumbered_the_steps(serve, graph_copy):
    client, before = serve(graph_copy), list_concepts(graph_copy)
    old_revision = client.workbench.find_manifest().revision
    stage_correction(client, action="reject", step=2)
    graph_copy.correct_reports([kg.RejectStep("EX-001", 1)])
    assert "changed after this edit was made" in apply_edits(client)
    assert list_concepts(graph_copy) == before[1:]
    assert len(client.workbench.pending.list_edits()) == 1
    assert "reload it" in get_text(stage_correction(client, action="reject", step=3, revision=old_revision))


def test_added_step_is_refused_after_another_process_changed_its_text(serve, empty_graph):
    empty_graph.add_reports(pd.DataFrame({"id": ["A"], "description": ["Form B7."]}))
    # Whatever the model extracts, the span of the new step must be free.
    empty_graph.correct_reports([kg.RejectStep("A", step.number) for step in empty_graph.get_report("A").steps])
    client = serve(empty_graph)
    stage_correction(client, "A", action="add", start=0, end=4, concept="leak").raise_for_status()
    empty_graph.add_reports(pd.DataFrame({"id": ["A"], "description": ["Page B7."]}))
    empty_graph.correct_reports([kg.RejectStep("A", step.number) for step in empty_graph.get_report("A").steps])
    assert "changed after this edit was made" in apply_edits(client)
    assert not empty_graph.get_report("A").steps
