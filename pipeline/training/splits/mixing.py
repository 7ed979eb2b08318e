"""What a sub-corpus's params do to its training rows: their weights, texts and targets."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import regex

from ....features.corpora.corpus import SHORTENED, Corpus
from ....features.corpora.groups import group_threads
from ....features.corpora.parts import CorpusParams
from ....features.threads import Thread
from ...heads.folds import Folds

_PUNCTUATION = regex.compile(r"[.,!?;:…]++(?= |$)|[\"“”]")


def weigh_rows(rows: Sequence[Thread], targets: np.ndarray, params: CorpusParams) -> np.ndarray:
    """Weigh the parts' training rows and their own extra rows. Any other row weighs 1."""
    weights = np.ones(len(rows))
    for key, part in params.list_parts().items():
        places = [n for n, row in enumerate(rows) if row.corpus == key]
        weights[places] = part.weight
        places = [n for n in places if not rows[n].id.startswith(SHORTENED)]
        if part.balance and places:
            weights[places] *= balance([rows[n] for n in places], targets[places])
    return weights


def balance(rows: Sequence[Thread], targets: np.ndarray) -> np.ndarray:
    """Give weights that average 1, by which neither length nor having a context tells the label.

    A row weighs as much as the other label's share of its stratum. Unlike the inverse of its own
    label's share, that never lets a lone row count for hundreds (Li et al. 2018, overlap weights).
    """
    lengths = np.array([len(row.response) for row in rows])
    terciles = np.searchsorted(np.quantile(lengths, [1 / 3, 2 / 3]), lengths)
    strata = 3 * np.array([any(row.context) for row in rows]) + terciles
    shares = np.bincount(strata, targets)[strata] / np.bincount(strata)[strata]
    weights = targets * (1 - shares) + (1 - targets) * shares
    return weights / weights.mean() if weights.any() else np.ones(len(rows))


def drop_contexts(raw: Corpus, copies: Sequence[Corpus], params: CorpusParams) -> list[Corpus]:
    """Take the context from some training rows, alike in each cleaned copy of a raw corpus.

    The raw response's hash decides. The last copy's groups are written into the rows first, since
    contexts are what linked them.
    """
    shares = {key: part.drop_context for key, part in params.list_parts().items()}
    if not any(shares.values()):
        return list(copies)
    grouping = group_threads(copies[-1].train, params.list_fixed_parts())
    lots = [zlib.crc32(row.response.encode("utf-8", "surrogatepass")) % 1000 for row in raw.train]

    def drop(row: Thread, group: int, lot: int) -> Thread:
        if not (share := shares[row.corpus]):
            return row
        context = () if lot < share * 1000 else row.context
        return replace(row, context=context, group=row.group or grouping.names[group])

    return [replace(c, train=list(map(drop, c.train, grouping.numbers, lots))) for c in copies]


def type_carelessly(text: str) -> str:
    """Write a text with no capitals and no punctuation."""
    return " ".join(_PUNCTUATION.sub("", text.lower()).split()) or text


def retype_rows(cleaned: Corpus, params: CorpusParams) -> Corpus:
    """Retype some responses, so that a head can't rely on tidy writing. The id's hash decides."""
    shares = {key: part.careless for key, part in params.list_parts().items()}
    rows = [
        replace(row, response=type_carelessly(row.response))
        if zlib.crc32(row.id.encode()) % 1000 < shares[row.corpus] * 1000
        else row
        for row in cleaned.train
    ]
    return replace(cleaned, train=rows)


def list_grades(rows: Sequence[Thread]) -> np.ndarray:
    """Give each row's grade, or its label where it has none."""
    return np.array([bool(row.label) if row.grade is None else row.grade for row in rows], float)


def choose_soft_labels(
    rows: Sequence[Thread], labels: np.ndarray, grades: np.ndarray, params: CorpusParams
) -> np.ndarray:
    """Give what the rows are scored against. Grades under `teacher` only steer the heads."""
    if labels.ndim > 1:
        return labels.astype(float)
    taught = {key for key, part in params.list_parts().items() if part.teacher}
    return np.where([row.corpus in taught for row in rows], labels, grades)


def set_targets(
    folds: Folds, rows: Sequence[Thread], grades: np.ndarray, params: CorpusParams
) -> Folds:
    """Move each row's targets from its label towards its grade, as far as its part asks."""
    if folds.labels.ndim > 1:
        return folds
    shares = {key: part.grade_share for key, part in params.list_parts().items()}
    # A second corpus is no part. It has grades only where they are to be learned.
    moved = np.array([shares.get(row.corpus, 1.0) for row in rows])
    labels = folds.labels.astype(float)
    soft_labels = choose_soft_labels(rows, labels, grades, params)
    return replace(
        folds,
        targets=labels + moved * (grades - labels),
        stacker_targets=np.where(moved > 0, soft_labels, labels),
        soft_labels=soft_labels,
    )
