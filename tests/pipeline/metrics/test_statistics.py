import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn import metrics

from deadpan.features import DeadpanError
from deadpan.pipeline.heads.folds import Folds, halve, make_folds
from deadpan.pipeline.metrics.measures import score
from deadpan.pipeline.params import StackParams
from deadpan.pipeline.training.stacking import stack
from deadpan.pipeline.training.thresholds import choose_threshold


def simulate(n_rows, share, seed):
    """Return labels, and the log-odds that an ideal model gives from one noisy cue."""
    rng = np.random.default_rng(seed)
    labels = rng.random(n_rows) < share
    return labels, logit(share) + 1.2 * rng.normal(1.2 * labels - 0.6)


def test_folds_keep_groups_together_and_labels_even():
    labels, groups = np.arange(1000) < 200, np.random.default_rng(0).integers(400, size=1000)
    folds = make_folds(labels, groups, 5, 0)
    for training, held_out in folds:
        assert not set(groups[training]) & set(groups[held_out])
        assert labels[held_out].mean() == pytest.approx(0.2, abs=0.03)


def test_labels_that_cannot_be_split_are_explained():
    with pytest.raises(DeadpanError, match="none of the 20 training rows is not sarcastic"):
        make_folds(np.ones(20, bool), np.arange(20), 5, 0)
    with pytest.raises(DeadpanError, match=r"2 group.*fewer than the 5 folds"):
        make_folds(np.arange(20) < 10, np.arange(20) // 5, 5, 0)


def test_scores_equal_scikit_learns():
    labels, logits = simulate(500, 0.3, 0)
    found = score(labels, logits > 0, expit(logits))
    for prefix, average in (("", "macro"), ("sarcasm_", "binary")):
        expected = metrics.precision_recall_fscore_support(labels, logits > 0, average=average)
        names = [prefix + name for name in ("precision", "recall", "f1")]
        assert [found[name] for name in names] == pytest.approx(expected[:3], abs=1e-4)
    assert found["brier"] == pytest.approx(
        metrics.brier_score_loss(labels, expit(logits)), abs=1e-4
    )
    assert found["pr_auc"] == pytest.approx(
        metrics.average_precision_score(labels, logits), abs=1e-4
    )


def test_intervals_cover_the_true_score_and_respect_groups():
    labels, logits = simulate(400_000, 0.5, 0)
    truth, n_covered = metrics.f1_score(labels, logits > 0, average="macro"), 0
    for seed in range(1, 201):
        labels, logits = simulate(300, 0.5, seed)
        found = score(labels, logits > 0, expit(logits), n_resamples=500)
        n_covered += found["f1_low"] <= truth <= found["f1_high"]
    assert 180 <= n_covered <= 198
    copies = np.repeat(np.arange(300), 9)
    grouped = score(labels[copies], logits[copies] > 0, expit(logits[copies]), groups=copies)
    assert grouped["f1_low"] == pytest.approx(found["f1_low"], abs=0.01)


def test_with_few_positives_the_chosen_threshold_beats_one_half():
    labels, logits = simulate(2000, 0.1, 0)
    threshold = choose_threshold(labels, expit(logits))
    labels, logits = simulate(20_000, 0.1, 1)
    for average in ("macro", "binary"):
        chosen, half = (
            metrics.f1_score(labels, expit(logits) >= t, average=average) for t in (threshold, 0.5)
        )
        assert chosen > half + 0.03


def test_the_stacker_calibrates_an_overconfident_head_and_ignores_noise():
    labels, logits = simulate(6000, 0.2, 0)
    columns = {"loud": 4 * logits + 3, "noise": np.random.default_rng(1).normal(size=6000)}
    stacker, out_of_fold, _ = stack(
        columns, make_folds(labels, np.arange(6000), 5, 0), StackParams()
    )
    assert np.abs(out_of_fold - expit(logits)).mean() < 0.02
    assert stacker.terms["loud"].weight == pytest.approx(0.25, abs=0.03)
    assert stacker.terms["noise"].weight == pytest.approx(0, abs=0.08)


@pytest.mark.parametrize("method", ["logistic", "weighted_mean", "vote"])
def test_the_stackers_own_predictions_are_out_of_fold(method):
    labels, logits = simulate(300, 0.5, 0)
    folds = make_folds(labels, np.arange(300), 3, 0)
    columns = {"head:a": logits, "head:b": logits + simulate(300, 0.5, 1)[1]}
    before = stack(columns, folds, StackParams(method=method)).probabilities
    flipped = Folds.of(labels ^ (folds.folds == 0), folds.groups, folds.folds)
    after = stack(columns, flipped, StackParams(method=method)).probabilities
    assert (before == after)[folds.folds == 0].all()
    assert (before != after)[folds.folds != 0].mean() > 0.9


def make_heads(noises):
    labels, logits = simulate(2000, 0.5, 0)
    rng = np.random.default_rng(1)
    columns = {
        f"head:{n}": logits + noise * rng.normal(size=2000) for n, noise in enumerate(noises)
    }
    return columns | {"feature:label": labels * 1.0}, make_folds(
        labels[:1500], np.arange(1500), 3, 0
    )


def test_the_weighted_mean_weighs_heads_by_their_f1_and_reads_no_feature():
    columns, folds = make_heads([0, 5])
    stacker, probabilities, _ = stack(columns, folds, StackParams(method="weighted_mean"))
    good, poor = columns["head:0"], columns["head:1"]
    f1 = [metrics.f1_score(folds.labels, c[:1500] > 0, average="macro") for c in (good, poor)]
    weight = stacker.terms["head:0"].weight
    assert weight == pytest.approx(f1[0] / sum(f1), abs=0.01)
    expected = expit(weight * good + (1 - weight) * poor)
    np.testing.assert_allclose(probabilities[1500:], expected[1500:], atol=1e-9)


def test_a_vote_follows_the_majority_and_a_tie_the_surer_head():
    columns, folds = make_heads([1, 1, 1])
    stacker, _, decisions = stack(columns, folds, StackParams(method="vote"))
    votes = sum(columns[f"head:{n}"] > stacker.terms[f"head:{n}"].center for n in range(3))
    assert (decisions == (votes >= 2))[1500:].all()
    columns, folds = make_heads([1, 1])
    stacker = stack(columns, folds, StackParams(method="vote")).stacker
    tied = {"head:0": np.array([5, 2]), "head:1": np.array([-2, -5]), "feature:label": np.zeros(2)}
    assert (stacker.predict(tied) >= stacker.threshold).tolist() == [True, False]


def test_with_halves_the_stacker_learns_only_from_rows_that_the_heads_do_not():
    labels, logits = simulate(600, 0.5, 0)
    folds = halve(make_folds(labels, np.arange(600) // 2, 3, 0), 0)
    assert (folds.weights == 0).mean() == pytest.approx(0.5, abs=0.02)
    assert (folds.weights[::2] == folds.weights[1::2]).all()
    before = stack({"head:a": logits}, folds, StackParams()).stacker
    after = stack({"head:a": np.where(folds.weights, 0, logits)}, folds, StackParams()).stacker
    assert before.terms == after.terms
    with pytest.raises(DeadpanError, match=r"set split\.halves to false"):
        halve(make_folds(np.arange(8) < 4, np.arange(8), 3, 0), 0)
