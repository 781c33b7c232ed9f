"""A store written in each released format opens whole. Its reports are fictitious. Never regenerate these files."""

import datetime
import shutil
from pathlib import Path

import kg


def test_first_format_opens_whole(tmp_path):
    graph = kg.open_graph(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "graph"))
    report = graph.get_report("F-1")
    assert report.text == "A fitter fell from a ladder and broke his wrist.\n\nThe ladder was not secured."
    assert (report.source, report.date, report.fields) == ("fictitious", datetime.date(2025, 3, 4), {"site": "North"})
    assert {step.column for step in report.steps} == {"description", "cause"}
    assert list(graph.list_reports(with_="leak", where="site=South").id) == ["F-2"]
    assert list(graph.list_reports(with_="amputation").id) == ["F-1"]
    assert list(graph.link_terms(["zorbex"]).concept) == ["pump"]
