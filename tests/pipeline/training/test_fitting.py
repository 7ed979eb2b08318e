import copy
import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

from deadpan.features import DeadpanError
from deadpan.features.encoding.engine import Engine
from deadpan.pipeline import Detector
from deadpan.pipeline.params import read_yaml
from deadpan.pipeline.training import order
from helpers import SMALL_HEADS, make_threads, read_csv

THREADS = make_threads(60)
TEXTS, LABELS = [t.response for t in THREADS], [t.label for t in THREADS]


def as_posts(threads):
    return [{"text": t.response, "context": t.context, "label": t.label} for t in threads]


@pytest.fixture
def params(encoders):
    return {
        "states": {"tiny": {"encoder": encoders["roberta"]}},
        "heads": {"probe": {**SMALL_HEADS["probe"], "states": "tiny"}},
        "split": {"folds": 3},
        "evaluate": {"resamples": 50},
    }


def read_manifest(detector, folder):
    detector.save(folder)
    return json.loads((folder / "detector.json").read_text())


def test_fit_gives_the_stages_probabilities_and_scores(workspace, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    params = read_yaml(workspace / "params.yaml")
    del params["handcraft"]
    detector = Detector.fit(as_posts(make_threads(150)), params=params)
    expected = [float(r["probability"]) for r in read_csv(workspace / "outputs/predictions.csv")]
    posts = as_posts(make_threads(200, seed=1))
    found, staged = detector.predict_proba(posts), Detector.load(workspace / "outputs/detector")
    np.testing.assert_allclose(found, staged.predict_proba(posts), atol=1e-4)
    # The stages' states were rounded to float16 in other batches.
    np.testing.assert_allclose(found, expected, atol=5e-3)
    assert np.ptp(expected) > 0.5
    metrics = json.loads((workspace / "outputs/metrics.json").read_text())
    assert detector.scores == staged.scores == metrics["stack"]["cv"]
    assert detector.scores["rows"] == 150
    assert not list((tmp_path / "here").iterdir())


def test_lists_and_data_frames_agree_and_are_encoded_once(params, monkeypatch):
    expected = Detector.fit(TEXTS, LABELS, params=params).predict_proba(TEXTS)
    frame = pd.DataFrame({"text": TEXTS, "label": LABELS}, index=range(60, 0, -1))
    frame["tone"] = frame.label.map({True: "ironic", False: "plain"})
    named = params | {"corpus": {"reading": {"positive": "ironic"}}}
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "encode", None)
        detectors = [
            Detector.fit(frame, params=params),
            Detector.fit(frame.text, frame.label.astype("Int64"), params=params),
            Detector.fit(np.array(TEXTS), np.array(LABELS, int), params=params),
            Detector.fit(frame, "tone", params=named),
        ]
    for detector in detectors:
        np.testing.assert_array_equal(detector.predict_proba(TEXTS), expected)


def test_params_change_the_preset_and_posts_without_context_get_the_response_view(params, tmp_path):
    params["clean"] = {"hashtag_marks": False}
    manifest = read_manifest(Detector.fit(TEXTS, LABELS, params=params), tmp_path / "alone")
    assert (manifest["cleaning"]["hashtag_marks"], list(manifest["heads"])) == (False, ["probe"])
    assert manifest["states"]["tiny"]["view"] == "response"
    assert manifest["precisions"] == {"tiny": "float32"}
    assert "abortion" in manifest["keywords"]
    manifest = read_manifest(Detector.fit(as_posts(THREADS), params=params), tmp_path / "alone")
    assert manifest["states"]["tiny"]["view"] == "joint"


@pytest.mark.parametrize("is_column", [False, True])
def test_a_group_never_spans_folds(params, monkeypatch, is_column):
    seen, learn = [], order.learn
    monkeypatch.setattr(order, "learn", lambda *args: seen.append(args[1]) or learn(*args))
    frame = pd.DataFrame({"text": TEXTS, "speaker": np.arange(60) % 10})
    Detector.fit(frame, LABELS, params=params, groups="speaker" if is_column else frame.speaker)
    folds = seen[0].folds.folds.reshape(6, 10)
    assert (folds == folds[0]).all()
    assert set(folds[0]) == {0, 1, 2}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": None}, "row 1 has no label"),
        ({"labels": LABELS[1:]}, "60 posts but 59 labels"),
        ({"labels": pd.Series([*LABELS[1:], None], dtype="boolean")}, "row 60 has no label"),
        ({"labels": ["maybe"] * 60}, 'row 1: label "maybe"'),
        ({"labels": [1] * 60}, "both classes"),
        ({"labels": 1}, "Give a list"),
        ({"groups": [np.nan] * 60}, "row 1 has no group"),
        ({"posts": []}, "no posts"),
        ({"preset": "../fast"}, "Use one of .*fast"),
        ({"params": "params.yaml"}, "must be a dict"),
        ({"params": {"forest": {"kind": "forest.py"}}}, 'Indent it under "heads:"'),
        ({"params": {"split": {"fold": 3}}}, 'Did you mean "folds"'),
        ({"params": {"heads": {"mine": {"kind": "ridge", "states": "x"}}}}, 'states is "x"'),
    ],
)
def test_bad_input_is_refused_before_encoding(params, monkeypatch, arguments, message):
    monkeypatch.setattr(order, "extract", None)
    with pytest.raises(DeadpanError, match=message):
        Detector.fit(**{"posts": TEXTS, "labels": LABELS, "params": params} | arguments)


def test_a_detector_is_saved_and_copied_before_and_after_its_first_use(workspace, tmp_path):
    detector = Detector.load(shutil.copytree(workspace / "outputs/detector", tmp_path / "first"))
    shutil.rmtree(tmp_path / "first")
    copies = [copy.deepcopy(detector), pickle.loads(pickle.dumps(detector))]
    expected = detector.predict_proba(TEXTS)
    detector.save(str(tmp_path / "new" / "second"))
    copies += [copy.deepcopy(detector), pickle.loads(pickle.dumps(detector))]
    for other in [*copies, Detector.load(tmp_path / "new" / "second")]:
        np.testing.assert_array_equal(other.predict_proba(TEXTS), expected)
    card = (workspace / "outputs/detector/README.md").read_bytes()
    assert (tmp_path / "new/second/README.md").read_bytes() == card


def test_saving_destroys_nothing_but_an_older_detector(workspace, tmp_path, monkeypatch):
    detector, folder = Detector.load(workspace / "outputs/detector"), tmp_path / "kept"
    folder.mkdir()
    monkeypatch.chdir(folder)
    with pytest.raises(DeadpanError, match="current folder"):
        detector.save(".")
    monkeypatch.chdir(tmp_path)
    detector.save(folder)
    (folder / "notes.txt").write_text("mine")
    for path in (folder, folder / "notes.txt"):
        with pytest.raises(DeadpanError, match=r"notes\.txt"):
            detector.save(path)
    assert (folder / "notes.txt").read_text() == "mine"


def test_a_local_encoder_is_found_after_its_project_is_renamed(params, encoders, tmp_path):
    encoder = shutil.copytree(encoders["roberta"], tmp_path / "project/encoder")
    params["states"]["tiny"]["encoder"] = str(encoder)
    detector = Detector.fit(TEXTS, LABELS, params=params)
    detector.save(tmp_path / "project/detector")
    expected = detector.predict_proba(TEXTS)
    (tmp_path / "project").rename(tmp_path / "renamed")
    found = Detector.load(tmp_path / "renamed/detector").predict_proba(TEXTS)
    np.testing.assert_array_equal(found, expected)
