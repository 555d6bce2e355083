"""A real browser for the pages."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

QUIET = ["background-networking", "component-update", "sync", "quic"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=[f"--disable-{feature}" for feature in QUIET]
        )


@pytest.fixture
def visit(browser):
    """Opens a page, which must load whole, fit its window, ask for nothing and log nothing."""

    def open_page(path, width=1280, media="screen"):
        page, noise = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", noise.append)
        page.on("dialog", lambda dialog: (noise.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith("data:") or noise.append(request.url))
        page.emulate_media(media=media)
        page.goto(Path(path).as_uri())
        assert noise == [Path(path).as_uri()]
        assert page.evaluate(
            "[...document.images].every(image => image.naturalWidth && image.alt.length > 20)"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
