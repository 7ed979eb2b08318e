"""Driving the explorer's page, and a detector for its tests."""

import base64
import contextlib
import csv
import gzip
import json
import re
import shutil

from deadpan.pipeline.prediction.folder import read_detector, write_detector

ROWS = "#table tbody tr"
DOWNLOADS = None
"""Where Firefox saves files. It doesn't tell Playwright of them."""


def copy_detector(source, folder, **changes):
    """Copy a detector so that it knows no language: some made-up posts look like foreign ones."""
    contents = read_detector(source)
    manifest = contents.manifest.model_copy(update={"languages": None} | changes)
    write_detector(folder, contents._replace(manifest=manifest))
    return folder


def read_content(path):
    packed = re.search(r'<script id="content"[^>]*>([^<]*)', path.read_text(encoding="utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


@contextlib.contextmanager
def visiting(browser, **options):
    """Open pages, each of which must ask for nothing but itself and complain of nothing."""
    context, addresses, events = browser.new_context(offline=True, **options), set(), []
    context.set_default_timeout(60_000)

    def visit(path, width=1400):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 850})
        page.on("request", lambda request: events.append(request.url))
        for kind in ("console", "pageerror"):
            page.on(kind, lambda event: events.append(repr(event)))
        # A test that expects a question answers it itself.
        page.on("dialog", lambda dialog: dialog.type == "confirm" or events.append(repr(dialog)))
        addresses.add(path.as_uri())
        page.goto(path.as_uri())
        return settle(page)

    with contextlib.closing(context):
        yield visit
    assert set(events) <= addresses


def settle(page):
    page.wait_for_selector("#map[aria-busy=false]")
    return page


def count(page):
    return int(page.inner_text("#count").split()[0])


def read_open(page):
    return page.text_content("#raw .turn:last-child")


def save(page, button, path):
    if DOWNLOADS:
        page.click(button)
        for _ in range(300):
            page.wait_for_timeout(100)
            files = list(DOWNLOADS.iterdir())
            if len(files) == 1 and files[0].suffix != ".part" and files[0].stat().st_size:
                return shutil.move(files[0], path)
        raise TimeoutError("nothing was saved")
    with page.expect_download() as saving:
        page.click(button)
    saving.value.save_as(path)
    return path


def read_saved(page, tmp_path):
    path = save(page, "#save-rows", tmp_path / "selection.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
