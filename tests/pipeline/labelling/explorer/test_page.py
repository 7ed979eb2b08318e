"""The explorer, in headless Chromium with the network off."""

import contextlib
import csv
import io
import json
import shutil
from dataclasses import replace

import pytest
from pages import ROWS, copy_detector, count, read_open, read_saved, save, settle, visiting
from pyarrow.parquet import read_table as read_parquet
from sklearn.metrics import f1_score

from deadpan.features.encoding.engine import Engine
from deadpan.features.reading.options import Reading
from deadpan.features.reading.reader import read_threads
from deadpan.features.tables import write_csv_rows
from deadpan.pipeline.params import LongPosts, PredictParams
from helpers import (
    edit_params,
    make_threads,
    make_workspace,
    read_csv,
    run_stages,
    succeed,
    write_posts,
)

ODD = {
    "<b>odd-1": "great </script><script>document.title = 'ran'</script><img src=x onerror=a()>",
    "=odd-2": '=SUM(1, "2") sorry\n{{ 7 * 7 }} <!--',
    "odd-3": "يا له من يوم رائع \u202e great שלום",
    "odd-4": "thanks " + "x" * 9993,
    "@odd-5": "@sam genius",
}
TRAIN = make_threads(120, noise=0.1)
TEST = make_threads(40, seed=1, noise=0.2)
TEST += [replace(TEST[0], id=name, response=text, context=(text,)) for name, text in ODD.items()]


@pytest.fixture(scope="module")
def folder(encoders, tmp_path_factory):
    folder = tmp_path_factory.mktemp("explored")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEADPAN_CACHE", str(folder / "cache"))
        make_workspace(folder, encoders["roberta"], TRAIN, TEST, ["probe", "ngrams"])
        with edit_params(folder) as params:
            params["states"]["low"] = {"encoder": encoders["bert"], "layers": 1}
        run_stages(folder)
        patch.chdir(folder)
        succeed("explore", "--word-seconds", 1)
    return folder


@pytest.fixture
def visit(browser, folder):
    with visiting(browser) as open_page:
        yield lambda path=folder / "outputs/explorer.html", width=1400: open_page(path, width)


def list_points(page):
    """Give the coordinates of the coloured points, which follow the backdrop's."""
    return settle(page).evaluate("document.getElementById('map').data.slice(1).flatMap(t => t.x)")


def test_layers_colours_filters_and_search(visit, folder, tmp_path):
    page, probes = visit(), json.loads((folder / "outputs/probes.json").read_text())
    metrics = json.loads((folder / "outputs/metrics.json").read_text())["stack"]
    assert page.locator("#map .point").count() == count(page) == len(TRAIN) + len(TEST)
    for split, name in (("train", "cv"), ("test", "test")):
        shown = page.inner_text(f"#scores-{split}").split("macro-F1\u00a0")[1][:5]
        assert float(shown) == pytest.approx(metrics[name]["f1"], abs=6e-4)
    seen = set()
    for name, layer in (("low", 1), ("tiny", 0), ("tiny", 3)):
        page.select_option("#encoder", name)
        page.locator("#layers label").nth(layer).click()
        title = f"Layer {layer}: a linear probe's macro-F1 is "
        score = page.inner_text("#layers-title").removeprefix(title)[:5]
        assert float(score) == pytest.approx(probes[name][layer], abs=6e-4)
        seen.add(tuple(list_points(page)))
    assert len(seen) == 3

    page.select_option("#colour", label="split")
    assert settle(page).locator("#legend li").all_inner_texts() == ["● train (120)", "▲ test (45)"]
    page.select_option("#filter-split", label="train")
    page.select_option("#filter-label", label="sarcastic")
    wanted = [row for row in TRAIN if row.label]
    assert count(page) == len(list_points(page)) == len(wanted)
    page.select_option("#facet", label="response_exclamations_one")
    page.select_option("#filter-facet", label="yes")
    page.fill("#search", "GREAT")
    wanted = [row.id for row in wanted if "great" in row.response and "!" in row.response]
    assert [row["id"] for row in read_saved(page, tmp_path)] == wanted

    page.click("#clear")
    page.click("th >> text=Prob.")
    probabilities = [float(row["probability"]) for row in read_saved(page, tmp_path)]
    assert (probabilities, len(probabilities)) == (sorted(probabilities, reverse=True), 165)


