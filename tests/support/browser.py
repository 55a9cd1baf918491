"""A real Chromium. Ask for the `browser` fixture in a test that is marked slow."""

import pytest

from tests.support.tools import need


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # Debian's launcher is a shell script.
        chromium = need("chromium")
        yield playwright.chromium.launch(executable_path=chromium, env={"PATH": f"{chromium.parent}:/bin"})
