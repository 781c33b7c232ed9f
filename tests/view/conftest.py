from tests.view.browser_fixtures import browser, page  # noqa: F401
