"""A detector's own answers must not pass for labels."""

import json

import pytest

from deadpan.features import DeadpanError
from deadpan.features.reading.options import Reading
from deadpan.pipeline.labelling.label_files import read_labels
from helpers import refuse


def write_predictions(path, verdicts, **columns):
    rows = (
        {"id": str(n), "label": label, "probability": probability, "text": f"post {n}", **columns}
        for n, (label, probability) in enumerate(verdicts)
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    return str(path)


def test_a_post_without_a_verdict_does_not_hide_predictions(tmp_path):
    verdicts = [("SARCASM", 0.9), (None, None), ("NOT_SARCASM", 0.1)]
    path = write_predictions(tmp_path / "a.jsonl", verdicts)
    flags = ["--url", "http://127.0.0.1/v1", "--teacher", "any", "--dry-run"]
    assert "output of `deadpan predict`" in refuse("label", path, *flags)


def test_predicted_lists_are_refused_and_the_users_own_columns_beside_them_are_read(tmp_path):
    # Each label has its own threshold, so the higher probability may give no label.
    verdicts, reading = (
        [(["rude"], 0.3), ([], 0.6)],
        Reading().for_task("multilabel", ("fun", "rude")),
    )
    with pytest.raises(DeadpanError, match="output of `deadpan predict`"):
        read_labels([write_predictions(tmp_path / "a.jsonl", verdicts)], reading, "required")
    path = write_predictions(tmp_path / "b.jsonl", verdicts, fun=1, rude=0)
    rows, _ = read_labels([path], reading, "required")
    assert [row.thread.label for row in rows] == [("fun",), ("fun",)]
