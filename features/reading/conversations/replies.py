"""Following replies to their parents, in any order and across files."""

import tempfile
from array import array
from collections import Counter
from functools import lru_cache

from ..limits import MAX_ROW_BYTES, MAX_TURNS

_NONE = -1
_RUN = 32
"""A chain is read in runs of this many turns, which the replies below them share."""


class Replies:
    """Every post's parent and text, by key. Texts wait on disk, so memory grows with ids alone.

    Add every post, call `link`, and then ask. A key means the post of the asking file, if that
    has one, since ids that count from 1 recur in every file.
    """

    def __init__(self) -> None:
        self._texts = tempfile.TemporaryFile()  # noqa: SIM115
        self._read_text = lru_cache(maxsize=2 * MAX_TURNS)(self._load_text)
        self._read_run = lru_cache(maxsize=4096)(self._load_run)
        self._depths = array("i")
        """How many different posts lie above each."""
        self._places: dict[str | tuple[int, str], int] = {}
        self._keys: list[str] = []
        self._named: list[tuple[str, ...]] = []
        self._files, self._parents, self._roots = array("i"), array("i"), array("i")
        self._starts, self._ends, self._are_rows = array("q"), array("q"), bytearray()
        self._n_bytes = 0
        self._sizes: Counter[int] = Counter()
        self.repeated: str | None = None
        """A key that posts with different texts share."""
        self.has_cycle = False
        self.is_cut = False

    def close(self) -> None:
        """Delete the texts."""
        self._texts.close()

    def add(self, file: int, key: str, parents: tuple[str, ...], text: str, is_row: bool) -> None:
        """Add a post. Its parent is the first of `parents` that turns out to exist."""
        slot: str | tuple[int, str] = key
        place = self._find(file, key)
        if place != _NONE:
            held = self._load_text(place)
            self._texts.seek(self._n_bytes)
            if held == text or self._files[place] == file:
                rival = (bool(self._are_rows[place]), self._named[place], held)
                if held != text and is_row and rival[0]:
                    self.repeated = min(key, self.repeated or key)
                # Whichever came first, the same copy is kept.
                if (is_row, parents, text) > rival:
                    self._named[place], self._are_rows[place] = parents, is_row
                    self._starts[place], self._ends[place] = self._store_text(text)
                return
            slot = (file, key)
        self._places[slot] = len(self._keys)
        self._keys.append(key)
        self._named.append(parents)
        self._files.append(file)
        self._are_rows.append(is_row)
        start, end = self._store_text(text)
        self._starts.append(start)
        self._ends.append(end)

    def link(self) -> None:
        """Find each post's parent and root, in time that is linear in the posts."""
        self._parents = array("i", map(self._find_first, self._files, self._named))
        self._named = []
        self._roots = roots = array("i", [_NONE]) * len(self._keys)
        self._depths = depths = array("i", [0]) * len(roots)
        for place in range(len(roots)):
            trail: dict[int, None] = {}
            at = place
            while at != _NONE and roots[at] == _NONE and at not in trail:
                trail[at] = None
                at = self._parents[at]
            passed = list(trail)
            if at in trail:
                self.has_cycle, cycle = True, passed[passed.index(at) :]
                root = min(cycle, key=self._keys.__getitem__)
                for step in cycle:
                    roots[step], depths[step] = root, len(cycle) - 1
            for step in (step for step in reversed(passed) if roots[step] == _NONE):
                up = self._parents[step]
                roots[step], depths[step] = (
                    (step, 0) if up == _NONE else (roots[up], depths[up] + 1)
                )
        self._sizes = Counter(roots)

    def trace(
        self, file: int, key: str, parents: tuple[str, ...]
    ) -> tuple[tuple[str, ...] | None, str | None]:
        """Return a post's context, oldest first, and its group.

        The context is None if no parent is held. So is the group of a post that is in no chain.
        """
        own, at = self._find(file, key), self._find_first(file, parents)
        root = self._roots[own if at == _NONE else at]
        group = self._keys[root] if self._sizes[root] > 1 else None
        if at == _NONE:
            return None, group
        n_above = self._depths[own] if self._parents[own] == at else self._depths[at] + 1
        turns, size = [], 0
        while len(turns) < min(n_above, MAX_TURNS) and size <= MAX_ROW_BYTES:
            # A chain's first run is its own, and would only push shared ones out of the cache.
            run, run_size, at = self._read_run(at) if turns else self._load_run(at)
            turns += run
            size += run_size
        while len(turns) > min(n_above, MAX_TURNS) or size > MAX_ROW_BYTES:
            size -= len(turns.pop())
        self.is_cut |= len(turns) < n_above
        return tuple(filter(None, reversed(turns))), group

    def _load_run(self, at: int) -> tuple[list[str], int, int]:
        """Return the texts from a post upwards, their size, and where the chain goes on."""
        texts = []
        for _ in range(self._depths[at] % _RUN + 1):
            texts.append(self._read_text(at))
            at = self._parents[at]
        return texts, sum(map(len, texts)), at

    def _find(self, file: int, key: str) -> int:
        place = self._places.get(key, _NONE)
        if place == _NONE or self._files[place] == file:
            return place
        return self._places.get((file, key), place)

    def _find_first(self, file: int, keys: tuple[str, ...]) -> int:
        for key in keys:
            if (place := self._find(file, key)) != _NONE:
                return place
        return _NONE

    def _store_text(self, text: str) -> tuple[int, int]:
        start = self._n_bytes
        self._n_bytes += self._texts.write(text.encode("utf-8", "surrogatepass"))
        return start, self._n_bytes

    def _load_text(self, place: int) -> str:
        self._texts.seek(self._starts[place])
        content = self._texts.read(self._ends[place] - self._starts[place])
        return content.decode("utf-8", "surrogatepass")
