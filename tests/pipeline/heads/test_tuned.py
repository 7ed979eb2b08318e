import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
import torch
from sklearn.metrics import roc_auc_score

from deadpan.features import DeadpanError
from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.forward.onednn import has_onednn
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.features.states.live import encode_rows
from deadpan.features.storage import cache_folder
from deadpan.pipeline import Detector
from deadpan.pipeline.heads.contract import parse_head
from deadpan.pipeline.heads.folded import FoldedHead
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.heads.inputs import Inputs
from deadpan.pipeline.heads.kinds.tuned import TunedHead
from deadpan.pipeline.heads.nn.frozen_int8 import FrozenInt8
from deadpan.pipeline.heads.nn.tokens import average_spans
from deadpan.pipeline.heads.nn.tuning import LinearChange, average_weights
from deadpan.pipeline.prediction.folder import read_detector
from deadpan.pipeline.shipped import SHIPPED
from helpers import make_threads

SMALL = {"kind": "tuned", "states": "tiny", "layer": 0, "depth": 1, "precision": "float32"}
SMALL |= {"learning_rate": 0.01, "tuning_rate": 0.01, "projection": 16, "hidden": 16, "epochs": 5}
SMALL |= {"dropout": 0, "token_dropout": 0, "batch_size": 32}
needs_x86 = pytest.mark.skipif(not has_onednn(torch.device("cpu")), reason="int8 needs x86")


def encode(encoder, n_rows=360, seed=0, **changes):
    """Return a head's options, its inputs and their folds."""
    state_set = StateSet(encoder=encoder, token_layers=(0, 1, 3), storage="float32")
    engine, threads = Engine(state_set, Compute(device="cpu")), make_threads(n_rows, seed)
    states = encode_rows(engine, engine.frame(threads))
    inputs = Inputs(states, np.zeros((n_rows, 2), np.float32), [""] * n_rows, np.arange(n_rows))
    folds = make_folds(np.array([row.label for row in threads]), np.arange(n_rows), 3, 0)
    return parse_head(SMALL | changes, {"tiny": state_set}, "head"), inputs, folds


@pytest.mark.parametrize("rank", [2, None])
@pytest.mark.parametrize(("name", "layer"), [("roberta", 0), ("bert", 1), ("albert", 1)])
def test_before_training_the_layers_give_the_encoders_own_states(encoders, name, layer, rank):
    options, inputs, _ = encode(encoders[name], 12, layer=layer, depth=3 - layer, rank=rank)
    head = TunedHead(options, "cpu")
    head.network = head.build(*head.measure(inputs), 0)
    np.testing.assert_allclose(head.batch(inputs)[0].detach(), inputs.states.tokens(3), atol=1e-4)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"rank": None, "tuning_rate": 1e-3, "merge": "refit", "pooling": "attention"},
        {"pooling": "nextvlad", "bilstm": 8, "clusters": 4, "groups": 2, "tuning_rate": 1e-3},
        {"pooling": "bilstm", "bilstm": 8, "tuning_rate": 1e-3},
        {"precision": "bfloat16"},
        pytest.param({"precision": "int8"}, marks=needs_x86),
    ],
)
def test_it_learns_and_becomes_one_model_that_survives_saving(encoders, changes):
    options, inputs, folds = encode(encoders["roberta"], **changes)
    head, out_of_fold = FoldedHead.fit(options, inputs, folds, 0)
    _, fresh, answers = encode(encoders["roberta"], 60, seed=1)
    probabilities = head.predict(fresh)
    assert len(head.models) == 1
    # The encoder is random, so little can be learned; chance is 0.5, give or take 0.03.
    assert roc_auc_score(folds.labels, out_of_fold) > 0.65
    assert roc_auc_score(answers.labels, probabilities) > 0.65
    alone = [head.predict(fresh.take(np.array([row])))[0] for row in range(5)]
    np.testing.assert_allclose(alone, probabilities[:5], atol=1e-5)
    for copy in (FoldedHead.restore(options, head.dump()), pickle.loads(pickle.dumps(head))):
        np.testing.assert_array_equal(copy.predict(fresh), probabilities)


@needs_x86
def test_each_side_is_pooled_apart_and_int8_states_are_judged_in_int8(encoders):
    changes = {"pooling": "sides", "sides": ["context", "response"], "predicts_in_int8": True}
    options, inputs, folds = encode(encoders["roberta"], **changes)
    head, out_of_fold = FoldedHead.fit(options, inputs, folds, 0)
    assert roc_auc_score(folds.labels, out_of_fold) > 0.65
    exact, copy = head.predict(inputs), FoldedHead.restore(options, head.dump())
    inputs.states.about["precision"] = "int8"
    rounded = copy.predict(inputs)
    assert 0 < np.abs(rounded - exact).max() < 0.05
    np.testing.assert_allclose(copy.predict(inputs.take(np.array([3]))), rounded[3], atol=1e-4)


