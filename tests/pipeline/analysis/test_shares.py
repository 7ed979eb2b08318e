"""Samples that people really give. benchmarks/estimating.py also adapts a detector to each."""

import numpy as np
import pytest
from scipy.special import expit

from deadpan.pipeline.analysis.shares import Predicted, estimate_share
from deadpan.pipeline.metrics.error_rates import could_apply, list_rates, measure_rates

N_POSTS = 1000
SAMPLES = {
    "random": lambda logits, labels: np.arange(100),
    "repeated": lambda logits, labels: np.tile(np.arange(40), 10),
    "picked": lambda logits, labels: np.argsort(np.abs(logits))[:60],
    "flagged": lambda logits, labels: np.flatnonzero(logits > 0)[:60],
    "sarcastic": lambda logits, labels: np.flatnonzero(labels)[:60],
    "sincere": lambda logits, labels: np.flatnonzero(~labels)[:60],
}


def make_posts(seed, share=0.3):
    labels = (rng := np.random.default_rng(seed)).random(N_POSTS) < share
    return rng.normal(size=N_POSTS) + 1.5 * labels - 1.2, labels


def estimate(logits, labels, sample, is_learned=False):
    rows = np.concatenate([sample, np.arange(N_POSTS)])
    is_post = np.arange(len(rows)) >= len(sample)
    given, learned = np.where(is_post, np.nan, labels[rows]), ~is_post & is_learned
    # A detector is sure of what it has learned.
    probabilities = np.where(learned, labels[rows], expit(logits[rows]))
    predicted = Predicted(
        probabilities, probabilities > 0.5, logits[rows], is_post, given, rows, learned
    )
    return estimate_share(predicted, [], {})


@pytest.mark.parametrize("is_learned", [False, True])
@pytest.mark.parametrize("kind", SAMPLES)
def test_an_estimate_covers_the_truth_or_warns(kind, is_learned):
    covers, warns = [], []
    for logits, labels in map(make_posts, range(100)):
        found = estimate(logits, labels, SAMPLES[kind](logits, labels), is_learned)
        covers.append(found["low"] <= labels.mean() <= found["high"])
        warns.append(bool(found["warnings"]))
    assert np.logical_or(covers, warns).mean() >= 0.92
    assert np.mean(warns) <= 0.1 if kind in ("random", "repeated") else np.mean(warns) == 1


def test_a_sample_that_was_made_even_is_doubted():
    for logits, labels in (make_posts(seed, share=0.25) for seed in range(5)):
        even = np.r_[np.flatnonzero(labels)[:50], np.flatnonzero(~labels)[:50]]
        assert "exactly half" in estimate(logits, labels, even)["warnings"][0]


def test_ten_copies_of_a_sample_say_what_one_does():
    once, often = (estimate(*make_posts(0), np.tile(np.arange(40), n)) for n in (1, 10))
    assert often == once | {
        name: pytest.approx(once[name], abs=0.01) for name in ("share", "low", "high")
    }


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
