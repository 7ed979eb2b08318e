"""What the explorer is told of a workspace's rows or of a file's, with their saved labels."""

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from ....features.corpora.corpus import TRAIN, Key
from ....features.corpora.corrections import (
    POST,
    SAMPLE,
    find_lines,
    name_post,
    read_drawn,
    read_sample,
)
from ....features.reading.reader import Row
from ....features.reading.values import are_usual_labels
from ....features.states.hdf5 import States
from ....features.tasks import BINARY, Task
from ....features.threads import Label, Thread
from ...prediction.predictions import NO_VERDICT

NEW = "new"
"""The split of a file's posts."""
_ROWS_AT_ONCE = 1024


@dataclass(frozen=True)
class Layers:
    """An open states file, each post's place in it, and each layer's probe score if it has one."""

    states: States
    places: np.ndarray
    probes: Sequence[float] = ()

    @property
    def side(self) -> str:
        """The side that the probes read."""
        return "context" if self.states.about["view"] == "context" else "response"

    @property
    def best(self) -> int:
        """The layer with the best probe, or else the last."""
        if self.probes:
            return int(np.argmax(self.probes))
        return self.states.shapes[f"{self.side}/mean"][1] - 1

    def read(self, rows: np.ndarray, layers: slice = slice(None)) -> np.ndarray:
        """Return (rows, layers, width), without holding the rest of the file."""
        places, parts = self.places[rows], []
        order = np.argsort(places)
        blocks = places[order] // _ROWS_AT_ONCE
        for block in np.unique(blocks).tolist():
            start = block * _ROWS_AT_ONCE
            means = self.states.mean(self.side, slice(start, start + _ROWS_AT_ONCE))
            parts.append(means[places[order][blocks == block] - start, layers])
        return np.concatenate(parts)[np.argsort(order)]


@dataclass(frozen=True)
class Origin:
    """Where a page came from, and what it tells its reader to run next."""

    key: str
    """Names the file or the workspace in the browser's storage, where marks are kept."""
    made_by: str
    """A sentence that names the run and the detector."""
    folder: str
    commands: Mapping[str, str]
    """Each by its purpose. They are run in the folder, once the marks are saved."""
    words_command: str
    marks_file: str | None = None
    """The file that the marks came from, if the saved one should replace it."""
    marks_time: int | None = None
    """When the file of marks was last written. A page made of the same file has the same."""
    hints: Sequence[str] = ()


@dataclass(frozen=True)
class Posts:
    """Rows and the predictions on them, which are out of fold for training rows."""

    title: str
    origin: Origin
    splits: Sequence[str]
    raw: Sequence[Thread]
    """With the labels that are in force."""
    cleaned: Sequence[Thread]
    probabilities: np.ndarray
    decisions: np.ndarray
    scored_decisions: np.ndarray
    """Those that count in scores, which never rest on an author's mark."""
    threshold: Any
    thresholds: np.ndarray
    """The one that decided each row. A training row's was chosen without its fold."""
    heads: Mapping[str, np.ndarray]
    """Each head's probabilities."""
    features: Mapping[str, np.ndarray]
    layers: Mapping[str, Layers]
    n_unread: int = 0
    """A file's posts that were left out before any was judged."""
    sample: str | None = None
    """The hash of all of a file's posts, which its random labels carry."""
    random_order: Sequence[int] = ()
    """A file's rows, in the order of its random sample."""
    task: Task = BINARY
    notes: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """A prediction's notes, and "learned" where the detector has learned from the row."""
    sentences: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    marks: Sequence[Mapping[str, Any]] = ()
    """The lines of the file of corrections or labels."""
    given: Sequence[Mapping[str, Any]] = ()
    """The labels and grades in the posts' own file, which are saved with the marks."""
    uncorrected: Mapping[int, Label | None] = field(default_factory=dict)
    """The first label of each row whose label a mark has changed."""

    @property
    def labels(self) -> np.ndarray:
        """1 for yes, 0 for no, and -1 where there is no label."""
        answers = self.task.encode(row.label for row in self.raw).astype(int)
        answers[[row.label is None for row in self.raw]] = -1
        return answers

    def has_verdict(self, row: int) -> bool:
        """Say whether a row's decision and probability may be shown."""
        return NO_VERDICT.isdisjoint(self.notes.get(row, ()))


