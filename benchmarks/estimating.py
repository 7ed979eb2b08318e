"""How often `estimate` is given, and wrong, in simulation: python benchmarks/estimating.py

Each run makes 2,000 posts, of which 10% to 50% are sarcastic, and a detector that sees one of two
cues, with a ROC AUC of 0.7 to 0.92. Adapting can find the other cue in the posts' vectors.
"""

import numpy as np

from deadpan.features.errors import DeadpanError
from deadpan.pipeline.analysis.summary.shares import Estimator, Predicted
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.metrics.error_rates import Rates, measure_rates
from deadpan.pipeline.metrics.odds import expit
from deadpan.pipeline.training.correction import try_correcting

N_RUNS, N_POSTS = 100, 2000
# No sample says how it was drawn, so `estimate` has only its own checks to go by.
SAMPLES = {
    "100 random": lambda logits, labels: np.arange(100),
    "100 nearest the threshold": lambda logits, labels: np.argsort(np.abs(logits))[:100],
    "100 flagged": lambda logits, labels: np.flatnonzero(logits > 0)[:100],
    "100 sarcastic": lambda logits, labels: np.flatnonzero(labels)[:100],
    "50 of each label": lambda logits, labels: np.r_[
        np.flatnonzero(labels)[:50], np.flatnonzero(~labels)[:50]
    ],
}
CASES = ("with the labels", "adapted, with the labels", "adapted, without them")


def make_posts(seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give log-odds whose threshold is 0, vectors and labels."""
    generator = np.random.default_rng(seed)
    labels = generator.random(N_POSTS) < generator.uniform(0.1, 0.5)
    logits = generator.normal(size=N_POSTS) + generator.uniform(0.75, 2) * labels - 1
    vectors = generator.normal(size=(N_POSTS, 16))
    vectors[:, 0] += labels
    return logits, vectors, labels


def estimate(
    probabilities: np.ndarray,
    threshold: float,
    unadapted: np.ndarray,
    labels: np.ndarray,
    sample: np.ndarray,
    known: list[Rates],
    *,
    is_learned: bool = False,
) -> tuple[bool, bool]:
    """Say whether a share is given, and whether its interval misses the truth."""
    is_sampled = np.isin(places := np.arange(N_POSTS), sample)
    given = np.where(is_sampled, labels, np.nan)
    scores = probabilities, probabilities >= threshold, unadapted
    posts = Predicted(*scores, np.zeros((N_POSTS, 0)), given, places, is_sampled & is_learned)
    found = Estimator(posts, known).estimate(places)
    return found["share"] is not None, not found["low"] <= labels.mean() <= found["high"]


def simulate(kind: str, seed: int) -> list[tuple[bool, bool]]:
    """Estimate in each of the cases. Where `adapt` refuses the sample, the old detector is used."""
    logits, vectors, labels = make_posts(seed)
    sample = SAMPLES[kind](logits, labels)
    detector = old = expit(logits), 0.5, logits
    rows, rates, helps = np.unique(sample), None, False
    try:
        folds = make_folds(labels[rows], rows, int(np.clip(labels[rows].sum(), 3, 5)), 0)
    except DeadpanError:
        pass
    else:
        trial = try_correcting(logits[rows], vectors[rows], folds, 0.5)
        if helps := trial.helps:
            corrected = trial.correction.apply(logits, vectors)
            detector = expit(corrected), trial.threshold, trial.correction.slope * logits
        decisions = trial.decisions if helps else logits[rows] >= 0
        rates = measure_rates(labels[rows], decisions, detector[2][rows])
    return [
        estimate(*old, labels, sample, []),
        estimate(*detector, labels, sample, [], is_learned=helps),
        estimate(*detector, labels, sample[:0], [rates] if rates else []),
    ]


if __name__ == "__main__":
    print("sample", *(f"{case}: given, wrong" for case in CASES), sep=" | ")
    for kind in SAMPLES:
        runs = np.array([simulate(kind, seed) for seed in range(N_RUNS)])
        shares = (f"{given:.0%}, {wrong:.0%}" for given, wrong in runs.mean(axis=0))
        print(kind, *shares, sep=" | ", flush=True)
