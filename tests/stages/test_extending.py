"""The example of docs/extending.md, run in a folder outside the checkout."""

import contextlib
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

from deadpan.pipeline import Detector
from deadpan.pipeline.heads.contract import parse_head
from helpers import (
    deadpan,
    edit_params,
    find_blocks,
    list_commands,
    make_threads,
    read_csv,
    refuse,
    run_stages,
    succeed,
)

_TASKS, INIT, MODULE, HEAD, PREDICT, OTHER_MODULE, OTHER_HEAD = find_blocks(
    "docs/extending.md", r"\w+"
)
FILES = {"forest": "forest.py", "centroid": "centroid.py"}
# The text says nothing of the label here, so only the user's feature can.
POSTS = pd.DataFrame(
    {
        "text": row.response,
        "label": "irony" if n % 2 else "literal",
        "show": f"show {n // 6}",
        "speaker": "Ann" if n < 140 else "<b>Bo</b>",
        "karma": n % 2 * 50 + n % 7,
    }
    for n, row in enumerate(make_threads(150))
)


def split(command):
    words = list_commands(command)[0]
    return words + ["--head", "centroid", "centroid.py"] * (command == PREDICT)


@pytest.fixture(scope="module")
def trained(encoders, tmp_path_factory):
    root = tmp_path_factory.mktemp("extended")
    with pytest.MonkeyPatch.context() as patch, contextlib.chdir(root):
        patch.setenv("DEADPAN_CACHE", str(root / "cache"))
        POSTS.to_csv("posts.csv", index=False)
        succeed(*split(INIT))
        Path("study/forest.py").write_text(MODULE)
        Path("study/centroid.py").write_text(OTHER_MODULE)
        POSTS.drop(columns="label").to_csv("study/new.csv", index=False)
        with edit_params("study") as params:
            params["states"] = {
                "roberta-base": {"encoder": encoders["roberta"], "view": "response"}
            }
            params["heads"] = YAML().load(HEAD + OTHER_HEAD.removeprefix("heads:\n"))["heads"]
            params["split"]["folds"], params["evaluate"]["resamples"] = 3, 200
        run_stages(root / "study")
    return root / "study"


@pytest.fixture(autouse=True)
def _inside(trained, monkeypatch):
    monkeypatch.chdir(trained)


def test_the_head_learns_from_the_feature_and_answers_in_the_users_labels():
    records = [json.loads(line) for line in succeed(*split(PREDICT)).splitlines()]
    assert [record["label"] for record in records] == POSTS.label.tolist()
    tested = read_csv("outputs/predictions.csv")
    detector = Detector.load("outputs/detector", heads=FILES)
    posts = POSTS.iloc[[int(row["id"]) - 1 for row in tested]]
    assert detector.predict(posts) == [row["label"] for row in tested]
    expected = [float(row["probability"]) for row in tested]
    np.testing.assert_allclose(detector.predict_proba(posts), expected, atol=0.02)
    assert json.loads(Path("outputs/metrics.json").read_text())["heads"]["forest"]["cv"]["f1"] > 0.8
    assert "called irony" in Path("outputs/report.html").read_text(encoding="utf-8")
    assert "`irony`" in Path("outputs/detector/README.md").read_text(encoding="utf-8")


def test_a_show_spans_neither_folds_nor_the_holdout():
    places = {row["id"]: row["fold"] for row in read_csv("outputs/out_of_fold.csv")}
    places |= {row["id"]: "test" for row in read_csv("outputs/predictions.csv")}
    assert len(set(places.values())) == 4
    assert len({(POSTS.show[int(key) - 1], place) for key, place in places.items()}) == 25


def test_slices_are_scored_and_a_small_one_is_marked():
    slices = json.loads(Path("outputs/metrics.json").read_text())["slices"]["speaker"]
    assert sum(scores["rows"] for scores in slices["Ann"].values()) == 140
    assert all(scores["few_rows"] for scores in slices["<b>Bo</b>"].values())
    assert "&lt;b&gt;Bo" in Path("outputs/report.html").read_text(encoding="utf-8")
    flags = [
        "--positive",
        "irony",
        "--slice-column",
        "speaker",
        "--group-column",
        "show",
        "--all-posts",
    ]
    scores = json.loads(succeed("evaluate", "../posts.csv", *split(PREDICT)[2:], *flags))
    assert (scores["groups"], scores["slices"]["speaker"]["Ann"]["rows"]) == (25, 140)


def test_a_detector_runs_no_file_that_was_not_named(tmp_path, trained, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in FILES.values():
        Path(file).write_text("open('ran', 'w').close()")
    with pytest.raises(ValueError, match=r"--head centroid FILE\.py --head forest FILE"):
        Detector.load(trained / "outputs/detector")
    assert not Path("ran").exists()
    with pytest.raises(ValueError, match="must set HEAD"):
        Detector.load(trained / "outputs/detector", heads=FILES)


def test_the_commands_of_the_card_and_of_the_scores_work():
    card = Path("outputs/detector/README.md").read_text(encoding="utf-8")
    assert "with the same files as `heads`" in card
    for text in (
        card.replace("FILE --model FOLDER", "--model outputs/detector"),
        succeed("scores"),
    ):
        command = re.findall(r"deadpan predict [^`)]+", text)[0]
        assert len(succeed(*split(command), "new.csv").splitlines()) == len(POSTS)


def test_the_command_that_adapt_prints_works(tmp_path):
    rows = [row.response for row in make_threads(60, seed=1)]
    POSTS[:60].assign(text=rows).to_csv(posts := tmp_path / "posts.csv", index=False)
    flags = [*split(PREDICT)[2:], "--positive", "irony", "--output", tmp_path / "adapted"]
    command = deadpan("adapt", posts, *flags)[2].partition("Use it with: ")[2]
    assert len(succeed(*split(command.replace("FILE", "new.csv"))).splitlines()) == len(POSTS)


def test_an_export_is_refused_before_any_file_is_asked_for(tmp_path):
    assert "can't carry" in refuse("export", tmp_path / "export", "--model", "outputs/detector")


def test_an_unknown_param_of_ones_own_head_is_answered_with_those_that_it_takes():
    with pytest.raises(ValueError, match=r"This head takes kind, states, .*scale\.$"):
        parse_head({"kind": "centroid.py", "states": "roberta-base", "params": {}}, {}, "centroid")


def test_a_detector_asks_for_its_feature_columns():
    assert "karma" in refuse("predict", "--text", "hi", *split(PREDICT)[2:])
    detector = Detector.load("outputs/detector", heads=FILES)
    for posts in (["hi"], [{"text": "hi", "karma": "lots"}]):
        with pytest.raises(ValueError, match="karma"):
            detector.predict(posts)


def test_editing_the_file_changes_that_heads_fingerprint_alone():
    def read():
        assert deadpan("stage", "link")[0] == 0
        return {path: path.read_bytes() for path in Path("outputs").glob("fingerprints/**/*.json")}

    before = read()
    Path("forest.py").write_text(MODULE.replace("=3", "=4"))
    after = read()
    Path("forest.py").write_text(MODULE)
    assert [path.name for path in before if before[path] != after[path]] == ["forest.json"]
