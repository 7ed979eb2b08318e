"""On a CPU, a detector predicts through a model that is built once into the cache."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from deadpan.features import DeadpanError
from deadpan.features.storage import remove
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.prediction.onnx import model, model_cache
from deadpan.pipeline.prediction.onnx.model_cache import models_folder
from deadpan.pipeline.prediction.onnx.onnx_runner import OnnxRunner
from deadpan.pipeline.prediction.predictor import Predictor
from helpers import make_threads, succeed

THREADS = make_threads(40, seed=2)
POSTS = [thread.response for thread in THREADS]
STATES = {"layers": 1, "token_layers": [1]}
PREDICT = """
import json, sys
from deadpan.pipeline import Detector
found = Detector.load(sys.argv[1], device="cpu").predict_proba(sys.argv[2:])
print(json.dumps([found.tolist(), "torch" in sys.modules]))
"""
FORK = """
import os, signal, sys
from deadpan.pipeline import Detector
detector = Detector.load(sys.argv[1], device="cpu")
wanted = detector.predict_proba("sorry")
if child := os.fork():
    sys.exit(os.waitpid(child, 0)[1] != 0)
signal.alarm(30)
assert detector.predict_proba("sorry") == wanted
"""


def list_models():
    return [path for path in models_folder().iterdir() if path.is_dir()]


def predict(folder, posts=POSTS):
    return Detector.load(folder, device="cpu").predict_proba(posts)


@pytest.fixture(scope="module")
def rounded(fit, encoders):
    """A detector that computes in int8."""
    head = {"start": None, "predicts_in_int8": True, "sides": ["response"]}
    states = STATES | {"prompt": None, "precision": "fastest"}
    return fit("tuned-large", encoders["roberta"], states, {"tuned": head})


def test_processes_that_start_together_build_one_model_and_later_ones_need_no_torch(large):
    command = [sys.executable, "-c", PREDICT, large, *POSTS[:3]]
    first = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    one, other = (json.loads(process.communicate()[0])[0] for process in first)
    assert len(list_models()) == 1
    assert json.loads(subprocess.check_output(command)) == [one, False]
    assert one == other


def test_a_detector_and_its_default_export_give_the_same_numbers(rounded, large, tmp_path):
    for name, folder in (("int8", rounded), ("float32", large)):
        succeed("export", tmp_path / name, "--model", folder)
        assert json.loads((tmp_path / name / "export.json").read_text())["precision"] == name
        np.testing.assert_array_equal(predict(tmp_path / name), predict(folder))


def test_neither_the_threads_nor_a_posts_neighbours_change_its_numbers(rounded, monkeypatch):
    wanted = predict(rounded)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    detector = Detector.load(rounded, device="cpu")
    alone = [detector.predict_proba([post])[0] for post in POSTS]
    np.testing.assert_allclose(alone, wanted, atol=1e-6)
    np.testing.assert_allclose(detector.predict_proba(POSTS), wanted, atol=1e-6)
    assert set(detector._predictor.runner._sessions) == {1, 2}


def test_a_loaded_detector_outlasts_a_pruned_cache(large, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    detector = Detector.load(large, device="cpu")
    wanted = detector.predict_proba(POSTS)
    assert "models that detectors predict with" in succeed("cache")
    succeed("cache", "prune", "--all")
    assert not list_models()
    assert detector.predict_proba(POSTS[:1]) == pytest.approx(wanted[:1], abs=1e-6)


@pytest.mark.parametrize("name", ["model.onnx", "model.onnx_data", "tokenizer.json", "export.json"])
@pytest.mark.parametrize("damage", [remove, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_damaged_model_is_built_again(large, name, damage, caplog):
    wanted = predict(large)
    damage(list_models()[0] / name)
    np.testing.assert_array_equal(predict(large), wanted)
    assert "is damaged" in caplog.text


def test_a_cache_that_cant_be_written_costs_only_time(large, tmp_path, monkeypatch, caplog):
    wanted = predict(large)
    (tmp_path / "file").touch()
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path / "file"))
    np.testing.assert_array_equal(predict(large), wanted)
    assert "Set DEADPAN_CACHE" in caplog.text


def test_the_models_that_were_used_last_are_kept(large, fast, rounded, monkeypatch):
    monkeypatch.setattr(model_cache, "_MOST_MODELS", 2)
    places = [Predictor(folder, "cpu", {})._model for folder in (large, fast, rounded)]
    for age, folder in enumerate((large, fast)):
        predict(folder)
        os.utime(places[age], (age, age))
    predict(large)
    predict(rounded)
    assert set(list_models()) == {places[0], places[2]}


def test_an_adapted_detector_and_another_threshold_share_the_model(large, monkeypatch):
    detector = Detector.load(large, device="cpu")
    detector.predict(POSTS)
    monkeypatch.setattr(model, "write_runnable", None)
    adapted = detector.adapt(POSTS, [thread.label for thread in THREADS])
    assert len(adapted.predict(POSTS)) == len(POSTS)
    succeed("predict", "--text", "sorry", "--model", large, "--threshold", "0.9")
    assert len(list_models()) == 1


def test_a_changed_encoder_is_refused_although_its_model_is_built(fit, encoders, tmp_path):
    encoder = shutil.copytree(encoders["roberta"], tmp_path / "encoder")
    predict(folder := fit("fast", encoder, STATES))
    (encoder / "config.json").write_text((encoder / "config.json").read_text() + " ")
    with pytest.raises(DeadpanError, match="holds revision"):
        predict(folder)


def test_only_new_posts_are_encoded_until_the_states_are_pruned(large, monkeypatch):
    threads = [Thread("", "Bak dem fin gop lam. " * 12 + "Great genius."), *THREADS]
    (wanted,) = Predictor(large, "cpu", {}).predict([threads])
    list(Predictor(large, "cpu", {}).keeping().predict([threads[:-1]]))
    run, counts = OnnxRunner.run_model, []

    def count(self, framed, *rest):
        counts.extend(map(len, framed.values()))
        return run(self, framed, *rest)

    monkeypatch.setattr(OnnxRunner, "run_model", count)
    (found,) = Predictor(large, "cpu", {}).keeping().predict([threads])
    np.testing.assert_allclose(found.probabilities, wanted.probabilities, atol=1e-6)
    assert counts == [1]
    (models_folder() / ".killed.partial").mkdir()
    succeed("cache", "prune", "--older-than", "1")
    (kept,) = list_models()
    assert not (kept / "outputs.sqlite").exists()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_predicts_and_ends(large, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    subprocess.run([sys.executable, "-c", FORK, large], check=True, timeout=120)


def test_notes_are_those_of_a_prediction_and_only_a_doubtful_mark_needs_the_encoder(
    large, monkeypatch
):
    sure = ["", "sorry #sarcasm", "Bak dem fin gop lam. " * 12, "bak dem fin gop lam " * 30, *POSTS]
    posts, detector = [*sure, "sorry /s"], Detector.load(large, device="cpu")
    wanted = [row["notes"] for row in detector.predict_rows(posts)]
    assert wanted[:4] == [["empty"], ["marked"], [], ["cut"]]
    assert detector.notes(posts) == wanted
    monkeypatch.setattr(OnnxRunner, "run_model", None)
    assert detector.notes(sure) == wanted[:-1]
    with pytest.raises(TypeError):
        detector.notes(posts)
