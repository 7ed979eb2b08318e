import json
import random
from contextlib import chdir

import numpy as np
import pytest

from deadpan.pipeline import Detector
from deadpan.pipeline.params import read_yaml
from helpers import edit_params, make_threads, read_csv, run_stages, succeed

THREADS = make_threads(90)
POSTS = [{"text": row.response, "context": row.context} for row in THREADS]
GRADES = [0.2 + 0.45 * row.label + random.Random(row.id).random() / 10 for row in THREADS]


@pytest.fixture(scope="module")
def taught(encoders, tmp_path_factory):
    """A workspace that has run on a file such as `deadpan label` writes."""
    folder = tmp_path_factory.mktemp("taught")
    rows = [
        post | {"grade": g, "teacher": "tiny-7b"} for post, g in zip(POSTS, GRADES, strict=True)
    ]
    rows.append({"text": "refused", "context": [], "grade": None, "teacher": "tiny-7b"})
    (folder / "graded.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEADPAN_CACHE", str(folder / "cache"))
        succeed("init", folder, "--train", folder / "graded.jsonl")
        with edit_params(folder) as params:
            params["states"] = {"tiny": {"encoder": encoders["roberta"]}}
            params["heads"] = {"words": {"kind": "ngrams", "bits": 12, "states": "tiny"}}
            params["stack"] = {"penalties": [0.01], "features": False}
            params["split"]["folds"], params["evaluate"]["resamples"] = 3, 200
        run_stages(folder)
    return folder


def test_a_workspace_learns_the_grades_and_says_whose_they_are(taught):
    metrics = json.loads((taught / "outputs/metrics.json").read_text())
    assert metrics["corpus"]["teacher"] == "tiny-7b"
    assert metrics["stack"]["cv"]["manhattan"] < 0.3
    assert metrics["stack"]["test"]["manhattan"] < 0.3
    assert metrics["baselines"]["majority"]["cv"]["manhattan"] > 0.4
    for page in ("detector/README.md", "report.html"):
        text = (taught / "outputs" / page).read_text()
        assert "model-labelled, by tiny-7b" in text.replace("`", "")
    with chdir(taught):
        assert "Manhattan distance" in (printed := succeed("scores"))
    assert "model-labelled" in printed
    assert '"grade"' not in (taught / "outputs/clean/threads.jsonl").read_text()


def test_a_study_compares_soft_labels_with_the_majority_by_paired_tests(taught):
    variants = "variants: {hard: {corpus: {soft_labels: false}}, soft: {}}"
    (taught / "mine.yaml").write_text(variants)
    with chdir(taught):
        assert "Cross-entropy (lower is better)" in succeed("study", "mine.yaml")
    hard, soft = read_csv(taught / "outputs/studies/mine.csv")
    scores = json.loads((taught / "outputs/metrics.json").read_text())["stack"]["cv"]
    assert float(soft["cv_cross_entropy"]) == pytest.approx(scores["cross_entropy"], abs=1e-3)
    assert float(soft["cv_cross_entropy_difference_high"]) < 0
    assert float(soft["cv_cross_entropy_p"]) < 0.05
    assert hard["cv_cross_entropy_p"] == ""


def test_fit_takes_soft_labels_as_numbers_or_from_a_graded_file(taught):
    params = read_yaml(taught / "params.yaml")
    params = {name: params[name] for name in ("states", "heads", "split", "stack", "evaluate")}
    given = Detector.fit(POSTS, np.array(GRADES, np.float32), params=params)
    read = Detector.fit(taught / "graded.jsonl", params=params)
    assert np.abs(given.predict_proba(POSTS) - GRADES).mean() < 0.15
    np.testing.assert_allclose(given.predict_proba(POSTS), read.predict_proba(POSTS), atol=1e-3)
    with pytest.raises(ValueError, match="row 2: label 3 is among soft labels"):
        Detector.fit(POSTS, [0.5, 3, *GRADES[2:]], params=params)
