"""The stratified, grouped folds that every head shares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...features.errors import DeadpanError
from ...features.tasks import BINARY, Task

# The names of the fields of `Folds` in a table.
_SOFT_COLUMNS = ("target", "stacker_target", "soft_label")
COLUMNS = ("label", "group", "fold", "weight", "is_extra", "part", "kept_back", *_SOFT_COLUMNS)


@dataclass(frozen=True)
class Folds:
    """For each training row: its label, its group, and the fold in which it is held out."""

    labels: np.ndarray
    """It and the targets have a column for each question, if several. A head is given one."""
    groups: np.ndarray
    folds: np.ndarray
    """-1 marks an extra row that every fold's model may learn from."""
    weights: np.ndarray
    """Each row's weight in a head's loss."""
    is_extra: np.ndarray
    parts: np.ndarray
    """The number of each row's corpus; -1 where it stays out of means over the corpora."""
    kept_back: np.ndarray
    """The weight of a row that only the stacker learns from, and 0 for any other."""
    targets: np.ndarray
    """What a head learns to give: the label, a soft label, or a mix with a teacher's grade."""
    stacker_targets: np.ndarray
    """What the stacker learns to give: the label or a soft label, but never such a mix."""
    soft_labels: np.ndarray
    """What the soft measures score against, whether or not it is learned; or else the label."""

    @classmethod
    def of(cls, labels: np.ndarray, groups: np.ndarray, folds: np.ndarray) -> "Folds":
        """Make the folds of one corpus's own rows, which all weigh the same."""
        zeros = np.zeros(len(labels))
        is_extra, parts = zeros.astype(bool), zeros.astype(int)
        soft = (labels.astype(float) for _ in _SOFT_COLUMNS)
        return cls(labels, groups, folds, zeros + 1, is_extra, parts, zeros, *soft)

    @classmethod
    def from_columns(cls, table: Mapping[str, np.ndarray]) -> "Folds":
        """Read a table of `COLUMNS`. In one from before soft labels, the labels stand in."""
        filled = {**{name: table["label"].astype(float) for name in _SOFT_COLUMNS}, **table}
        return cls(*(filled[name] for name in COLUMNS))

    def __iter__(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each fold's training rows and held-out rows."""
        for fold in np.unique(self.folds[self.folds >= 0]):
            yield np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)

    def take(self, rows: np.ndarray) -> "Folds":
        """Keep some rows."""
        return Folds(*(column[rows] for column in vars(self).values()))

    def by_class(self) -> list["Folds"]:
        """Give the same folds once for each question."""
        return [
            Folds(*(column[:, n] if column.ndim > 1 else column for column in vars(self).values()))
            for n in range(self.labels.shape[1] if self.labels.ndim > 1 else 1)
        ]

    def own(self) -> "Folds":
        """Keep the rows that are scored."""
        return self.take(~self.is_extra)

    def for_stacker(self) -> np.ndarray:
        """Mark the rows that the stacker learns from: those kept from the heads, or else all."""
        return self.kept_back > 0 if self.kept_back.any() else ~self.is_extra

    def as_hard(self) -> tuple[np.ndarray, "Folds"]:
        """Give each row once for each label that its target allows, and the copies' places.

        The copies share the row's weight, so their log loss is the soft target's cross-entropy.
        """
        chances = np.column_stack([1 - self.targets, self.targets])
        places, labels = np.nonzero(chances)
        rows, shares = self.take(places), chances[places, labels]
        return places, replace(
            rows,
            labels=labels.astype(bool),
            targets=labels.astype(float),
            weights=rows.weights * shares,
            kept_back=rows.kept_back * shares,
        )

    @property
    def is_soft(self) -> bool:
        """Whether any target differs from its row's label."""
        return bool((self.targets != self.labels).any())

    @property
    def full_weights(self) -> np.ndarray:
        """Each row's weight, whether or not it is kept from the heads."""
        return self.weights + self.kept_back


def require_both_classes(labels: np.ndarray, task: Task) -> None:
    """Refuse training rows that all give one answer to a question."""
    for name, rows in task.list_sides(labels):
        if not rows.any():
            raise DeadpanError(
                f"none of the {len(labels)} training rows is {name}, and training needs both "
                "classes.",
                "Add such rows, or check {label_column}" + " and {positive}" * task.is_binary + ".",
            )


def make_folds(
    labels: np.ndarray,
    groups: np.ndarray,
    n_folds: int,
    seed: int,
    strata: np.ndarray | None = None,
    task: Task = BINARY,
) -> Folds:
    """Assign whole groups to folds that are alike in their `strata`, by default the labels."""
    from sklearn.model_selection import StratifiedGroupKFold

    require_both_classes(labels, task)
    for name, rows in (sides := task.list_sides(labels)):
        n_rows, n_groups = rows.sum(), len(np.unique(groups[rows]))
        if n_groups < n_folds:
            raise DeadpanError(
                f"the {n_rows} training row(s) that are {name} form {n_groups} group(s), fewer "
                f"than the {n_folds} folds. Rows that share a turn or a response are one "
                "group.\nAdd more such rows, or lower split.folds."
            )
    folds, strata = np.empty(len(labels), int), labels if strata is None else strata
    splitter = StratifiedGroupKFold(n_folds, shuffle=True, random_state=seed)
    for fold, (_, held_out) in enumerate(splitter.split(labels, strata, groups)):
        folds[held_out] = fold
    if min(len(np.unique(folds[rows])) for _, rows in sides) < min(n_folds, 3):
        raise DeadpanError(
            "the groups are too uneven to spread both classes over the folds: the largest has "
            f"{np.bincount(groups).max()} of {len(labels)} rows.\n"
            "Add rows from other conversations."
        )
    return Folds.of(labels, groups, folds)


def halve(folds: Folds, seed: int) -> Folds:
    """Keep half of the groups from the heads, so that the stacker can learn from those."""
    is_kept_back = make_folds(folds.labels, folds.groups, 2, seed).folds == 0
    for half in (is_kept_back, ~is_kept_back):
        if min(len(np.unique(folds.folds[half & (folds.labels == x)])) for x in (True, False)) < 3:
            raise DeadpanError(
                f"half of the {len(folds.labels)} training rows is too few to have both classes "
                "in three folds.\nAdd rows, or set split.halves to false."
            )
    return replace(
        folds, weights=folds.weights * ~is_kept_back, kept_back=folds.weights * is_kept_back
    )
