import pandas as pd
import pytest

import kg
from tests.view.browser_fixtures import click_node, count_drawn, open_diagram

MARKUP = '</script><img src=x onerror=alert(1)><a href="x"> & <!--'


@pytest.fixture(scope="module")
def private_graph(tmp_path_factory):
    graph = kg.open_graph(tmp_path_factory.mktemp("private"))
    columns = {
        "id": ["case-A1", "case-B2"],
        "date": ["2031-07-19", "2031-07-20"],
        "Xnarrative": [f"Zorana slipped on oil {MARKUP} and broke her wrist.", "Ammonia leaked from a corroded pipe."],
        "Xsupervisor": ["Quillfeather", "Quillfeather"],
        "site": ["Northmoor", "Southmoor"],
    }
    graph.add_reports(pd.DataFrame(columns), text="Xnarrative", source="Xexport")
    return graph


@pytest.mark.parametrize("options", [{}, {"center": "fracture"}, {"report": "case-A1"}])
def test_file_holds_quotes_only_and_without_text_not_even_those(private_graph, options):
    quoted, bare = (private_graph.draw_graph(text=text, **options).html for text in (True, False))
    assert "her wrist" in quoted
    for secret in ("Quillfeather", "Xsupervisor", "Xnarrative", "Xexport", "Northmoor", "2031-07"):
        assert secret not in quoted + bare
    assert not any(secret in bare for secret in ("Zorana", "her wrist", "corroded pipe", "case-B2"))


def test_file_names_only_the_filter_value_that_was_given(private_graph):
    html = private_graph.draw_graph(where={"site": "Northmoor"}).html
    assert "site is Northmoor" in html
    assert "Southmoor" not in html
    assert "corroded pipe" not in html


def test_command_writes_the_file_and_refuses_to_overwrite_other_kinds(run_kg, example_directory, tmp_path):
    result = run_kg("view", "--graph", example_directory, "--output", "図.html", "--center", "漏えい", "--no-text")
    assert "Causes and effects of leak" in result.stdout
    assert "EX-0" not in (tmp_path / "図.html").read_text(encoding="utf-8")
    (tmp_path / "reports.csv").write_text("kept")
    assert ".html" in run_kg("view", "--graph", example_directory, "--output", "reports.csv", expected_status=1).stderr
    assert (tmp_path / "reports.csv").read_text() == "kept"


def test_file_is_interactive_offline(page, example_graph, tmp_path):
    example_graph.draw_graph().save(path := tmp_path / "view.html")
    page.context.set_offline(True)
    open_diagram(page, path.as_uri())
    assert "Left out:" in page.inner_text("footer")

    edge_count = count_drawn(page, "edges")
    page.press("[name=threshold]", "Home")
    assert count_drawn(page, "edges") > edge_count
    page.press("[name=threshold]", "End")
    page.uncheck("[name=strongest]")
    assert 0 < count_drawn(page, "edges") < edge_count

    click_node(page, "leak")
    assert page.inner_text(".count") == f"{len(example_graph.list_reports(effect=['leak']))} reports"
    assert page.locator(".diagram-panel mark").count() == 3
    page.fill("[name=search]", "fractu")
    assert page.inner_text(".diagram-panel h2") == "fracture"
    page.get_by_role("button", name="fall to a lower level → fracture").first.press("Enter")
    expected_count = len(example_graph.list_reports(chain=["fall_to_lower_level", "fracture"]))
    assert page.locator(".count").first.inner_text() == f"{expected_count} reports"
    assert page.requests == [path.as_uri()]


def test_notebook_output_draws_and_shows_markup_as_text(page, private_graph):
    page.set_content(private_graph.draw_graph(report="case-A1")._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator(".diagram[data-ready]").wait_for()
    frame.locator("[name=search]").fill("fracture")
    assert MARKUP in frame.locator(".diagram-panel blockquote").inner_text()
