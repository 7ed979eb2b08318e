"""Placing extra rows in the folds, so that none tells a model about the rows that score it."""

from dataclasses import fields, replace

import numpy as np

from ...features.corpora.augmentation import SECOND, SHORTENED
from ...features.corpora.corpus import Corpus
from ...features.corpora.groups import group_threads
from ...features.corpora.options import CorpusParams
from ...features.errors import log
from ..folds import Folds


def set_extra_parts_apart(corpus: Corpus, params: CorpusParams) -> Corpus:
    """Make extra rows of the training rows of the parts that have `extra`."""
    parts = params.list_parts()
    return replace(
        corpus,
        train=[row for row in corpus.train if not parts[row.corpus].extra],
        extra=[row for row in corpus.train if parts[row.corpus].extra] + corpus.extra,
    )


def find_safe_extras(corpus: Corpus) -> list[bool]:
    """Mark the extra rows that share no group, response or turn with a test row."""
    if not corpus.extra or not corpus.test:
        return [True] * len(corpus.extra)
    tested, extra = np.split(group_threads(corpus.test + corpus.extra).numbers, [len(corpus.test)])
    is_safe = ~np.isin(extra, tested)
    if not is_safe.all():
        log.warning(f"{(~is_safe).sum()} extra row(s) share a text with a test row: left out.")
    return is_safe.tolist()


def add_extra_rows(
    folds: Folds, extra: Folds, corpus: Corpus, groups: np.ndarray, params: CorpusParams
) -> Folds:
    """Append the extra rows, given the training rows' groups as numbered together with theirs.

    One that comes from a training row, or is in its group, joins its fold. One that is tied to
    several folds is not learned from, nor is one whose source is gone.
    """
    whole = {key for key, part in params.list_parts().items() if part.extra}
    members: dict[object, list[int]] = {}
    for place, (row, group) in enumerate(zip(corpus.train, groups.tolist(), strict=True)):
        given = [] if row.group is None else [(row.corpus, row.group)]
        for tie in (group, SHORTENED + row.id, *given):
            members.setdefault(tie, []).append(place)
    spans = {tie: set(folds.folds[places].tolist()) for tie, places in members.items()}
    numbers, weights = extra.folds.copy(), extra.weights.copy()
    own_groups = extra.groups + folds.groups.max() + 1
    for n, (row, group) in enumerate(zip(corpus.extra, extra.groups.tolist(), strict=True)):
        is_rewording = not (row.id.startswith((SHORTENED, SECOND)) or row.corpus in whole)
        source = (row.corpus, row.group) if is_rewording else row.id
        tied = spans.get(group, set()) | spans.get(source, set())
        numbers[n] = min(tied, default=-1)
        if len(tied) > 1 or (is_rewording and source not in members):
            weights[n] = 0
        elif is_rewording:
            own_groups[n] = folds.groups[members[source][0]]
    log.info(f"{len(weights)} extra rows, less {(weights == 0).sum()} that fit no single fold.")
    is_extra = np.ones(len(weights), bool)
    added = replace(extra, groups=own_groups, folds=numbers, weights=weights, is_extra=is_extra)
    names = [field.name for field in fields(Folds)]
    return Folds(*(np.concatenate([getattr(folds, n), getattr(added, n)]) for n in names))