def test_dragging_selects_rows_and_a_click_opens_one(visit, tmp_path):
    page = visit()
    box = page.locator("#map").bounding_box()
    left, top, middle = box["x"] + 3, box["y"] + 3, box["x"] + box["width"] / 2
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in (
        (middle, top),
        (middle, top + box["height"] - 6),
        (left, top + box["height"] - 6),
    ):
        page.mouse.move(*corner, steps=3)
    page.mouse.up()
    page.wait_for_selector("#scores >> text=selected on the map")
    low, high = settle(page).evaluate("document.getElementById('map').layout.xaxis.range")
    n_left = sum(x < (low + high) / 2 for x in list_points(page))
    saved = read_saved(page, tmp_path)
    assert len(saved) == count(page) == pytest.approx(n_left, abs=3)
    pairs = [(row["label"], row["verdict"]) for row in saved if row["split"] == "train"]
    shown = page.inner_text("#scores-train").split("macro-F1\u00a0")[1][:5]
    assert float(shown) == pytest.approx(
        f1_score(*zip(*pairs, strict=True), average="macro"), abs=6e-4
    )

    page.click("#clear")
    page.fill("#search", "odd-3")
    point = settle(page).locator("#map .point").last.bounding_box()
    x, y = point["x"] + point["width"] / 2, point["y"] + point["height"] / 2
    page.mouse.move(x, y)
    page.wait_for_selector("#tip")
    page.mouse.click(x, y)
    page.wait_for_selector("h2 >> text=odd-3")
    ring = page.locator("#ring").bounding_box()
    assert (ring["x"] + 9, ring["y"] + 9) == pytest.approx((x, y), abs=3)
    page.keyboard.press("n" if TEST[0].label else "s")
    assert (page.input_value("#search"), page.inner_text("#count-marked").strip()) == ("odd-3", "1")


def test_back_leads_from_a_neighbour_to_its_post_and_keys_act_on_what_is_shown(visit):
    page = visit()
    page.locator(ROWS).nth(7).click()
    for go_back in (
        page.go_back,
        lambda: page.click("#back"),
        lambda: page.keyboard.press("Escape"),
    ):
        page.click("#neighbours button")
        assert read_open(page) != TRAIN[7].response
        go_back()
        page.wait_for_selector(f"#thread h2 >> text='{TRAIN[7].id}'")
    page.keyboard.press("Escape")
    assert page.locator(f"{ROWS}:nth-child(8):focus").count() == 1
    page.click("#neighbours button")
    (shown,) = [row for row in TRAIN if row.response == read_open(page)]
    page.locator(ROWS).first.focus()
    page.keyboard.press("n" if shown.label else "s")
    page.click(f"#mark-{int(not shown.label)}")
    page.click("#views >> text=Marked")
    assert page.locator(f"{ROWS} .clamp").all_inner_texts() == [shown.response]
    page.keyboard.press("u")
    assert (count(page), page.is_disabled("#save-marks")) == (0, True)


def test_a_swipe_over_the_map_scrolls_a_phone(browser, folder):
    if browser.browser_type.name != "chromium":
        pytest.skip("only Chromium can be told to swipe")
    with visiting(browser, has_touch=True, is_mobile=True) as visit:
        page = visit(folder / "outputs/explorer.html", 360)
        box, touches = page.locator("#map").bounding_box(), page.context.new_cdp_session(page)
        for step, kind in enumerate(["touchStart", *["touchMove"] * 8, "touchEnd"]):
            point = {"x": 180, "y": box["y"] + box["height"] - 20 - 25 * step}
            points = [] if kind == "touchEnd" else [point]
            touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        assert page.evaluate("scrollY") > 100
        assert "selected" not in page.inner_text("#scores")


