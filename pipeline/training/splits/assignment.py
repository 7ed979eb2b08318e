"""Assigning the training rows to folds, by group, by corpus or as the user says, and extra rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ....features.corpora.corpus import SECOND, SHORTENED, Corpus
from ....features.corpora.groups import group_threads
from ....features.corpora.parts import CorpusParams
from ....features.errors import DeadpanError, log
from ....features.tasks import BINARY, Task
from ....features.threads import Thread
from ...heads.folds import Folds, halve, make_folds, require_both_classes
from ...params import Params
from .mixing import set_targets, weigh_rows


def assign_folds(corpus: Corpus, labels: np.ndarray, params: Params, task: Task = BINARY) -> Folds:
    """Make the training rows' folds, which extra rows and corrections never change."""
    rows, split = corpus.train, params.split
    labels, first = labels[: len(rows)], undo_corrections(corpus, labels, task)[: len(rows)]
    groups = group_threads(rows, params.corpus.list_fixed_parts()).numbers
    parts = _number_parts(rows, params.corpus)
    require_both_classes(labels, task)
    if split.by == "corpus" or any(row.fold for row in rows):
        by_corpus = split.by == "corpus"
        numbers = _assign_by_corpus(parts, groups, split.seed) if by_corpus else _follow_user(rows)
        _require_spread(numbers, labels, task)
        _warn_if_spanning(numbers, groups)
    else:
        strata = _stratify(first, split.folds)
        strata = (strata.max() + 1) * (parts + 1) + strata if params.corpus.parts else strata
        numbers = make_folds(labels, groups, split.folds, split.seed, strata, task).folds
        _warn_if_uneven(numbers, groups)
    return replace(Folds.of(labels, groups, numbers), parts=parts)


def _stratify(labels: np.ndarray, n_folds: int) -> np.ndarray:
    """Number each row by its rarest class. Too few to be spread, rows join the commonest."""
    if labels.ndim == 1:
        return labels
    strata = np.where(labels, labels.sum(axis=0), np.inf).argmin(axis=1) + labels.any(axis=1)
    sizes = np.bincount(strata)
    return np.where(sizes[strata] < n_folds, sizes.argmax(), strata)


def warn_of_crossing(rows: Sequence[Thread], n_train: int, corpus: CorpusParams) -> None:
    """Warn where the user's groups are crossed by shared texts, or by the given test rows."""
    named = {key for key, part in corpus.list_parts().items() if part.reading.group_column}
    if not named:
        return
    if n_crossing := group_threads([r for r in rows if r.corpus in named], named).n_crossing:
        log.warning(
            f"{n_crossing} rows share a response or a turn with a row of another group. Your "
            "groups stand as they are, so scores may be too high."
        )
    trained = {(row.corpus, row.group) for row in rows[:n_train] if row.group is not None}
    tested = [row for row in rows[n_train:] if row.corpus in named]
    if n_seen := sum((row.corpus, row.group) in trained for row in tested):
        log.warning(f"{n_seen} test rows are of a group that has training rows too.")


def _number_parts(rows: Sequence[Thread], corpus: CorpusParams) -> np.ndarray:
    left_out = [key for key, part in corpus.list_parts().items() if part.can_be_left_out]
    numbers = {key: number for number, key in enumerate(left_out)}
    return np.array([numbers.get(row.corpus, -1) for row in rows], int)


def _assign_by_corpus(parts: np.ndarray, groups: np.ndarray, seed: int) -> np.ndarray:
    """Make each part a fold, and spread the groups of the `always` parts over those."""
    if (n_folds := parts.max() + 1) < 3:
        raise DeadpanError(
            f"split.by is corpus, but {n_folds} part(s) can be left out, and it takes three.\n"
            "List more under corpus.parts, without always or extra, or set split.by to group."
        )
    assigned = np.empty(groups.max() + 1, int)
    loose = np.random.default_rng(seed).permutation(np.unique(groups[parts < 0]))
    assigned[loose] = np.arange(len(loose)) % n_folds
    assigned[groups[parts >= 0]] = parts[parts >= 0]
    return np.where(parts >= 0, parts, assigned[groups])


