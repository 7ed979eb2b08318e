from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

from helpers import edit_params, make_threads, make_workspace, refuse, succeed, write_posts

STUDY = """
kind: transfer
params: {heads: {probe: {}}, stack: {method: weighted_mean}}
"""


@pytest.fixture
def folder(tmp_path, encoders, monkeypatch):
    """Two corpora that agree, a third with the labels turned round, and one that is sincere."""
    rows = {name: make_threads(160, seed) for seed, name in enumerate(("a", "b", "contrary"))}
    rows["contrary"] = [replace(row, label=not row.label) for row in rows["contrary"]]
    rows["plain"] = make_threads(30, 3, share=0)
    make_workspace(tmp_path, encoders["roberta"], rows["a"], heads=["probe"])
    parts = {n: {"train": str(write_posts(tmp_path / f"{n}.csv", rows[n]))} for n in rows}
    parts["a"]["test"] = str(write_posts(tmp_path / "a_test.csv", make_threads(100, 4)))
    with edit_params(tmp_path) as params:
        params["corpus"] = {"name": "parts", "holdout": 0, "parts": parts}
    (tmp_path / "mine.yaml").write_text(STUDY)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_detector_transfers_to_a_like_corpus_and_not_to_a_contrary_one(folder):
    printed = succeed("study", "mine.yaml", "-o", "grid.md")
    table = pd.read_csv("outputs/studies/mine.csv").set_index(["trained_on", "scored_on"])
    areas = table.roc_auc.unstack()
    assert set(areas.index) == {"a", "b", "contrary", "all others", "all together"}
    assert min(areas.a["a"], areas.a["b"], areas.contrary["contrary"]) > 0.7
    assert max(areas.a["contrary"], areas.contrary["a"], areas.contrary["all others"]) < 0.3
    lead = table.loc["contrary", "a"]
    assert lead.auc_difference == pytest.approx(areas.a["contrary"] - areas.a["a"], abs=2e-4)
    assert lead.auc_difference_low < lead.auc_difference < lead.auc_difference_high < 0
    assert table.loc["b"][["split", "rows"]].values.tolist()[:2] == [["test", 100], ["cv", 160]]
    picture = ElementTree.parse("outputs/studies/mine.svg").getroot()
    for text in (printed, (folder / "grid.md").read_text(), "".join(picture.itertext())):
        assert f"{areas.b['a']:.3f}" in text
        assert text.count("% flagged") == 5


def test_transfer_takes_two_corpora(folder):
    with edit_params(folder) as params:
        del params["corpus"]["parts"]["b"], params["corpus"]["parts"]["contrary"]
    assert "corpus.parts has 1" in refuse("study", "mine.yaml")
