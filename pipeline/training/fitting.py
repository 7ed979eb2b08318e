"""What `Detector.fit` is given, turned into a corpus and params and then into a detector."""

import math
import tempfile
from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from ...features.corpora.assembly import (
    add_second_corpus,
    describe_corpus,
    find_task,
    follow_published_split,
)
from ...features.corpora.corpus import Corpus
from ...features.corpora.corrections import is_picked
from ...features.corpora.grades import describe_agreement, name_teachers, settle_labels
from ...features.errors import DeadpanError, log
from ...features.reading.options import Reading
from ...features.reading.reader import read_object_rows
from ...features.reading.roles.annotations import read_classes
from ...features.reading.values import read_label, read_text
from ...features.threads import Label, TaskName, Thread
from ..params import PRESETS, Params, drop_context, drop_parts, lay_over, list_presets, read_yaml
from ..prediction.folder import Contents
from .order import train

_NAME = "posts given in Python"


def fit_detector(
    posts: Any,
    labels: Any,
    groups: Any,
    preset: str,
    changes: Mapping[str, Any],
    task: TaskName | None,
) -> tuple[Contents, Params]:
    """Train on all the posts, with a preset's params and the changes to them."""
    added: dict[str, Any] = {"task": task} if task else {}
    given = _resolve_params(preset, changes, added).corpus
    if given.task == "multilabel":
        labels, added["label_names"] = _read_ticks(labels, given.label_names)
    names = added.get("label_names")
    threads, _ = read_labelled(posts, labels, groups, given.reading.for_task(given.task, names))
    if agreement := describe_agreement(threads):
        log.info(agreement)
    threads = settle_labels(threads)
    has_context = any(turn for row in threads for turn in row.context)
    if not has_context:
        log.info("The posts have no context, so every encoder reads the response alone.")
    has_tags = find_task(given.model_copy(update=added), Corpus(threads, [])).mentions_sarcasm
    params = _resolve_params(preset, changes, added, has_context=has_context, has_tags=has_tags)
    if groups is not None:
        # Naming a column makes the groups stand as given, whatever texts their rows share.
        reading = given.reading.model_copy(update={"group_column": "groups"})
        source = params.corpus.model_copy(update={"reading": reading})
        params = params.model_copy(update={"corpus": source})
    read = [head.get("states") for head in params.heads.values()]
    if unread := [name for name in changes.get("states") or () if name not in read]:
        log.warning(f'no head reads the state set "{unread[0]}". Name it in params["heads"].')
    corpus = add_second_corpus(follow_published_split(threads), params.corpus, params.augment)
    rebuild = f"Call `Detector.fit` again, with the preset `{preset}` and the same params."
    about = describe_corpus(params.corpus, corpus) | {"rebuild": rebuild}
    with tempfile.TemporaryDirectory(prefix="deadpan-") as scratch:
        return train(corpus, about, params, Path(scratch)), params


def _resolve_params(
    preset: str,
    changes: Mapping[str, Any],
    added: Mapping[str, Any],
    *,
    has_context: bool = True,
    has_tags: bool = True,
) -> Params:
    """`added` is what the other arguments say of the corpus."""
    if preset not in list_presets():
        raise DeadpanError(f"preset is {preset!r}. Use one of {', '.join(list_presets())}.")
    if not isinstance(changes, Mapping):
        raise DeadpanError(
            f"params is {changes!r:.60}, but must be a dict of sections, as in "
            '{"split": {"folds": 3}}.'
        )
    values = read_yaml(PRESETS / f"{preset}.yaml")
    drop_parts(values)
    # The posts are the corpus, and the preset's keywords are a file of a workspace's.
    values |= {"corpus": {}, "handcraft": {}}
    values["clean"]["strip_label_tags"] &= has_tags
    if not has_context:
        drop_context(values)
    values = lay_over(values, changes)
    if isinstance(corpus := values["corpus"] or {}, dict):
        if corpus.get("parts"):
            raise DeadpanError(
                "params has corpus.parts, but the posts are the corpus.\n"
                "Name a second corpus in augment.corpus, or train on parts in a workspace."
            )
        if corpus.get("corrections"):
            raise DeadpanError("params has corpus.corrections. Correct the labels that you give.")
        values["corpus"] = corpus | {"name": "files", "train": _NAME, "test": None, **added}
    params = Params.parse(values, "params")
    if has_context:
        return params
    states = {
        name: s if "view" in s.model_fields_set else s.model_copy(update={"view": "response"})
        for name, s in params.states.items()
    }
    return params.model_copy(update={"states": states})