@pytest.fixture
def shipped(encoders, tmp_path, monkeypatch):
    """A tiny detector with tuned layers, which passes for one that comes with deadpan."""
    params = {"states": {"tiny": {"encoder": encoders["roberta"], "token_layers": [0]}}}
    params |= {"heads": {"tuned": SMALL | {"features": False}}, "split": {"folds": 3}}
    threads = make_threads(120)
    posts = [{"text": t.response, "context": t.context, "label": t.label} for t in threads]
    Detector.fit(posts, params=params).save(tmp_path / "tiny-1")
    monkeypatch.setitem(SHIPPED, "tiny-1", tmp_path / "tiny-1")
    return params, posts


def test_a_head_starts_from_a_shipped_detector_and_its_scores_are_marked(shipped, tmp_path):
    params, posts = shipped
    frozen = {"start": "tiny-1", "tuning_rate": 1e-9, "learning_rate": 1e-9, "epochs": 1}
    params["heads"]["tuned"] |= frozen
    started = Detector.fit(posts[:40], params=params)
    old, new = (
        [shares["head:tuned"] for shares in detector.explain(posts[40:])]
        for detector in (Detector.load("tiny-1"), started)
    )
    assert np.corrcoef(old, new)[0, 1] > 0.999
    started.save(tmp_path / "started")
    card = (tmp_path / "started" / "README.md").read_text(encoding="utf-8")
    assert "cross-validated scores are too high" in card
    assert "40 of their 40 rows" in card
    assert len(read_detector(tmp_path / "started").manifest.learned) == 120
    (tmp_path / "tiny-1").rename(tmp_path / "gone")
    found = Detector.load(tmp_path / "started").predict_proba(posts[:3])
    np.testing.assert_allclose(found, started.predict_proba(posts[:3]), atol=1e-6)


def test_a_start_may_gain_adapters_on_lower_layers(encoders, tmp_path, monkeypatch):
    def make_params(layer, **head):
        states = {"tiny": {"encoder": encoders["roberta"], "token_layers": [layer]}}
        head = SMALL | {"features": False, "layer": layer, "depth": 2 - layer} | head
        return {"states": states, "heads": {"tuned": head}, "split": {"folds": 3}}

    posts = [{"text": t.response, "context": t.context, "label": t.label} for t in make_threads(90)]
    Detector.fit(posts, params=make_params(1)).save(tmp_path / "upper-1")
    monkeypatch.setitem(SHIPPED, "upper-1", tmp_path / "upper-1")
    frozen = {"start": "upper-1", "tuning_rate": 1e-9, "learning_rate": 1e-9, "merge": "factors"}
    Detector.fit(posts, params=make_params(0, **frozen)).save(tmp_path / "deeper")
    old, new = (
        [shares["head:tuned"] for shares in Detector.load(tmp_path / name).explain(posts)]
        for name in ("upper-1", "deeper")
    )
    assert abs(np.corrcoef(old, new)[0, 1]) > 0.999
    old, new = (
        safetensors.numpy.load_file(tmp_path / name / "tuned.safetensors")["0/shape"].tolist()
        for name in ("upper-1", "deeper")
    )
    assert new == old
    with pytest.raises(DeadpanError, match="a depth that ends at layer 2"):
        Detector.fit(posts, params=make_params(0, **frozen, depth=1))


@pytest.mark.parametrize(
    ("start", "message"),
    [("small", "needs encoder: "), ("nothing", "no tuned")],
)
def test_a_start_that_does_not_fit_is_refused_with_what_it_needs(encoders, start, message):
    # Only training reads the start, so a stored detector loads without it.
    options = encode(encoders["roberta"], 12, start=start)[0]
    with pytest.raises(DeadpanError, match=message):
        options.check_trainable(StateSet(encoder=encoders["roberta"]), "cpu")


def test_a_bilstm_without_a_size_is_refused(encoders):
    with pytest.raises(DeadpanError, match="Add bilstm: 128"):
        encode(encoders["roberta"], 12, pooling="bilstm")


def test_spans_are_averaged_side_by_side():
    tokens, lengths = torch.arange(7.0)[:, None], torch.tensor([[2, 1], [1, 3]])
    assert average_spans(tokens, lengths).tolist() == [[0.5, 2], [3, 5]]


def test_averaged_adapters_are_the_average_of_the_changed_weights():
    torch.manual_seed(0)
    networks = [torch.nn.Sequential(LinearChange(5, 4, 2)) for _ in range(3)]
    for network in networks:
        torch.nn.init.normal_(network[0].up)
    average = average_weights(networks)
    expected = sum(network[0].up @ network[0].down for network in networks) / 3
    torch.testing.assert_close(average["0.up"] @ average["0.down"], expected)


