import json
from dataclasses import replace

import numpy as np
import pytest

from deadpan.pipeline import Detector
from deadpan.pipeline.heads.contract import parse_head
from deadpan.pipeline.params import PRESETS, load_params
from deadpan.pipeline.prediction.folder import read_detector
from deadpan.pipeline.shipped import SHIPPED
from helpers import (
    edit_params,
    make_encoder,
    make_threads,
    read_csv,
    run_stages,
    succeed,
    write_posts,
)


def start(folder, preset, train):
    test = make_threads(12, seed=1)
    flags = ["--train", write_posts(folder / "train.csv", train), "--preset", preset]
    succeed("init", folder, *flags, "--test", write_posts(folder / "test.csv", test))
    with edit_params(folder) as params:
        params["split"]["folds"] = 3
    return [{"text": row.response, "context": row.context} for row in test]


def check(folder, posts, tolerance=2e-3):
    """Run the stages, compare the detector with them, and return what it is made of."""
    outputs = run_stages(folder)
    expected = [float(row["probability"]) for row in read_csv(outputs / "predictions.csv")]
    found = Detector.load(outputs / "detector").predict_proba(posts)
    np.testing.assert_allclose(found, expected, atol=tolerance)
    return json.loads((outputs / "detector/detector.json").read_text())


def test_gregory_runs_on_five_architectures(encoders, tmp_path):
    posts = start(tmp_path, "gregory", make_threads(36))
    with edit_params(tmp_path) as params:
        for name, state_set in params["states"].items():
            state_set["encoder"] = encoders[name.removesuffix("-base")]
    made = check(tmp_path, posts)
    assert made["cleaning"]["style"] == "paper"
    assert [(s["view"], s["turns"]) for s in made["states"].values()] == [("separate", "all")] * 5
    assert sum(term["weight"] for term in made["stacker"]["terms"].values()) == pytest.approx(1)


def test_saravani_runs_at_the_papers_sizes(tmp_path):
    posts = start(tmp_path, "saravani", make_threads(24))
    with edit_params(tmp_path) as params:
        encoder = make_encoder("bert", tmp_path / "encoder", n_layers=24)
        params["states"]["bert-large"]["encoder"] = str(encoder)
        params["heads"]["nextvlad"]["epochs"] = 1
    head = check(tmp_path, posts)["heads"]["nextvlad"]
    assert [head[name] for name in ("clusters", "groups", "expansion", "layer")] == [128, 8, 4, 24]


@pytest.mark.parametrize("has_context", [True, False])
def test_best_runs_with_and_without_context(tmp_path, has_context):
    train = [row if has_context else replace(row, context=()) for row in make_threads(24)]
    posts = start(tmp_path, "best", train)
    with edit_params(tmp_path) as params:
        encoder = make_encoder("roberta", tmp_path / "encoder", n_layers=20, mask="pop")
        # A random encoder this deep magnifies int8's rounding.
        params["states"]["roberta-large"] |= {"encoder": str(encoder), "precision": "float32"}
        for head in params["heads"].values():
            head |= {"epochs": 1} if head["kind"] not in ("ngrams", "gaussian_process") else {}
    made = check(tmp_path, posts)
    assert "{mask}" in made["states"]["roberta-large"]["prompt"]
    assert made["heads"]["kernel"]["sides"] == ["context"] * has_context + ["response", "mask"]


@pytest.mark.parametrize("preset", ["tuned", "general"])
def test_the_presets_with_tuned_layers_run_on_a_users_posts(tmp_path, preset):
    posts = start(tmp_path, preset, make_threads(36))
    with edit_params(tmp_path) as params:
        encoder = make_encoder("roberta", tmp_path / "encoder", n_layers=10)
        params["states"]["roberta-base"]["encoder"] = str(encoder)
        params["heads"]["tuned"].pop("start", None)
    head = check(tmp_path, posts)["heads"]["tuned"]
    assert (head["layer"] + head["depth"], head["rank"]) == (10, 8)


def test_the_large_recipe_runs_on_a_users_posts(tmp_path):
    posts = start(tmp_path, "general-large", make_threads(24))
    with edit_params(tmp_path) as params:
        encoder = make_encoder("roberta", tmp_path / "encoder", n_layers=20, mask="pop")
        params["states"]["roberta-large"] |= {"encoder": str(encoder), "precision": "float32"}
        params["heads"]["tuned"] |= {"precision": "float32", "start": None}
    made = check(tmp_path, posts)
    assert made["heads"]["tuned"]["sides"] == ["response", "mask"]
    assert made["judging"]["obey_marks"]


@pytest.mark.parametrize(("preset", "name"), [("general", "small"), ("general-large", "large")])
def test_a_shipped_detector_has_the_params_of_its_preset(preset, name):
    params, made = load_params(PRESETS / f"{preset}.yaml"), read_detector(SHIPPED[name]).manifest
    assert parse_head(params.heads["tuned"], params.states, "") == parse_head(
        made.heads["tuned"], made.states, ""
    )
    assert (params.clean.model_dump(), params.predict) == (
        made.cleaning.model_dump(exclude={"version"}),
        made.judging,
    )
    assert set(made.scores["corpora"]) == {
        n for n, p in params.corpus.parts.items() if p.can_be_left_out
    }


def test_tuned_large_starts_from_the_large_detector_and_reads_posts_as_it_does(tmp_path):
    start(tmp_path, "tuned-large", [replace(row, context=()) for row in make_threads(24)])
    params = load_params(tmp_path / "params.yaml")
    assert parse_head(params.heads["tuned"], params.states, "").start == SHIPPED["large"].name
    assert params.states == load_params(PRESETS / "general-large.yaml").states
