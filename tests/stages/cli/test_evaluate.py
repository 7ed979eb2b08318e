import json
from dataclasses import replace

import pytest

from deadpan.features.threads import Thread
from helpers import deadpan, make_threads, refuse, succeed, write_posts


def test_a_detector_is_not_scored_against_its_own_answers(workspace, tmp_path):
    model, posts = ["--model", workspace / "outputs/detector"], tmp_path / "posts.csv"
    write_posts(posts, make_threads(40, 7, noise=0.3))
    expected = succeed("evaluate", posts, *model)
    for name in ("out.csv", "out.jsonl"):
        succeed("predict", posts, *model, "--output", tmp_path / name)
        assert "--label-column input_label" in refuse("evaluate", tmp_path / name, *model)
    assert succeed("evaluate", tmp_path / name, *model, "--label-column", "input_label") == expected


def test_missing_context_and_a_handful_of_rows_are_warned_of(workspace, tmp_path):
    model, rows = ["--model", workspace / "outputs/detector"], make_threads(40, 7)
    assert "warning" not in deadpan("evaluate", write_posts(tmp_path / "a.csv", rows), *model)[2]
    bare = write_posts(tmp_path / "b.csv", [replace(row, context=()) for row in rows[:8]])
    _, out, err = deadpan("evaluate", bare, *model)
    assert "--context-column" in err
    assert "too few to rely on" in err
    assert json.loads(out)["few_rows"]


def test_learned_empty_and_foreign_posts_are_left_out_and_counted(workspace, tmp_path):
    model, fresh = ["--model", workspace / "outputs/detector"], make_threads(40, 7)
    odd = [*make_threads(3), Thread("empty", "[deleted]", label=True)]
    expected = json.loads(succeed("evaluate", write_posts(tmp_path / "a.csv", fresh), *model))
    mixed = write_posts(tmp_path / "b.csv", fresh + odd)
    _, out, err = deadpan("evaluate", mixed, *model)
    scores = json.loads(out)
    assert (scores["rows"], scores["left_out_learned"], scores["left_out_unusable"]) == (40, 3, 1)
    assert scores["f1"] == expected["f1"]
    assert "of the 44 posts, the detector learned from 3 and 1 are empty" in err
    assert json.loads(succeed("evaluate", mixed, *model, "--all-posts"))["rows"] == 44
    assert "none is left" in refuse("evaluate", write_posts(tmp_path / "c.csv", odd), *model)


def test_scores_against_a_models_grades_say_so(workspace, tmp_path):
    model, file = ["--model", workspace / "outputs/detector"], tmp_path / "graded.jsonl"
    rows = [
        {
            "text": row.response,
            "context": row.context,
            "grade": 0.25 + row.label / 2,
            "teacher": "m",
        }
        for row in make_threads(30, 7)
    ]
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    _, out, err = deadpan("evaluate", file, *model)
    scores, said = json.loads(out), map(json.loads, succeed("predict", file, *model).splitlines())
    distances = [2 * abs(row["probability"] - row["grade"]) for row in said]
    assert scores["manhattan"] == pytest.approx(sum(distances) / 30, abs=1e-3)
    assert (scores["teacher"], scores["model_labelled_rows"]) == ("m", 30)
    assert "model-labelled, by m" in err


def test_scored_posts_that_were_picked_are_counted(workspace, tmp_path):
    file, drawn = tmp_path / "labels.jsonl", ["picked", "browsed", "random"] * 10
    rows = [
        {"text": row.response, "context": row.context, "label": row.label, "drawn": drawn[n]}
        for n, row in enumerate(make_threads(30, 7))
    ]
    rows.append({"text": "[deleted]", "label": True, "drawn": "picked"})
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    _, out, err = deadpan("evaluate", file, "--model", workspace / "outputs/detector")
    assert json.loads(out)["picked_rows"] == 20
    assert "20 of the 30 posts were picked or browsed" in err


def test_labels_of_a_newer_release_are_refused_on_any_line(workspace, tmp_path):
    lines = [{"text": "bak", "label": n, "deadpan_labels": 1 + n} for n in (0, 1)]
    (labels := tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, lines)))
    for command in (
        ["evaluate", labels, "--model", workspace / "outputs/detector"],
        ["init", tmp_path / "new", "--train", labels],
    ):
        assert "line 2: a newer release" in refuse(*command)