def write_label(label: Label | None) -> int | str | None:
    """Give a label as a value that the page can compare: 0 or 1, a name, or a list in JSON."""
    if isinstance(label, tuple):
        return json.dumps(label, ensure_ascii=False, separators=(",", ":"))
    return int(label) if isinstance(label, bool) else label


def read_marks_time(name: str | None) -> int | None:
    """Give when a file of labels or corrections was last written. Standard input is always new."""
    if not name:
        return None
    path = Path(name).expanduser()
    return path.stat().st_mtime_ns if path.exists() else time.time_ns()


def draw_rows(n_rows: int, at_most: int) -> np.ndarray:
    """Choose rows at random, in their order, and the same ones every time."""
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:at_most])


def standardize(states: np.ndarray) -> np.ndarray:
    """(rows, width) -> unit vectors of standardised columns, so that no few columns rule."""
    from sklearn.preprocessing import StandardScaler, normalize

    scaled = StandardScaler(copy=False).fit_transform(states.astype(np.float32))
    return np.asarray(normalize(scaled, copy=False))


def add_labels(posts: Posts, own: Sequence[Row], saved: Sequence[Row]) -> Posts:
    """Lay saved labels over those of the posts' own file, matching them by text."""
    labels = dict(_index_labels(saved).items() - _index_labels(own).items())
    raw = [replace(row, label=labels.get(name_post(row), row.label)) for row in posts.raw]
    return replace(
        posts,
        raw=raw,
        task=replace(posts.task, names=_find_label_names(own) or posts.task.names),
        uncorrected={n: row.label for n, row in enumerate(posts.raw) if row.label != raw[n].label},
        marks=[_describe_answer(answer) for answer in saved],
        given=[_describe_answer(answer) for answer in own],
    )


def _find_label_names(rows: Sequence[Row]) -> tuple[str, str] | None:
    """Give a file's words for (not sarcastic, sarcastic), if it has one of its own for each."""
    spelt = sorted({(r.thread.label, r.label_name) for r in rows if r.thread.label is not None})
    if [label for label, _ in spelt] != [False, True]:
        return None
    names = spelt[0][1], spelt[1][1]
    return names if all(names) and not are_usual_labels(*names) else None


def _index_labels(rows: Sequence[Row]) -> dict[str, Label]:
    return {name_post(row.thread): row.thread.label for row in rows if row.thread.label is not None}


def _describe_answer(answer: Row) -> dict[str, Any]:
    row, sample = answer.thread, read_sample(answer)
    line = {**dict(row.features), "id": row.id, "text": row.response, "context": row.context}
    line |= {"label": write_label(row.label), "drawn": read_drawn(answer)}
    line |= {SAMPLE: sample} if sample else {}
    return line | ({} if row.grade is None else {"grade": row.grade, "teacher": row.teacher})


def list_corrections(
    corrections: Mapping[Key, Label], splits: Sequence[str], raw: Sequence[Thread]
) -> list[dict[str, Any]]:
    """Give each correction its post's name, and keep those that match no row as they are."""
    lines, unused = [], dict(corrections)
    for split, row in zip(splits, raw, strict=True):
        if keys := find_lines(split, row, corrections):
            line = {"split": split, "id": row.id, POST: name_post(row), "text": row.response}
            lines.append(line | {"label": write_label(corrections[keys[0]])})
            for key in keys:
                unused.pop(key, None)
    for (kind, name), label in unused.items():
        # A line that names its post needs a split and an id only to be a line of the table.
        line = (
            {"split": TRAIN, "id": name, POST: name}
            if kind == POST
            else {"split": kind, "id": name}
        )
        lines.append(line | {"label": write_label(label)})
    return lines
