import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deadpan.features.corpora.corpus import Corpus
from deadpan.features.text.handcrafted import COLUMNS
from deadpan.features.threads import Thread
from deadpan.pipeline.analysis.ablation import ablate
from deadpan.pipeline.analysis.baselines import probe_layer
from deadpan.pipeline.analysis.report.findings import (
    bin_probabilities,
    list_mistakes,
    list_published,
)
from deadpan.pipeline.analysis.report.survey import (
    find_giveaways,
    find_shortcut,
    index_words,
    measure_shift,
)
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.metrics.measures import macro_f1
from deadpan.pipeline.params import PRESETS, load_params
from deadpan.pipeline.training.thresholds import decide
from helpers import make_threads

RNG = np.random.default_rng
LABELS = np.arange(600) % 2 == 0
FOLDS = make_folds(LABELS, np.arange(600), 3, 0)


@pytest.mark.parametrize("width", [6, 606])
def test_the_layer_probe_equals_scikit_learns_ridge(width):
    signal = 1.2 / width**0.5 * (1 + (width > 600)) * LABELS[:, None]
    states = (RNG(0).normal(size=(600, width)) + signal) * np.resize(
        [1, 9, 99, 1, 1, 0], width
    ) + 50
    model = make_pipeline(StandardScaler(), Ridge(400))
    scores = cross_val_predict(model, states, 2.0 * LABELS - 1, cv=list(FOLDS))
    expected = macro_f1(LABELS, decide(FOLDS, expit(scores)))
    assert probe_layer(states, FOLDS) == pytest.approx(expected, abs=0.002)
    assert expected > 0.65


def test_only_a_part_that_nothing_covers_for_is_missed():
    first, second, noise = RNG(0).normal(size=(3, 600))
    columns = {"head:alone": first + 2 * LABELS, "feature:noise": noise}
    columns |= dict.fromkeys(["head:twin", "head:copy"], second + 2 * LABELS)
    heads = {
        name: {
            "options": {"states": states, "sides": ["response"]},
            "parameters": 5,
            "encoder_flop": flop,
        }
        for name, states, flop in (("alone", "a", 7), ("twin", "b", 9), ("copy", "b", 9))
    }
    parts = ablate(columns, heads, 1, FOLDS, load_params(PRESETS / "fast.yaml"))
    assert {
        p["name"]: (p["loss"]["low"] > 0, p["flop"], p["is_encoder_shared"], p["n_parameters"])
        for p in parts
    } == {
        "head alone": (True, 7, False, 5),
        "head twin": (False, 9, True, 5),
        "head copy": (False, 9, True, 5),
        "every head on b": (True, 9, False, 10),
        "the stacker's features": (False, 0, False, 1),
    }


def test_giveaway_words_are_chosen_on_the_training_rows_and_counted_in_both():
    train = ["Sure" if label else "so #" * (n < 40) + " so" for n, label in enumerate(LABELS)]
    train[0], train[1] = "so rare", "sure"
    words = index_words([*train, "sure", "sure", "sure late", "late"])
    found = find_giveaways(words, LABELS, np.arange(600, 604), np.array([True, False, False, True]))
    assert {word.word: word[1:] for word in found} == {
        "sure": (300, 299 / 300, 3, 1 / 3),
        "so": (300, 1 / 300, 0, None),
        "#": (19, 0, 0, None),
    }
    assert found[-1].word == "#"


@pytest.mark.parametrize(
    ("make", "cue", "means_sarcasm"),
    [
        (lambda x: Thread("", "a b" if x else "a #"), "“#” in the response", False),
        (lambda x: Thread("", "a", ("b",) * (2 + x)), "more than 2 turns of context", True),
    ],
)
def test_the_best_rule_is_the_planted_one(make, cue, means_sarcasm):
    planted = LABELS ^ (np.arange(600) % 5 == 0)
    threads = [make(x) for x in [*planted, True, False]]
    features = RNG(0).random((602, len(COLUMNS))) < 0.5
    found = find_shortcut(threads, features, index_words([t.response for t in threads]), FOLDS)
    assert (found.cue, found.means_sarcasm) == (cue, means_sarcasm)
    assert found.decisions == [*planted, True, False]


def test_a_shift_is_seen_only_where_there_is_one():
    corpus = Corpus(make_threads(400), make_threads(300, seed=1))
    features = RNG(0).random((700, len(COLUMNS))) < 0.2
    features[400:, -1] = True
    shift = measure_shift(corpus, features, index_words([row.response for row in corpus.threads]))
    assert shift.rates[0] == ("political", features[:400, -1].mean(), 1)
    assert (shift.do_differ, shift.aucs["handcrafted features"].low > 0.85) == (True, True)
    assert shift.aucs["response's words"].low < 0.5 < shift.aucs["response's words"].high


def test_a_small_random_holdout_is_not_said_to_differ():
    shifts = []
    for seed in range(12):
        rows = make_threads(75, seed)
        features, words = RNG(seed).random((75, len(COLUMNS))) < 0.2, [t.response for t in rows]
        shifts.append(measure_shift(Corpus(rows[:60], rows[60:]), features, index_words(words)))
    assert max(auc.value for shift in shifts for auc in shift.aucs.values()) > 0.6
    assert not any(shift.do_differ for shift in shifts)


def test_bins_and_mistakes_on_paper():
    labels, probabilities = np.array([1, 0, 0, 1], bool), np.array([0.3, 0.9, 0.1, 0.7])
    np.testing.assert_allclose(
        bin_probabilities(labels, probabilities), [[0.2, 0.5, 2], [0.8, 0.5, 2]]
    )
    found = list_mistakes("abcd", labels, probabilities > 0.5, probabilities)
    assert found == [("b", "False alarm", 0.9), ("a", "Missed", 0.3)]


def test_published_scores_belong_to_their_own_corpus():
    assert list_published("posts.csv") == []
    assert [score[1:3] for score in list_published("figlang-reddit")] == [("test", 0.75)]
    assert {score.rows for score in list_published("figlang-both")} == {
        "test_twitter",
        "test_reddit",
    }