def test_a_killed_fit_goes_on_from_its_last_fold_to_the_same_result(encoders, monkeypatch):
    options, inputs, folds = encode(encoders["roberta"], 60, epochs=1)
    whole, out_of_fold = FoldedHead.fit(options, inputs, folds, 0)
    fit, seeds = TunedHead.fit, []

    def fit_until_killed(head, inputs, rows, seed):
        seeds.append(seed)
        if len(seeds) == 3:
            raise KeyboardInterrupt
        fit(head, inputs, rows, seed)

    monkeypatch.setattr(TunedHead, "fit", fit_until_killed)
    with pytest.raises(KeyboardInterrupt):
        FoldedHead.fit(options, inputs, folds, 0)
    resumed, probabilities = FoldedHead.fit(options, inputs, folds, 0)
    assert seeds == [0, 1, 2, 2]
    np.testing.assert_array_equal(probabilities, out_of_fold)
    assert resumed.dump() == whole.dump()
    assert not any((cache_folder() / "training").iterdir())


@needs_x86
def test_int8_products_and_gradients_are_near_the_exact_ones_despite_outliers():
    torch.manual_seed(0)
    linear, found = torch.nn.Linear(128, 96).requires_grad_(False), []
    states, gradient = torch.randn(50, 128), torch.randn(50, 96) * 1e-6
    states[:, 7] *= 1000
    gradient[:, 3] *= 1000
    linear.weight[:, 7] = linear.weight[3] = 0
    for product in (linear, FrozenInt8(linear)):
        given = states.clone().requires_grad_()
        product(given).backward(torch.zeros_like(gradient))
        (output := product(given)).backward(gradient)
        found.append((output.detach(), given.grad))
    for exact, rough in zip(*found, strict=True):
        assert (rough - exact).norm() < 0.03 * exact.norm()


def test_a_trained_change_keeps_its_effect_when_training_goes_on():
    torch.manual_seed(0)
    base, change, states = torch.nn.Linear(5, 4), LinearChange(5, 4, 2), torch.randn(30, 5) * 3 + 9
    torch.nn.init.normal_(change.up)
    expected = base(states) + states @ (change.up @ change.down).T
    torch.testing.assert_close(change(base, states), expected, atol=1e-4, rtol=1e-4)
    change.finish()
    torch.testing.assert_close(change(base, states), expected, atol=1e-4, rtol=1e-4)


def test_every_fold_goes_on_from_one_model_of_the_rows_in_no_fold(encoders):
    options, inputs, folds = encode(encoders["roberta"], shared_epochs=6, shared_weight=0, epochs=1)
    is_extra = np.arange(360) >= 120
    # The folds' own rows weigh almost nothing, so any skill is the shared start's.
    folds = replace(folds, folds=np.where(is_extra, -1, folds.folds), is_extra=is_extra)
    folds = replace(folds, weights=np.where(is_extra, 1, 0.03))
    assert roc_auc_score(folds.labels[:120], FoldedHead.fit(options, inputs, folds, 0)[1]) > 0.65


def test_without_rows_in_no_fold_the_shared_epochs_are_skipped_with_a_warning(encoders, caplog):
    options, inputs, folds = encode(encoders["roberta"], 60, epochs=1)
    plain = FoldedHead.fit(options, inputs, folds, 0)[1]
    shared = FoldedHead.fit(options.model_copy(update={"shared_epochs": 3}), inputs, folds, 0)[1]
    np.testing.assert_array_equal(shared, plain)
    assert "skips its shared_epochs" in caplog.text


def test_retain_keeps_a_share_of_the_change_to_the_layers(encoders):
    options, inputs, folds = encode(encoders["roberta"], 60, epochs=1)
    whole, half = (TunedHead(options.model_copy(update={"retain": x}), "cpu") for x in (1, 0.5))
    for head in (whole, half):
        head.fit(inputs, folds, 0)
    first, second = (head.network.changes[0]["expand"] for head in (whole, half))
    assert first.up.any()
    torch.testing.assert_close(second.up @ second.down, first.up @ first.down / 2)
    torch.testing.assert_close(second.bias, first.bias / 2)
    torch.testing.assert_close(half.network.top.weights, whole.network.top.weights)


def test_it_learns_the_targets_and_not_the_labels(encoders):
    options, inputs, folds = encode(encoders["roberta"])
    taught = replace(folds, targets=0.9 - 0.8 * folds.labels)
    assert roc_auc_score(folds.labels, FoldedHead.fit(options, inputs, taught, 0)[1]) < 0.35


def test_a_rows_weight_is_how_often_it_is_visited(encoders):
    options, _, folds = encode(encoders["roberta"], 60)
    folds.weights[:] = [2] * 20 + [0.25] * 40
    batches, _ = TunedHead(options, "cpu")._draw_batches(folds, 8, np.random.default_rng(0))
    visits = np.bincount(np.concatenate(batches), minlength=60)
    assert visits[:20].tolist() == [2] * 20
    assert (visits[20:].sum(), visits[20:].max()) == (10, 1)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("roberta", {"depth": 4}, "up to layer 4, but .* has 3"),
        ("gpt2", {}, "is gpt2"),
        ("roberta", {"precision": "int8", "rank": None}, "int8 only with adapters"),
    ],
)
def test_layers_that_can_not_be_tuned_are_refused(encoders, name, changes, message):
    with pytest.raises(DeadpanError, match=message):
        FoldedHead.fit(*encode(encoders[name], 30, **changes), 0)
