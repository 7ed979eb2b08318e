"""Reading the earlier stages' outputs, each matched to the corpus by row id, and naming the run."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ...features.corpora.corpus import TRAIN, Corpus
from ...features.errors import DeadpanError
from ...features.storage import hash_file, read_json
from ...features.tables import read_table
from ...features.tasks import Task
from ...features.threads import Label, Thread
from ...pipeline.heads.folds import Folds
from ...pipeline.training.data import TrainingData
from . import layout


def load_training_data() -> TrainingData:
    """Read the cleaned threads, their features and their folds."""
    corpus = Corpus.load(layout.THREADS)
    features = np.column_stack(list(read_table(layout.FEATURES, corpus.keys).values()))
    return TrainingData(corpus, features, load_folds(corpus), load_task())


def load_task() -> Task:
    """Read the task, with the classes that the corpus was found to have."""
    return Task.read(read_json(layout.CORPUS_ABOUT))


def list_test_labels(table: Mapping[str, np.ndarray], task: Task) -> list[Label | None]:
    """Take the labels from the table of the test rows' labels."""
    pairs = zip(table["label"], table["is_labelled"], strict=True)
    return [task.decode(answers) if is_labelled else None for answers, is_labelled in pairs]


def load_folds(corpus: Corpus) -> Folds:
    """Read the folds of the training rows and then the extra rows."""
    return Folds.from_columns(read_table(layout.FOLDS, corpus.without_test().keys))


def load_heads(corpus: Corpus, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Read the named heads' probabilities, which are out of fold for the training rows.

    A removed head's folder stays on disk, so never glob.
    """
    keys = corpus.own().keys
    paths = {name: layout.HEADS / name / layout.PROBABILITIES for name in sorted(names)}
    return {name: read_table(path, keys)["probability"] for name, path in paths.items()}


def describe_heads(names: Iterable[str]) -> dict[str, Any]:
    """Read what the named heads recorded of themselves."""
    return {name: read_json(layout.HEADS / name / layout.ABOUT) for name in sorted(names)}


def name_run(heads: Iterable[str]) -> str:
    """Hash the rows, labels and predictions, so that running any stage again gives a new name."""
    rows = [layout.RAW, layout.THREADS, layout.FEATURES, layout.FOLDS, layout.TEST_LABELS]
    folders = [layout.STACK, *(layout.HEADS / name for name in sorted(heads))]
    files = [*rows, *(folder / layout.PROBABILITIES for folder in folders)]
    return hashlib.sha256("".join(map(hash_file, files)).encode()).hexdigest()[:8]


def load_raw_rows(own: Corpus) -> list[Thread]:
    """Give the training and test rows before cleaning, and before corrections."""
    raw = Corpus.load(layout.RAW)
    originals = dict(zip(raw.keys, raw.threads, strict=True))
    try:
        # A held-out row came from the training file.
        return [originals.get(key) or originals[TRAIN, key[1]] for key in own.keys]
    except KeyError as error:
        raise DeadpanError(
            f'{layout.RAW} lacks the row "{error.args[0][1]}".\n'
            "Run `dvc repro` to bring the later stages up to date."
        ) from None
