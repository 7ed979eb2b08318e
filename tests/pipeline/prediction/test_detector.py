import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

from deadpan.features import DeadpanError, open_states
from deadpan.pipeline import Detector
from deadpan.pipeline.heads import stacker
from deadpan.pipeline.prediction import manifest as manifest_module
from deadpan.pipeline.prediction import predictor
from deadpan.pipeline.prediction.predictor import Predictor
from helpers import (
    OTHER_HEADS,
    edit_params,
    make_encoder,
    make_threads,
    make_workspace,
    read_csv,
    run_stages,
)

V1 = Path(__file__).parents[2] / "formats" / "v1"
POSTS = [{"text": t.response, "context": t.context} for t in make_threads(200, seed=1)]


@pytest.fixture
def folder(workspace, tmp_path):
    return shutil.copytree(workspace / "outputs/detector", tmp_path / "moved detector")


def rewrite(folder, change):
    """Edit the manifest and keep its checksum right, as someone who hands out a detector could."""
    manifest = json.loads((folder / "detector.json").read_text())
    change(manifest)
    (folder / "detector.json").write_text(json.dumps(manifest))
    checksums = json.loads((folder / "checksums.json").read_text())
    checksums["detector.json"] = hashlib.sha256((folder / "detector.json").read_bytes()).hexdigest()
    (folder / "checksums.json").write_text(json.dumps(checksums))


def test_on_the_same_states_it_gives_the_pipelines_probabilities(workspace, folder):
    outputs = workspace / "outputs"
    features = pd.read_parquet(outputs / "features.parquet").iloc[150:, 2:].to_numpy()
    predictor = Predictor(folder, "cpu", {})
    with open_states(outputs / "states/tiny.h5") as states:
        responses = [post["text"] for post in POSTS]
        predictions = predictor.predict_states(
            {"tiny": states}, features, responses, np.arange(150, 350)
        )
    expected = [float(row["probability"]) for row in read_csv(outputs / "predictions.csv")]
    np.testing.assert_allclose(predictions.probabilities, expected, atol=1e-5)
    for name in predictor.manifest.heads:
        term = predictor.manifest.stacker.terms[f"head:{name}"]
        own = pd.read_parquet(outputs / "heads" / name / "probabilities.parquet").probability[150:]
        logits = predictions.contributions[f"head:{name}"] / term.weight + term.center
        np.testing.assert_allclose(logits, logit(own.clip(1e-6, 1 - 1e-6)), atol=1e-4)


def test_from_raw_text_it_gives_the_pipelines_labels(workspace, folder):
    expected = [row["label"] for row in read_csv(workspace / "outputs/predictions.csv")]
    assert len(set(expected)) == 2
    assert np.mean(np.array(Detector.load(folder).predict(POSTS)) == expected) >= 0.995


def test_the_other_kinds_of_head_give_the_pipelines_probabilities_too(encoders, tmp_path):
    test = make_threads(200, seed=1)[:30]
    make_workspace(tmp_path, encoders["bert"], make_threads(45), test, OTHER_HEADS)
    with edit_params(tmp_path) as params:
        params["states"]["tiny"] |= {"turns": "all", "token_layers": [1, 2], "storage": "float32"}
        params["stack"]["method"] = "weighted_mean"
    outputs = run_stages(tmp_path)
    expected = [float(row["probability"]) for row in read_csv(outputs / "predictions.csv")]
    found = Detector.load(outputs / "detector").predict_proba(POSTS[:30])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert np.ptp(expected) > 0.1


def test_strings_dicts_and_data_frames_agree(folder):
    detector, texts = Detector.load(folder), [post["text"] for post in POSTS[:5]]
    expected = detector.predict_proba(texts)
    np.testing.assert_array_equal(detector.predict_proba([{"Tweet": t} for t in texts]), expected)
    frame = pd.DataFrame({"comment": texts, "parent": None, "label": "unread"})
    np.testing.assert_array_equal(detector.predict_proba(frame), expected)
    assert detector.predict_proba(texts[0]) == pytest.approx(expected[:1], abs=1e-3)
    assert (detector.predict_proba(POSTS[:5]) != expected).all()
    assert detector.predict([]) == []


def test_an_explanations_shares_sum_to_the_logit(folder):
    detector = Detector.load(folder)
    shares = detector.explain(POSTS[:20])
    assert {"base", "head:mix", "head:vlad", "feature:political"} < shares[0].keys()
    totals = [sum(row.values()) for row in shares]
    np.testing.assert_allclose(totals, logit(detector.predict_proba(POSTS[:20])), atol=1e-9)


