import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from deadpan.pipeline.metrics.significance import Paired, correct_p_values


def simulate(rng, errors, n_groups=150, size=1, n_seeds=1):
    """Systems that share which groups are hard, and err alike on all rows of a group."""
    labels, is_hard = rng.random(n_groups) < 0.4, rng.random(n_groups) < 0.4
    own = [rng.random(n_groups) < error for error in errors]
    runs = [labels ^ (is_hard & (o ^ (rng.random((n_seeds, n_groups)) < 0.1))) for o in own]
    groups = np.repeat(np.arange(n_groups), size)
    return labels[groups], [run[:, groups] for run in runs], groups


@pytest.mark.parametrize(("size", "n_seeds"), [(1, 1), (5, 1), (1, 3)])
def test_equal_systems_differ_no_more_often_than_the_level_allows(size, n_seeds):
    rng, p_values = np.random.default_rng(0), []
    for seed in range(600):
        labels, runs, groups = simulate(rng, [0.5, 0.5], size=size, n_seeds=n_seeds)
        p_values.append(Paired(labels, *runs, groups).test(199, seed))
    # The standard error of a rate of 0.05 is 0.009 here.
    assert 0.02 < np.mean(np.array(p_values) <= 0.05) < 0.068


def test_the_correction_holds_the_rate_over_a_whole_study():
    rng, raw, corrected = np.random.default_rng(0), [], []
    for seed in range(200):
        labels, runs, groups = simulate(rng, [0.5] * 7)
        p_values = [Paired(labels, run, runs[0], groups).test(499, seed) for run in runs[1:]]
        raw.append(min(p_values) <= 0.05)
        corrected.append(min(correct_p_values(p_values)) <= 0.05)
    assert np.mean(corrected) <= 0.07 < 0.12 < np.mean(raw)


def test_a_real_difference_is_found_and_measured():
    labels, runs, groups = simulate(np.random.default_rng(0), [0.3, 0.6], 1000, n_seeds=2)
    pair = Paired(labels, *runs, groups)
    own, lead = pair.estimate(500, 0)
    first, second = (np.mean([f1_score(labels, d, average="macro") for d in run]) for run in runs)
    assert (own.value, lead.value) == pytest.approx((first, first - second))
    assert 0 < lead.low < lead.value < lead.high
    assert pair.test(999, 0) == 0.001
    assert Paired(labels, runs[0], runs[0], groups).test(999, 0) == 1


def test_on_balanced_rows_it_is_mcnemars_exact_test():
    labels, rows = np.arange(2000) % 2 == 0, np.arange(2000)
    first, second = labels ^ (rows < 20), labels ^ ((rows >= 20) & (rows < 52))
    found = Paired(labels, first[None], second[None], rows).test(20_000, 0)
    assert binomtest(19, 52).pvalue < found < binomtest(20, 52).pvalue + 0.01


def test_holms_correction_on_paper():
    assert correct_p_values([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
