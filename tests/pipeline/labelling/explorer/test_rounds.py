"""Going round several times on files without ids, by the commands that the page suggests."""

import csv
import json
import shlex
from dataclasses import replace

import pytest
from pages import ROWS, copy_detector, count, read_open, save, settle, visiting

from deadpan.features.corpora.corpus import Corpus
from deadpan.features.tables import read_table
from deadpan.pipeline import Detector
from helpers import edit_params, make_threads, make_workspace, refuse, run_stages, succeed


def write_export(path, threads):
    with open(path, "w", encoding="utf-8", newline="") as file:
        rows = [(t.response, "" if t.label is None else int(t.label)) for t in threads]
        csv.writer(file).writerows([("words", "label"), *rows])


def label_next(page, view, n_posts, decide):
    """Mark the top of a list by keyboard, and give the labels by text."""
    page.click(f"#views >> text={view}")
    page.click(ROWS)
    labels = {}
    for _ in range(n_posts):
        text = read_open(page)
        labels[text] = decide(text)
        page.keyboard.press("s" if labels[text] else "n")
        page.keyboard.press("ArrowDown")
    return labels


def test_three_rounds_of_labelling_and_adapting(browser, workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_detector(workspace / "outputs/detector", tmp_path / "my model")
    # Here it is the sarcastic posts that end in marks, which the detector doesn't know.
    posts = [
        replace(row, response=row.response + " ? ? ? ?" * (n % 3 == 0), label=None)
        for n, row in enumerate(make_threads(130, seed=3))
    ]
    truth = {row.response: n % 3 == 0 for n, row in enumerate(posts)}
    posts[-1], posts[-2] = replace(posts[-1], label=True), replace(posts[-2], label=False)
    expected = {row.response: row.label for row in posts[-2:]}
    posts.append(replace(posts[0], response="[deleted]"))
    explore = ["explore", "posts.csv", "--model", "my model", "--text-column", "words"]
    explore += ["--word-seconds", 0]
    for _ in range(3):
        write_export("posts.csv", posts)
        succeed(*explore)
        # A new browser each round, so that only the saved file can carry the labels.
        with visiting(browser) as visit:
            page = visit(tmp_path / "explorer.html")
            for view, drawn in (("Worth labelling", "picked"), ("Random sample", "random")):
                labels = label_next(page, view, 6 if drawn == "picked" else 12, truth.get)
                assert labels.keys().isdisjoint([*expected, "[deleted]"])
                expected |= labels
            page.reload()
            settle(page)
            lines = list(
                map(json.loads, save(page, "#save-marks", tmp_path / "labels.jsonl").open())
            )
            commands = [shlex.split(c)[1:] for c in page.locator("#saved code").all_inner_texts()]
        assert {line["text"]: line["label"] == "SARCASM" for line in lines} == expected
        assert {line["drawn"] for line in lines if line["text"] in labels} == {drawn}
        # Each round's file is another, with a sample of its own.
        (sample,) = {line["sample"] for line in lines if line["text"] in labels}
        adapt, estimate, explore = commands
        succeed(*adapt)
        found = json.loads(succeed(*estimate))
        assert found["labelled"] == sum(line.get("sample") == sample for line in lines) < len(lines)
        assert found["low"] < 1 / 3 < found["high"]
        # Deleting rows renumbers all the others.
        posts = posts[7:]
    succeed("adapt", "labels.jsonl", "--model", "my model", "--output", "once")
    scores = Detector.load("adapted").scores
    assert (scores["adapted"], scores["rows"]) == (True, len(expected))
    assert scores == Detector.load("once").scores

    with visiting(browser) as visit:
        page = visit(tmp_path / "explorer.html")
        assert "the detector adapted" in page.inner_text("#about")
        assert "that the detector learned from" in page.inner_text("#unscored")
        page.set_input_files("#marks-file", "posts.csv")
        page.wait_for_selector("#saved >> text=Nothing was loaded")
        page.set_input_files("#marks-file", "labels.jsonl")
        page.wait_for_selector(f"#saved >> text=Loaded {len(lines)} lines")
        again = save(page, "#save-marks", tmp_path / "again.jsonl")
    assert list(map(json.loads, again.open())) == lines


@pytest.fixture
def trained(encoders, tmp_path, monkeypatch):
    rows = [replace(row, context=()) for row in make_threads(70)]
    make_workspace(tmp_path, encoders["bert"], rows, heads=["probe"])
    write_export(tmp_path / "train.csv", rows)
    with edit_params(tmp_path) as params:
        params["states"]["tiny"] |= {"layers": 1, "view": "response"}
        params["corpus"]["reading"] = {"text_column": "words"}
    run_stages(tmp_path)
    monkeypatch.chdir(tmp_path)
    return rows


def read_labels_in_force(outputs):
    corpus, labels = Corpus.load(outputs / "clean/threads.jsonl"), {}
    for split, part in (("train", corpus.without_test()), ("test", Corpus([], corpus.test))):
        column = read_table(outputs / f"clean/{split}_labels.parquet", part.keys)["label"]
        labels |= dict(zip([row.response for row in part.threads], column.tolist(), strict=True))
    return labels


def test_three_rounds_of_correcting_and_training(browser, trained, tmp_path):
    rows, flipped, page_path = trained, set(), tmp_path / "outputs/explorer.html"
    first = {row.response: row.label for row in rows}
    with edit_params(tmp_path) as params:
        params["corpus"]["corrections"] = "corrections.csv"
    # A line of an earlier release's, about a row that is not there, is kept.
    (tmp_path / "corrections.csv").write_text("split,id,label\ntest,nowhere,SARCASM\n")
    for n_round in range(3):
        succeed("explore", "--word-seconds", 0)
        with visiting(browser) as visit:
            for n in range(2):
                # The second visit is to the old page, after its marks were saved.
                page = visit(page_path)
                page.locator(ROWS).nth(20 + 5 * n_round + n).click()
                flipped.add(text := read_open(page))
                page.keyboard.press("n" if first[text] else "s")
                save(page, "#save-marks", tmp_path / "corrections.csv")
            run = page.inner_text("#about").split("Run ")[1][:8]
        assert f'<code id="run">{run}<' in (tmp_path / "outputs/report.html").read_text("utf-8")
        write_export("train.csv", rows := rows[2:])
        for stage in ("fetch", "clean"):
            succeed("stage", stage)
            assert "Run `dvc repro`" in refuse("explore")
        labels = read_labels_in_force(run_stages(tmp_path))
        assert labels == {row.response: row.label != (row.response in flipped) for row in rows}
    assert len(flipped) == 6
    assert "nowhere" in (tmp_path / "corrections.csv").read_text("utf-8")
    with visiting(browser) as visit:
        page = visit(page_path)
        page.set_input_files("#marks-file", "corrections.csv")
        page.wait_for_selector("#saved >> text=Loaded 7 lines")
        page.click("#views >> text=Marked")
        assert count(page) == 6
    # A new label alone, with the same rows.
    write_export("train.csv", [replace(row, label=not row.label) for row in rows])
    for stage in ("fetch", "clean", "evaluate"):
        succeed("stage", stage)
    assert "Run `dvc repro`" in refuse("explore")
