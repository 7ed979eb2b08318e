import contextlib
import json
import shutil
from dataclasses import replace

import pytest
from ruamel.yaml import YAML
from sklearn.metrics import f1_score

from deadpan.features.corpora.assembly import read_corpus
from deadpan.features.corpora.parts import CorpusParams
from deadpan.features.threads import Thread
from deadpan.pipeline.fingerprints import ROOT
from deadpan.pipeline.params import PRESETS
from helpers import (
    deadpan,
    edit_params,
    list_stages,
    make_threads,
    make_workspace,
    read_csv,
    refuse,
    run_stages,
    succeed,
    write_posts,
)


@pytest.fixture
def copy(workspace, tmp_path, monkeypatch):
    folder = shutil.copytree(workspace, tmp_path / "copy", symlinks=True)
    monkeypatch.chdir(folder)
    return folder


def first_error(folder):
    """Run the stages until one fails, and return its name and message."""
    with contextlib.chdir(folder):
        for stage in list_stages(folder):
            status, _, message = deadpan("stage", *stage)
            if status:
                return stage[0], message
    raise AssertionError("every stage passed")


def test_the_scores_are_those_of_the_predictions(workspace):
    metrics = json.loads((workspace / "outputs/metrics.json").read_text())
    rows, test = read_csv(workspace / "outputs/predictions.csv"), make_threads(200, seed=1)
    assert [row["id"] for row in rows] == [thread.id for thread in test]
    f1 = f1_score([t.label for t in test], [r["label"] == "SARCASM" for r in rows], average="macro")
    assert metrics["stack"]["test"]["f1"] == pytest.approx(f1, abs=1e-4)
    assert f1 > 0.7
    assert metrics["baselines"]["tfidf"]["test"]["f1"] > 0.9
    assert metrics["baselines"]["majority"]["test"]["recall"] == 0.5
    assert set(metrics["heads"]) == {"mix", "vlad", "trees", "probe"}
    assert len(read_csv(workspace / "outputs/out_of_fold.csv")) == 150
    assert len(read_csv(workspace / "outputs/plots/layer_weights.csv")) == 4


def test_test_labels_change_no_prediction_and_a_seed_repeats_itself(workspace, copy):
    flipped = [replace(t, label=not t.label) for t in make_threads(200, seed=1)]
    write_posts(copy / "test.csv", flipped)
    outputs = run_stages(copy)
    weights = [f"detector/{path.name}" for path in outputs.glob("detector/*.safetensors")]
    for name in ("predictions.csv", "out_of_fold.csv", *weights):
        assert (outputs / name).read_bytes() == (workspace / "outputs" / name).read_bytes()
    # Only the way to the encoder differs, since the copy lies elsewhere.
    manifests = [
        json.loads((w / "outputs/detector/detector.json").read_text()) for w in (workspace, copy)
    ]
    assert manifests[0] | {"nearby": None} == manifests[1] | {"nearby": None}
    assert json.loads((outputs / "metrics.json").read_text())["stack"]["test"]["f1"] < 0.3


def test_odd_posts_are_kept_and_scored_without_labels(encoders, tmp_path):
    posts = ["@USER <URL>", "🙃🙃", "最高だね", "a\0b", "\ud800", "great " * 500, "", "=1+1"]
    train = make_threads(40) + [Thread(f"o{n}", p, (p,), n % 2 == 0) for n, p in enumerate(posts)]
    folder = make_workspace(tmp_path / "w", encoders["xlnet"], train[:40], heads=["mix", "vlad"])
    for name, threads in (("train", train), ("test", [replace(t, label=None) for t in train[40:]])):
        rows = [
            {"id": t.id, "text": t.response, "context": t.context, "label": t.label}
            for t in threads
        ]
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        with edit_params(folder) as params:
            params["corpus"][name] = f"{name}.jsonl"
    outputs = run_stages(folder)
    assert [0 < float(row["probability"]) < 1 for row in read_csv(outputs / "predictions.csv")] == [
        True
    ] * 8
    assert list(json.loads((outputs / "metrics.json").read_text())["stack"]) == ["cv"]


