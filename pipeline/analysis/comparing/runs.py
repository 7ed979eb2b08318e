"""Finished runs side by side. Runs under one name are the seeds of one system."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ....features.errors import DeadpanError, log
from ....features.reading.messages import NoPostsError, quote_names
from ....features.reading.reader import read_records
from ....features.reading.roles.annotations import read_classes
from ....features.reading.values import is_missing, know_label, simplify_label
from ....features.tables import guard_cell, unguard_cell
from ....features.tasks import Task
from ...metrics.measures import SOFT_MEASURES, has_doubt
from .figures import OF_DECISIONS, Row, name_columns
from .truth import Truth
from .typesetting import Table, lay_out

# Beside a column of predictions, `label` is usually the truth.
_DECISIONS = ("prediction", "predicted", "pred", "label")
_NEEDED = 'Give it the columns "id" and "prediction" or "label", and perhaps "probability".'


class _Line(NamedTuple):
    where: str
    decision: str
    probability: float | None


@dataclass(frozen=True)
class ComparedRun:
    """One run's predictions, and its test rows unless it is a mere file."""

    source: str
    lines: dict[str, _Line]
    truth: Truth | None = None

    def list_decisions(self, ids: Iterable[str], task: Task) -> np.ndarray:
        """Read the rows' decisions, by a corpus's own names for its labels or the usual ones."""
        if not task.is_binary:
            lines, is_one = (self.lines[name] for name in ids), task.kind == "multiclass"
            cells = ((unguard_cell(text), where) for where, text, _ in lines)
            return task.encode(tuple(read_classes(*c, may_be_joined=not is_one)) for c in cells)
        names = task.names
        own = {simplify_label(guard_cell(name)): bool(n) for n, name in enumerate(names or ())}
        decisions = []
        for where, text, _ in (self.lines[name] for name in ids):
            decision = own.get(simplify_label(guard_cell(text)), know_label(text))
            if decision is None:
                raise DeadpanError(
                    f"{where}: the prediction {quote_names([text])} is neither sarcastic nor not "
                    f"sarcastic.\nUse {'/'.join(reversed(names or ('0', '1')))}, true/false or "
                    "SARCASM/NOT_SARCASM."
                )
            decisions.append(decision)
        return np.array(decisions, bool)

    def list_probabilities(self, ids: Iterable[str]) -> np.ndarray | None:
        """Give the rows' probabilities of sarcasm, if every row has one."""
        found = [self.lines[name].probability for name in ids]
        return None if None in found else np.array(found, float)


def read_predictions(path: Path) -> dict[str, _Line]:
    """Give each row's line, by its id as a CSV file has it. Any format of posts will do."""
    lines: dict[str, _Line] = {}
    try:
        for where, record in read_records(path, "id"):
            cells = (
                {str(k).casefold(): v for k, v in record.items()} if type(record) is dict else {}
            )
            column = next((name for name in _DECISIONS if name in cells), None)
            if "id" not in cells or column is None:
                raise DeadpanError(
                    f"{where}: the columns are {quote_names(list(cells))}.\n{_NEEDED}"
                )
            if (name := guard_cell(str(cells["id"]))) in lines:
                raise DeadpanError(
                    f"{where}: the id {quote_names([name])} has a prediction already.\n"
                    "Give each row once, and each seed a file of its own."
                )
            probability = _read_probability(cells.get("probability"), where)
            decision = "" if is_missing(cells[column]) else str(cells[column]).strip()
            lines[name] = _Line(where, decision, probability)
    except NoPostsError:
        raise DeadpanError(f"{path} is no table with a header.\n{_NEEDED}") from None
    return lines


def _read_probability(value: Any, where: str) -> float | None:
    if is_missing(value) or value == "":
        return None
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not 0 <= number <= 1:
        raise DeadpanError(
            f"{where}: the probability is {quote_names([str(value)])}.\n"
            "Give the probability of sarcasm, from 0 to 1, or remove the column."
        )
    return number


def compare_runs(
    systems: Mapping[str, Sequence[ComparedRun]], truth: Truth, measure: str, n_resamples: int
) -> tuple[list[Row], Table]:
    """Compare every system with the first: rows with each measure they allow, and one's table."""
    runs = [run for seeds in systems.values() for run in seeds]
    for run in runs:
        if run.truth:
            truth.require_same(run.truth)
        truth.require_ids(run.source, run.lines)
    truth = truth.leave_out({n for run in runs for n, x in run.lines.items() if not x.decision})
    comparison = truth.make_comparison(n_resamples, seed=0)
    decisions = {n: np.array([_decide(run, truth) for run in s]) for n, s in systems.items()}
    inputs = dict.fromkeys(OF_DECISIONS if truth.task.is_binary else ["f1"], decisions)
    said = {run.source: run.list_probabilities(truth.scored) for run in runs}
    lacking = [source for source, found in said.items() if found is None]
    if truth.task.is_binary and not lacking:
        probabilities = {n: np.array([said[run.source] for run in s]) for n, s in systems.items()}
        soft = SOFT_MEASURES if has_doubt(comparison.soft_labels) else ()
        inputs |= dict.fromkeys(["roc_auc", *soft], probabilities)
    if measure not in inputs:
        cause = f"{lacking[0]} lacks probabilities" if lacking else "no row has a soft label"
        cause = cause if truth.task.is_binary else f"the task is {truth.task.kind}"
        raise DeadpanError(f"--measure is {measure}, but {cause}.\nUse one of {', '.join(inputs)}.")
    found = {name: comparison.compare(name, given) for name, given in inputs.items()}
    rows = [{"run": n, "seeds": len(s), "rows": len(truth.scored)} for n, s in systems.items()]
    for name, figures in found.items():
        for row in rows:
            row |= name_columns(name, figures[row["run"]])
    scored = f"{len(truth.scored):,} test rows in {len(np.unique(comparison.groups)):,} groups"
    notes = truth.list_caveats(comparison.groups)
    return rows, lay_out(found[measure], measure, kind="run", rows=scored, notes=notes)


def _decide(run: ComparedRun, truth: Truth) -> np.ndarray:
    task = (run.truth or truth).task if truth.task.is_binary else truth.task
    decisions = run.list_decisions(truth.scored, task)
    if not run.truth and (decisions == truth.labels).all():
        log.warning(
            f"{run.source} is right on every row. If its column of labels holds the truth, name "
            'the column of its predictions "prediction".'
        )
    return decisions
