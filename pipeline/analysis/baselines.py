"""Plain models for the report: one that needs no encoder, and a cheap probe of each layer."""

from collections.abc import Sequence

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.tasks import BINARY, Task, join_classes
from ..heads.folds import Folds
from ..metrics.measures import macro_f1
from ..metrics.odds import expit
from ..training.thresholds import decide

_LEAST_PENALTY = 1e-3


def predict_tfidf(responses: Sequence[str], folds: Folds) -> np.ndarray:
    """Logistic regression on words and word pairs; the training rows come first.

    As with heads, they get out-of-fold probabilities and the rest the folds' mean log-odds.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline

    # The mark keeps the vocabulary from being empty, whatever the posts hold.
    texts = np.array([f"^ {response}" for response in responses], dtype=object)
    n_train, splits = len(folds.labels), list(folds)
    logits = np.zeros(len(texts))
    for training, held_out in splits:
        words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True)
        model = make_pipeline(words, LogisticRegression(C=10, solver="liblinear", random_state=0))
        weights = {"logisticregression__sample_weight": folds.full_weights[training]}
        model.fit(texts[training], folds.labels[training], **weights)
        logits[held_out] = model.decision_function(texts[held_out])
        if len(texts) > n_train:
            logits[n_train:] += model.decision_function(texts[n_train:]) / len(splits)
    return expit(logits)


def predict_baselines(corpus: Corpus, folds: Folds) -> dict[str, np.ndarray]:
    """Give each fitted baseline's probabilities for the training and test rows."""
    responses = [row.response for row in corpus.own().threads]
    return {
        "tfidf": join_classes([predict_tfidf(responses, own) for own in folds.own().by_class()])
    }


def probe_layer(states: np.ndarray, folds: Folds, task: Task = BINARY) -> float:
    """Return the cross-validated macro-F1 of ridge regression on standardised (rows, width).

    The penalty is the number of rows.
    """
    # The shift only keeps float32 sums accurate: each fold is centred on its own training part.
    table = states.astype(np.float32) - states[0]
    signs, splits = 2.0 * folds.labels - 1, list(folds)
    if len(table) < table.shape[1]:
        scores = np.empty(signs.shape)
        for training, held_out in splits:
            scores[held_out] = _solve_by_rows(table[training], signs[training], table[held_out])
    else:
        scores = _solve_by_columns(table, signs, splits)
    return macro_f1(folds.labels, decide(folds, expit(scores), task=task))


def _solve_by_rows(training: np.ndarray, signs: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Give the same scores from the rows' products, which are fewer in a small corpus."""
    center, prior = training.mean(axis=0, dtype=float), signs.mean(axis=0)
    centred = training - center
    scaled = centred / (np.square(centred).sum(axis=0) + _LEAST_PENALTY)
    shares = np.linalg.solve(scaled @ centred.T + np.eye(len(signs)), signs - prior)
    return (held_out - center) @ (shares.T @ scaled).T + prior


def _solve_by_columns(
    table: np.ndarray, signs: np.ndarray, splits: list[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """Give out-of-fold scores. Each fold's products are computed once, and summed."""
    import scipy.linalg

    products = [(table[rows].T @ table[rows]).astype(float) for _, rows in splits]
    total, scores = np.sum(products, axis=0), np.empty(signs.shape)
    for (training, held_out), product in zip(splits, products, strict=True):
        center, prior = table[training].mean(axis=0, dtype=float), signs[training].mean(axis=0)
        scatter = total - product - len(training) * np.outer(center, center)
        # A penalty in proportion to each column's variance is the same as standardising.
        scatter[np.diag_indices(len(center))] += np.abs(scatter.diagonal()) + _LEAST_PENALTY
        target = ((signs[training] - prior).astype(np.float32).T @ table[training]).T
        weights = scipy.linalg.cho_solve(scipy.linalg.cho_factor(scatter), target)
        scores[held_out] = (table[held_out] - center) @ weights + prior
    return scores
