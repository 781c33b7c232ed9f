"""A Chromium page that fails its test on any console error or outside request."""

import shutil
from urllib.parse import urlsplit

import pytest

from tests.support import skip_unless_ci


# Playwright's event loop must end before other tests start their own, so the scope is not the session.
@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        skip_unless_ci("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser):
    """`page.problems` must be empty at the end; `page.requests` has every requested URL."""
    with browser.new_context(viewport={"width": 1366, "height": 820}) as context:
        page = context.new_page()
        page.problems, page.requests = [], []
        page.on("console", lambda message: message.type == "error" and page.problems.append(message.text))
        page.on("pageerror", lambda error: page.problems.append(str(error)))
        page.on("dialog", lambda dialog: (page.problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
        page.on("request", lambda request: page.requests.append(request.url))
        yield page
    assert not page.problems, page.problems
    assert {urlsplit(url).hostname for url in page.requests} <= {None, "127.0.0.1"}


def open_diagram(page, url):
    page.goto(url)
    page.wait_for_selector(".diagram[data-ready]")


def click_node(page, node_id):
    script = "(element, id) => element.view.network.canvasToDOM(element.view.network.getPosition(id))"
    page.locator(".diagram canvas").click(position=page.locator(".diagram").evaluate(script, node_id))


def count_drawn(page, kind):
    return page.locator(".diagram").evaluate("(element, kind) => element.view.data[kind].length", kind)
