import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.suites.conftest import suites  # noqa: F401

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def visit(service, browser):
    """Opens a route in headless Chromium. The page must ask for nothing else, run nothing and fit its window."""

    def visit(path, width=1200):
        page, asked, raised = browser.new_page(viewport={"width": width, "height": 900}), [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("console", lambda message: raised.append(message.text))
        assert page.goto(url := f"{service.origin}/api/v1{path}").ok
        assert ([one for one in asked if not one.startswith("data:")], raised) == ([url], [])
        assert page.locator("script").count() == 0
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield visit
    for context in browser.contexts:
        context.close()
