import numpy as np
import pytest
import torch
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from deadpan.features import DeadpanError
from deadpan.features.arrays import HeldStates
from deadpan.features.handcrafted import COLUMNS
from deadpan.features.state_set import StateSet
from deadpan.pipeline.folded import FoldedHead
from deadpan.pipeline.folds import make_folds
from deadpan.pipeline.head import list_kinds, parse_head
from deadpan.pipeline.heads.nextvlad import NeXtVLAD
from deadpan.pipeline.inputs import Inputs
from deadpan.pipeline.layers import LayerMix
from deadpan.pipeline.scaling import fit_scaler
from deadpan.pipeline.stacker import Stacker, join_columns
from helpers import SMALL_HEADS

STATES = {"tiny": StateSet(encoder="none", token_layers=(1,))}
HEADS = {
    **SMALL_HEADS,
    "bilstm": {
        **SMALL_HEADS["vlad"],
        "bilstm": 4,
        "projection": None,
        "sides": ["context", "response"],
    },
}


def plant(n_rows=300, seed=0):
    """Make states in which layer 2's mean, and the last token, show the label."""
    rng = np.random.default_rng(seed)
    labels, arrays = rng.random(n_rows) < 0.5, {}
    for side in ("context", "response"):
        arrays[f"{side}/lengths"] = lengths = rng.integers(1, 7, n_rows)
        arrays[f"{side}/mean"] = rng.normal(size=(n_rows, 4, 8))
        arrays[f"{side}/tokens/1"] = rng.normal(size=(lengths.sum(), 8))
    arrays["response/mean"][:, 2, :3] += 12 * labels[:, None]
    arrays["response/mean"][:, 3] *= 1000
    arrays["response/tokens/1"][lengths.cumsum() - 1, 0] += 12 * labels - 6
    features = (rng.random((n_rows, len(COLUMNS))) < 0.2).astype(np.float32)
    held = HeldStates({n: a if "lengths" in n else a.astype(np.float16) for n, a in arrays.items()})
    return Inputs(held, features, np.arange(n_rows)), labels


def fit(name, inputs, labels, seed=0):
    options = parse_head({**HEADS[name], "states": "tiny"}, STATES, name)
    return FoldedHead.fit(options, inputs, make_folds(labels, np.arange(len(labels)), 3, 0), seed)


def test_every_kind_is_tested_here():
    assert {head["kind"] for head in HEADS.values()} == set(list_kinds())


@pytest.mark.parametrize("name", HEADS)
def test_a_head_learns_ignores_its_batch_and_survives_saving(name):
    head, out_of_fold = fit(name, *plant())
    assert roc_auc_score(plant()[1], out_of_fold) > 0.72
    fresh, labels = plant(100, seed=1)
    probabilities = head.predict(fresh)
    assert roc_auc_score(labels, probabilities) > 0.72
    alone = [head.predict(fresh.take(np.array([row])))[0] for row in range(10)]
    np.testing.assert_allclose(alone, probabilities[:10], atol=1e-5)
    restored = FoldedHead.restore(head.options, head.dump())
    np.testing.assert_array_equal(restored.predict(fresh), probabilities)


def test_shuffled_labels_give_chance():
    inputs, labels = plant(600)
    labels = np.random.default_rng(1).permutation(labels)
    heads = {name: fit(name, inputs, labels)[1] for name in SMALL_HEADS}
    folds = make_folds(labels, np.arange(600), 3, 0)
    _, stacked = Stacker.fit(join_columns(heads, inputs.features), folds, (1, 100))
    # The standard error of an AUC at chance is 0.024 here.
    for probabilities in (*heads.values(), stacked):
        assert abs(roc_auc_score(labels, probabilities) - 0.5) < 0.08


@pytest.mark.parametrize("name", SMALL_HEADS)
def test_a_folds_model_never_sees_its_held_out_rows(name):
    inputs, labels = plant(90)
    folds = make_folds(labels, np.arange(90), 3, 0)
    options = parse_head({**HEADS[name], "states": "tiny"}, STATES, name)
    before = FoldedHead.fit(options, inputs, folds, 0)[0].models[0].dump()
    inputs, _ = plant(90)
    is_held_out = folds.folds == 0
    inputs.states.mean()[is_held_out] += 5
    inputs.states.tokens(1)[np.repeat(is_held_out, inputs.lengths(["response"]))] += 5
    labels[is_held_out] ^= True
    after = FoldedHead.fit(options, inputs, folds, 0)[0].models[0].dump()
    np.testing.assert_equal(after, before)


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


def test_the_mix_is_a_softmax_weighted_sum():
    mix, states = LayerMix(3), torch.randn(2, 3, 4)
    mix.logits.data = torch.tensor([1.0, 2.0, 5.0]).log()
    expected = (states[:, 0] + 2 * states[:, 1] + 5 * states[:, 2]) / 8
    torch.testing.assert_close(mix(states), expected)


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


@torch.no_grad()
def test_nextvlad_equals_the_papers_equations():
    torch.manual_seed(0)
    n_groups, n_clusters, part = 3, 4, 4
    vlad, lengths = NeXtVLAD(6, 2, n_groups, n_clusters), torch.tensor([5, 2])
    tokens = torch.randn(7, 6)
    found = vlad(tokens, torch.arange(5) < lengths[:, None])
    w, b = vlad.assign.weight.view(n_groups, n_clusters, -1), vlad.assign.bias.view(n_groups, -1)
    for row, thread in enumerate(tokens.split([5, 2])):
        r = torch.zeros(n_clusters, part)
        for x in thread:
            x_dot = vlad.expand.weight @ x + vlad.expand.bias
            for g in range(n_groups):
                attention = torch.sigmoid(vlad.attend.weight[g] @ x_dot + vlad.attend.bias[g])
                total = sum(torch.exp(w[g, s] @ x_dot + b[g, s]) for s in range(n_clusters))
                for k in range(n_clusters):
                    assignment = torch.exp(w[g, k] @ x_dot + b[g, k]) / total
                    for i in range(part):
                        r[k, i] += (
                            attention * assignment * (x_dot[g * part + i] - vlad.centers[k, i])
                        )
        torch.testing.assert_close(found[row], r / r.norm(dim=1, keepdim=True))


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
    ],
)
def test_bad_params_are_explained(values, message):
    with pytest.raises(DeadpanError, match=message):
        parse_head({"states": "tiny", **values}, STATES, "heads.mine")
