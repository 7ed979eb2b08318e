import random
from dataclasses import replace

import numpy as np
import pytest

from deadpan.features.corpora.corpus import Corpus
from deadpan.features.corpora.parts import CorpusParams
from deadpan.features.threads import Thread
from deadpan.pipeline.params import PRESETS, Params, read_yaml
from deadpan.pipeline.training.splits.assignment import assign_folds
from deadpan.pipeline.training.splits.holdout import choose_test_rows, draw_groups

PARAMS = CorpusParams(name="files", train="posts.csv")
STOCK = ["lol", "Thanks!", "This.", "I couldn't agree more", "Thank you so much for sharing this"]


def make_forum(n_conversations, n_replies, stock=0.0, seed=0):
    rng = random.Random(seed)

    def write():
        return f"{rng.getrandbits(48):x}"

    return [
        Thread(write(), rng.choice(STOCK) if rng.random() < stock else write(), (root,), n % 2 == 0)
        for root in [write() for _ in range(n_conversations)]
        for n in range(n_replies)
    ]


def hold(rows, seed=0):
    is_test = choose_test_rows(Corpus(rows, []), PARAMS, seed)
    return {row.id for row, chosen in zip(rows, is_test, strict=True) if chosen}


def make_folds(rows):
    params = Params.parse(read_yaml(PRESETS / "fast.yaml") | {"corpus": PARAMS}, "params")
    return assign_folds(Corpus(rows, []), np.array([row.label for row in rows]), params)


@pytest.mark.parametrize("stock", [0, 0.03, 0.1])
def test_stock_replies_leave_the_holdout_its_share_and_a_new_row_leaves_it_in_place(stock):
    rows = make_forum(100, 40, stock)
    held = hold(rows)
    assert 0.14 <= len(held) / len(rows) <= 0.26
    assert len(held) % 40 == 0
    assert len(held & hold([Thread("new", "lol", rows[-1].context, True), *rows])) >= 0.95 * len(
        held
    )


def test_the_share_holds_for_every_seed():
    groups, names = np.arange(4000) // 40, list(map(str, range(100)))
    shares = [draw_groups(groups, names, 0.2, seed).mean() for seed in range(200)]
    assert (min(shares), max(shares)) == (0.15, 0.25)


def test_rows_keep_their_places_as_a_corpus_doubles_or_is_reordered():
    rows = make_forum(1000, 1)
    assert hold(rows) == hold((rows + make_forum(1000, 1, seed=1))[::-1]) & {r.id for r in rows}
    assert hold(rows) != hold(rows, seed=1)


def test_one_huge_conversation_stays_in_training_with_warnings(caplog):
    rows = make_forum(1, 900) + make_forum(50, 2, seed=1)
    assert 15 <= len(hold(rows)) <= 25
    assert "the largest has 900 of 1000" in caplog.text
    make_folds(rows)
    assert "the folds are uneven" in caplog.text


def test_the_users_folds_are_the_folds_and_need_no_holdout():
    rows = [replace(row, fold=str(8 + n // 4 % 3)) for n, row in enumerate(make_forum(6, 4))]
    assert make_folds(rows).folds.tolist() == [n // 4 % 3 for n in range(24)]
    assert hold(rows) == set()
    with pytest.raises(ValueError, match="have no fold"):
        make_folds([*rows, Thread("x", "y", (), True)])
    with pytest.raises(ValueError, match="in 2 fold"):
        make_folds(rows[:8])
