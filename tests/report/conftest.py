import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.report.builders import START
from trimtab.state import StateDir

# Read on import, before tests are given a scratch home: Playwright keeps its browsers there.
_BROWSER_HOME = {
    name: os.environ[name] for name in ("HOME", "PLAYWRIGHT_BROWSERS_PATH") if name in os.environ
}


@pytest.fixture
def state(tmp_path):
    return StateDir.of(tmp_path)


# By module: while Playwright runs, its event loop would be in the way of Dagster's.
@pytest.fixture(scope="module")
def browser():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in _BROWSER_HOME.items():
            patch.setenv(name, value)
        playwright = sync_playwright().start()
    try:
        on_path = map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))
        places = filter(None, (*on_path, playwright.chromium.executable_path))
        path = next((place for place in places if Path(place).exists()), None)
        if path is None:
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up("No Chromium: put one on PATH, or run `playwright install chromium`")
        yield playwright.chromium.launch(executable_path=path, env=dict(os.environ))
    finally:
        playwright.stop()


@pytest.fixture
def show(browser):
    """Opens a report. Any console message, script error, dialog or request fails the test."""
    page = browser.new_page()
    page.set_default_timeout(20_000)
    page.clock.set_fixed_time(START)
    complaints, opened = [], set()
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
    page.on(
        "request", lambda sent: sent.url.partition("#")[0] in opened or complaints.append(sent.url)
    )

    def open_report(path, fragment=""):
        opened.add(path.as_uri())
        page.goto(path.as_uri() + fragment)
        page.wait_for_selector("#list[aria-busy=true]", state="detached")
        return page

    yield open_report
    page.close()
    assert complaints == []
