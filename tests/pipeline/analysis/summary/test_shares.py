"""Samples that people really give."""

import numpy as np
import pytest
from scipy.special import expit

from deadpan.pipeline.analysis.summary.shares import Estimator, Predicted
from deadpan.pipeline.metrics.error_rates import Rates, could_apply, list_rates, measure_rates

N_POSTS = 1000
SAMPLES = {
    "random": lambda logits, labels: np.arange(100),
    "picked": lambda logits, labels: np.argsort(np.abs(logits))[:60],
    "flagged": lambda logits, labels: np.flatnonzero(logits > 0)[:60],
    "sarcastic": lambda logits, labels: np.flatnonzero(labels)[:60],
}


def make_posts(seed, share=0.3):
    labels = (rng := np.random.default_rng(seed)).random(N_POSTS) < share
    return rng.normal(size=N_POSTS) + 1.5 * labels - 1.2, labels


def predict(logits, labels, sample, is_learned=False, strata=None):
    is_sampled = np.isin(places := np.arange(len(logits)), sample)
    given, learned = np.where(is_sampled, labels, np.nan), is_sampled & is_learned
    # A detector is sure of what it has learned.
    probabilities = np.where(learned, labels, expit(logits))
    strata = np.zeros((len(logits), 0)) if strata is None else strata
    return Predicted(probabilities, probabilities > 0.5, logits, strata, given, places, learned)


def covers(found, labels):
    return found["low"] <= labels.mean() <= found["high"]


@pytest.mark.parametrize("is_learned", [False, True])
@pytest.mark.parametrize("kind", SAMPLES)
def test_only_a_random_sample_gives_an_estimate(kind, is_learned):
    given = []
    for logits, labels in map(make_posts, range(100)):
        posts = predict(logits, labels, SAMPLES[kind](logits, labels), is_learned)
        if (found := Estimator(posts, []).estimate(slice(None)))["share"] is not None:
            given.append(covers(found, labels))
    assert (len(given) >= 90 and np.mean(given) >= 0.93) if kind == "random" else not given


def test_a_sample_that_was_made_even_is_not_used():
    for logits, labels in (make_posts(seed, share=0.25) for seed in range(5)):
        even = np.r_[np.flatnonzero(labels)[:50], np.flatnonzero(~labels)[:50]]
        assert "exactly half" in Estimator(predict(logits, labels, even), []).warnings[0]


def test_a_sample_without_sarcasm_comes_with_a_warning():
    logits, labels = make_posts(0, share=0.02)
    posts = predict(logits, labels, np.flatnonzero(~labels)[:60])
    assert "none of the 60 labels" in Estimator(posts, []).warnings[0]


def test_ten_copies_of_a_sample_say_what_one_does():
    once = predict(*make_posts(0), np.arange(40))
    often = once.take(np.r_[np.tile(np.arange(40), 9), np.arange(N_POSTS)])
    once, often = (Estimator(posts, []).estimate(slice(None)) for posts in (once, often))
    assert often["labelled"] == 40
    assert (often["low"], often["high"]) == pytest.approx((once["low"], once["high"]), abs=0.02)


def test_labels_of_one_period_say_nothing_of_all_periods():
    weeks = np.arange(N_POSTS) // 250
    estimator = Estimator(predict(*make_posts(0), np.arange(100), strata=weeks[:, None]), [])
    assert estimator.estimate(weeks == 0)["method"] == "labels"
    assert estimator.estimate(weeks == 1)["share"] is None
    assert "their share of the labels" in estimator.estimate(slice(None))["warnings"][0]


@pytest.mark.parametrize("n_flagged", [7, 20, 33])
def test_error_rates_that_leave_the_share_open_give_none(n_flagged):
    posts = predict(np.where(np.arange(100) < n_flagged, 1.0, -1.0), np.zeros(100), [])
    known = [Rates(0.17, 2500, 0.06, 2200), Rates(0.3, 870, 0.1, 2600), Rates(0.47, 230, 0.23, 850)]
    found = Estimator(posts, known).estimate(slice(None))
    assert (found["share"], found["low"], found["high"], found["method"]) == (None, 0, 1, "none")


def simulate_cells(seed, n_labels):
    """Say of each interval that is given for 8 cells of 250 posts whether it covers the truth."""
    rng, cells = np.random.default_rng(seed), np.arange(2000) // 250
    labels, skill = rng.random(2000) < rng.uniform(0.03, 0.5, 8)[cells], rng.uniform(0.75, 3)
    logits = rng.normal(size=2000) + skill * (labels - 0.5)
    other = np.arange(600) < 300
    scores = rng.normal(size=600) + skill * (other - 0.5)
    posts = predict(logits, labels, rng.permutation(2000)[:n_labels], strata=cells[:, None])
    estimator = Estimator(posts, [measure_rates(other, scores > 0, scores)])
    found = {cell: estimator.estimate(cells == cell) for cell in range(8)}
    return [covers(f, labels[cells == c]) for c, f in found.items() if f["share"] is not None]


@pytest.mark.parametrize("n_labels", [0, 100, 300])
def test_the_intervals_that_are_given_for_groups_cover_the_truth(n_labels):
    given = [covered for seed in range(100) for covered in simulate_cells(seed, n_labels)]
    assert len(given) > 300
    assert np.mean(given) >= 0.93


def test_error_rates_apply_at_another_share_but_not_from_picked_posts():
    (logits, labels), posts = make_posts(0), make_posts(1, share=0.7)[0]
    samples = np.arange(200), np.argsort(np.abs(logits))[:200]
    rates = [measure_rates(labels[rows], logits[rows] > 0, logits[rows]) for rows in samples]
    assert [could_apply(each, posts) for each in rates] == [True, False]
    assert measure_rates(labels[:40], logits[:40] > 0, logits[:40]) is None


def test_an_earlier_releases_adapted_scores_give_no_rates():
    scores = {"rows": 200, "sarcastic_rows": 90, "sarcasm_recall": 0.7, "sincere_flagged": 0.2}
    assert [rates[:4] for rates in list_rates(scores)] == [(0.7, 90, 0.2, 110)]
    assert list_rates(scores | {"before": scores}) == []
