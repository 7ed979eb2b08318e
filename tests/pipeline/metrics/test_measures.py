import numpy as np
import pytest
from scipy.special import expit, ndtr
from scipy.stats import binomtest
from sklearn.metrics import average_precision_score, f1_score, roc_auc_score

from deadpan.features.corpora.corpus import Corpus
from deadpan.features.tasks import Task
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.metrics.measures import measure_calibration, score
from deadpan.pipeline.metrics.wording import format_score
from deadpan.pipeline.params import PRESETS, StackParams, ThresholdParams, load_params
from deadpan.pipeline.training.data import TrainingData
from deadpan.pipeline.training.evaluation import make_evaluation
from deadpan.pipeline.training.stacking import stack
from deadpan.pipeline.training.thresholds import apply_rule, decide
from helpers import make_threads


def test_the_measures_are_scikit_learns_even_with_ties():
    rng = np.random.default_rng(0)
    labels = rng.random(300) < 0.2
    probabilities = expit(labels + rng.normal(size=300)).round(1)
    scores = score(labels, probabilities > 0.6, probabilities, n_resamples=50)
    expected = {
        "roc_auc": roc_auc_score(labels, probabilities),
        "pr_auc": average_precision_score(labels, probabilities),
        "sarcasm_f1": f1_score(labels, probabilities > 0.6),
        "flagged": (probabilities > 0.6).mean(),
        "sincere_flagged": (probabilities[~labels] > 0.6).mean(),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected, abs=1e-4)


def test_calibration_error_weighs_each_ranges_gap_by_its_rows():
    labels, probabilities = np.array([0, 0, 1, 1], bool), np.array([0.1, 0.1, 0.1, 1.0])
    assert measure_calibration(labels, probabilities) == pytest.approx(3 / 4 * (1 / 3 - 0.1))


def test_intervals_cover_the_truth_when_rows_come_in_groups():
    """Each group has its own share of sarcasm, and its own ease, which all its rows share."""
    rng, groups, hits = np.random.default_rng(0), np.repeat(np.arange(60), 15), []
    # A row's lead towards its label is normal, with a mean of 0.8 and a variance of 2.
    truth = {"f1": ndtr(0.8 / np.sqrt(2)), "roc_auc": ndtr(1.6 / 2)}
    for seed in range(300):
        labels = rng.random(900) < rng.beta(2, 2, 60)[groups]
        logits = (2 * labels - 1) * (0.8 + rng.normal(size=60)[groups] + rng.normal(size=900))
        found = score(labels, logits > 0, expit(logits), groups=groups, n_resamples=200, seed=seed)
        hits.append([found[f"{n}_low"] <= v <= found[f"{n}_high"] for n, v in truth.items()])
    print("coverage", np.mean(hits, axis=0))
    assert all(0.92 <= share <= 0.98 for share in np.mean(hits, axis=0))


def test_test_rows_are_resampled_by_group():
    labels, groups = np.arange(400) % 2 == 0, np.arange(400) // 20
    folds, probabilities = make_folds(labels, groups, 3, 0), np.tile(labels ^ (groups < 5), 2) * 1.0
    data = TrainingData(Corpus(make_threads(400), make_threads(400)), np.zeros((800, 0)), folds)
    params = load_params(PRESETS / "fast.yaml")
    evaluation = make_evaluation(data, labels.tolist(), labels, groups, groups < 0, params)
    scores = evaluation.score(probabilities, probabilities > 0.5)
    assert scores["test"] == scores["cv"]
    assert scores["test"]["f1_high"] - scores["test"]["f1_low"] > 0.3


def test_a_score_from_one_sarcastic_row_is_marked_and_its_interval_wide():
    labels = np.arange(100) == 0
    scores = score(labels, np.zeros(100, bool), np.full(100, 0.1))
    assert (scores["sarcastic_rows"], scores["few_rows"]) == (1, True)
    assert scores["f1_high"] > 0.7
    assert format_score(scores).endswith("*")


