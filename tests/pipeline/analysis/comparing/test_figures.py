import statistics

import numpy as np
import pytest
from sklearn.metrics import f1_score, log_loss, roc_auc_score

from deadpan.pipeline.analysis.comparing.figures import Comparison


def simulate(rng, n_seeds, size=1, n_groups=400):
    """Equally good systems that share which groups are hard, and err alike within a group."""
    labels, is_hard = rng.random(n_groups) < 0.4, rng.random(n_groups) < 0.4
    groups, systems = np.repeat(np.arange(n_groups), size), []
    for n in n_seeds:
        is_wrong = (rng.random(n_groups) < 0.5) ^ (rng.random((n, n_groups)) < 0.1)
        systems.append((labels ^ (is_hard & is_wrong))[:, groups])
    return labels[groups], groups, systems


@pytest.mark.parametrize(
    ("measure", "n_seeds", "size"),
    [("f1", (1, 1), 1), ("f1", (1, 3), 4), ("sarcasm_f1", (1, 1), 2)],
)
def test_without_a_true_difference_the_test_rejects_3_to_7_percent(measure, n_seeds, size):
    rng, n_rejected = np.random.default_rng(0), 0
    for seed in range(800):
        labels, groups, systems = simulate(rng, n_seeds, size)
        comparison = Comparison(labels, labels, groups, 99, seed)
        n_rejected += comparison.compare(measure, dict(enumerate(systems)))[1]["p"] <= 0.05
    print(f"rejected {n_rejected / 800:.2%}")
    assert 0.03 <= n_rejected / 800 <= 0.07


@pytest.mark.parametrize("measure", ["f1", "roc_auc"])
def test_a_system_that_is_always_right_has_an_interval(measure):
    labels = np.arange(60) < 20
    run = labels[None] if measure == "f1" else labels[None] * 0.9
    found = Comparison(labels, labels, np.arange(60), 200, 0).compare(measure, {"a": run})["a"]
    assert (found["low"], found["high"]) == (round(0.025 ** (1 / 20), 4), 1)


@pytest.mark.parametrize(
    ("measure", "score"),
    [
        ("f1", lambda labels, run: f1_score(labels, run, average="macro")),
        ("sarcasm_f1", f1_score),
        ("roc_auc", roc_auc_score),
        ("cross_entropy", log_loss),
    ],
)
def test_means_and_deviations_over_unlike_numbers_of_seeds_are_scikit_learns(measure, score):
    rng = np.random.default_rng(0)
    labels = rng.random(300) < 0.3
    systems = [0.3 * labels + 0.7 * rng.random((n_seeds, 300)) for n_seeds in (2, 3, 1)]
    systems = [system > 0.5 for system in systems] if "f1" in measure else systems
    comparison = Comparison(labels, labels * 1.0, np.arange(300), 200, 0)
    first, second, third = comparison.compare(measure, dict(enumerate(systems))).values()
    reference, own = ([score(labels, run) for run in system] for system in systems[:2])
    expected = [statistics.mean(own), statistics.stdev(own), np.mean(own) - np.mean(reference)]
    assert [second[n] for n in ("value", "sd", "difference")] == pytest.approx(expected, abs=1e-4)
    assert list(map(float, second["by_seed"].split())) == pytest.approx(own, abs=1e-4)
    assert second["difference_low"] < second["difference"] < second["difference_high"]
    assert not first.keys() & {"difference", "p"}
    assert not third.keys() & {"sd", "by_seed"}
