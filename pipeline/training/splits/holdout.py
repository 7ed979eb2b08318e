"""Choosing the test rows of each part that has no test file."""

import hashlib
from collections.abc import Sequence

import numpy as np

from ....features.corpora.corpus import Corpus
from ....features.corpora.groups import group_threads
from ....features.corpora.parts import CorpusParams
from ....features.errors import log

# The holdout may miss the share that was asked for by this much of it.
_SLACK = 0.25


def choose_test_rows(corpus: Corpus, params: CorpusParams, seed: int) -> np.ndarray:
    """Mark the training rows to hold out. Parts with test rows or the user's folds give none."""
    is_test = np.zeros(len(corpus.train), bool)
    exempt = {row.corpus for row in corpus.test} | {r.corpus for r in corpus.train if r.fold}
    for key, part in params.list_parts().items():
        if key in exempt or not (share := part.holdout):
            continue
        places = [n for n, row in enumerate(corpus.train) if row.corpus == key]
        rows = [corpus.train[n] for n in places]
        grouping = group_threads(rows, params.list_fixed_parts())
        is_test[places] = draw_groups(grouping.numbers, grouping.names, share, seed)
        if abs((found := is_test[places].mean()) / share - 1) > _SLACK + 1e-9:
            log.warning(
                f"the holdout{f' of {key}' if key else ''} takes {found:.0%} of the rows, not "
                f"{share:.0%}, since groups stay whole and the largest has "
                f"{np.bincount(grouping.numbers).max()} of {len(rows)}. "
                "Give smaller groups of your own, or a test file."
            )
    return is_test


def draw_groups(groups: np.ndarray, names: Sequence[str], share: float, seed: int) -> np.ndarray:
    """Mark the rows of the groups whose name hashes to under `share`.

    So a row's place depends on its group alone. Only where chance gives far too few rows or too
    many does the cut move, and no further than it must.
    """
    sizes, lots = np.bincount(groups), np.array([_draw_lot(name, seed) for name in names])
    # A group that would fill the holdout by itself stays in training.
    fits = sizes <= (1 + _SLACK) * share * len(groups)
    candidates = np.flatnonzero(fits) if fits.sum() > 1 else np.arange(len(sizes))
    order = candidates[np.argsort(lots[candidates], kind="stable")]
    if len(order) < 2:
        return np.zeros(len(groups), bool)
    taken = np.cumsum(sizes[order])[:-1] / sizes[order].sum()
    excess = np.maximum(np.abs(taken / share - 1) - _SLACK, 0).round(9)
    allowed = 1 + np.flatnonzero(excess == excess.min())
    n_groups = np.clip((lots[order] < share).sum(), allowed[0], allowed[-1])
    return np.isin(groups, order[:n_groups])


def _draw_lot(name: str, seed: int) -> float:
    """Hash a name to a number from 0 to 1."""
    digest = hashlib.sha256(f"{seed} {name}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:6]) / 2**48
