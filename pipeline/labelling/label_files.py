"""Reading labels: the user's own, or a file that the explorer or `deadpan label` saved."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...features.errors import DeadpanError
from ...features.reading.conversations.file_posts import VERSION_KEY
from ...features.reading.options import Reading
from ...features.reading.reader import Labels, Row, Source, open_source, read_rows

_TEACHERS_KEYS = {"text", "grade", "teacher"}
_LONGEST_LINE = 10_000_000


def refuse_predictions(rows: Sequence[Row], source: Source) -> None:
    """Refuse the labels that `predict` wrote, unless someone has plainly changed them since."""
    if source.reading.label_column is not None:
        return
    rows = [row for row in rows if row.label_columns == ("label",)]
    if not rows or list(rows[0].fields)[:3] != ["id", "label", "probability"]:
        return
    try:
        pairs = sorted((float(r.fields["probability"]), r.thread.label is True) for r in rows)
    except (KeyError, TypeError, ValueError):
        return
    # With several classes no label is True, since one probability can't show a change.
    if (labels := [label for _, label in pairs]) == sorted(labels):
        column = "input_label" if "input_label" in rows[0].fields else "NAME"
        raise DeadpanError(
            f"{source.name} looks like the output of `deadpan predict`, so a detector would be "
            f"held to its own answers.\nName the column of true labels: --label-column {column}."
        )


def read_labels(files: Sequence[str], reading: Reading, labels: Labels) -> tuple[list[Row], str]:
    """Give the rows that have a label or a grade, and the files' name."""
    with open_source(list(files), reading) as source:
        rows = [row for row in read_rows(source, labels) if has_answer(row)]
    refuse_predictions(rows, source)
    return rows, source.name


def read_labels_beside(name: str, reading: Reading, labels: Labels) -> list[Row]:
    """Read --labels. The flags describe the posts, so they don't apply to deadpan's own layout."""
    if is_saved_by_deadpan(name):
        plain = Reading().for_task(reading.own_task)
        reading = plain.for_detector(reading.feature_column, reading.own_labels)
    return read_labels([name], reading, labels)[0]


def is_saved_by_deadpan(name: str) -> bool:
    """Say whether the explorer or `deadpan label` wrote a file. The reader names any fault."""
    first = None
    if Path(name).is_file():
        with suppress(OSError, ValueError, RecursionError), Path(name).open("rb") as file:
            first = json.loads(file.readline(_LONGEST_LINE))
    return isinstance(first, dict) and (VERSION_KEY in first or first.keys() >= _TEACHERS_KEYS)


def has_answer(row: Row) -> bool:
    """Say whether a row has a label or a grade."""
    return row.thread.label is not None or row.thread.grade is not None
