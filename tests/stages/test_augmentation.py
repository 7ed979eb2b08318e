from dataclasses import replace

import pandas as pd
import pytest

from deadpan.features import open_states
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.threads import Thread
from deadpan.pipeline.prediction.folder import read_detector
from deadpan.pipeline.prediction.manifest import hash_response
from helpers import (
    edit_params,
    make_threads,
    make_workspace,
    read_csv,
    refuse,
    run_stages,
    succeed,
    write_posts,
)

TRAIN = make_threads(60)


@pytest.fixture
def folder(encoders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_workspace(tmp_path, encoders["bert"], TRAIN, make_threads(20, seed=1), ["probe"])


def read_folds(folder):
    return pd.read_parquet(folder / "outputs/split/folds.parquet").set_index("id")


def test_a_shortened_thread_is_not_sarcastic_stays_in_its_fold_and_is_never_scored(folder):
    run_stages(folder)
    plain, before = read_folds(folder), read_csv(folder / "outputs/out_of_fold.csv")
    with edit_params(folder) as params:
        params["augment"]["labels"] = True
    outputs = run_stages(folder)
    folds, corpus = read_folds(folder), Corpus.load(outputs / "clean/threads.jsonl")
    pd.testing.assert_frame_equal(folds[:60], plain)
    for row, extra in zip(TRAIN, corpus.extra, strict=True):
        assert (*extra.context, extra.response) == row.context
        assert folds.fold[extra.id] == folds.fold[row.id]
        assert (folds.label[extra.id], folds.weight[extra.id]) == (False, 1)
    after = read_csv(outputs / "out_of_fold.csv")
    assert [row["id"] for row in after] == [row["id"] for row in before]
    assert after != before
    assert len(read_csv(outputs / "predictions.csv")) == 20
    with open_states(outputs / "states/tiny.h5") as states:
        assert states.splits[80:] == ["extra"] * 60
    assert "train row '0-1'" in succeed("inspect", "0-1")


def test_a_second_corpus_weighs_less_and_its_copies_of_rows_cross_no_fold(folder):
    run_stages(folder)
    plain = read_folds(folder).fold
    first, other = TRAIN[0], next(row for row in TRAIN if plain[row.id] != plain[TRAIN[0].id])
    bridge = Thread("bridge", "a bridge", (*first.context, *other.context), True)
    lone = next(row for row in TRAIN if row not in (first, other))
    write_posts(folder / "more.csv", [*make_threads(5, seed=2), replace(lone, id="copy"), bridge])
    with edit_params(folder) as params:
        params["augment"] |= {"corpus": "more.csv", "corpus_weight": 0.25}
    run_stages(folder)
    extra = read_folds(folder)[60:]
    assert extra.weight.tolist() == [0.25] * 6 + [0]
    assert extra.fold.tolist()[:6] == [-1] * 5 + [plain[lone.id]]
    assert extra.label.tolist()[:5] == [row.label for row in make_threads(5, seed=2)]


def test_the_detector_knows_that_it_learned_from_a_second_corpus(folder):
    more = [Thread("a", "one more reply", (), True), Thread("b", "yet another reply", (), False)]
    with edit_params(folder) as params:
        params["augment"]["corpus"] = write_posts(folder / "more.csv", more).name
    detector = read_detector(run_stages(folder) / "detector")
    assert {hash_response(row.response) for row in more} < set(detector.manifest.learned)
    assert "also given 2 extra rows" in detector.card


def test_a_second_corpus_must_exist_and_be_another(folder):
    with edit_params(folder) as params:
        params["augment"]["corpus"] = "gone.csv"
    assert "augment.corpus is gone.csv, which is not a file" in refuse("stage", "link")
    for name in ("train.csv", str(folder / "test.csv")):
        with edit_params(folder) as params:
            params["augment"]["corpus"] = name
        assert "in the corpus already" in refuse("stage", "fetch")
