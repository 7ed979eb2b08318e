"""Rows that repeat one another, found without comparing all pairs.

Two texts are near-identical when, without case, punctuation and spaces, their sets of four-letter
pieces have a Jaccard similarity of at least 0.85. MinHash bands propose pairs, and the exact
similarity decides.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import regex

from ..threads import Label, Thread
from .corpus import Corpus

_THRESHOLD = 0.85
# A pair at the threshold shares a band with probability 1 - (1 - 0.85 ** 6) ** 16 > 0.999.
_N_BANDS, _BAND_SIZE = 16, 6
_MULTIPLIERS = (
    np.random.default_rng(0).integers(2**63, size=_N_BANDS * _BAND_SIZE, dtype=np.uint64) * 2 + 1
)
_NOISE = regex.compile(r"[^\p{L}\p{N}\p{M}\p{Extended_Pictographic}\p{Regional_Indicator}]++")


def drop_duplicates(corpus: Corpus) -> tuple[Corpus, dict[str, Any]]:
    """Drop training rows that repeat an earlier one's response, context and label, and report.

    Repeats with another label stay, since neither label is known to be wrong. Test rows all stay.
    """
    responses = cluster_texts([row.response for row in corpus.threads]).tolist()
    contexts = cluster_texts([" ".join(row.context) for row in corpus.threads]).tolist()
    firsts: dict[tuple[int, int], dict[Label | None, Thread]] = {}
    kept, removed = [], []
    for index, row in enumerate(corpus.train):
        # Texts without a letter or an emoji all look alike, and so prove nothing.
        has_text = normalize("".join([row.response, *row.context]))
        identity = (responses[index], contexts[index]) if has_text else (-1, index)
        first = firsts.setdefault(identity, {}).setdefault(row.label, row)
        if first is row:
            kept.append(row)
        else:
            is_exact = (row.response, row.context) == (first.response, first.context)
            removed.append({"id": row.id, "repeats": first.id, "exact": is_exact})
    trained = set(responses[: len(corpus.train)])
    report = {
        "removed": removed,
        "conflicting_labels": [
            [row.id for row in rows.values()] for rows in firsts.values() if len(rows) > 1
        ],
        "test_responses_in_train": [
            row.id
            for row, cluster in zip(corpus.test, responses[len(corpus.train) :], strict=True)
            if cluster in trained and normalize(row.response)
        ],
    }
    return Corpus(kept, corpus.test), report


def normalize(text: str) -> str:
    """Keep the letters, digits and emoji, in lower case."""
    return _NOISE.sub("", text.casefold())


def cluster_texts(texts: Sequence[str]) -> np.ndarray:
    """Give each text the index of the first one that it is near-identical to, or its own."""
    clusters = np.arange(len(texts))
    seen: dict[str, int] = {}
    buckets: dict[int, int] = {}
    for index, text in enumerate(map(normalize, texts)):
        if text in seen:
            clusters[index] = clusters[seen[text]]
            continue
        seen[text] = index
        pieces = _hash_pieces(text)
        if not len(pieces):
            continue
        # Only a bucket's first text is compared, so that a crowded bucket costs no more.
        for other in sorted({buckets.setdefault(band, index) for band in _hash_bands(pieces)}):
            if other != index and _jaccard(pieces, normalize(texts[other])) >= _THRESHOLD:
                clusters[index] = clusters[other]
                break
    return clusters


def _hash_pieces(text: str) -> np.ndarray:
    letters = np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.uint64)
    pieces = ((letters[:-3] * 0x110001 + letters[1:-2]) * 0x110001 + letters[2:-1]) * 0x110001
    pieces = (pieces + letters[3:]) * _MULTIPLIERS[0]
    return np.unique(pieces ^ (pieces >> 29))


def _hash_bands(pieces: np.ndarray) -> list[int]:
    # The pieces are sorted by hash, so the first few thousand are a consistent sample.
    minima = (pieces[:4096, None] * _MULTIPLIERS).min(axis=0)
    return (minima * _MULTIPLIERS).reshape(_N_BANDS, _BAND_SIZE).sum(axis=1).tolist()


def _jaccard(pieces: np.ndarray, text: str) -> float:
    others = _hash_pieces(text)
    n_shared = len(np.intersect1d(pieces, others, assume_unique=True))
    return n_shared / (len(pieces) + len(others) - n_shared)
