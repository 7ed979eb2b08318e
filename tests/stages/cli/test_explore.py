"""`deadpan explore`: what it refuses, and what it puts in the page."""

import json
import shutil

import pytest
from pages import copy_detector, read_content

from deadpan.features.encoding.engine import Engine
from deadpan.pipeline.params import LongPosts, PredictParams
from helpers import deadpan, make_threads, refuse, succeed, write_posts


@pytest.fixture
def explore(workspace, tmp_path, monkeypatch):
    """Explore a file of posts, outside any workspace."""
    monkeypatch.chdir(tmp_path)
    model = copy_detector(workspace / "outputs/detector", tmp_path / "model")

    def run(path, *flags):
        succeed("explore", path, "--model", model, "--word-seconds", 0, *flags)
        return read_content(tmp_path / "explorer.html")

    return run


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Run `dvc repro`"),
        (["--model", "x"], "go with a file"),
        (["--labels", "x"], "go with a file"),
        (["--text-column", "x"], "go with a file"),
        (["--output", "posts.csv"], "Name an .html file"),
        (["--max-rows", "0"], "1 or more"),
        (["--word-seconds", "nan"], "Give seconds"),
    ],
)
def test_bad_arguments_are_refused(flags, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert message in refuse("explore", *flags)
    assert not list(tmp_path.iterdir())


def test_a_file_is_sampled_and_keeps_all_its_labels(explore, tmp_path):
    threads = make_threads(14, seed=2)
    content = explore(write_posts(tmp_path / "posts.csv", threads), "--max-rows", 8)
    assert [line["label"] for line in content["given"]] == [row.label for row in threads]
    assert (content["nRows"], content["nSampled"], len(content["rows"])) == (14, 8, 8)
    labels = {row.id: row.label for row in threads}
    assert all(row["label"] == labels[row["id"]] for row in content["rows"])


@pytest.mark.parametrize(
    ("labels", "hint"), [(["billing", "delivery"], "--positive"), ([0, 1], "deadpan predict")]
)
def test_a_column_that_holds_no_true_labels_is_passed_over_with_a_hint(
    labels, hint, explore, tmp_path
):
    lines = [f"{n},{label},0.{n},bak {label}\n" for n, label in enumerate(labels)]
    (path := tmp_path / "posts.csv").write_text("id,label,probability,text\n" + "".join(lines))
    content = explore(path)
    assert {row["label"] for row in content["rows"]} == {None}
    assert hint in content["origin"]["hints"][0]


def test_slices_and_the_users_features_become_columns(explore, tmp_path):
    posts = [{"text": f"bak {n}", "site": "ab"[n > 3], "likes": n or None} for n in range(12)]
    (path := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    content = explore(path, "--slice-column", "site", "--feature-column", "likes")
    site, likes = ([f["values"][code] for code in f["codes"]] for f in content["facets"][:2])
    assert site == [post["site"] for post in posts]
    assert likes[:4] + likes[-1:] == ["(empty)", "1 to 3", "1 to 3", "3 to 5", "9 to 11"]


def test_a_second_round_encodes_nothing_and_empty_or_foreign_posts_get_no_verdict(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    changes = {"judging": PredictParams(long_posts=LongPosts()), "languages": ("en",)}
    model = ["--model", copy_detector(workspace / "outputs/detector", tmp_path / "en", **changes)]
    long = " ".join(f"The train was late by {n} hours, which is great." for n in range(2, 9))
    texts = [long, "thanks for that", "N/A", "Muchas gracias por la ayuda, todo llegó muy bien."]
    (path := tmp_path / "posts.jsonl").write_text("\n".join(json.dumps({"text": t}) for t in texts))
    predicted = [json.loads(line) for line in succeed("predict", path, *model).splitlines()]
    flags = ["explore", path, *model, "--word-seconds", 0]
    succeed(*flags)
    first = read_content(tmp_path / "explorer.html")
    rows = first["rows"]
    assert [row["probability"] for row in rows[:2]] == pytest.approx(
        [row["probability"] for row in predicted[:2]], abs=1e-3
    )
    assert len(rows[0]["sentences"]) == 7
    assert [(row["verdict"], row["probability"], row["notes"]) for row in rows[2:]] == [
        (None, None, ["empty"]),
        (None, None, ["language"]),
    ]
    assert sorted(first["lists"]["random"]) == sorted(first["lists"]["worthLabelling"]) == [0, 1]
    monkeypatch.delattr(Engine, "encode")
    succeed(*flags)
    assert read_content(tmp_path / "explorer.html") == first


def test_one_post_makes_a_page(explore, tmp_path):
    (path := tmp_path / "posts.jsonl").write_text('{"text": "great"}')
    content = explore(path)
    assert (content["lists"]["worthLabelling"], content["neighbours"]["rows"]) == ([0], [[]])


def test_words_stop_when_the_time_is_up_and_a_lost_detector_costs_only_them(
    workspace, tmp_path, monkeypatch
):
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "copy", symlinks=True))
    flags, path = ["explore", "--max-rows", 10, "-o", tmp_path / "a.html"], tmp_path / "a.html"
    succeed(*flags, "--word-seconds", 1e-12)
    content = read_content(path)
    assert list(content["words"]) == [str(content["lists"]["mistakes"][0])]
    shutil.rmtree("outputs/detector")
    status, _, messages = deadpan(*flags)
    assert (status, "lacks word weights" in messages) == (0, True)
    assert "not a detector" in read_content(path)["wordsFailure"]
