"""The last run of a workspace, as the explorer takes it."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.corpora.corrections import read_corrections
from ...features.errors import DeadpanError
from ...features.states.hdf5 import find_places, open_states
from ...features.storage import read_json
from ...features.tables import read_table
from ...features.tasks import Task
from ...features.text.handcrafted import COLUMNS
from ...features.threads import Label
from ...pipeline.analysis.report.rendering import read_run_name
from ...pipeline.labelling.explorer.posts import (
    Layers,
    Origin,
    Posts,
    list_corrections,
    read_marks_time,
)
from ...pipeline.training.thresholds import choose_out_of_fold
from . import layout
from .layout import open_workspace
from .loading import list_test_labels, load_folds, load_heads, load_raw_rows, load_task, name_run


@contextmanager
def open_workspace_posts(explore: str = "deadpan explore", flags: str = "") -> Iterator[Posts]:
    """Read the last run of the workspace in the current folder, and open its states.

    `explore` is the command that makes the page again, and `flags` load its detector.
    """
    params, corpus = open_workspace(), Corpus.load(layout.THREADS)
    own, probes, about = corpus.own(), read_json(layout.PROBES), read_json(layout.CORPUS_ABOUT)
    stacker = read_json(layout.STACK / layout.ABOUT)
    heads = [name.removeprefix("head:") for name in stacker["terms"] if name.startswith("head:")]
    labels = _load_labels(corpus, task := load_task())
    run = _name_finished_run(corpus, heads, task.encode(labels))
    stacked = read_table(layout.STACK / layout.PROBABILITIES, own.keys)
    thresholds = np.full(stacked["probability"].shape, stacker["threshold"])
    if not stacker["votes"]:
        folds, out_of_fold = load_folds(corpus).own(), stacked["probability"][: len(own.train)]
        thresholds[: len(own.train)] = choose_out_of_fold(
            folds, out_of_fold, params.stack.threshold, task
        )
    if task.is_binary and ((stacked["probability"] >= thresholds) != stacked["is_sarcastic"]).any():
        raise DeadpanError("stack.threshold has changed since the last run. Run `dvc repro` first.")
    features = read_table(layout.FEATURES, corpus.keys)
    raw, splits = load_raw_rows(own), [split for split, _ in own.keys]
    fixes = params.corpus.corrections
    origin = Origin(
        key=hashlib.sha256(bytes(Path.cwd())).hexdigest()[:16],
        made_by=f"Run {run}, whose detector is {layout.DETECTOR.as_posix()}.",
        folder="the workspace",
        commands={"To learn again, encoding nothing": "dvc repro", "For the next page": explore},
        words_command=f"deadpan predict --words --model {layout.DETECTOR}{flags} --text TEXT",
        marks_file=fixes,
        marks_time=read_marks_time(fixes),
    )
    corrections = read_corrections(Path(fixes).expanduser(), task.kind) if fixes else {}
    with ExitStack() as stack:
        layers = {}
        for name, scores in probes.items():
            states = stack.enter_context(open_states(layout.STATES / f"{name}.h5"))
            layers[name] = Layers(states, find_places(states, corpus), scores)
        yield Posts(
            title=about["name"],
            origin=origin,
            splits=splits,
            raw=[replace(row, label=label) for row, label in zip(raw, labels, strict=True)],
            cleaned=own.threads,
            probabilities=stacked["probability"],
            decisions=stacked["is_sarcastic"],
            scored_decisions=stacked["is_sarcastic"],
            threshold=stacker["threshold"],
            thresholds=thresholds,
            heads=load_heads(own, heads),
            features={name: features[name] for name in COLUMNS},
            layers=layers,
            task=task,
            marks=list_corrections(corrections, splits, raw),
            uncorrected={n: row.label for n, row in enumerate(raw) if row.label != labels[n]},
        )


def _name_finished_run(corpus: Corpus, heads: Sequence[str], labels: np.ndarray) -> str:
    """Refuse outputs of which some are newer than the last stage's report."""
    name, n_train = name_run(heads), len(corpus.train)
    reported = read_run_name(layout.REPORT.read_text("utf-8"))
    if (
        reported not in (name, None)
        or load_folds(corpus).labels[:n_train].tolist() != labels[:n_train].tolist()
    ):
        raise DeadpanError(
            "some stages have run since the last whole run, so the rows and labels don't belong "
            "to the verdicts.\nRun `dvc repro` first. If that skips every stage, run "
            "`dvc repro --force --single-item evaluate`."
        )
    return name


def _load_labels(corpus: Corpus, task: Task) -> list[Label | None]:
    """Give the training and test rows' labels, as the last run corrected them."""
    learned = read_table(layout.TRAIN_LABELS, corpus.without_test().keys)["label"]
    test = read_table(layout.TEST_LABELS, Corpus([], corpus.test).keys)
    return [*map(task.decode, learned[: len(corpus.train)]), *list_test_labels(test, task)]