def test_a_thread_shows_its_turns_votes_words_and_neighbours(visit, folder):
    page = visit()
    page.click("#views >> text=Mistakes")
    page.select_option("#filter-split", label="train")
    page.click(ROWS)
    (row,) = [row for row in TRAIN if row.id == page.inner_text("#thread h2 bdi")]
    (made,) = [r for r in read_csv(folder / "outputs/out_of_fold.csv") if r["id"] == row.id]
    for turns in ("#raw", "#cleaned"):
        assert page.locator(f"{turns} .turn").all_inner_texts() == [*row.context, row.response]
    assert float(page.inner_text("#verdict b")) == pytest.approx(
        float(made["probability"]), abs=1e-3
    )
    threshold = float(page.inner_text("#verdict").split("fold's threshold is ")[1][:5])
    is_flagged = "Verdict: sarcastic" in page.inner_text("#verdict")
    assert (float(made["probability"]) >= threshold) == is_flagged
    votes = dict(line.split() for line in page.locator("#votes tr").all_inner_texts())
    assert {name: float(vote) for name, vote in votes.items()} == pytest.approx(
        {name: float(made[f"head:{name}"]) for name in ("ngrams", "probe")}, abs=6e-3
    )
    assert page.locator("#words span").all_inner_texts() == row.response.split()
    assert "without the context" in page.inner_text("#without-context")
    assert "response_sentiment_" in page.inner_text("#features")
    near = page.locator("#neighbours .clamp").all_inner_texts()
    assert len(near) == 10
    assert set(near) < {other.response for other in TRAIN} - {row.response}
    page.click("#neighbours button")
    assert page.inner_text("#raw .turn:last-child") == near[0]


def test_odd_posts_stay_text_in_a_narrow_window_and_in_what_is_saved(visit, tmp_path):
    page = visit(width=360)
    page.fill("#search", "odd")
    for n, (name, text) in enumerate(ODD.items()):
        page.locator(ROWS).nth(n).click()
        assert page.locator("#raw .turn").all_text_contents() == [text, text]
        assert page.text_content("#thread h2 bdi") == name
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("#raw .turn:dir(rtl)").count() == 2 * (name == "odd-3")
    assert (page.locator("script").count(), page.locator("img").count()) == (3, 0)
    assert page.title() == "deadpan explorer: train.csv"
    guarded = io.StringIO(newline="")
    write_csv_rows(guarded, ODD.items())
    guarded.seek(0)
    saved = read_saved(page, tmp_path)
    assert [[row["id"], row["text"]] for row in saved] == list(csv.reader(guarded))
    assert saved[1]["text"].startswith("'=")
    assert [json.loads(row["context"]) for row in saved] == [[text] for text in ODD.values()]


def test_corrections_by_keyboard_are_applied_without_encoding(visit, folder, tmp_path, monkeypatch):
    page = visit()
    press = page.keyboard.press
    page.focus("#views input:checked")
    for key in ("ArrowRight", "ArrowRight"):
        press(key)
    while not page.locator(f"{ROWS}:focus").count():
        press("Tab")
    press("Enter")
    (doubted,) = [row for row in TRAIN + TEST if row.id == page.inner_text("#thread h2 bdi")]
    # The most doubtful label is one that disagrees with the word that labels were made from.
    is_cued = any(cue in doubted.response for cue in ("great", "wonderful", "genius", "thrilled"))
    assert doubted.label != is_cued
    for key in ("s" if is_cued else "n", "Escape", "ArrowDown"):
        press(key)
    assert page.locator(f"{ROWS}:nth-child(2):focus").count() == 1
    page.click("#views >> text=All posts")
    page.fill("#search", "=odd-2")
    page.click(ROWS)
    page.click(f"#mark-{int(not TEST[0].label)}")

    copy = shutil.copytree(folder, tmp_path / "copy", symlinks=True)
    first = save(page, "#save-marks", copy / "corrections.csv").read_bytes()
    assert "dvc repro" in page.inner_text("#saved")
    with edit_params(copy) as params:
        params["corpus"]["corrections"] = "corrections.csv"
    monkeypatch.setenv("DEADPAN_CACHE", str(copy / "cache"))
    monkeypatch.delattr(Engine, "encode")
    run_stages(copy)
    before, after = (read_parquet(each / "outputs/split/folds.parquet") for each in (folder, copy))
    assert after["fold"] == before["fold"]
    with contextlib.chdir(copy):
        succeed("explore", "--word-seconds", 0)
    page = visit(copy / "outputs/explorer.html")
    assert "corrected label" in page.inner_text("#scores-test")
    assert save(page, "#save-marks", tmp_path / "again.csv").read_bytes() == first
    page.click("#views >> text=Marked")
    labels = {row["id"]: row["label"] == "SARCASM" for row in read_saved(page, tmp_path)}
    assert labels == {doubted.id: is_cued, "'=odd-2": not TEST[0].label}