@pytest.mark.parametrize("share", [0.02, 0.1])
def test_rare_sarcasm_gets_a_threshold_that_beats_one_half(encoders, tmp_path, share):
    test = make_threads(1500, seed=1, share=share)
    folder = make_workspace(
        tmp_path, encoders["bert"], make_threads(1200, share=share), test, ["probe"]
    )
    rows = read_csv(run_stages(folder) / "predictions.csv")
    labels = [thread.label for thread in test]
    chosen = f1_score(labels, [row["label"] == "SARCASM" for row in rows])
    assert chosen > f1_score(labels, [float(row["probability"]) >= 0.5 for row in rows])


@pytest.mark.parametrize(
    ("threads", "message"),
    [
        (make_threads(30, share=1), "needs both classes"),
        ([replace(t, context=("one root",)) for t in make_threads(30)], "fewer than the 3 folds"),
        ([replace(t, id="same") for t in make_threads(30)], "'same' is used by 30 rows"),
        ([replace(t, label=None) for t in make_threads(30)], "line 2: the row has no label"),
        ([], "holds no rows"),
    ],
)
def test_odd_corpora_are_refused_before_encoding(copy, threads, message):
    write_posts(copy / "train.csv", threads)
    stage, error = first_error(copy)
    assert stage in ("fetch", "clean", "split")
    assert message in error


@pytest.mark.parametrize(
    ("section", "values", "message"),
    [
        ("corpus", {"name": "figlang"}, "corpus.name is 'figlang'"),
        ("corpus", {"train": "gone.csv"}, "corpus.train is gone.csv, which is not a file"),
        ("clean", {"stile": "paper"}, 'Did you mean "style"'),
        (
            "heads",
            {"new": {"kind": "ridge", "states": "tiny", "depth": 2}},
            'unknown param "depth"',
        ),
        ("states", {"a b": {"encoder": "x"}}, "should match pattern"),
        ("states", {"tiny": {"encoder": "./gone", "token_layers": [1]}}, "./gone does not exist"),
        (
            "states",
            {"tiny": {"encoder": "no/such-model", "token_layers": [1]}},
            "could not be downloaded",
        ),
    ],
)
def test_bad_params_get_a_clear_error(copy, monkeypatch, section, values, message):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with edit_params(copy) as params:
        params[section].update(values)
    assert message in first_error(copy)[1]


def test_stale_states_are_refused(copy):
    threads = make_threads(150)
    for changed, message in (
        ([replace(threads[0], response="other words"), *threads[1:]], "made from other texts"),
        (threads[1:], 'has the unknown train row "0-0"'),
    ):
        write_posts(copy / "train.csv", changed)
        for stage in ("fetch", "clean", "split", "handcraft"):
            succeed("stage", stage)
        assert message in refuse("stage", "head", "probe")


def test_the_sample_is_balanced_and_says_what_it_is(encoders, tmp_path):
    sample = read_corpus(CorpusParams(name="sample"))
    assert (len(sample.threads), sum(t.label for t in sample.threads)) == (244, 122)
    succeed("init", tmp_path, "--corpus", "sample", "--preset", "fast")
    with edit_params(tmp_path) as params:
        params["states"]["roberta-base"].update(
            encoder=encoders["roberta"], layers=2, token_layers=[2]
        )
    run_stages(tmp_path)
    with contextlib.chdir(tmp_path):
        assert "show only that the pipeline works" in succeed("scores")


def test_the_checkout_runs_the_default_preset():
    ours, preset = (
        YAML(typ="safe").load(p) for p in (ROOT / "params.yaml", PRESETS / "default.yaml")
    )
    assert (ours["states"], ours["heads"]) == (preset["states"], preset["heads"])
