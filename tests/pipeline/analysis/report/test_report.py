"""The report, in headless Chromium."""

import json
import shutil
from dataclasses import replace

from deadpan.pipeline.metrics.measures import Estimate
from helpers import make_threads, make_workspace, read_csv, run_stages, succeed

POST = "didn’t </p><script>document.title = 'ran'</script><img src=x onerror=alert(1)> {{ 7 * 7 }}"


def visit(browser, path, **options):
    """Open a page, and return it with all that it requested and complained of."""
    page, events = browser.new_page(**options), []
    page.on("request", lambda request: events.append(request.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(repr(event)))
    page.goto(path.as_uri())
    return page, events


def test_the_page_needs_nothing_else_and_agrees_with_the_metrics(browser, workspace, tmp_path):
    path = shutil.copy(workspace / "outputs/report.html", tmp_path / "alone.html")
    page, events = visit(browser, path, viewport={"width": 390, "height": 800})
    assert events == [path.as_uri()]
    assert page.locator("[src], [href]:not([href^='#'])").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    metrics = json.loads((workspace / "outputs/metrics.json").read_text())
    assert f"macro-F1 is {metrics['stack']['test']['f1']:.3f}" in page.inner_text("#summary")
    links = page.locator("nav a[href^='#']").evaluate_all(
        "links => links.map(a => a.hash.slice(1))"
    )
    assert links == page.locator("h2").evaluate_all("titles => titles.map(h => h.id)")
    assert page.locator("svg[role=img]").count() == 3
    called = [row["label"] == "SARCASM" for row in read_csv(workspace / "outputs/predictions.csv")]
    pairs = list(zip([row.label for row in make_threads(200, seed=1)], called, strict=True))
    cells = page.locator("#confusion td:not(:first-child)").all_inner_texts()
    assert cells == [str(pairs.count((a, b))) for a in (True, False) for b in (True, False)]
    assert page.locator(".mistake").count() == sum(a != b for a, b in pairs)
    assert "genius" in page.inner_text("#giveaways")


def test_the_summary_names_only_a_head_that_clearly_hurts_or_helps(
    workspace, tmp_path, monkeypatch
):
    losses = {"head noisy": Estimate(-0.04, -0.07, -0.01), "head idle": Estimate(-0.01, -0.03, 0)}
    losses["head slight"] = Estimate(0.07, 0.0003, 0.151)
    costs = {"n_parameters": 1, "flop": 0, "is_encoder_shared": False}
    parts = [{"name": name, "loss": loss._asdict(), **costs} for name, loss in losses.items()]
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "copy", symlinks=True))
    (tmp_path / "copy/outputs/stack/parts.json").write_text(json.dumps(parts))
    succeed("stage", "evaluate")
    page = (tmp_path / "copy/outputs/report.html").read_text("utf-8")
    assert "without head noisy.</b> Cross-validation gains 0.040 of F1 (0.010 to 0.070)." in page
    assert "better without head idle" not in page
    assert "+0.000 to +0.151" in page
    assert "shows no clear loss" in page
    assert "of the rows that it calls sarcastic have that label." in page


def test_a_post_with_a_script_is_shown_as_text_and_can_be_searched_for(browser, encoders, tmp_path):
    test = make_threads(30, seed=1, noise=0.5)
    # One of the two is a mistake, whatever the stack decides.
    test += [
        replace(test[0], id=f"<b>{label}", response=POST, context=(POST,), label=label)
        for label in (True, False)
    ]
    folder = make_workspace(tmp_path, encoders["bert"], make_threads(60), test, ["probe"])
    path = run_stages(folder) / "report.html"
    page, events = visit(browser, path)
    assert page.locator(".mistake:visible").count() > 3
    page.fill("#search", "ONERROR <script>")
    (found,) = page.locator(".mistake:visible").all()
    assert page.inner_text("#found") == "1"
    for part in (".turn", ".response"):
        assert (
            "<script>document.title = 'ran'</script><img src=x" in found.locator(part).inner_text()
        )
    assert "<b>" in found.inner_text()
    assert "49" not in found.locator(".response").inner_text()
    assert (page.title(), events) == ("deadpan on train.csv", [path.as_uri()])
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert found.locator(".response mark").all_inner_texts() == ["<script>", "onerror"]
    for query, n_found in (("didn't", "1"), ("onerro", "0")):
        page.fill("#search", query)
        assert page.inner_text("#found") == n_found
    assert "head probe" not in page.inner_text("#summary")
    assert page.is_visible("text=The detector has one head")
    page.fill("#search", "")
    assert page.locator(".mistake:visible").count() > 3
