"""What the report says of the corpus itself: giveaway words, shortcuts and the test rows' shift."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import beta
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.preprocessing import normalize

from ....features.corpora.corpus import Corpus
from ....features.corpora.groups import group_threads
from ....features.text.handcrafted import COLUMNS
from ....features.threads import Thread
from ...heads.folds import Folds
from ...metrics.measures import Estimate, estimate_ranking, f1_from_counts
from ...training.evaluation import Evaluation

# A word must be in this many training rows, and this many times commoner in one class.
MIN_ROWS, MIN_RATIO = 10, 8
_MOST_SHOWN = 15
_N_FOLDS, _MIN_GROUPS, _N_RESAMPLES = 3, 10, 500
# One of the two intervals must lie above this.
_CLEARLY_APART = 0.55


class WordIndex(NamedTuple):
    """`holds` is a sparse (rows, words) of 0 and 1."""

    names: np.ndarray
    holds: Any


class Giveaway(NamedTuple):
    """The rows that hold a word, and the share of them that is sarcastic."""

    word: str
    n_train: int
    train_rate: float
    n_test: int
    test_rate: float | None


def index_words(responses: Sequence[str]) -> WordIndex:
    """Find the lower-cased words and punctuation marks."""
    counter = CountVectorizer(token_pattern=r"\w+|[^\w\s]", binary=True)
    # The last text keeps the vocabulary from being empty.
    holds: Any = counter.fit_transform([*responses, "a"])
    return WordIndex(np.asarray(counter.get_feature_names_out()), holds[:-1])


def find_giveaways(
    words: WordIndex, labels: np.ndarray, tested: np.ndarray, test_labels: np.ndarray
) -> list[Giveaway]:
    """Choose words by the training rows, which come first, and count them in the rows `tested`."""
    train, test = words.holds[: len(labels)], words.holds[tested]
    n_rows, n_sarcastic = train.getnnz(axis=0), train[labels].getnnz(axis=0)
    odds = labels.sum() / (~labels).sum()
    leans = n_sarcastic > n_rows * labels.mean()
    n_for = np.where(leans, n_sarcastic, n_rows - n_sarcastic)
    n_against, base_odds = n_rows - n_for, np.where(leans, odds, 1 / odds)
    found = np.flatnonzero((n_rows >= MIN_ROWS) & (n_for >= MIN_RATIO * base_odds * n_against))
    # By a lower bound, so that 90 rows of 92 rank above 10 of 10.
    bounds = beta.ppf(0.025, n_for[found] + 0.5, n_against[found] + 0.5)
    order = np.argsort(-bounds / (1 - bounds) / base_odds[found], kind="stable")
    n_test, n_test_sarcastic = test.getnnz(axis=0), test[test_labels].getnnz(axis=0)
    return [
        Giveaway(
            word=str(words.names[n]),
            n_train=int(n_rows[n]),
            train_rate=n_sarcastic[n] / n_rows[n],
            n_test=int(n_test[n]),
            test_rate=n_test_sarcastic[n] / n_test[n] if n_test[n] else None,
        )
        for n in found[order][:_MOST_SHOWN]
    ]


class Shift(NamedTuple):
    """Each feature's rate in both, and ROC AUC at telling them apart, if there are enough rows."""

    rates: list[tuple[str, float, float]]
    aucs: dict[str, Estimate]
    do_differ: bool = False


