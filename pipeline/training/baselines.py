"""What can be had without an encoder."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ...features.corpora.corpus import Corpus
from ...features.tasks import join_classes
from ..heads.folds import Folds


def predict_tfidf(responses: Sequence[str], folds: Folds) -> np.ndarray:
    """Logistic regression on words and word pairs; the training rows come first.

    As with heads, they get out-of-fold probabilities and the rest the folds' mean log-odds.
    """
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
