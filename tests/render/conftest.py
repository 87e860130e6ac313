import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    names = os.environ.get("TEXTFLOCK_CHROMIUM", "chromium"), "chromium-browser"
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not installed: put it on the PATH, or set TEXTFLOCK_CHROMIUM")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Opens a folder's report offline. Any error, dialog or further request fails the test."""
    context = browser.new_context(offline=True)
    faults = []

    def open_report(folder):
        page, address = context.new_page(), (folder / "report.html").as_uri()
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        page.evaluate(
            "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        assert not faults
        return page

    yield open_report
    context.close()
    assert not faults
