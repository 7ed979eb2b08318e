"""Which posts to ask about, when only so many may be paid for."""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import TYPE_CHECKING

import numpy as np

from ....features.chunks import split_chunks
from ....features.reading.reader import Row
from ....features.text.markup import remove_markup
from ....features.text.own_words import find_own_words
from ....features.threads import Thread
from ..explorer.lists import choose_worth_labelling, measure_margins

if TYPE_CHECKING:
    from ...prediction.predictor import Predictor

_CANDIDATES_A_POST, _THREADS_AT_ONCE = 5, 512


def is_empty(thread: Thread) -> bool:
    """Say whether a post has nothing to grade, as with `[deleted]`."""
    return not remove_markup(find_own_words(thread.response).typed).strip()


def draw_posts(rows: Iterable[Row], count: int, seed: int) -> list[Row]:
    """Draw a random sample by hash, in which a post's place in its file plays no part."""
    n_copies = Counter[int]()

    def draw_lot(pair: tuple[int, Row]) -> bytes:
        row, thread = pair[1], pair[1].thread
        name: object = thread.id
        if not row.has_own_id:
            # Each copy draws its own lot, so that a text is as likely to be drawn as it is common.
            n_copies[content := hash((thread.context, thread.response))] += 1
            name = thread.context, n_copies[content]
        return hashlib.sha256(json.dumps([seed, name, thread.response]).encode()).digest()

    posts = ((place, row) for place, row in enumerate(rows) if not is_empty(row.thread))
    return [row for _, row in sorted(heapq.nsmallest(count, posts, key=draw_lot))]


def pick_posts(threads: Iterable[Thread], count: int, predictor: "Predictor") -> list[Thread]:
    """Pick posts that the detector is unsure of and that differ from each other, best first."""
    unsure = heapq.nsmallest(
        count * _CANDIDATES_A_POST, _predict(threads, predictor), key=lambda found: abs(found[0])
    )
    if not unsure:
        return []
    margins, vectors, candidates = zip(*unsure, strict=True)
    table = np.array(vectors)
    table /= np.maximum(np.linalg.norm(table, axis=1, keepdims=True), 1e-12)
    chosen = choose_worth_labelling(table, np.array(margins), np.arange(len(table)), count)
    return [candidates[place] for place in chosen]


def _predict(
    threads: Iterable[Thread], predictor: "Predictor"
) -> Iterator[tuple[float, np.ndarray, Thread]]:
    """Yield the margin and the vector of each usable post's first copy."""
    asked, chunks = tee(split_chunks(threads, _THREADS_AT_ONCE))
    threshold, seen = predictor.manifest.stacker.threshold, set[int]()
    for predictions, chunk in zip(predictor.predict(asked, with_vectors=True), chunks, strict=True):
        assert predictions.vectors is not None
        margins = measure_margins(predictions.probabilities, threshold)
        for place in np.flatnonzero(predictions.is_usable):
            if (name := hash(chunk[place].response)) not in seen:
                seen.add(name)
                yield margins[place], predictions.vectors[place].copy(), chunk[place]
