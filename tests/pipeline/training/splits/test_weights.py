import numpy as np
import pytest

from deadpan.features.threads import Thread
from deadpan.pipeline.training.splits.mixing import balance


def test_balanced_labels_weigh_the_same_at_every_length_with_and_without_context():
    rng = np.random.default_rng(0)
    lengths, has_context = np.arange(900) % 3, rng.random(900) < 0.5
    labels = rng.random(900) < 0.05 + 0.2 * lengths + 0.3 * has_context
    rows = [Thread("", "x" * n, ("c",) * int(c)) for n, c in zip(lengths, has_context, strict=True)]
    weights = balance(rows, labels)
    assert weights.sum() == pytest.approx(900)
    for stratum in range(6):
        within = weights * (2 * lengths + has_context == stratum)
        assert within[labels].sum() == pytest.approx(within[~labels].sum())
        assert within.sum() > 0


def test_a_part_with_one_label_is_left_as_it_is():
    assert balance([Thread("", "a"), Thread("", "bb")], np.zeros(2, bool)).tolist() == [1, 1]
