"""`estimate` on the output of `predict`, by group and period."""

import csv
import json
from datetime import date, timedelta

import numpy as np
import pytest
from pages import copy_detector
from scipy.special import expit

from deadpan.features.corpora.corrections import hash_sample
from deadpan.features.tables import write_csv
from deadpan.features.threads import Thread
from deadpan.stages.cli import estimate
from helpers import deadpan, make_threads, refuse, succeed

MONDAY = date(2026, 3, 2)
MARKUP = '=1+1 <img src=x onerror="alert(1)"></script>'


def make_predictions(seed, n=600):
    """Give predict's rows for two products and three weeks, and which posts are sarcastic."""
    rng = np.random.default_rng(seed)
    products, weeks = rng.integers(2, size=n), rng.integers(3, size=n)
    truth = rng.random(n) < rng.uniform(0.05, 0.5, (2, 3))[products, weeks]
    # The detector is more suspicious of one product.
    scores = expit(rng.normal(size=n) + rng.uniform(0.75, 2) * truth + products / 2 - 1.5)
    rows = [
        {"id": str(k), "label": "SARCASM" if p > 0.5 else "NOT_SARCASM", "probability": p}
        | {"text": f"@shop post {seed}-{k}", "product": "AB"[product]}
        | {"date": str(MONDAY + timedelta(7 * week + k % 7)), "notes": ""}
        for k, (p, product, week) in enumerate(
            zip(scores.tolist(), products, weeks.tolist(), strict=True)
        )
    ]
    return rows, truth


def write(path, rows):
    if path.suffix == ".csv":
        write_csv(path, list(rows[0]), [row.values() for row in rows])
    else:
        path.write_text("\n".join(map(json.dumps, rows)))
    return path


def draw_labels(rows, truth, n, *, names_file=True):
    extra = {"drawn": "random", "deadpan_labels": 1}
    extra |= {"sample": hash_sample(Thread("", row["text"]) for row in rows)} if names_file else {}
    return [{"text": rows[k]["text"], "label": bool(truth[k])} | extra for k in range(n)]


def add_labels(rows, labels, n):
    return [row | {"input_label": int(labels[k]) if k < n else ""} for k, row in enumerate(rows)]


def run(tmp_path, rows, labels=None, *flags):
    flags += ("--labels", write(tmp_path / "labels.jsonl", labels)) if labels else ()
    return json.loads(succeed("estimate", write(tmp_path / "rows.csv", rows), *flags))


