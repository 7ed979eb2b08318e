"""The threads of a run's training, test and extra rows, and the file that stages pass them in."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ..storage import publish
from ..threads import Label, Thread

TRAIN, TEST, EXTRA = "train", "test", "extra"
Key = tuple[str, str]
"""A row's split and id. Ids are unique within a split only."""
_OPTIONAL = ("group", "fold", "slices", "features", "corpus", "grade", "teacher")
_BARE = Thread("", "")

# An extra row's id is one of these, then the id of the row that it was made from.
SECOND, SHORTENED = "second:", "shortened:"


@dataclass(frozen=True)
class Corpus:
    """Training, test and extra rows, in that order wherever they share an array."""

    train: list[Thread]
    test: list[Thread]
    extra: list[Thread] = field(default_factory=list)
    """Rows that heads learn from, and that are never scored."""
    label_names: tuple[str, ...] | None = None
    """How the user's file spells not sarcastic and sarcastic. They are not saved with the rows."""
    corrections: dict[Key, Label] = field(default_factory=dict)
    """Labels that replace the rows' own, once the test rows are chosen."""
    uncorrected: dict[Key, Label | None] = field(default_factory=dict)
    """The labels that they replaced. They are not saved with the rows."""

    @property
    def splits(self) -> dict[str, list[Thread]]:
        """Give each split's rows by its name."""
        return {TRAIN: self.train, TEST: self.test, EXTRA: self.extra}

    @property
    def threads(self) -> list[Thread]:
        """List every row."""
        return self.train + self.test + self.extra

    @property
    def keys(self) -> list[Key]:
        """List every row's split and id."""
        return [(split, row.id) for split, rows in self.splits.items() for row in rows]

    def own(self) -> "Corpus":
        """Leave out the extra rows."""
        return replace(self, extra=[])

    def without_test(self) -> "Corpus":
        """Keep the rows that heads learn from."""
        return replace(self, test=[])

    def checksum(self) -> str:
        """Hash the rows' ids and texts, whatever their order and labels."""
        total = 0
        for key, row in zip(self.keys, self.threads, strict=True):
            content = json.dumps([key, row.response, row.context]).encode()
            total ^= int.from_bytes(hashlib.sha256(content).digest()[:16])
        return f"{total:032x}"

    def save(self, path: Path) -> None:
        """Publish as JSON Lines, which unlike Parquet can hold lone surrogates."""
        with publish(path) as scratch, scratch.open("w", encoding="ascii", newline="") as file:
            for (split, _), row in zip(self.keys, self.threads, strict=True):
                fields = {"id": row.id, "response": row.response, "context": row.context}
                fields |= {"label": row.label}
                fields |= {n: v for n in _OPTIONAL if (v := getattr(row, n)) != getattr(_BARE, n)}
                file.write(json.dumps({"split": split, **fields}) + "\n")
            for (split, name), label in self.corrections.items():
                file.write(json.dumps({"split": split, "id": name, "correction": label}) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        corpus = cls([], [])
        with path.open(encoding="ascii") as file:
            for row in map(json.loads, file):
                split = row.pop("split")
                if "correction" in row:
                    corpus.corrections[split, row["id"]] = _freeze(row["correction"])
                else:
                    corpus.splits[split].append(Thread(**{k: _freeze(v) for k, v in row.items()}))
        return corpus


def _freeze(value: Any) -> Any:
    return tuple(map(_freeze, value)) if isinstance(value, list) else value


def shorten(thread: Thread) -> Thread:
    """Saravani et al.'s label augmentation: a thread without its response is not sarcastic."""
    *context, response = thread.context
    name = SHORTENED + thread.id
    return replace(thread, id=name, response=response, context=tuple(context), label=False)