def measure_shift(corpus: Corpus, features: np.ndarray, words: WordIndex) -> Shift:
    """Compare the two, the features that differ most first."""
    is_test = np.arange(len(features)) >= len(corpus.train)
    means = [features[rows].mean(axis=0).tolist() for rows in (~is_test, is_test)]
    rates = sorted(zip(COLUMNS, *means, strict=True), key=lambda rate: -abs(rate[1] - rate[2]))
    # Ungrouped, a classifier would recognise conversations rather than a shift.
    groups = group_threads(corpus.threads).numbers
    if min(len(np.unique(groups[rows])) for rows in (is_test, ~is_test)) < _MIN_GROUPS:
        return Shift(rates, {})
    splits = list(StratifiedGroupKFold(_N_FOLDS).split(features, is_test, groups))

    def tell_apart(table: Any) -> Estimate:
        scores = np.empty(len(is_test))
        for training, held_out in splits:
            model = LogisticRegression(solver="liblinear", class_weight="balanced", random_state=0)
            scores[held_out] = model.fit(table[training], is_test[training]).decision_function(
                table[held_out]
            )
        auc, low, high = estimate_ranking(is_test, scores, groups, _N_RESAMPLES, 0)["roc_auc"]
        # Resampling holds the classifiers still. But each row also trains those that score the
        # others, which about doubles the variance.
        low, high = (float(np.clip(auc + 2**0.5 * (end - auc), 0, 1)) for end in (low, high))
        return Estimate(auc, low, high)

    tables = {"handcrafted features": features, "response's words": normalize(words.holds)}
    aucs = {name: tell_apart(table) for name, table in tables.items()}
    return Shift(rates, aucs, any(auc.low > _CLEARLY_APART for auc in aucs.values()))


class Shortcut(NamedTuple):
    """Rows with the cue are called sarcastic if `means_sarcasm`, and the others the opposite."""

    cue: str
    means_sarcasm: bool
    has_cue: list[bool]
    decisions: list[bool]
    """A training row's is by the rule that the other folds chose."""


def find_shortcut(
    threads: Sequence[Thread], features: np.ndarray, words: WordIndex, folds: Folds
) -> Shortcut:
    """Choose by macro-F1 on the training rows among features, words and lengths."""
    n_train = len(folds.labels)
    cues = {
        f"the feature {name}": column > 0 for name, column in zip(COLUMNS, features.T, strict=True)
    }
    sizes = {
        "words in the response": np.array([len(row.response.split()) for row in threads]),
        "turns of context": np.array([len(row.context) for row in threads]),
    }
    for unit, size in sizes.items():
        for cut in np.unique(np.quantile(size[:n_train], np.arange(1, 10) / 10, method="lower")):
            cues[f"more than {cut} {unit}"] = size > cut
    names = [*cues, *(f"“{word}” in the response" for word in words.names)]
    table: Any = sparse.hstack(
        [sparse.csr_matrix(np.column_stack(list(cues.values()))), words.holds], "csr"
    )

    def choose(rows: np.ndarray) -> tuple[int, bool, np.ndarray]:
        labels = folds.labels[rows]
        n_false, n_true = (table[rows[labels == x]].getnnz(axis=0) for x in (False, True))
        counts = np.column_stack(
            [(~labels).sum() - n_false, n_false, labels.sum() - n_true, n_true]
        )
        scores = np.stack([f1_from_counts(counts[:, [1, 0, 3, 2]]), f1_from_counts(counts)])
        means_sarcasm, cue = divmod(int(scores.argmax()), len(names))
        return cue, bool(means_sarcasm), table[:, cue].toarray()[:, 0] > 0

    cue, means_sarcasm, has_cue = choose(np.arange(n_train))
    decisions = has_cue == means_sarcasm
    for training, held_out in folds:
        _, means, has = choose(training)
        decisions[held_out] = has[held_out] == means
    return Shortcut(names[cue], means_sarcasm, has_cue.tolist(), decisions.tolist())


def survey_corpus(corpus: Corpus, features: np.ndarray, evaluation: Evaluation) -> dict[str, Any]:
    """Find the shift, the words that give labels away and the best rule, as values for JSON."""
    # The user's own numbers are no cues that a row has or lacks, so they have no rate.
    cues, folds = features[:, : len(COLUMNS)], evaluation.folds
    words = index_words([row.response for row in corpus.threads])
    shift = measure_shift(corpus, cues, words)._asdict() if corpus.test else None
    if not evaluation.task.is_binary:
        return {"shift": shift}
    tested = evaluation.sets.get("test", np.zeros(0, int))
    giveaways = find_giveaways(words, folds.labels, tested, evaluation.labels[tested])
    return {
        "shift": shift,
        "giveaways": [word._asdict() for word in giveaways],
        "giveaway_limits": [MIN_ROWS, MIN_RATIO],
        "shortcut": find_shortcut(corpus.threads, cues, words, folds)._asdict(),
    }
