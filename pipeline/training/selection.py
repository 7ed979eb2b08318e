"""Selecting the rows of a corpus to train and to test on, cleaned."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from ...features.corpora.corpus import Corpus, shorten
from ...features.corpora.corrections import correct_labels
from ...features.corpora.duplicates import drop_duplicates
from ...features.corpora.grades import drop_grade
from ...features.text.cleaning import clean_both, warn_of_odd_posts
from ...features.threads import Thread
from ..metrics.measures import find_slices
from ..params import Params
from .splits.assignment import find_safe_extras, set_extra_parts_apart, warn_of_crossing
from .splits.holdout import choose_test_rows
from .splits.mixing import drop_contexts, retype_rows


class Cleaned(NamedTuple):
    """The same rows as the encoders read them, and with their case and punctuation."""

    styled: Corpus
    natural: Corpus


@dataclass(frozen=True)
class Choice:
    """The places of the training rows and of the test rows among a raw corpus's."""

    train: list[int]
    test: list[int]
    duplicates: dict[str, Any]
    """The rows that were removed, and those that were kept though they repeat another."""

    def apply(self, corpus: Corpus) -> Corpus:
        """Arrange that corpus, or a cleaned copy of it."""
        rows = corpus.threads
        return replace(
            corpus, train=[rows[n] for n in self.train], test=[rows[n] for n in self.test]
        )


def clean_corpus(
    raw: Corpus, params: Params, choice: Choice | None = None, *, holds_out: bool = True
) -> tuple[Cleaned, Choice]:
    """Clean, then keep the rows of `choice`, or else choose them and warn of odd ones."""
    cleaned = Cleaned(*(refill(raw, threads) for threads in clean_both(raw.threads, params.clean)))
    if choice is None:
        warn_of_odd_posts(raw.threads, cleaned.styled.threads)
        # Refused here if they are too many, before anything is encoded.
        find_slices(raw.own().threads)
        warn_of_crossing(cleaned.natural.own().threads, len(raw.train), params.corpus)
        choice = _choose_rows(cleaned.natural, params, holds_out=holds_out)
    return _arrange_rows(raw, cleaned, choice, params), choice


def _choose_rows(natural: Corpus, params: Params, *, holds_out: bool) -> Choice:
    """Hold out test rows of the parts that have none, and drop duplicate training rows."""
    rows = natural.own().threads
    is_test = np.arange(len(rows)) >= len(natural.train)
    if holds_out:
        held_out = choose_test_rows(natural, params.corpus, params.split.seed)
        is_test[: len(held_out)] = held_out
    train, test = (np.flatnonzero(mask).tolist() for mask in (~is_test, is_test))
    kept, report = drop_duplicates(Corpus([rows[n] for n in train], [rows[n] for n in test]))
    ids = {row.id for row in kept.train}
    return Choice([n for n in train if rows[n].id in ids], test, report)


def _arrange_rows(raw: Corpus, cleaned: Cleaned, choice: Choice, params: Params) -> Cleaned:
    """Keep the chosen rows, correct their labels, and drop contexts and add rows as asked."""
    chosen = Cleaned(*map(choice.apply, cleaned))
    corrected = correct_labels(choice.apply(raw))
    fixes = corrected.corrections

    def revise(corpus: Corpus) -> Corpus:
        # A correction overrules the row's grade too.
        rows = [
            replace(drop_grade(row), label=fixes[key]) if key in fixes else row
            for key, row in zip(corpus.keys, corpus.threads, strict=True)
        ]
        return replace(refill(corpus, rows), corrections=fixes, uncorrected=corrected.uncorrected)

    dropped = drop_contexts(corrected, [revise(c) for c in chosen], params.corpus)
    retyped = [retype_rows(corpus, params.corpus) for corpus in dropped]
    cleaned = Cleaned(*(set_extra_parts_apart(corpus, params.corpus) for corpus in retyped))
    is_safe = find_safe_extras(cleaned.natural)
    cleaned = Cleaned(*(replace(c, extra=list(compress(c.extra, is_safe))) for c in cleaned))
    if not params.augment.labels:
        return cleaned
    has_turn = [bool(row.context and row.context[-1]) for row in cleaned.natural.train]

    def add(corpus: Corpus) -> Corpus:
        shortened = [drop_grade(shorten(row)) for row in compress(corpus.train, has_turn)]
        return replace(corpus, extra=corpus.extra + shortened)

    return Cleaned(*map(add, cleaned))


def refill(corpus: Corpus, threads: list[Thread]) -> Corpus:
    """Put other threads in the places of a corpus's."""
    n_train, n_own = len(corpus.train), len(corpus.train) + len(corpus.test)
    return replace(
        corpus, train=threads[:n_train], test=threads[n_train:n_own], extra=threads[n_own:]
    )
