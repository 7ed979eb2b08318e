from dataclasses import replace

import numpy as np
from sklearn.linear_model import Ridge

from deadpan.pipeline.heads.folds import Folds
from deadpan.pipeline.heads.kinds.ridge import fit_ridge


def test_left_out_values_are_those_of_refitting_without_each_group():
    rng = np.random.default_rng(0)
    table, targets, weights = rng.normal(size=(40, 4)), rng.normal(size=40), rng.random(40) + 0.1
    groups = rng.permutation(np.repeat(np.arange(9), [1, 1, 2, 2, 3, 3, 4, 12, 12]))
    rows = replace(Folds.of(targets > 0, groups, groups), weights=weights)
    found, intercept, left_out = fit_ridge(table, targets, rows, [3])
    whole = Ridge(3).fit(table, targets, weights)
    np.testing.assert_allclose(table @ found + intercept, whole.predict(table))
    for others, members in rows:
        model = Ridge(3).fit(table[others], targets[others], weights[others])
        np.testing.assert_allclose(left_out[members], model.predict(table[members]))


def test_copies_within_a_group_do_not_talk_the_penalty_down():
    rng, groups = np.random.default_rng(0), np.arange(200) // 5
    table, signs = rng.normal(size=(40, 60))[groups], rng.choice([-1.0, 1.0], 40)[groups]
    sizes = [
        np.linalg.norm(fit_ridge(table, signs, Folds.of(signs > 0, g, g), [0.1, 1e5])[0])
        for g in (groups, np.arange(200))
    ]
    assert sizes[0] < sizes[1] / 10
