"""Giving a trained detector its sentiment, from tweets and comments that people labelled."""

from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from ...features.corpora.assembly import sample_threads
from ...features.corpora.catalogue import CORPORA
from ...features.encoding.state_set import Compute
from ...features.errors import DeadpanError, log
from ...features.threads import SENTIMENTS, Thread
from ..params import Params, SentimentParams
from ..prediction.card import describe_sentiment
from ..prediction.folder import Contents
from ..prediction.manifest import Manifest, find_learned
from ..prediction.predictor import Predictor
from ..prediction.sentiment import SentimentModel, correct, decide_sentiments, score_sentiments
from .distilling import predict_from_store

# For each dimension of the standardised vectors.
_PENALTIES = (0.2, 0.6, 2)
_POWERS = np.arange(10, 81) / 10
_N_FOLDS = 5


class Examples(NamedTuple):
    """What a detector makes of some labelled posts. A label is a place in `SENTIMENTS`."""

    corpora: np.ndarray
    labels: np.ndarray
    vectors: np.ndarray
    sarcasm: np.ndarray

    def take(self, rows: np.ndarray) -> Self:
        """Keep some of the posts."""
        return type(self)(*(column[rows] for column in self))


def add_sentiment(detector: Contents, params: Params) -> Contents:
    """Fit the sentiment that the params ask for, if any, and put its scores on the card."""
    if params.sentiment is None:
        return detector
    predictor = Predictor(detector, params.compute.device, {})
    posts, sarcastic = read_posts(params.sentiment, detector.manifest), read_sarcastic_tweets()
    examples = encode_examples(predictor, posts, params.compute)
    model, literal = fit_sentiment(examples, params.sentiment.turned_at_most, params.seed)
    scores = {}
    for name in posts:
        rows = examples.corpora == name
        scores[name] = score_examples(examples.take(rows), literal[rows], model.power)
    found = predict_from_store(predictor, sarcastic, params.compute, with_vectors=True)
    assert found.vectors is not None
    said = model.read(found.vectors)
    meant = correct(said, found.probabilities, model.power)
    as_said, as_meant = (float(np.mean(decide_sentiments(each) == 2)) for each in (said, meant))
    sources = {name: (CORPORA[name].credit, CORPORA[name].licence) for name in posts}
    section = describe_sentiment(model.power, sources, scores, len(sarcastic), as_said, as_meant)
    manifest = detector.manifest.model_copy(update={"sentiment": model})
    return detector._replace(manifest=manifest, card=f"{detector.card}\n{section}")


def read_posts(params: SentimentParams, manifest: Manifest) -> dict[str, list[Thread]]:
    """Draw up to so many posts from each corpus, but none that the detector learned from.

    It seldom takes those for sarcasm by mistake, which would hide what the correction costs.
    """
    limits = {"tweeteval-sentiment": params.tweets, "goemotions-sentiment": params.comments}
    posts = {}
    for name, limit in limits.items():
        # Cleaning a whole corpus to find the learned posts would be slow.
        drawn = sample_threads(CORPORA[name].read().train, 2 * limit, is_even=False)
        unseen = list(compress(drawn, ~find_learned(manifest, drawn)))
        posts[name] = sample_threads(unseen, limit, is_even=False)
    return posts


def read_sarcastic_tweets() -> list[Thread]:
    """Read tweets that their authors call sarcastic. They are test rows, and only score."""
    return [row for row in CORPORA["isarcasmeval"].read().test if row.label]


def encode_examples(
    predictor: Predictor, posts: dict[str, list[Thread]], compute: Compute
) -> Examples:
    """Run the detector on each corpus's posts."""
    threads = [row for rows in posts.values() for row in rows]
    log.info(f"Reading {len(threads):,} posts for their sentiment.")
    found = predict_from_store(predictor, threads, compute, with_vectors=True)
    assert found.vectors is not None
    corpora = np.repeat(list(posts), list(map(len, posts.values())))
    labels = np.array([SENTIMENTS.index(str(row.label)) for row in threads])
    return Examples(corpora, labels, found.vectors, found.probabilities)


def fit_sentiment(
    examples: Examples, turned_at_most: float, seed: int
) -> tuple[SentimentModel, np.ndarray]:
    """Fit a logistic regression, and return it with each post's out-of-fold literal sentiment."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss
    from sklearn.model_selection import StratifiedKFold, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    vectors, labels, trials = examples.vectors, examples.labels, []
    folds = StratifiedKFold(_N_FOLDS, shuffle=True, random_state=seed)
    for penalty in _PENALTIES:
        # Balanced, since the corpora's shares of the classes say nothing of a user's posts.
        linear = LogisticRegression(
            C=1 / (penalty * vectors.shape[1]), class_weight="balanced", tol=1e-3, max_iter=1000
        )
        steps = make_pipeline(StandardScaler(), linear)
        literal = np.asarray(
            cross_val_predict(steps, vectors, labels, cv=folds, method="predict_proba")
        )
        trials.append((log_loss(labels, literal), steps, literal))
    _, steps, literal = min(trials, key=lambda trial: trial[0])
    (_, scaler), (_, linear) = steps.fit(vectors, labels).steps
    # Four digits keep the manifest small. The biases make up for what rounding does to the mean.
    weights = [[float(f"{each:.4g}") for each in row] for row in linear.coef_ / scaler.scale_]
    biases = linear.intercept_ - np.array(weights) @ scaler.mean_
    power = choose_power(literal[labels == 2], examples.sarcasm[labels == 2], turned_at_most)
    values = {"biases": biases.tolist(), "weights": weights, "power": power}
    return SentimentModel.model_validate(values), literal


def choose_power(literal: np.ndarray, sarcasm: np.ndarray, turned_at_most: float) -> float:
    """Choose the strongest correction that spares these positive posts."""
    for power in _POWERS.tolist():
        if _count_turned(literal, correct(literal, sarcasm, power)) <= turned_at_most:
            return power
    raise DeadpanError(
        "the detector finds so much sarcasm in sincere praise that any correction turns over "
        f"{turned_at_most:.0%} of it negative.\nRaise sentiment.turned_at_most, or remove the "
        "section sentiment."
    )


def _count_turned(literal: np.ndarray, meant: np.ndarray) -> float:
    """Give the share whose score falls below 0, which is more than get the label negative."""
    return float(np.mean((score_sentiments(literal) > 0) & (score_sentiments(meant) < 0)))


def score_examples(examples: Examples, literal: np.ndarray, power: float) -> dict[str, float]:
    """Score the sentiment as meant, on posts that `literal`'s model did not learn."""
    from sklearn.metrics import roc_auc_score

    meant, labels = correct(literal, examples.sarcasm, power), examples.labels
    is_positive, scores = labels[labels != 1] == 2, score_sentiments(meant)[labels != 1]
    return {
        "rows": len(labels),
        "three_classes": float(np.mean(decide_sentiments(meant) == labels)),
        "accuracy": float(np.mean((scores > 0) == is_positive)),
        "roc_auc": float(roc_auc_score(is_positive, scores)),
        "turned": _count_turned(literal[labels == 2], meant[labels == 2]),
    }
