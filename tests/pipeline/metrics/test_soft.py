from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cityblock
from scipy.stats import entropy

from deadpan.pipeline.metrics.measures import estimate_mean, score
from deadpan.pipeline.metrics.significance import permute_differences
from deadpan.pipeline.metrics.wording import tabulate_measures


def test_the_soft_measures_compare_two_distributions_as_scipy_does():
    soft, said = np.random.default_rng(0).random((2, 60))
    scores = score(soft > 0.5, said > 0.5, said, soft_labels=soft, n_resamples=200)
    pairs = [([1 - s, s], [1 - p, p]) for s, p in zip(soft, said, strict=True)]
    crossed = np.mean([entropy(truth) + entropy(truth, guess) for truth, guess in pairs])
    assert scores["cross_entropy"] == pytest.approx(crossed, abs=1e-4)
    assert scores["manhattan"] == pytest.approx(np.mean([cityblock(*p) for p in pairs]), abs=1e-4)
    assert scores["manhattan_low"] < scores["manhattan"] < scores["manhattan_high"]
    hard = score(soft > 0.5, said > 0.5, said, soft_labels=soft.round(), n_resamples=200)
    header, first, second = tabulate_measures({"soft": scores, "hard": hard}, "")
    assert header[-2:] == ["cross-entropy", "Manhattan distance"]
    assert (first[-1][:5], second[-1]) == (f"{scores['manhattan']:.3f}", "")


def test_copies_of_a_row_in_its_group_do_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=100)
    copied = estimate_mean(values.repeat(5), np.arange(100).repeat(5), 2000, 0)
    assert copied.high - copied.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)


def test_the_permutation_test_approaches_the_exact_one():
    differences, groups = np.random.default_rng(1).normal(0.3, size=16), np.arange(16) // 2
    sums = differences.reshape(8, 2).sum(axis=1)
    exact = np.mean(
        abs(np.array(list(product((-1, 1), repeat=8))) @ sums) >= abs(sums.sum()) - 1e-9
    )
    assert permute_differences(differences, groups, 4000, 0) == pytest.approx(exact, abs=0.02)
    assert permute_differences(0 * differences, groups, 99, 0) == 1