def read_csv(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_a_table_counts_the_verdicts_and_the_sentiment_of_each_cell(name, tmp_path):
    posts = [
        ("SARCASM", 0.9, MARKUP, "2 March 2026", "", "positive", "negative", -0.8),
        ("NOT_SARCASM", 0.1, MARKUP, "8 March 2026", "cut", "positive", "positive", 0.6),
        ("NOT_SARCASM", 0.2, MARKUP, "9 March 2026", "", "neutral", "neutral", 0.0),
        (None, None, MARKUP, "9 March 2026", "empty", None, None, None),
        ("SARCASM", 0.9, "Kettle", "9 March 2026", "language", "neutral", "neutral", 0.0),
        ("SARCASM", 0.7, "Kettle", "", "", "negative", "negative", -0.5),
    ]
    names = ["label", "probability", "share", "when", "notes"]
    names += ["literal_sentiment", "sentiment", "sentiment_score"]
    rows = [{"id": "1", **dict(zip(names, post, strict=True)), "text": "Fine."} for post in posts]
    flags = "--by", "share", "--every", "week", "-o", tmp_path / "out.csv"
    assert "2 post(s) are empty" in deadpan("estimate", write(tmp_path / name, rows), *flags)[2]
    shown = "input_share period posts flagged literal_positive positive sentiment_score share low"
    assert [[row[c] for c in shown.split()] for row in read_csv(tmp_path / "out.csv")] == [
        [f"'{MARKUP}", "2026-03-02", "2", "0.5", "1.0", "0.5", "-0.1", "", ""],
        [f"'{MARKUP}", "2026-03-09", "1", "0.0", "0.0", "0.0", "0.0", "", ""],
        ["Kettle", "", "1", "1.0", "0.0", "0.0", "-0.5", "", ""],
    ]
    assert list(json.loads(succeed("estimate", tmp_path / name, *flags[:2]))["by"]["share"]) == [
        MARKUP,
        "Kettle",
    ]


def test_predictions_get_no_error_rates_and_a_sentiment_of_the_users_is_a_mere_column(tmp_path):
    rows = [row | {"sentiment": "positive"} for row in make_predictions(0)[0]]
    found = run(tmp_path, rows, None, "--by", "product", "--by", "sentiment")
    assert (found["share"], "how often their detector errs" in found["warnings"][0]) == (None, True)
    assert [(row["product"], row["sentiment"]) for row in found["rows"]] == [
        ("A", "positive"),
        ("B", "positive"),
    ]
    assert "positive" not in found


@pytest.mark.parametrize("name", ["out.json", "out.csv", "out.html"])
def test_a_file_without_any_verdict_gets_a_summary_without_figures(name, tmp_path):
    empty = {"label": None, "probability": None, "notes": "empty"}
    rows = write(tmp_path / "rows.csv", [row | empty for row in make_predictions(0, n=5)[0]])
    status, _, messages = deadpan("estimate", rows, "--every", "day", "-o", tmp_path / name)
    assert (status, "no posts to estimate from" in messages) == (0, True)
    assert "2026" not in (tmp_path / name).read_text()


def test_labels_count_only_for_the_file_that_they_were_drawn_from(tmp_path):
    (old, old_truth), (new, new_truth) = make_predictions(0), make_predictions(1)
    kept = draw_labels(old, old_truth, 100)
    assert run(tmp_path, old, kept)["share"] == pytest.approx(old_truth[:100].mean())
    assert run(tmp_path, new, kept)["share"] is None
    assert run(tmp_path, old + new, kept)["share"] is None
    assert run(tmp_path, new, kept + draw_labels(new, new_truth, 50))["labelled"] == 50
    older = draw_labels(old, old_truth, 100, names_file=False)
    assert [run(tmp_path, rows, older)["labelled"] for rows in (old, new)] == [100, 0]


def test_a_column_named_label_has_to_show_that_it_marks_sarcasm(tmp_path):
    rows, truth = make_predictions(0)
    path = write(tmp_path / "rows.csv", add_labels(rows, truth, 200))
    _, out, messages = deadpan("estimate", path)
    assert json.loads(out)["share"] == pytest.approx(truth[:200].mean())
    assert 'those of the column(s) "label"' in messages
    unrelated = add_labels(rows, np.arange(600) % 3 == 0, 200)
    assert "name the column" in run(tmp_path, unrelated)["warnings"][0]
    for name in ("label", "input_label"):
        assert run(tmp_path, unrelated, None, "--label-column", name)["method"] == "labels"
    found = run(tmp_path, add_labels(rows, ~truth, 200), None, "--label-column", "label")
    assert (found["share"], "run against" in found["warnings"][0]) == (None, True)


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        ({}, ["--by", "colour"], "Correct --by"),
        ({}, ["-o", "summary.xlsx"], ".html, .csv or .json"),
        ({}, ["--date-column", "date"], "Add --every"),
        ({"shipped": "2026-01-01"}, ["--every", "day"], '"date", "shipped" could each'),
        ({"date": "03/04/2026"}, ["--every", "day"], 'line 2: "03/04/2026" could have the day'),
        ({"label": "snark"}, [], "Name the detector with --model"),
        ({"probability": "high"}, [], "no number from 0 to 1"),
    ],
)
def test_a_mistake_gets_its_fix(change, flags, message, tmp_path):
    rows = [row | change for row in make_predictions(0, n=5)[0]]
    assert message in refuse("estimate", write(tmp_path / "rows.csv", rows), *flags)


