"""The test rows that runs are compared on, and whether two runs have the same."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ....features.corpora.assembly import find_task
from ....features.corpora.corpus import TEST, Corpus
from ....features.corpora.corrections import find_lines
from ....features.corpora.grades import drop_grade, name_teachers
from ....features.corpora.groups import group_threads
from ....features.corpora.parts import CorpusParams
from ....features.errors import DeadpanError
from ....features.reading.messages import quote_names
from ....features.storage import make_key
from ....features.tables import guard_cell
from ....features.tasks import Task
from ....features.threads import Thread
from ...metrics.measures import FEW
from ...training.splits.mixing import choose_soft_labels, list_grades
from .figures import Comparison

SAME_ROWS = (
    "A paired test needs the same rows. Give every run the same corpus, corrections and "
    "split.seed, or one test file."
)


def name_test_rows(rows: Iterable[Thread]) -> str:
    """Hash the rows' ids, responses as typed, and labels, whatever their order."""
    return make_key(sorted((row.id, row.response, str(row.label)) for row in rows))[:8]


@dataclass(frozen=True)
class Truth:
    """Test rows as they were typed, by their ids as a CSV file has them."""

    source: str
    rows: dict[str, Thread]
    corpus: CorpusParams
    task: Task
    n_corrected: int = 0
    n_undecided: int = 0
    """The labelled rows that are left out because a run gives them no verdict."""

    @classmethod
    def choose(cls, source: str, raw: Corpus, params: CorpusParams, ids: Collection[str]) -> Self:
        """Find a run's test rows in its raw corpus, and correct their labels as the run did."""
        # A held-out row came from the training rows, of a part that has no test rows.
        known = {guard_cell(row.id): row for row in raw.train + raw.test}
        if unknown := [name for name in ids if name not in known]:
            raise DeadpanError(
                f"{source} has predictions for {len(unknown):,} row(s) that its corpus lacks, such "
                f"as {quote_names(unknown[:3])}.\nRestore the corpus, or run `dvc repro` again."
            )
        rows, n_corrected = {name: known[name] for name in ids}, 0
        for name, row in rows.items():
            lines = find_lines(TEST, row, raw.corrections)
            if lines and (label := raw.corrections[lines[0]]) != row.label:
                rows[name], n_corrected = replace(drop_grade(row), label=label), n_corrected + 1
        return cls(source, rows, params, find_task(params, raw), n_corrected)

    @cached_property
    def scored(self) -> dict[str, Thread]:
        """The rows that have a label, in an order that no run decides."""
        return {name: row for name, row in sorted(self.rows.items()) if row.label is not None}

    @cached_property
    def labels(self) -> np.ndarray:
        """The scored rows' labels."""
        return self.task.encode(row.label for row in self.scored.values())

    def leave_out(self, undecided: Collection[str]) -> Self:
        """Score no run on rows that some run gives no verdict, so that the test stays paired."""
        rows = {name: row for name, row in self.rows.items() if name not in undecided}
        return replace(self, rows=rows, n_undecided=sum(name in undecided for name in self.scored))

    def require_ids(self, source: str, ids: Collection[str]) -> None:
        """Refuse predictions that miss a scored row, or are of a row that is no test row."""
        lacking = [name for name in self.scored if name not in ids]
        surplus = [name for name in ids if name not in self.rows]
        faults = [
            f"{fault.format(len(names))}, such as {quote_names(names[:3])}"
            for fault, names in (("lacks {:,} of them", lacking), ("has {:,} other(s)", surplus))
            if names
        ]
        if faults:
            raise DeadpanError(
                f"{source} does not share the test rows of {self.source}: it "
                f"{' and '.join(faults)}.\n{SAME_ROWS}"
            )

    def require_same(self, other: "Truth") -> None:
        """Refuse other rows, also where they have the same ids, as numbered rows do."""
        self.require_ids(other.source, other.rows)
        for field, what in (("response", "text"), ("label", "label")):
            pairs = ((name, self.rows[name], row) for name, row in other.rows.items())
            if odd := [name for name, a, b in pairs if getattr(a, field) != getattr(b, field)]:
                raise DeadpanError(
                    f"{other.source} does not share the test rows of {self.source}: {len(odd):,} "
                    f"have the same id and another {what}, such as {quote_names(odd[:3])}.\n"
                    f"{SAME_ROWS}"
                )

    def make_comparison(self, n_resamples: int, seed: int) -> Comparison:
        """Group the rows as they were typed, since each run may clean them in its own way."""
        if len(np.unique(self.labels)) < 2:
            raise DeadpanError(
                f"{self.source} has {len(self.labels):,} labelled test row(s), of which "
                f"{self.labels.sum():,} are sarcastic, and a comparison needs both labels.\n"
                "Give a test file that has both, or set corpus.holdout."
            )
        rows = list(self.scored.values())
        groups = group_threads(rows, self.corpus.list_fixed_parts()).numbers
        soft_labels = choose_soft_labels(rows, self.labels, list_grades(rows), self.corpus)
        return Comparison(self.labels, soft_labels, groups, n_resamples, seed)

    def list_caveats(self, groups: np.ndarray) -> list[str]:
        """Say what a reader of the scores must know about these rows."""
        notes, parts = [], self.corpus.list_parts()
        if min(len(np.unique(groups[rows])) for _, rows in self.task.list_sides(self.labels)) < FEW:
            notes.append(f"A class has fewer than {FEW} independent rows: too few to rely on.")
        if self.n_undecided:
            notes.append(f"Left out: {self.n_undecided:,} row(s) that a run gives no verdict.")
        if self.n_corrected:
            notes.append(f"Of the test labels, {self.n_corrected:,} were corrected.")
        # Under `teacher`, grades only steer the heads.
        taught = {key for key, part in parts.items() if part.teacher}
        if teachers := name_teachers(r for r in self.scored.values() if r.corpus not in taught):
            notes.append(
                f"Rows are model-labelled, by {teachers}, so the scores measure agreement with "
                "that model and not with people."
            )
        return notes
