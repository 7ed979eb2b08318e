"""Groups: the rows that must not be split between training and testing.

Rows are linked by a given group, by being the same thread, and by any turn that they share. A
stock text, such as "Thanks!", turns up in unrelated conversations, so it links nothing.
"""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..threads import Thread
from .duplicates import cluster_texts, normalize

# A text is stock if it answers three different turns, or two if it has fewer letters than this.
_SHORT = 20
# Long texts that were pasted into two conversations may join no more than this share of the rows.
_MAX_JOINED = 0.1
Link = tuple[int, Hashable]
"""A row's place, and something that it shares with the others of its group."""


@dataclass(frozen=True)
class Grouping:
    """Each row's group, and a name for each group that further rows leave as it is."""

    numbers: np.ndarray
    names: list[str]
    n_crossing: int = 0
    """The rows that share a text with a row of another group, since groups were fixed."""


def group_threads(threads: Sequence[Thread], fixed: Collection[str] = ()) -> Grouping:
    """Group rows. In the `fixed` parts of a corpus, a row's given group is its only link."""
    turns = [[text for text in map(normalize, (*t.context, t.response)) if text] for t in threads]
    texts = list(dict.fromkeys(text for row in turns for text in row))
    cluster = dict(zip(texts, cluster_texts(texts).tolist(), strict=True))
    parents: dict[int, set[int]] = {number: set() for number in cluster.values()}
    for row in turns:
        for parent, text in pairwise(row):
            parents[cluster[text]] |= {cluster[parent]} - {cluster[text]}
    sure: list[Link] = [(n, tuple(cluster[t] for t in row)) for n, row in enumerate(turns) if row]
    pasted: list[Link] = []
    for place, row in enumerate(turns):
        for text in row:
            if (n_parents := len(parents[cluster[text]])) < 2:
                sure.append((place, cluster[text]))
            elif n_parents == 2 and len(text) >= _SHORT:
                pasted.append((place, cluster[text]))
    given = [(n, (t.corpus, t.group)) for n, t in enumerate(threads) if t.group is not None]
    is_free = [thread.group is None or thread.corpus not in fixed for thread in threads]
    links = given + [link for link in sure if is_free[link[0]]]
    numbers = _connect(len(threads), links)
    joined = _connect(len(threads), links + [link for link in pasted if is_free[link[0]]])
    if _count_largest(joined) <= max(_count_largest(numbers), _MAX_JOINED * len(threads), 2):
        numbers = joined
    roots = [next((t for t in row[:1] if not parents[cluster[t]]), None) for row in turns]
    names = _name_groups(threads, turns, roots, numbers)
    return Grouping(numbers, names, _count_crossing(sure + pasted, numbers, is_free))


def _connect(n_rows: int, links: Sequence[Link]) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    firsts: dict[Hashable, int] = {}
    edges = np.array([(row, firsts.setdefault(shared, row)) for row, shared in links], int)
    graph = coo_array((np.ones(len(edges)), tuple(edges.reshape(-1, 2).T)), shape=(n_rows, n_rows))
    return connected_components(graph, directed=False)[1]


def _count_largest(numbers: np.ndarray) -> int:
    return int(np.bincount(numbers, minlength=1).max())


def _name_groups(
    threads: Sequence[Thread],
    turns: Sequence[list[str]],
    roots: Sequence[str | None],
    numbers: np.ndarray,
) -> list[str]:
    """Prefer a given name, then the conversation's first turn, which no new reply changes."""
    best: dict[int, tuple[int, str]] = {}
    for thread, row, root, number in zip(threads, turns, roots, numbers.tolist(), strict=True):
        offers = enumerate((thread.group, root, " ".join(row) or thread.id))
        offer = next((rank, name) for rank, name in offers if name is not None)
        best[number] = min(best.get(number, offer), offer)
    return [best[number][1] for number in range(len(best))]


def _count_crossing(links: Iterable[Link], numbers: np.ndarray, is_free: Sequence[bool]) -> int:
    sharers: dict[Hashable, list[int]] = {}
    for row, shared in links:
        sharers.setdefault(shared, []).append(row)
    crossing = (rows for rows in sharers.values() if len({numbers[row] for row in rows}) > 1)
    return len({row for rows in crossing for row in rows if not is_free[row]})