def simulate(tmp_path, seed):
    """For each source of labels, say of each interval that is given whether it covers the truth."""
    (rows, truth), other = make_predictions(seed), make_predictions(1000 + seed)
    chance = np.random.default_rng(2000 + seed).random(len(rows))
    older = [r | {"date": str(date.fromisoformat(r["date"]) - timedelta(21))} for r in other[0]]
    cases = {
        "this file": (rows, draw_labels(rows, truth, 120)),
        "this file's column": (add_labels(rows, truth, 120), None),
        "another file": (rows, draw_labels(*other, 120)),
        "its older half": (rows + older, draw_labels(*other, 120, names_file=False)),
        "positive sentiment": (add_labels(rows, chance < np.where(truth, 0.05, 0.6), 120), None),
        "something unrelated": (add_labels(rows, chance < 0.6, 120), None),
    }
    covered = {}
    for name, (posts, labels) in cases.items():
        found = run(tmp_path, posts, labels, "--by", "product", "--every", "week")
        products = np.array([row["product"] for row in posts])
        days = [date.fromisoformat(row["date"]) for row in posts]
        weeks = np.array([str(day - timedelta(day.weekday())) for day in days])
        truth = np.r_[truth, other[1]][: len(posts)]
        parts = [
            (found, truth),
            *((f, truth[products == p]) for p, f in found["by"]["product"].items()),
        ]
        parts += [
            (f, truth[(products == f["product"]) & (weeks == f["period"])]) for f in found["rows"]
        ]
        covered[name] = [
            f["low"] <= t.mean() <= f["high"] for f, t in parts if f["share"] is not None
        ]
    return covered


def test_the_intervals_that_are_given_cover_the_truth_whatever_the_labels(tmp_path):
    runs = [simulate(tmp_path, seed) for seed in range(6)]
    assert sum(len(run["this file"]) for run in runs) > 45
    assert not any(run[name] for run in runs for name in ("another file", "positive sentiment"))
    assert np.mean([each for run in runs for case in run.values() for each in case]) >= 0.93


def test_two_commands_go_from_reviews_to_a_page(workspace, browser, tmp_path, monkeypatch):
    threads = make_threads(120, seed=3, share=0.3)
    reviews = [
        {"product": [MARKUP, "Kettle"][k % 2], "date": f"{2 + 7 * (k % 3)}/3/2026"}
        | {"review": f"@{t.response} {MARKUP * t.label}", "sarcastic": int(t.label)}
        for k, t in enumerate(threads)
    ]
    model = "--model", copy_detector(workspace / "outputs/detector", tmp_path / "model")
    posts, rows, path = write(tmp_path / "a.csv", reviews), tmp_path / "b.csv", tmp_path / "c.html"
    flags = *model, "--by", "product", "--every", "week"
    succeed("predict", posts, "--output", rows, "--sentences", "--explain", *model)
    fresh = json.loads(succeed("estimate", posts, *flags))["rows"]
    monkeypatch.delattr(estimate, "predict_chunks")
    succeed("estimate", rows, *flags, "--output", path)

    page, events = browser.new_page(viewport={"width": 375, "height": 700}, offline=True), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(repr(event)))
    page.goto(path.as_uri())
    assert page.locator(".total td:first-child").all_inner_texts() == [MARKUP, "Kettle"]
    assert [line.split()[:4] for line in page.locator(".period").all_inner_texts()] == [
        [f["period"], "20", f"{f['flagged']:.0%}", f"{f['share']:.0%}"] for f in fresh
    ]
    assert "corrected by the labels of 120 posts" in page.inner_text(".summary")
    assert any(MARKUP in text for text in page.locator(".example").all_inner_texts())
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    with page.expect_download() as saving:
        page.click("text=Save as a picture")
    assert saving.value.path().read_bytes().startswith(b"\x89PNG")
    assert not events


def test_a_page_says_that_nothing_is_corrected_and_shows_any_sentiment(tmp_path):
    rows, path = make_predictions(0)[0], tmp_path / "page.html"
    sentiment = {"literal_sentiment": "positive", "sentiment": "negative", "sentiment_score": -0.5}
    for extra in ({}, sentiment):
        file = write(tmp_path / "rows.csv", [row | extra for row in rows])
        succeed("estimate", file, "--every", "month", "-o", path)
        assert "No figure on this page is corrected by labels" in path.read_text()
        assert ("100% of the posts are positive as said" in path.read_text()) == bool(extra)