def test_a_sample_is_declared_and_its_neighbours_come_from_all_rows(visit, folder, tmp_path):
    with contextlib.chdir(folder):
        succeed("explore", "--max-rows", 20, "--word-seconds", 0, "-o", tmp_path / "few.html")
    page, whole = visit(tmp_path / "few.html"), visit()
    assert "a random sample of 20 of the 165 posts" in page.inner_text("#sampled")
    assert not whole.is_visible("#sampled")
    assert count(page) == 20
    for each in (page, whole):
        each.click("#views >> text=Doubtful labels")
        each.click(ROWS)
    for part in ("#thread h2", "#neighbours"):
        assert page.text_content(part) == whole.text_content(part)


def test_new_posts_are_searched_noted_and_saved_as_typed(visit, folder, tmp_path):
    long = "🙄 Bak dem sorry. " + "Bik dom thanks. " * 5 + "Pam great fik!"
    texts = ["I didn’t have fun", "they refunded it", "[deleted]", "bak #sarcasm", long, "真有趣啊"]
    rows = TEST[30:] + [replace(TEST[0], id=f"x{n}", response=t) for n, t in enumerate(texts)]
    posts = write_posts(tmp_path / "new.csv", [replace(row, label=None) for row in rows])
    judging = PredictParams(long_posts=LongPosts(), obey_marks=True)
    model = ["--model", copy_detector(folder / "outputs/detector", tmp_path / "d", judging=judging)]
    succeed("explore", posts, *model, "-o", tmp_path / "new.html", "--word-seconds", 1e-9)
    page = visit(tmp_path / "new.html")
    predicted = map(json.loads, succeed("predict", posts, *model).splitlines())
    assert [float(row["probability"] or -1) for row in read_saved(page, tmp_path)] == pytest.approx(
        [row["probability"] or -1 for row in predicted], abs=1e-4
    )
    page.fill("#search", "x2")
    page.click(ROWS)
    assert page.inner_text("#verdict") == "No verdict."
    assert page.locator("#views >> text=Doubtful").count() == 0
    for query, marked in {
        "fun": ["fun"],
        "DIDN'T": ["didn’t"],
        "refund*": ["refunded"],
        '"have fun" i': ["I", "have fun"],
        "有趣": ["有趣"],
    }.items():
        page.fill("#search", query)
        assert (count(page), page.locator("#table mark").all_inner_texts()) == (1, marked)
    page.fill("#search", "x4")
    page.click(ROWS)
    sentences = page.locator("#sentences span").all_inner_texts()
    assert (len(sentences), " ".join(sentences)) == (7, long)
    scores = [float(text) for text in page.locator("#sentences small").all_inner_texts()]
    top = sentences.index(page.inner_text("h2 + #top-sentence bdi"))
    assert scores[top] == max(scores)
    page.click("#clear")
    page.click("th >> text=Prob.")
    page.click(ROWS)
    assert "The author marked this post" in page.inner_text("#thread .note")
    assert page.is_visible("#words")
    page.click("#views >> text=Worth labelling")
    assert (count(page), "[deleted]" in page.inner_text("#table")) == (len(rows) - 1, False)
    page.click(ROWS)
    page.click("#around")
    assert "selected on the map" in page.inner_text("#scores")
    page.click("#clear")
    page.click("#views >> text=All posts")
    page.fill("#search", "odd")
    page.click(ROWS)
    for _ in ODD:
        page.keyboard.press("s")
        page.keyboard.press("ArrowDown")
    labelled = read_threads(save(page, "#save-marks", tmp_path / "l.jsonl"), Reading(), "required")
    assert [(row.id, row.response, row.label) for row in labelled] == [
        (name, text, True) for name, text in ODD.items()
    ]
