"""The posts that deserve a look: mistakes, doubtful labels, and those to label."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...metrics.odds import expit, to_logits

N_NEIGHBOURS, N_WORTH_LABELLING = 10, 50
_CANDIDATES_A_POST = 5


class Neighbours(NamedTuple):
    """For each post asked about, its nearest rows and their cosines, the nearest first."""

    rows: np.ndarray
    cosines: np.ndarray


def find_neighbours(vectors: np.ndarray, asked: np.ndarray, among: np.ndarray) -> Neighbours:
    """Find each asked row's nearest others `among` some rows of unit vectors."""
    from sklearn.neighbors import NearestNeighbors

    count = min(N_NEIGHBOURS, len(among) - 1)
    search = NearestNeighbors(n_neighbors=count + 1, algorithm="brute").fit(vectors[among])
    distances, found = search.kneighbors(vectors[asked])
    rows = among[found]
    # A row needn't come first among its own copies, so it is moved to the end, and cut off.
    order = np.argsort(rows == asked[:, None], axis=1, kind="stable")[:, :count]
    rows, distances = (np.take_along_axis(part, order, axis=1) for part in (rows, distances))
    return Neighbours(rows, 1 - distances**2 / 2)


def measure_margins(probabilities: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Give the log-odds by which each row is above its threshold."""
    return to_logits(probabilities) - to_logits(thresholds)


def rank_mistakes(labels: np.ndarray, decisions: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """List the labelled rows that were judged wrongly, the most confident first."""
    rows = np.flatnonzero((labels >= 0) & (labels != decisions))
    return rows[np.argsort(-np.abs(margins[rows]), kind="stable")]


def measure_doubt(
    labels: np.ndarray,
    margins: np.ndarray,
    neighbours: np.ndarray,
    sarcasm_share: float | np.ndarray,
) -> np.ndarray:
    """Give the geometric mean of two beliefs in the other label, or 0 unless both pass a half.

    One is the models', counted from their threshold. The other is the vote of the neighbours,
    whose labels are (rows, neighbours). It is weighed as if the classes were even, or a rare
    class would lose every vote.
    """
    sarcastic = (neighbours == 1).sum(axis=1) / sarcasm_share
    sincere = (neighbours == 0).sum(axis=1) / (1 - sarcasm_share)
    vote = np.where(labels == 1, sincere, sarcastic) / (sarcastic + sincere)
    belief = expit(np.where(labels == 1, -margins, margins))
    return np.where((vote > 0.5) & (belief > 0.5), np.sqrt(vote * belief), 0)


def shuffle_by_text(names: Sequence[str]) -> np.ndarray:
    """Give a random order that stays as it is when other posts are added or removed."""
    n_copies, lots = Counter(), []
    for name in names:
        # Each copy draws its own lot, so that a text is as likely to be drawn as it is common.
        n_copies[name] += 1
        lots.append(hashlib.sha256(f"{name} {n_copies[name]}".encode()).hexdigest())
    return np.argsort(lots)


def choose_worth_labelling(
    vectors: np.ndarray, margins: np.ndarray, unlabelled: np.ndarray, count: int = N_WORTH_LABELLING
) -> np.ndarray:
    """Cluster the least certain rows, and list each cluster's most typical, least certain first.

    So no label is spent on a near copy of a listed post, nor on an oddity that teaches nothing
    about the others.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    distinct: dict[bytes, int] = {}
    for row in unlabelled[np.argsort(np.abs(margins[unlabelled]), kind="stable")].tolist():
        distinct.setdefault(vectors[row].tobytes(), row)
        if len(distinct) == count * _CANDIDATES_A_POST:
            break
    candidates = np.array(list(distinct.values()), int)
    if len(candidates) <= count:
        return candidates
    # Posts that differ only by rounding leave clusters empty, which just shortens the list.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        distances = KMeans(count, random_state=0).fit_transform(vectors[candidates])
    return candidates[np.unique(distances.argmin(axis=0))]
