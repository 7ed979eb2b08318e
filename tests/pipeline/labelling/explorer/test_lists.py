"""Neighbours, doubtful labels and the posts most worth labelling."""

import numpy as np
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from deadpan.pipeline.labelling.explorer.lists import (
    choose_worth_labelling,
    find_neighbours,
    measure_doubt,
    measure_margins,
    rank_mistakes,
    shuffle_by_text,
)
from deadpan.pipeline.labelling.explorer.posts import standardize


def test_neighbours_are_the_others_with_the_highest_cosines():
    vectors = standardize(np.random.default_rng(0).normal(size=(60, 8)))
    asked, among = np.array([3, 20, 55]), np.arange(2, 40)
    rows, cosines = find_neighbours(vectors, asked, among)
    for n, row in enumerate(asked):
        others = sorted(set(among) - {row}, key=lambda other: -vectors[row] @ vectors[other])
        assert rows[n].tolist() == others[:10]
        assert cosines[n] == pytest.approx(vectors[others[:10]] @ vectors[row], abs=1e-5)


def test_a_post_among_many_copies_is_not_its_own_neighbour():
    every = np.arange(30)
    rows, _ = find_neighbours(np.ones((30, 4)) / 2, every, every)
    assert rows.shape == (30, 10)
    assert not (rows == every[:, None]).any()


def test_mistakes_are_ranked_by_their_distance_from_the_threshold():
    probabilities = np.array([0.35, 0.9, 0.05, 0.99, 0.01])
    margins = measure_margins(probabilities, 0.3)
    ranked = rank_mistakes(np.array([0, 0, 1, -1, 0]), probabilities >= 0.3, margins)
    assert ranked.tolist() == [1, 2, 0]


def test_doubt_needs_both_the_models_and_the_neighbours():
    labels, margins = np.array([0, 0, 0, 1]), logit(np.array([0.8, 0.8, 0.4, 0.1]))
    neighbours = np.array([[1, 1, 1, 0], [1, 1, 0, 0], [1, 1, 1, 1], [0, 0, 0, 0]])
    doubts = measure_doubt(labels, margins, neighbours, 0.5)
    assert doubts == pytest.approx([(0.8 * 0.75) ** 0.5, 0, 0, 0.9**0.5])


def test_a_rare_class_is_not_outvoted_for_being_rare():
    # Three in ten is three times the share of sarcasm among all rows.
    neighbours = np.array([[1] * 3 + [0] * 7] * 2)
    doubts = measure_doubt(np.array([1, 0]), np.array([-2.0, 2.0]), neighbours, 0.1)
    assert (doubts > 0).tolist() == [False, True]


def test_flipped_labels_come_first_though_the_classes_overlap():
    rng, every = np.random.default_rng(0), np.arange(2000)
    truth, is_flipped = every % 2, rng.permutation(2000) < 100
    vectors = standardize(rng.normal(size=(2000, 16)) + 0.4 * truth[:, None])
    labels = truth ^ is_flipped
    margins = cross_val_predict(LogisticRegression(), vectors, labels, method="decision_function")
    near = labels[find_neighbours(vectors, every, every).rows]
    top = np.argsort(-measure_doubt(labels, margins, near, labels.mean()))[:100]
    assert is_flipped[top].mean() >= 3 * 0.05


def test_posts_worth_labelling_are_uncertain_and_unlike_each_other():
    rng, topics = np.random.default_rng(0), np.arange(1000) // 5
    vectors = rng.normal(size=(200, 32))[topics] + 1e-3 * rng.normal(size=(1000, 32))
    margins = np.linspace(0, 5, 1000) * (-1) ** np.arange(1000)
    chosen = choose_worth_labelling(vectors, margins, np.arange(5, 1000))
    assert topics[chosen].tolist() == list(range(1, 51))
    typical = choose_worth_labelling(np.array([[0.0], [5], [6], [20]]), margins, np.arange(4), 1)
    assert typical.tolist() == [2]
    assert choose_worth_labelling(vectors, margins, np.arange(0)).tolist() == []
    assert choose_worth_labelling(np.ones((20, 4)), margins, np.arange(20)).tolist() == [0]


def test_the_random_order_outlasts_edits_and_favours_no_place():
    names = np.arange(2000).astype(str)
    order = names[shuffle_by_text(names)]
    assert names[500:][shuffle_by_text(names[500:])].tolist() == [n for n in order if int(n) >= 500]
    assert order[:200].astype(int).mean() == pytest.approx(1000, abs=100)