def _follow_user(rows: Sequence[Thread]) -> np.ndarray:
    if lacking := [row.id for row in rows if not row.fold]:
        raise DeadpanError(
            f'{len(lacking)} training row(s), such as "{lacking[0][:60]}", have no fold, though '
            "others have.",
            "In {fold_column}, give every row one, or use only train, dev and test.",
        )
    # Sorted by length first, so that numbered folds keep their order.
    names = sorted({str(row.fold) for row in rows}, key=lambda name: (len(name), name))
    numbers = {name: number for number, name in enumerate(names)}
    return np.array([numbers[str(row.fold)] for row in rows])


def _require_spread(numbers: np.ndarray, labels: np.ndarray, task: Task) -> None:
    for name, rows in task.list_sides(labels):
        if (n_folds := len(np.unique(numbers[rows]))) < 3:
            raise DeadpanError(
                f"rows that are {name} are in {n_folds} fold(s), and the stacker needs three.\n"
                "Give more folds, or more corpora, that have both classes."
            )


def _warn_if_spanning(numbers: np.ndarray, groups: np.ndarray) -> None:
    n_spanned = np.bincount(np.unique(np.column_stack([groups, numbers]), axis=0)[:, 0])
    if n_rows := (n_spanned[groups] > 1).sum():
        log.warning(f"{n_rows} rows share a group or a text with a row of another fold.")


def _warn_if_uneven(numbers: np.ndarray, groups: np.ndarray) -> None:
    sizes = np.bincount(numbers)
    if sizes.max() > 3 * sizes.min():
        log.warning(
            f"the folds are uneven, with {', '.join(map(str, sizes))} rows, since one group has "
            f"{np.bincount(groups).max()}. Rows that share a turn are one group. If they need not "
            "stay together, give smaller groups of your own."
        )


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
    return Folds(*(np.concatenate([own, vars(added)[name]]) for name, own in vars(folds).items()))


def undo_corrections(corpus: Corpus, labels: np.ndarray, task: Task = BINARY) -> np.ndarray:
    """Give the rows' first labels, by which folds are drawn so that runs compare."""
    pairs = zip(corpus.keys, labels, strict=True)
    return task.encode(corpus.uncorrected.get(key, task.decode(own)) for key, own in pairs)


def assign_roles(
    folds: Folds, corpus: Corpus, labels: np.ndarray, grades: np.ndarray, params: Params
) -> Folds:
    """Weigh the rows, keep some back for the stacker if asked, and add the extra rows.

    Their labels and grades come last.
    """
    rows, n_train = corpus.train + corpus.extra, len(corpus.train)
    unplaced = np.full(len(corpus.extra), -1)
    folds = set_targets(folds, corpus.train, grades[:n_train], params.corpus)
    extra = Folds.of(labels[n_train:], unplaced, unplaced)
    extra = set_targets(extra, corpus.extra, grades[n_train:], params.corpus)
    weights = weigh_rows(rows, np.concatenate([folds.targets, extra.targets]), params.corpus)
    weights[[row.corpus == SECOND for row in rows]] = params.augment.corpus_weight
    folds = replace(folds, weights=weights[:n_train])
    if params.split.halves:
        first = replace(folds, labels=undo_corrections(corpus, labels)[:n_train])
        folds = replace(halve(first, params.split.seed), labels=folds.labels)
    if not corpus.extra:
        return folds
    groups = group_threads(rows, params.corpus.list_fixed_parts()).numbers
    extra = replace(extra, groups=groups[n_train:], weights=weights[n_train:])
    return add_extra_rows(folds, extra, corpus, groups[:n_train], params.corpus)
