"""Adapting the model, which also changes the model of a graph that holds reports and corrections."""

import json

import pandas as pd
import pytest

import kg
from tests.support import count_extractions

OBJECTS = ["pump", "mixer", "press", "fan", "boiler", "hoist", "lathe", "kiln", "dryer", "chiller", "mill", "drill"]


def label_report(name):
    text = f"The {name} had a zorbex."
    return {"text": text, "steps": [{"concept": "blockage", "spans": [[0, len(text) - 1]]}], "links": []}


def write_labels(path, reports):
    path.write_text("".join(f"{json.dumps(report)}\n" for report in reports))
    return path


def test_training_switches_the_model_and_keeps_corrections(empty_graph, tmp_path, run_kg):
    reports = pd.DataFrame({"id": ["A"], "description": ["A fitter fell from a ladder."]})
    empty_graph.add_reports(reports)
    empty_graph.correct_reports([kg.RelabelStep("A", 1, "leak")])
    with empty_graph.workspace.read() as snapshot:
        shipped_version = snapshot.revision.manifest.model
    labels = [label_report(f"{size} {name}") for name in OBJECTS for size in ("old", "new", "big", "small")]
    scores = empty_graph.train_model(write_labels(tmp_path / "labels.jsonl", labels)).set_index("metric")
    assert scores.adapted["steps"] > scores.shipped["steps"]
    with empty_graph.workspace.read() as snapshot:
        assert snapshot.revision.manifest.model != shipped_version
    assert count_extractions(empty_graph, reports) == 0
    assert list(empty_graph.list_reports(with_="leak").id) == ["A"]

    directory = empty_graph.workspace.directory
    result = run_kg("evaluate", "--graph", directory, "--format", "json")
    assert "10 reports held back" in result.stderr
    assert {row["metric"]: row["adapted"] for row in result.rows} == scores.adapted.to_dict()
    run_kg("train", "--reset", "--graph", directory)
    assert not list(directory.glob("tagger-*"))
    assert list(empty_graph.list_reports(with_="leak").id) == ["A"]


@pytest.mark.parametrize(
    ("reports", "message"),
    [
        ([label_report("pump")] * 20, "10 labelled reports or more; there are 1"),
        ([label_report("pump") | {"steps": [{"concept": "zorbex", "spans": [[0, 3]]}]}], "'zorbex'"),
        (["text"], "line 1"),
    ],
)
def test_invalid_labels_change_nothing(empty_graph, tmp_path, reports, message):
    with pytest.raises(kg.SafetyKgError, match=message):
        empty_graph.train_model(write_labels(tmp_path / "labels.jsonl", reports))
    assert not empty_graph.workspace.directory.exists()
