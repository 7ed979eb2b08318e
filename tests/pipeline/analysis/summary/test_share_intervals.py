import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest

from deadpan.pipeline.analysis.summary.shares import estimate_with_labels, estimate_without_labels
from deadpan.pipeline.metrics.error_rates import Rates


def simulate(share, separation, n_runs=1000):
    """Return the intervals from 100 labels among 2,100 posts, for a miscalibrated detector."""
    rng, found = np.random.default_rng(0), []
    for _ in range(n_runs):
        labels = rng.random(2100) < share
        predicted = expit(1.5 * (rng.normal(size=2100) + separation * labels) - 1)
        found.append(estimate_with_labels(labels[:100], predicted[:100], predicted[100:]))
    return np.array(found)


@pytest.mark.parametrize("separation", [0, 1, 3])
@pytest.mark.parametrize("share", [0.02, 0.05, 0.1, 0.2, 0.5])
def test_the_interval_from_100_labels_covers_the_truth(share, separation):
    _, low, high = simulate(share, separation).T
    assert 0.92 <= ((low <= share) & (share <= high)).mean() <= 0.99


def test_a_good_detector_shortens_the_interval():
    blind, good = (np.diff(simulate(0.3, s, 100)[:, 1:]).mean() for s in (0, 3))
    assert good < 0.7 * blind


def test_with_every_post_labelled_it_is_wilsons_interval():
    labels = np.arange(50) < 7
    expected = binomtest(7, 50).proportion_ci(method="wilson")
    found = estimate_with_labels(labels, np.linspace(0, 1, 50), np.zeros(0))
    assert found == pytest.approx((0.14, expected.low, expected.high))


def test_without_labels_the_flagged_share_is_corrected_for_the_error_rates():
    # A tenth is sarcastic: 0.1 * 0.7 + 0.9 * 0.2 = 0.25 is flagged.
    is_flagged = np.arange(4000) < 1000
    alike = estimate_without_labels(is_flagged, [Rates(0.7, 5000, 0.2, 5000)])
    unlike = [Rates(0.7, 5000, 0.1, 5000), Rates(0.7, 5000, 0.3, 5000)]
    wide = estimate_without_labels(is_flagged, unlike)
    assert alike.value == wide.value == pytest.approx(0.1)
    assert wide.low < 0.05 < alike.low < alike.high < 0.15 < wide.high


@pytest.mark.parametrize(
    "rates",
    [Rates(0.2, 500, 0.3, 500), Rates(0.3, 30, 0.2, 30), Rates(0.9, 500, 0.5, 500)],
    ids=["recall is lower", "recall is not clearly higher", "too few are flagged"],
)
def test_a_correction_without_meaning_is_refused(rates):
    assert estimate_without_labels(np.arange(4000) < 1000, [rates]) is None
