import shutil
from contextlib import chdir

import numpy as np
import pyarrow.parquet

from deadpan.pipeline import Detector
from helpers import edit_params, make_threads, make_workspace, refuse, run_stages, succeed


def test_a_share_of_each_target_is_the_named_detectors_probability(workspace, encoders, tmp_path):
    teacher = shutil.copytree(workspace / "outputs/detector", tmp_path / "teacher")
    threads = make_threads(60, seed=5)
    folder = make_workspace(tmp_path / "student", encoders["roberta"], threads, heads=["probe"])
    with edit_params(folder) as params:
        params["corpus"] |= {"holdout": 0, "distil": {"detector": str(teacher), "share": 0.25}}
    outputs = run_stages(folder)

    found = pyarrow.parquet.read_table(outputs / "split/folds.parquet").to_pydict()
    posts = [{"text": row.response, "context": row.context} for row in threads]
    labels = np.array([row.label for row in threads])
    contributions = Detector.load(teacher).explain(posts)
    wholes = [sum(c.values()) - c.get("sentences", 0) for c in contributions]
    expected = 0.75 * labels + 0.25 / (1 + np.exp(-np.array(wholes)))
    np.testing.assert_allclose(found["target"], expected, atol=1e-3)
    assert found["stacker_target"] == labels.tolist()
    assert "targets are the probabilities of" in (outputs / "detector/README.md").read_text()

    fingerprint = (outputs / "fingerprints/split.json").read_text()
    shutil.rmtree(teacher)
    with chdir(folder):
        assert "distil.detector" in refuse("stage", "link")
        shutil.copytree(outputs / "detector", teacher)
        succeed("stage", "link")
    assert (outputs / "fingerprints/split.json").read_text() != fingerprint
