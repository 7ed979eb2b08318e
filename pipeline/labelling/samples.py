"""Choosing the labels that are a random sample of a file's posts."""

import random
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import count

import numpy as np

from ...features.corpora.corrections import RANDOM, hash_sample, is_picked, read_drawn, read_sample
from ...features.errors import log
from ...features.reading.messages import quote_names
from ...features.reading.names import split_words
from ...features.reading.reader import Row
from ...features.reading.values import names_sarcasm
from ...features.tables import unguard_cell
from ...features.threads import Thread
from .label_files import has_answer


class Sampler:
    """Is shown every post of a file, and finds their labels: those `beside` it, or their own."""

    def __init__(self, beside: Sequence[Row], *, keeps_posts: bool = False) -> None:
        self.posts: list[Thread] = []
        """Every post, if that was asked for or a label names the file that it is from."""
        self._keeps_posts = keeps_posts or any(map(read_sample, beside))
        self.rows = list(beside)
        """Every row with a label or a grade."""
        self.unused = Counter[str]()
        """For each reason not to use a label, how many it holds for."""
        self.warnings: list[str] = []
        self.is_drawn = False
        """Whether the chosen labels name this very file as the one that they were drawn from."""
        self._copies: dict[str, dict[int, Thread]] = {_name(row.thread): {} for row in beside}
        self._places: list[int] = []
        self._counter = count()

    def add(self, row: Row) -> None:
        """Take note of a post."""
        place = next(self._counter)
        if self._keeps_posts:
            self.posts.append(row.thread)
        if not self._copies and has_answer(row):
            self.rows.append(row)
            self._places.append(place)
        elif self._copies and (copies := self._copies.get(_name(row.thread))) is not None:
            copies[place] = row.thread

    def choose(self, is_usable: np.ndarray) -> dict[int, Row]:
        """Give the sample by its posts' places. People beat models, and a known draw any other."""
        hash_file, generator, fit = cache(lambda: hash_sample(self.posts)), random.Random(0), []
        for number, row in enumerate(self.rows):
            place = self._locate(row.thread, generator) if self._copies else self._places[number]
            drawn_from = read_sample(row) if self._copies else None
            if is_picked(row):
                self.unused["were not drawn at random"] += 1
            elif place is None or (drawn_from and drawn_from != hash_file()):
                self.unused["are of another file's posts, or were drawn from another file"] += 1
            elif not is_usable[place]:
                self.unused["are of empty or foreign posts"] += 1
            else:
                fit.append((place, row))
        best = [(place, row) for place, row in fit if row.thread.label is not None] or fit
        best = [(place, row) for place, row in best if read_drawn(row) == RANDOM] or best
        self.unused += Counter({"give way to a better sample": len(fit) - len(best)})
        if self.rows and not best:
            self.warnings.append("no labelled post was drawn at random from this file.")
        self.is_drawn = bool(self._copies) and all(read_sample(row) for _, row in best)
        return dict(best)

    def _locate(self, labelled: Thread, generator: random.Random) -> int | None:
        """Choose among a text's copies. Always taking the first would favour early periods."""
        copies = self._copies[_name(labelled)]
        alike = [place for place, post in copies.items() if post.context == labelled.context]
        same = [place for place in alike or copies if copies[place].id == labelled.id]
        return generator.choice(same or alike or list(copies)) if copies else None


def _name(thread: Thread) -> str:
    return unguard_cell(thread.response).strip()


def tell_label_column(rows: Sequence[Row]) -> bool:
    """Say which columns hold the labels, and return whether they are plainly of sarcasm."""
    columns = list({name: None for row in rows for name in row.label_columns})
    if columns:
        log.info(f"The labels are those of the column(s) {quote_names(columns)}.")
    words = {word for name in columns for word in split_words(name)}
    is_ours = all(row.thread.label is None or read_drawn(row) for row in rows)
    return is_ours or any(map(names_sarcasm, words | {row.label_name for row in rows}))