@pytest.mark.parametrize("n_copies", [1, 5])
def test_an_interval_of_no_width_gets_the_exact_bound_for_the_groups_that_it_rests_on(n_copies):
    groups = np.arange(60).repeat(n_copies)
    labels = groups < 20
    scores = score(labels, labels, labels * 0.9, groups=groups, n_resamples=200)
    least = pytest.approx(binomtest(20, 20).proportion_ci().low, abs=1e-4)
    for name in ("sarcasm_precision", "sarcasm_recall", "f1", "roc_auc", "pr_auc"):
        assert (scores[f"{name}_low"], scores[f"{name}_high"]) == (least, 1)
    most = pytest.approx(binomtest(0, 40).proportion_ci().high, abs=1e-4)
    assert (scores["sincere_flagged_low"], scores["sincere_flagged_high"]) == (0, most)
    no_flag = score(labels, groups < 0, labels * 0.9, groups=groups, n_resamples=200)
    assert no_flag["sarcasm_precision_high"] == 1


def test_several_classes_that_are_all_right_have_an_interval():
    labels, task = np.arange(60)[:, None] % 3 == np.arange(3), Task("multiclass", ("a", "b", "c"))
    scores = score(labels, labels, labels * 1.0, n_resamples=200, task=task)
    assert scores["f1_low"] == pytest.approx(binomtest(20, 20).proportion_ci().low, abs=1e-4)


def test_a_threshold_for_the_sarcastic_class_is_lower_and_serves_it_better():
    rng = np.random.default_rng(0)
    labels = rng.random(5000) < 0.15
    probabilities = expit(0.6 * labels + rng.normal(size=5000))
    folds = make_folds(labels, np.arange(5000) // 50, 3, 0)
    rules = [ThresholdParams.model_validate(name) for name in ("macro_f1", "sarcasm_f1")]
    macro, own = (apply_rule(folds, probabilities, rule) for rule in rules)
    assert own < macro
    assert f1_score(labels, probabilities >= own) > f1_score(labels, probabilities >= macro)


def test_the_stacker_is_scikit_learns_weighted_regression():
    from sklearn.linear_model import LogisticRegression

    rng = np.random.default_rng(0)
    labels = rng.random(300) < 0.3
    table = labels[:, None] + rng.normal(size=(300, 2))
    folds = make_folds(labels, np.arange(300) // 5, 3, 0)
    folds.weights[:] = rng.random(300) + 2 * labels
    stacked = stack(
        {"head:a": table[:, 0], "feature:b": table[:, 1]}, folds, StackParams(penalties=(5,))
    )
    model = LogisticRegression(C=1 / 5, tol=1e-10).fit(table, labels, folds.weights)
    found = stacked.stacker.predict({"head:a": table[:, 0], "feature:b": table[:, 1]})
    np.testing.assert_allclose(found, model.predict_proba(table)[:, 1], atol=1e-3)


def test_with_one_common_class_the_rule_beats_both_the_likeliest_class_and_even_classes():
    rng, shares = np.random.default_rng(0), np.array([0.86, 0.08, 0.06])
    classes = rng.choice(3, 6000, p=shares)
    labels, task = classes[:, None] == np.arange(3), Task("multiclass", ("a", "b", "c"))
    # Each class shifts one normal variable by 1, so these are the true probabilities.
    odds = np.exp(rng.normal(labels)) * shares
    probabilities = odds / odds.sum(axis=1, keepdims=True)
    folds = make_folds(labels, np.arange(6000), 3, 0, classes, task)
    ours, *others = (
        f1_score(classes, each.argmax(axis=1), average="macro")
        for each in (decide(folds, probabilities, task=task), probabilities, probabilities / shares)
    )
    assert ours > max(others) + 0.03


def test_a_label_that_was_not_learned_goes_to_few_rows():
    rng, task = np.random.default_rng(0), Task("multilabel", tuple("abcdef"))
    labels = rng.random((3000, 6)) < 0.01
    folds = make_folds(labels, np.arange(3000), 3, 0, labels.any(axis=1), task)
    assert decide(folds, rng.random((3000, 6)) / 50, task=task).mean(axis=0).max() < 0.06