@pytest.mark.parametrize("name", ["detector.json", "checksums.json", "mix.safetensors"])
@pytest.mark.parametrize("damage", ["truncate", "delete"])
def test_damage_names_the_file_and_the_fix(folder, name, damage):
    content = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage == "truncate":
        (folder / name).write_bytes(content[: len(content) // 2])
    with pytest.raises(DeadpanError, match=rf"{name}.*\n.*dvc repro"):
        Detector.load(folder)


@pytest.mark.parametrize("name", ["detector.json", "trees.safetensors"])
def test_one_altered_digit_is_noticed(folder, name):
    before, _, after = (folder / name).read_bytes().rpartition(b"3")
    (folder / name).write_bytes(before + b"4" + after)
    with pytest.raises(DeadpanError, match=f"{name} is damaged: it does not match"):
        Detector.load(folder)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.update(format_version=99, new="key"), "format version 99.*Upgrade"),
        (lambda m: m["heads"].update({"../outside": m["heads"]["mix"]}), "should match pattern"),
        (lambda m: m["heads"]["mix"].update(kind="os"), "kind is 'os'"),
        (lambda m: m["heads"]["mix"].update(hidden=10**10), r"mix\.safetensors is damaged"),
        (lambda m: m["states"]["tiny"].update(revision=None), "has no revision"),
        (lambda m: m["states"]["tiny"].update(revision="../../x"), "should match pattern"),
        (lambda m: m["heads"].pop("mix"), "stacker"),
    ],
)
def test_a_made_up_manifest_is_refused(folder, change, message):
    rewrite(folder, change)
    with pytest.raises(DeadpanError, match=message):
        Detector.load(folder)


@pytest.mark.parametrize(("asked", "trained"), [("auto", "float16"), ("int8", "int8")])
def test_a_precision_that_the_machine_lacks_is_replaced_with_a_warning(
    folder, monkeypatch, caplog, asked, trained
):
    expected = Detector.load(folder, device="cpu").predict_proba(POSTS[:5])
    assert not caplog.text
    rewrite(folder, lambda m: m["states"]["tiny"].update(precision=asked))
    rewrite(folder, lambda m: m.update(precisions={"tiny": trained}))
    monkeypatch.setattr("deadpan.features.encoding.engine.has_onednn", lambda device: False)
    found = Detector.load(folder, device="cpu").predict_proba(POSTS[:5])
    np.testing.assert_allclose(found, expected, atol=5e-3)
    assert f"trained in {trained}, but runs in float32" in caplog.text


def test_a_detector_trained_in_float32_stays_in_it(folder):
    expected = Detector.load(folder).predict_proba(POSTS[:5])
    rewrite(folder, lambda m: m["states"]["tiny"].update(precision="fastest"))
    np.testing.assert_array_equal(Detector.load(folder).predict_proba(POSTS[:5]), expected)


def test_features_are_found_by_name_when_more_are_installed(folder, monkeypatch):
    expected, compute = Detector.load(folder).predict_proba(POSTS[:5]), predictor.compute_features
    for module in (manifest_module, stacker):
        monkeypatch.setattr(module, "COLUMNS", ("newer", *module.COLUMNS))
    monkeypatch.setattr(predictor, "compute_features", lambda *a: np.insert(compute(*a), 0, 1, 1))
    np.testing.assert_array_equal(Detector.load(folder).predict_proba(POSTS[:5]), expected)


def test_a_version_1_detector_keeps_the_first_cleaning_when_saved_again(tmp_path):
    old = Detector.load(V1 / "detector", encoders={"tiny": str(V1 / "encoder")})
    old.save(tmp_path / "saved")
    manifest = json.loads((tmp_path / "saved/detector.json").read_text())
    assert (manifest["format_version"], manifest["cleaning"]["version"]) == (4, 1)
    assert manifest["states"]["tiny"]["framing"] == 1
    assert old.scores is None
    found = Detector.load(tmp_path / "saved").predict_proba(POSTS[:5])
    np.testing.assert_array_equal(found, old.predict_proba(POSTS[:5]))


def test_a_link_out_of_the_folder_is_not_followed(folder, tmp_path):
    (folder / "mix.safetensors").rename(tmp_path / "outside")
    (folder / "mix.safetensors").symlink_to(tmp_path / "outside")
    with pytest.raises(DeadpanError, match="link to outside"):
        Detector.load(folder)


def test_a_local_encoder_may_move_but_not_change(folder, encoders, tmp_path):
    moved = shutil.copytree(encoders["roberta"], tmp_path / "encoder")
    found = Detector.load(folder, encoders={"tiny": str(moved)}).predict_proba(POSTS[:3])
    np.testing.assert_array_equal(found, Detector.load(folder).predict_proba(POSTS[:3]))
    make_encoder("roberta", moved, seed=1)
    with pytest.raises(DeadpanError, match="Restore the folder"):
        Detector.load(folder, encoders={"tiny": str(moved)}).predict(POSTS[:3])
