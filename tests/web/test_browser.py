"""The workbench in Chromium. With KG_SCREENSHOTS=docs/images, the last test also rewrites the pictures of the docs."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import write_csv
from tests.view.browser_fixtures import click_node, count_drawn, open_diagram

PAGES = (
    "/",
    "/graph",
    "/graph?center=leak",
    "/reports",
    "/report?id=EX-003",
    "/next?concept=slip_trip",
    "/causes?concept=fall&view=compare",
    "/similar?text=配管の腐食",
    "/brief?text=replace+roof+sheets",
    "/cypher",
    "/terms",
    "/terms/review",
    "/terms/map",
    "/draft",
    "/edits",
    "/upload",
)
TEXT = 'İ班👷 <script>alert(1)</script> pressure <5 bar & "rising".\r\nThe rigger fell and broke his hip. 👷 Zzz qqq.'

expect.set_options(timeout=60_000)


def test_every_page_fits_a_narrow_window(page, client):
    page.set_viewport_size({"width": 390, "height": 800})
    for url in PAGES:
        assert page.goto(client.url + url, timeout=120_000).ok
        assert page.inner_text("h1")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, url


def test_first_upload_then_highlighting_and_correction(serve, page, empty_graph, tmp_path):
    # `serve` comes before `page`, so that the server outlives the requests of the last page.
    client = serve(empty_graph, "secret")
    page.goto(client.url)
    page.fill("[name=token]", "secret")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Start with your reports")
    page.set_input_files("[type=file]", write_csv(tmp_path / "in.csv", id=["a/<1>&"], text=[TEXT], witness=["Zorana"]))
    page.get_by_label("Never store witness").check()
    page.get_by_role("button", name="Add to the graph").click()
    page.get_by_role("link", name="Continue").click(timeout=120_000)
    page.click(".totals a")
    page.get_by_role("link", name="a/<1>&").click()
    page.wait_for_selector(".diagram[data-ready]")

    report = empty_graph.get_report("a/<1>&")
    assert report.fields == {}
    assert page.text_content(".report-text") == report.text
    assert "fracture" in [step.concept for step in report.steps]
    for step in report.steps:
        marked = "".join(page.locator(f'mark[data-step="{step.number}"]').all_text_contents())
        assert marked == "".join(report.text[start:end] for start, end in sorted(step.spans))

    page.locator(".report-text").evaluate(
        """(element) => {
            const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
            while (!walker.nextNode().data.includes("qqq"));
            const node = walker.currentNode;
            getSelection().setBaseAndExtent(node, node.data.indexOf("qqq"), node, node.data.indexOf("qqq") + 3);
        }"""
    )
    expect(page.get_by_label("Its words")).to_have_value("qqq")
    page.get_by_label("Its concept").fill("fire")
    page.get_by_role("button", name="Add step").click()
    page.get_by_role("button", name="Apply now").click()
    page.get_by_role("link", name="Continue").click(timeout=120_000)
    expect(page.locator('mark[title="Event: fire"]')).to_have_text("qqq")


def test_question_by_keyboard_keeps_its_filter_down_to_the_reports(page, client, example_graph):
    page.goto(f"{client.url}/causes")
    page.get_by_label("Add an event").press_sequentially("fall to a low")
    expect(page.locator("#concepts option").first).to_have_attribute("value", "fall to a lower level")
    page.keyboard.type("er level\n")
    page.wait_for_selector(".counts")
    page.click(".filters summary")
    page.select_option("[name=where]", "site=Ashmere Works")
    page.get_by_role("button", name="Apply filters").click()
    page.wait_for_url(f"{client.url}/causes?concept=fall+to+a+lower+level&where=site%3DAshmere+Works")
    page.locator("[data-count]").first.click()
    row = example_graph.find_causes(["fall_to_lower_level"], where={"site": "Ashmere Works"}).iloc[0]
    expect(page.locator(".items > li")).to_have_count(int(row["report_count"]))


def test_explorer_expands_a_node_and_links_to_its_reports(page, client, example_graph):
    open_diagram(page, f"{client.url}/graph?since=2024-03")
    node_count = count_drawn(page, "nodes")
    click_node(page, "fall_to_lower_level")
    expect(page.locator("footer")).to_contain_text("You added")
    assert count_drawn(page, "nodes") > node_count
    page.click("a.count")
    expected_count = len(example_graph.list_reports(effect=["fall_to_lower_level"], since="2024-03"))
    expect(page.locator("h1")).to_contain_text(f"{expected_count} reports with fall to a lower level")


def test_cypher_console_draws_nodes_and_edges(page, client):
    page.goto(f"{client.url}/cypher")
    page.get_by_label("Query").fill("MATCH (r:Report {id: 'EX-001'})-[e:HAS_STEP]->(s:Step) RETURN r, e, s")
    page.keyboard.press("Control+Enter")
    page.wait_for_selector(".diagram[data-ready]")
    assert count_drawn(page, "nodes") == count_drawn(page, "edges") + 1 == page.locator("tbody tr").count() + 1


def test_draft_suggestion_replaces_the_right_words(page, client):
    page.goto(f"{client.url}/draft")
    page.get_by_label("Draft report").fill("👷👷\nHe was hit by the fork lift truck in the yard.")
    page.locator('[data-text="fork lift truck"]').click()
    expect(page.get_by_label("Draft report")).to_have_value("👷👷\nHe was hit by the forklift in the yard.")


def test_term_decision_is_staged_and_discarded(page, client):
    page.goto(f"{client.url}/terms/review", timeout=120_000)
    page.get_by_role("button", name="Leave unlinked").first.click()
    expect(page.locator(".pending")).to_contain_text("1 edit not yet applied")
    page.get_by_role("button", name="Discard").click()
    expect(page.locator(".pending")).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "url", "selector"),
    [("workbench", "/causes?concept=fall_to_lower_level", ".count-row mark"), ("graph", "/graph", "[data-ready]")],
)
def test_pages_in_the_docs_are_drawn(page, client, name, url, selector):
    page.goto(client.url + url)
    expect(page.locator(selector).first).to_be_visible()
    if directory := os.environ.get("KG_SCREENSHOTS"):
        # The fixture's directory has a deliberately unusual name, which the screenshot must not show.
        page.locator(".sidebar small").evaluate("(element) => element.remove()")
        page.screenshot(path=Path(directory) / f"{name}.png")
