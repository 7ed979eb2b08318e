from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.special import expit
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from deadpan.features import DeadpanError
from deadpan.features.encoding.state_set import StateSet
from deadpan.features.states.arrays import HeldStates
from deadpan.features.text.handcrafted import COLUMNS
from deadpan.pipeline.heads.contract import find_head, list_kinds, parse_head
from deadpan.pipeline.heads.folded import FoldedHead
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.heads.inputs import Inputs, fit_scaler
from deadpan.pipeline.heads.stacker import join_columns
from deadpan.pipeline.params import StackParams
from deadpan.pipeline.training.stacking import stack
from helpers import FILLER, OTHER_HEADS, SMALL_HEADS

STATES = {"tiny": StateSet(encoder="none", token_layers=(1,))}
HEADS = {
    **SMALL_HEADS,
    **OTHER_HEADS,
    "gru": {**OTHER_HEADS["attention"], "cell": "gru"},
    "patient": {**SMALL_HEADS["mix"], "patience": 1, "features": False},
    "bilstm and vlad": {
        **SMALL_HEADS["vlad"],
        "bilstm": 4,
        "projection": None,
        "sides": ["context", "response"],
    },
}


def plant(n_rows=300, seed=0):
    """Make states in which layer 2's mean, the last token and the words show the label."""
    rng = np.random.default_rng(seed)
    labels, arrays = rng.random(n_rows) < 0.5, {}
    for side in ("context", "response"):
        arrays[f"{side}/lengths"] = lengths = rng.integers(1, 7, n_rows)
        arrays[f"{side}/mean"] = rng.normal(size=(n_rows, 4, 8))
        arrays[f"{side}/tokens/1"] = rng.normal(size=(lengths.sum(), 8))
    turns = np.concatenate([np.arange(n) // 2 for n in arrays["context/lengths"]])
    arrays["response/mean"][:, 2, :3] += 12 * labels[:, None]
    arrays["response/mean"][:, 3] *= 1000
    arrays["response/tokens/1"][lengths.cumsum() - 1, 0] += 12 * labels - 6
    features = (rng.random((n_rows, len(COLUMNS))) < 0.2).astype(np.float32)
    held = HeldStates({n: a if "lengths" in n else a.astype(np.float16) for n, a in arrays.items()})
    held = HeldStates({**held.arrays, "context/turn_numbers": turns})
    responses = [" ".join(rng.choice(FILLER[6 * label :][:8], 5)) for label in labels]
    return Inputs(held, features, responses, np.arange(n_rows)), labels


def fit(name, inputs, labels, seed=0):
    options = parse_head({**HEADS[name], "states": "tiny"}, STATES, name)
    return FoldedHead.fit(options, inputs, make_folds(labels, np.arange(len(labels)), 3, 0), seed)


def test_every_kind_is_tested_here():
    # Tuned layers need an encoder's real states, and have a file of their own.
    assert {head["kind"] for head in HEADS.values()} == set(list_kinds()) - {"tuned"}


@pytest.mark.parametrize("name", HEADS)
def test_a_head_learns_ignores_its_batch_and_survives_saving(name):
    head, out_of_fold = fit(name, *plant())
    assert roc_auc_score(plant()[1], out_of_fold) > 0.72
    fresh, labels = plant(100, seed=1)
    probabilities = head.predict(fresh)
    assert roc_auc_score(labels, probabilities) > 0.72
    assert head.count_parameters() > 8
    alone = [head.predict(fresh.take(np.array([row])))[0] for row in range(10)]
    np.testing.assert_allclose(alone, probabilities[:10], atol=1e-5)
    restored = FoldedHead.restore(head.options, head.dump())
    np.testing.assert_array_equal(restored.predict(fresh), probabilities)


def test_shuffled_labels_give_chance():
    inputs, labels = plant(600)
    labels = np.random.default_rng(1).permutation(labels)
    heads = {name: fit(name, inputs, labels)[1] for name in SMALL_HEADS}
    folds = make_folds(labels, np.arange(600), 3, 0)
    stacked = stack(join_columns(heads, inputs.features), folds, StackParams()).probabilities
    # The standard error of an AUC at chance is 0.024 here.
    for probabilities in (*heads.values(), stacked):
        assert abs(roc_auc_score(labels, probabilities) - 0.5) < 0.08


@pytest.mark.parametrize("name", HEADS)
def test_a_folds_model_never_sees_its_held_out_rows(name):
    inputs, labels = plant(90)
    folds = make_folds(labels, np.arange(90), 3, 0)
    options = parse_head({**HEADS[name], "states": "tiny"}, STATES, name)
    before = FoldedHead.fit(options, inputs, folds, 0)[0].models[0].dump()
    inputs, _ = plant(90)
    is_held_out = folds.folds == 0
    inputs.states.mean()[is_held_out] += 5
    inputs.states.tokens(1)[np.repeat(is_held_out, inputs.lengths(["response"]))] += 5
    for row in np.flatnonzero(is_held_out):
        inputs.responses[row] = "other words"
    labels[is_held_out] ^= True
    after = FoldedHead.fit(options, inputs, folds, 0)[0].models[0].dump()
    np.testing.assert_equal(after, before)


@pytest.mark.parametrize("name", [*SMALL_HEADS, "svm", "process", "lda", "ngrams"])
def test_a_head_follows_the_rows_that_weigh_more(name):
    inputs, labels = plant(240)
    options = parse_head({**HEADS[name], "states": "tiny"}, STATES, name)
    is_misleading = np.arange(240) >= 90
    folds = make_folds(labels ^ is_misleading, np.arange(240), 3, 0)
    folds = replace(folds, weights=np.where(is_misleading, 0.01, 1), is_extra=is_misleading)
    out_of_fold = FoldedHead.fit(options, inputs, folds, 0)[1]
    assert roc_auc_score(labels[:90], out_of_fold) > 0.7


@pytest.mark.parametrize(
    ("combine", "layers", "n_inputs", "n_weights"),
    [
        ("weighted", "012345", 8, 6),
        ("weighted_last_four", "2345", 8, 4),
        ("last", "5", 8, 0),
        ("sum", "012345", 8, 0),
        ("concatenated_last_four", "2345", 32, 0),
    ],
)
def test_each_combination_reads_its_layers(combine, layers, n_inputs, n_weights):
    inputs, labels = plant(90)
    inputs.states.arrays["response/mean"] = means = np.random.default_rng(0).normal(size=(90, 6, 8))
    options = parse_head({**HEADS["mix"], "states": "tiny", "combine": combine}, STATES, "")
    head = FoldedHead.fit(options, inputs, make_folds(labels, np.arange(90), 3, 0), 0)[0]
    before, read = head.predict(inputs), ""
    for layer in range(6):
        means[:, layer] += 1
        before, after = head.predict(inputs), before
        read += str(layer) * bool((before != after).any())
    assert read == layers
    assert head.count_parameters() == (n_inputs + 20 + 1) * 16 + 17 + n_weights
    assert "".join(head.describe().get("layer_weights", "")) == layers * bool(n_weights)


@pytest.mark.parametrize(
    ("patience", "delta", "n_run", "best"), [(1, 0, 3, 1), (2, 0, 6, 3), (2, 0.1, 4, 1)]
)
def test_early_stopping_waits_and_goes_back_to_the_best_epoch(patience, delta, n_run, best):
    inputs, labels = plant(90)
    values = {**HEADS["mix"], "states": "tiny", "epochs": 9, "patience": patience, "delta": delta}
    head = find_head("layer_weights")(parse_head(values, STATES, ""), "cpu")
    losses, epochs = iter([0.9, 0.5, 0.6, 0.45, 0.5, 0.5, 0.1]), []

    def logits(watched):
        epochs.append(head.dump()["dense.first.weight"].copy())
        return -(2 * labels[watched.places] - 1) * np.log(np.expm1(next(losses)))

    head.logits = logits
    head.fit(inputs, make_folds(labels, np.arange(90), 3, 0), 0)
    assert len(epochs) == n_run
    np.testing.assert_array_equal(head.dump()["dense.first.weight"], epochs[best])


def test_the_kernel_heads_agree_with_scikit_learn():
    inputs, labels = plant(120)
    labels = (labels ^ (np.arange(120) % 7 == 0))[:100]
    keep = np.concatenate([np.flatnonzero(labels == x)[:40] for x in (True, False)])
    models = {}
    for name in ("svm", "process"):
        options = parse_head({**HEADS[name], "states": "tiny"}, STATES, name)
        models[name] = find_head(options.kind)(options, "cpu")
        models[name].fit(inputs.take(keep), make_folds(labels[keep], keep, 3, 0), 0)
    table, gamma = models["svm"].sentences(inputs), models["svm"].arrays["gamma"].item()
    assert gamma == pytest.approx(1 / pdist(table[keep], "sqeuclidean").mean(), rel=0.02)
    margins = SVC(gamma=gamma).fit(table[keep], labels[keep]).decision_function(table)
    assert np.corrcoef(models["svm"].logits(inputs), margins)[0, 1] > 0.9999
    process = GaussianProcessClassifier(10 * RBF((2 * gamma) ** -0.5), optimizer=None)
    latent, _ = process.fit(table[keep], labels[keep]).latent_mean_and_variance(table)
    np.testing.assert_allclose(models["process"].logits(inputs), latent, atol=0.01)


def test_a_kernel_head_says_when_it_learns_from_part_of_a_corpus(caplog):
    options = parse_head({**HEADS["process"], "states": "tiny", "max_rows": 100}, STATES, "")
    inputs, labels = plant(300)
    head, out_of_fold = FoldedHead.fit(options, inputs, make_folds(labels, np.arange(300), 3, 0), 0)
    assert head.count_parameters() == 101
    assert roc_auc_score(labels, out_of_fold) > 0.72
    assert "learns from 100 of this fold's 200 rows" in caplog.text


def test_repeats_are_other_networks_whose_log_odds_are_averaged():
    inputs, labels = plant(90)
    options = parse_head({**HEADS["mix"], "states": "tiny", "repeats": 2}, STATES, "")
    folds = make_folds(labels, np.arange(90), 3, 0)
    head, out_of_fold = FoldedHead.fit(options, inputs, folds, 0)
    held_out = np.flatnonzero(folds.folds == 1)
    first, second = (model.logits(inputs.take(held_out)) for model in head.models[2:4])
    assert (first != second).all()
    np.testing.assert_allclose(out_of_fold[held_out], expit((first + second) / 2), atol=1e-6)
    assert head.count_parameters() == 2 * fit("mix", inputs, labels)[0].count_parameters()
    restored = FoldedHead.restore(options, head.dump())
    np.testing.assert_array_equal(restored.predict(inputs), head.predict(inputs))


def test_another_seed_gives_another_network():
    assert (fit("mix", *plant(90), seed=1)[1] != fit("mix", *plant(90))[1]).all()


def test_layer_weights_gather_on_the_layer_that_matters():
    weights = fit("mix", *plant())[0].describe()["layer_weights"]
    assert max(weights, key=weights.get) == "2"
    assert sum(weights.values()) == pytest.approx(1)


def test_importances_find_a_handcrafted_feature():
    inputs, _ = plant()
    shares = fit("trees", inputs, inputs.features[:, COLUMNS.index("political")] > 0)[0].describe()
    assert shares["importances"]["political"] > 0.8


def test_the_scaler_equals_numpy_and_silences_constant_dimensions():
    states = np.random.default_rng(0).normal(300, 40, (700, 2, 3)).astype(np.float16)
    states[:, 0, 0] = 7
    center, scale = fit_scaler(states)
    np.testing.assert_allclose(center, states.astype(float).mean(axis=0), rtol=1e-6)
    np.testing.assert_allclose(scale[1], 1 / states[:, 1].astype(float).std(axis=0), rtol=1e-6)
    assert scale[0, 0] == 0


def test_the_probe_ranks_rows_as_scikit_learns_ridge_does():
    inputs, labels = plant()
    options = parse_head({"kind": "ridge", "states": "tiny", "penalties": [5]}, STATES, "")
    folds = make_folds(labels, np.arange(300), 3, 0)
    model, training = FoldedHead.fit(options, inputs, folds, 0)[0].models[0], folds.folds != 0
    means = inputs.states.mean().astype(float)
    table = ((means - means[training].mean(axis=0)) / means[training].std(axis=0)).mean(axis=1)
    expected = Ridge(5).fit(table[training], labels[training]).predict(table)
    assert np.corrcoef(model.logits(inputs), expected)[0, 1] > 0.99999


def test_diverged_training_is_an_error():
    options = parse_head({**HEADS["mix"], "states": "tiny", "learning_rate": 1e30}, STATES, "")
    inputs, labels = plant(90)
    with pytest.raises(DeadpanError, match="lower its learning_rate"):
        FoldedHead.fit(options, inputs, make_folds(labels, np.arange(90), 3, 0), 0)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"kind": "os"}, "kind is 'os'. Use one of"),
        ({"kind": "ridge", "states": "other"}, 'states is "other". Use one of tiny'),
        ({"kind": "layer_weights", "epoch": 3}, 'unknown param "epoch". Did you mean "epochs"'),
        ({"kind": "layer_weights", "epochs": 0}, "epochs is 0"),
        ({"kind": "nextvlad", "layer": 2}, "Add the layer to its token_layers"),
        ({"kind": "nextvlad", "groups": 7}, "must divide"),
        ({"kind": "pair_cnn", "groups": 7}, "must divide"),
        ({"kind": "attention"}, "token states of layer 0"),
        ({"kind": "dual_lstm", "layers": [1, 3]}, "token states of layer 3"),
        ({"kind": "dual_lstm", "sides": ["response"]}, "reads the context and the response"),
        ({"kind": "lda", "sides": ["context"]}, "text alone"),
        ({"kind": "ridge", "sides": ["mask"]}, "has only"),
    ],
)
def test_bad_params_are_explained(values, message):
    with pytest.raises(DeadpanError, match=message):
        parse_head({"states": "tiny", **values}, STATES, "heads.mine")


@pytest.mark.parametrize("name", ["probe", "trees", "process", "ngrams", "lda", "dense"])
def test_a_head_learns_how_sure_the_soft_labels_are(name):
    inputs, labels = plant()
    folds = replace(make_folds(labels, np.arange(300), 3, 0), targets=0.05 + 0.4 * labels)
    options = parse_head({**HEADS[name], "states": "tiny"}, STATES, name)
    found = FoldedHead.fit(options, inputs, folds, 0)[1]
    # From the labels alone, the mean would be a half.
    assert found.mean() == pytest.approx(folds.targets.mean(), abs=0.05)
    assert roc_auc_score(labels, found) > 0.7
