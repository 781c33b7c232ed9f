import csv
import io

import pytest
from pypdf import PdfReader

from kg.briefing_page import render_briefing
from ontology import load_ontology

TASK = "installing shingles on a roof"
BRUISE = "A roofer was installing shingles on roof {}. He slipped and fell, and bruised his knee."
FATALITY = (
    "A roofer was installing shingles on a roof. He was not wearing a harness. He fell to the ground and was killed. "
    "All roofers will be retrained."
)


@pytest.fixture
def roof_graph(build_graph):
    texts = {f"bruise-{number}": BRUISE.format(number) for number in range(4)}
    return build_graph(texts | {"fatal": FATALITY, "leak": "Chlorine leaked from a valve and the operator died."})


def test_worst_outcome_comes_before_the_commonest(roof_graph):
    briefing = roof_graph.create_briefing(TASK)
    rows = [(row.concepts, row.report_count, row.total_count) for row in briefing.outcomes.rows]
    assert rows == [(["fatality"], 1, 5), (["bruise"], 4, 5)]
    assert briefing.outcomes.rows[0].report_ids == ["fatal"]
    assert briefing.chains.rows[0].concepts == ["no_fall_protection", "fall_to_lower_level", "fatality"]
    assert [row.concepts for row in briefing.safeguards.rows] == [["no_fall_protection"]]
    assert [row.concepts for row in briefing.measures.rows] == [["training_measure"]]
    assert len(briefing.cases) == 3
    assert "fatal" in [case.id for case in briefing.cases]
    assert "roofing" in [item.concept for item in briefing.guidance]
    assert briefing.warning.startswith("Thin evidence")
    assert briefing.safeguards.note.startswith("Thin evidence")


def test_filters_apply_and_absent_evidence_is_stated(roof_graph):
    briefing = roof_graph.create_briefing(TASK, without=["fatality"])
    assert "fatal" not in briefing.report_ids
    assert briefing.safeguards.rows == []
    assert briefing.safeguards.note.startswith("No evidence")
    assert any("without" in note for note in briefing.notes)


def test_task_with_no_close_report_still_has_guidance(roof_graph):
    briefing = roof_graph.create_briefing("digging a trench with an excavator")
    assert (briefing.report_ids, briefing.cases) == ([], [])
    assert "nothing close" in briefing.warning
    assert briefing.guidance[0].controls == list(load_ontology().concepts["excavation"].controls)


@pytest.mark.parametrize("task", ["cleaning inside the solvent tank", "driving a forklift", "アンモニア配管の点検"])
def test_each_row_matches_the_reports_behind_it(example_graph, task):
    briefing = example_graph.create_briefing(task)
    assert briefing.outcomes.rows
    for section in briefing.sections:
        for row in section.rows:
            selector = {"chain": row.concepts} if len(row.concepts) > 1 else {"with_": row.concepts}
            texts = example_graph.list_reports(**selector).set_index("id")["text"]
            assert row.report_ids == [report_id for report_id in briefing.report_ids if report_id in texts]
            assert (row.report_count, row.total_count) == (len(row.report_ids), len(briefing.report_ids))
            assert all(quote.text in texts[quote.report_id] for quote in row.evidence)


def test_page_shows_markup_as_text(build_graph):
    graph = build_graph({"<b>1": f"<script>alert(1)</script> {FATALITY}"})
    page = render_briefing(graph.create_briefing(f"{TASK} <img>"))
    assert "&lt;script&gt;" in page
    assert not any(part in page for part in ("<script", "<img", "<b>", "http:", "https:"))
    assert "General guidance" in page


@pytest.mark.parametrize("task", ["cleaning inside the solvent tank", "アンモニア配管の点検"])
def test_example_briefing_prints_on_one_a4_page(example_graph, page, task):
    page.set_content(render_briefing(example_graph.create_briefing(task)))
    assert len(PdfReader(io.BytesIO(page.pdf(format="A4"))).pages) == 1


def test_command(run_kg, example_directory, tmp_path):
    arguments = ("brief", "cleaning inside the solvent tank", "--graph", example_directory)
    assert "Worst outcomes" in run_kg(*arguments).stdout
    (briefing,) = run_kg(*arguments, "--format", "json", "--output", "page.html").rows
    assert briefing["cases"][0]["id"] in (tmp_path / "page.html").read_text(encoding="utf-8")
    rows = list(csv.DictReader(io.StringIO(run_kg(*arguments, "--format", "csv").stdout)))
    expected_labels = [row["label"] for row in briefing["outcomes"]["rows"]]
    assert [row["label"] for row in rows if row["section"] == "Worst outcomes" and row["label"]] == expected_labels
    assert ".html" in run_kg(*arguments, "--output", "page.pdf", expected_status=1).stderr
