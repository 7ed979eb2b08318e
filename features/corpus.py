"""The threads of a training and a test split, and the file that stages pass them in."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from .files import publish
from .threads import Thread

TRAIN, TEST = "train", "test"
Key = tuple[str, str]
"""A row's split and id. Ids are unique within a split only."""


@dataclass(frozen=True)
class Corpus:
    """Training rows and test rows; wherever they share an array, the training rows come first."""

    train: list[Thread]
    test: list[Thread]

    @property
    def threads(self) -> list[Thread]:
        """List every row."""
        return self.train + self.test

    @property
    def keys(self) -> list[Key]:
        """List every row's split and id."""
        return [(TRAIN, row.id) for row in self.train] + [(TEST, row.id) for row in self.test]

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
                file.write(json.dumps({"split": split, **fields, "label": row.label}) + "\n")

    @classmethod
    def load(cls, path: Path) -> Self:
        """Read what `save` wrote."""
        splits: dict[str, list[Thread]] = {TRAIN: [], TEST: []}
        with path.open(encoding="ascii") as file:
            for row in map(json.loads, file):
                thread = Thread(row["id"], row["response"], tuple(row["context"]), row["label"])
                splits[row["split"]].append(thread)
        return cls(splits[TRAIN], splits[TEST])
