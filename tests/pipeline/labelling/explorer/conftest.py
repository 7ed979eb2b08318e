import os
import shutil

import pages
import pytest


@pytest.fixture(scope="module")
def browser(request, tmp_path_factory):
    """Chromium, or with DEADPAN_TEST_BROWSER=firefox an installed Firefox.

    Playwright 1.64 can drive Firefox 153, and Playwright 1.66 can't.
    """
    if os.environ.get("DEADPAN_TEST_BROWSER") != "firefox":
        yield request.getfixturevalue("browser")
        return
    from playwright.sync_api import sync_playwright

    downloads = tmp_path_factory.mktemp("downloads")
    preferences = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        patch.setattr(pages, "DOWNLOADS", downloads)
        yield playwright.firefox.launch(
            channel="moz-firefox",
            executable_path=shutil.which("firefox") or shutil.which("firefox-esr"),
            downloads_path=downloads,
            firefox_user_prefs=preferences | {"network.dns.disabled": True},
        )
