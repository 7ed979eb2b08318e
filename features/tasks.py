"""What a detector is asked, and its labels as arrays.

A task is some yes-or-no questions, each with its own heads, stacker and threshold. Two classes are
one question, whose arrays are (rows,). The other tasks ask one for each class: (rows, classes).
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from .errors import DeadpanError
from .reading.messages import quote_names
from .reading.names import split_words
from .reading.values import know_label, names_sarcasm
from .threads import NOT_SARCASM, SARCASM, Label, TaskName, list_classes

# The commands, flags and params that rest on one probability a post.
_BINARY_ONLY = {
    "": "adapt sentences distil",
    "deadpan ": "adapt estimate label study",
    "--": "threshold sentences positive label-threshold grade-column",
    "corpus.": "teacher distil soft_labels balance",
    "corpus.reading.": "positive label_threshold grade_column",
    "augment.": "corpus labels",
    "split.": "halves",
    "stack.": "threshold",
    "predict.": "long_posts obey_marks",
}


@dataclass(frozen=True)
class Task:
    """`names` are the classes in order. Those of sarcasm itself need none."""

    kind: TaskName = "binary"
    names: tuple[str, ...] | None = None

    @classmethod
    def read(cls, about: Mapping[str, Any]) -> Self:
        """Take it from a corpus's description."""
        return cls(about.get("task", "binary"), tuple(about.get("label_names") or ()) or None)

    @property
    def classes(self) -> tuple[str, ...]:
        """Name the classes as every output does."""
        return self.names or (NOT_SARCASM, SARCASM)

    @property
    def is_binary(self) -> bool:
        """Whether it is one question."""
        return self.kind == "binary"

    @property
    def n_questions(self) -> int:
        """Count the questions."""
        return 1 if self.is_binary else len(self.classes)

    @property
    def mentions_sarcasm(self) -> bool:
        """Whether a class may be sarcasm or a kind of it, so that a tag could give it away."""
        return any(
            know_label(name) or any(map(names_sarcasm, split_words(name))) for name in self.classes
        )

    @property
    def is_sarcasm(self) -> bool:
        """Whether the one question is if a post is sarcastic."""
        return self.is_binary and bool(know_label(self.classes[1]))

    def encode(self, labels: Iterable[Label | None]) -> np.ndarray:
        """Give the answers to the questions. A row without a label has only noes."""
        if self.is_binary:
            return np.array([bool(label) for label in labels], bool)
        listed = list(map(list_classes, labels))
        if unknown := {name for names in listed for name in names} - set(self.classes):
            raise DeadpanError(
                f"the label {quote_names([min(unknown)])} is none of the classes, which are "
                f"{quote_names(self.classes)}.\nCorrect it, or train with it in corpus.label_names."
            )
        answers = [[name in names for name in self.classes] for names in listed]
        return np.array(answers, bool).reshape(-1, len(self.classes))

    def decode(self, answers: Any) -> Label:
        """Turn one row's answers back into its label."""
        if self.is_binary:
            return bool(answers)
        names = tuple(sorted(self.classes[n] for n in np.flatnonzero(answers)))
        return names if self.kind == "multilabel" else names[0]

    def list_sides(self, answers: np.ndarray) -> list[tuple[str, np.ndarray]]:
        """Name and mark the rows on each side of each question. Training needs some of each."""
        names = [quote_names([name]) for name in self.classes]
        if self.is_binary:
            other, name = names if self.names else ("not sarcastic", "sarcastic")
            return [(name, answers), (other, ~answers)]
        sides = list(zip(names, answers.T, strict=True))
        return sides + [(f"not {name}", ~rows) for name, rows in sides]

    def name_columns(self, name: str, values: np.ndarray) -> dict[str, np.ndarray]:
        """Give a table's column for each question, as in `probabilities:neutral`."""
        names = [name] if self.is_binary else [f"{name}:{each}" for each in self.classes]
        return dict(zip(names, split_classes(values), strict=True))

    def refuse(self, asked: Iterable[str], prefix: str = "") -> None:
        """Refuse whichever of these commands, flags or params has no meaning for the task."""
        if not self.is_binary and (refused := set(asked) & set(_BINARY_ONLY[prefix].split())):
            raise DeadpanError(
                f"`{prefix}{min(refused)}` is for two classes, but the task is {self.kind}.\n"
                "Do without it, or train a detector of one class against the rest."
            )


BINARY = Task()


def split_classes(values: np.ndarray) -> list[np.ndarray]:
    """Give each question's column."""
    return list(values.T) if values.ndim > 1 else [values]


def join_classes(columns: Sequence[np.ndarray]) -> np.ndarray:
    """Undo `split_classes`."""
    return np.column_stack(columns) if len(columns) > 1 else columns[0]
