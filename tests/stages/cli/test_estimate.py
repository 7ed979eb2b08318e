import json
from dataclasses import replace

import pytest
from pages import copy_detector

from deadpan.pipeline import Detector
from helpers import deadpan, make_threads, refuse, succeed, write_posts


@pytest.fixture
def model(workspace, tmp_path):
    return "--model", copy_detector(workspace / "outputs/detector", tmp_path / "model")


def test_labels_may_be_in_the_file_or_beside_it(model, tmp_path):
    rows = make_threads(300, seed=7, share=0.2)
    bare = [replace(row, label=None) for row in rows]
    truth = sum(row.label for row in rows) / len(rows)
    mixed = write_posts(tmp_path / "mixed.csv", rows[:80] + bare[80:])
    inside = json.loads(succeed("estimate", mixed, *model))
    files = write_posts(tmp_path / "a.csv", bare), write_posts(tmp_path / "b.csv", rows[:80])
    assert json.loads(succeed("estimate", files[0], "--labels", files[1], *model)) == inside
    assert (inside["posts"], inside["labelled"], inside["method"]) == (300, 80, "labels")
    assert inside["low"] < truth < inside["high"]
    rest = write_posts(tmp_path / "rest.csv", bare[80:])
    assert json.loads(succeed("estimate", rest, files[1], *model))["share"] == inside["share"]


def test_without_labels_it_says_what_it_assumes_for_each_value_of_a_column(model, tmp_path):
    shares = {"calm": 0.1, "wry": 0.8}
    lines = [
        json.dumps({"text": row.response, "context": row.context, "forum": forum})
        for forum, share in shares.items()
        for row in make_threads(150, seed=8, share=share)
    ]
    (tmp_path / "posts.jsonl").write_text("\n".join(lines))
    found = json.loads(succeed("estimate", tmp_path / "posts.jsonl", "--by", "forum", *model))
    assert "label 100 random posts" in found["assumes"]["error_rates"]
    for forum, share in shares.items():
        assert found["by"]["forum"][forum]["low"] <= share <= found["by"]["forum"][forum]["high"]


def test_a_detectors_own_answers_are_no_labels(model, tmp_path):
    posts, answers = write_posts(tmp_path / "a.csv", make_threads(20)), tmp_path / "answers.csv"
    succeed("predict", posts, "--output", answers, *model)
    found = json.loads(succeed("estimate", answers, *model))
    assert found["share"] == sum(row.label for row in make_threads(20)) / 20
    assert "output of `deadpan predict`" in refuse("estimate", posts, "--labels", answers, *model)


def test_a_threshold_changes_the_label_and_not_the_probability(model):
    low, high = (
        json.loads(succeed("predict", "--text", "bak great", "--threshold", p, *model))
        for p in (0, 1)
    )
    assert (low["label"], high["label"]) == ("SARCASM", "NOT_SARCASM")
    assert low["probability"] == high["probability"]
    with pytest.raises(SystemExit):
        deadpan("predict", "--text", "a", "--threshold", "70", *model)


def test_an_estimate_that_would_say_next_to_nothing_is_absent(model, tmp_path):
    one = [replace(row, label=None) for row in make_threads(1)]
    status, out, messages = deadpan("estimate", write_posts(tmp_path / "a.csv", one), *model)
    assert (status, json.loads(out)["share"]) == (0, None)
    assert "could be anything" in messages


def write_lines(path, lines):
    path.write_text("\n".join(map(json.dumps, lines)))
    return path


def test_saved_labels_need_no_flags_and_only_the_random_ones_count(model, tmp_path):
    rows = make_threads(120, seed=7, share=0.3)
    posts = [{"words": t.response, "site": "ab"[n % 2]} for n, t in enumerate(rows)]
    posts += [{"words": "[deleted]", "site": "a"}] * 30
    lines = [
        {"text": t.response, "label": t.label, "drawn": "random" if n < 50 else "picked"}
        for n, t in enumerate(rows[:80])
    ]
    labels = write_lines(
        tmp_path / "labels.jsonl", [each | {"deadpan_labels": 1} for each in lines]
    )
    command = ["estimate", write_lines(tmp_path / "posts.jsonl", posts), *model]
    command += ["--text-column", "words"]
    found = json.loads(succeed(*command, "--labels", labels, "--by", "site"))
    assert (found["posts"], found["left_out"], found["labelled"]) == (120, 30, 50)
    assert [part["labelled"] for part in found["by"]["site"].values()] == [25, 25]
    assert found["flagged"] == json.loads(succeed(*command))["flagged"]
    write_lines(labels, [each | {"deadpan_labels": 1} for each in lines[50:]])
    assert "no labelled post was drawn at random" in deadpan(*command, "--labels", labels)[2]
    write_lines(labels, [lines[0] | {"deadpan_labels": 2}])
    assert "Upgrade deadpan" in refuse(*command, "--labels", labels)


def test_a_picked_label_beside_a_grade_leaves_the_grades_sample_whole(model, tmp_path):
    rows = make_threads(40, seed=7)
    posts = [{"id": t.id, "text": t.response, "deadpan_labels": 1} for t in rows]
    grades = [
        post | {"label": None, "grade": 0.25 + t.label / 2, "teacher": "m", "drawn": "random"}
        for post, t in zip(posts, rows, strict=True)
    ]
    marks = [post | {"label": "SARCASM", "drawn": "picked"} for post in posts[:5]]
    labels = write_lines(tmp_path / "labels.jsonl", grades + marks)
    file = write_posts(tmp_path / "posts.csv", [replace(t, label=None) for t in rows])
    assert json.loads(succeed("estimate", file, *model, "--labels", labels))["labelled"] == 40
    succeed("adapt", labels, *model, "--output", tmp_path / "new")
    assert Detector.load(tmp_path / "new").scores["rows"] == 40


def test_a_column_that_marks_only_sarcasm_is_no_sample(model, tmp_path):
    rows = [replace(row, label=row.label or None) for row in make_threads(400, seed=7, share=0.3)]
    found = json.loads(succeed("estimate", write_posts(tmp_path / "a.csv", rows), *model))
    assert (found["method"], "fill it in" in found["warnings"][0]) == ("error_rates", True)
    assert found["low"] < 0.3 < found["high"] < 1


def test_a_sample_of_grades_is_called_model_labelled(model, tmp_path):
    rows = make_threads(60, seed=7)
    grades = [{"text": t.response, "grade": 0.9 * t.label, "teacher": "big-7b"} for t in rows]
    found = json.loads(succeed("estimate", write_lines(tmp_path / "a.jsonl", grades), *model))
    assert found["share"] == pytest.approx(sum(t.label for t in rows) / 60, abs=1e-4)
    assert "model-labelled, by big-7b" in found["grades"]