def read_labelled(
    posts: Any, labels: Any, groups: Any, reading: Reading
) -> tuple[list[Thread], list[Thread]]:
    """Give the labelled posts, and the posts whose `drawn` says that they are no random draw.

    `labels` and `groups` are each a column's name, a value for every post, or None.
    Numbers between 0 and 1 are soft labels: those rows get a grade, and no label yet.
    """
    named = {"id_column": "", "label_column": labels, "group_column": groups}
    reading = reading.model_copy(update={k: v for k, v in named.items() if isinstance(v, str)})
    is_apart = not isinstance(labels, str | None)
    threads, picked = [], []
    for read in read_object_rows(posts, reading, "ignored" if is_apart else "optional"):
        threads.append(read.thread)
        if is_picked(read):
            picked.append(read.thread)
    if not threads:
        raise DeadpanError("there are no posts. Give strings, dicts or a DataFrame.")
    if is_apart and reading.label_threshold is not None:
        raise DeadpanError("label_threshold reads a column of ratings. Name it, or give labels.")
    if is_apart:
        threads = _add_labels(threads, _list(labels, "labels", len(threads)), reading)
    if not isinstance(groups, str | None):
        threads = [
            replace(row, group=read_text(value, "group", f"row {row.id}") or None)
            for row, value in zip(threads, _list(groups, "groups", len(threads)), strict=True)
        ]
    threads = _drop_ungraded(threads) if name_teachers(threads) else threads
    _require([row.label if row.grade is None else row.grade for row in threads], "label")
    if groups is not None:
        _require([row.group for row in threads], "group")
    return threads, picked


def _read_ticks(labels: Any, names: tuple[str, ...] | None) -> tuple[Any, tuple[str, ...] | None]:
    """Take columns' names, or a table of yes or no, as multilabel's names and each post's."""
    if isinstance(labels, list | tuple) and all(isinstance(name, str) for name in labels):
        return None, tuple(labels)
    cells = np.array(labels, object)
    if cells.ndim != 2 or cells.shape[1] < 2 or not all(x in (0, 1) for x in cells.flat):
        return labels, names
    own = tuple(map(str, getattr(labels, "columns", names or range(cells.shape[1]))))
    if len(own) != cells.shape[1]:
        raise DeadpanError(f"labels has {cells.shape[1]} columns. Give each one of label_names.")
    return [list(compress(own, row)) for row in cells], names or own


def _read_class(value: Any, task: TaskName, where: str) -> Label | None:
    if task == "multiclass":
        return read_text(value, "label", where).strip() or None
    names = read_classes(
        list(value) if isinstance(value, Set) else value, where, may_be_joined=True
    )
    return None if value is None else tuple(sorted(set(names)))


def _add_labels(threads: list[Thread], values: list[Any], reading: Reading) -> list[Thread]:
    if (task := reading.own_task) != "binary":
        pairs = zip(threads, values, strict=True)
        return [replace(row, label=_read_class(x, task, f"row {row.id}")) for row, x in pairs]
    is_soft = reading.positive is None and any(isinstance(v, float) and 0 < v < 1 for v in values)
    return [
        replace(row, grade=_read_grade(value, row))
        if is_soft
        else replace(row, label=read_label(value, reading.positive, f"row {row.id}"))
        for row, value in zip(threads, values, strict=True)
    ]


def _read_grade(value: Any, row: Thread) -> float | None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if not (isinstance(value, int | float) and 0 <= value <= 1):
        raise DeadpanError(
            f"row {row.id}: label {value!r:.40} is among soft labels, but is no number from 0 to "
            "1.\nGive every post such a number, or every post one of two labels."
        )
    return float(value)


def _drop_ungraded(threads: list[Thread]) -> list[Thread]:
    """Leave out the posts that `deadpan label` asked about, and got no grade for."""
    kept = [row for row in threads if row.grade is not None or row.label is not None]
    if len(kept) < len(threads):
        log.warning(f"{len(threads) - len(kept)} post(s) have no grade, and are left out.")
    return kept


def _list(values: Any, name: str, n_posts: int) -> list[Any]:
    if not isinstance(values, Iterable) or isinstance(values, Mapping | Set):
        raise DeadpanError(f"{name} is {values!r:.40}. Give a list, or a column's name.")
    cells = _unwrap(values)
    if len(cells) != n_posts:
        raise DeadpanError(f"there are {n_posts} posts but {len(cells)} {name}. Give one for each.")
    return cells


def _unwrap(values: Any) -> list[Any]:
    """Give plain values, with None wherever pandas or pyarrow holds a missing one."""
    if hasattr(values, "notna"):
        values = values.astype(object).where(values.notna(), None).to_numpy()
    elif hasattr(values, "to_pylist"):
        values = values.to_pylist()
    return [value.tolist() if hasattr(value, "tolist") else value for value in values]


def _require(values: list[Any], name: str) -> None:
    if None in values:
        raise DeadpanError(
            f"row {values.index(None) + 1} has no {name} ({values.count(None)} of {len(values)} "
            f"have none).\nGive `{name}s` a value for every post, or the name of such a column."
        )
