"""The order of training: clean, split, features, states, heads, stack, evaluate, sentiment.

`Detector.fit` and the studies run it from here. In a workspace each step is a stage, which loads
what the step takes and saves what it gives.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...features.corpora.assembly import find_task
from ...features.corpora.corpus import Corpus
from ...features.errors import log
from ...features.states.extraction import extract
from ...features.states.hdf5 import open_states
from ..heads.contract import HeadOptions
from ..heads.folds import Folds
from ..params import Params
from ..prediction.folder import Contents
from .bundling import assemble_detector, note_inherited
from .data import TrainingData, handcraft, list_labels
from .distilling import distil
from .evaluation import group_test_rows, make_evaluation, score_stack
from .head_fitting import FittedHead, check_heads, fit_head
from .selection import Choice, Cleaned, clean_corpus
from .sentiment_fitting import add_sentiment
from .splits.assignment import assign_folds, assign_roles
from .splits.mixing import list_grades
from .stacking import stack_heads


@dataclass(frozen=True)
class Prepared:
    """All that comes before encoding."""

    choice: Choice
    cleaned: Cleaned
    assigned: Folds
    """The training rows' folds, before any row is kept back or added."""
    training_data: TrainingData


def train(raw: Corpus, about: Mapping[str, Any], params: Params, scratch: Path) -> Contents:
    """Make a detector from all of a corpus's training rows, with states files in `scratch`."""
    options = check_heads(params, "params")
    training_data = prepare(raw, params, holds_out=False).training_data
    heads = {name: learn(options[name], training_data, params, scratch) for name in sorted(options)}
    stacked = stack_heads(
        {n: head.probabilities for n, head in heads.items()}, training_data, params
    )
    labels, grades = [row.label for row in raw.test], list_grades(raw.test)
    groups, is_corrected = (
        group_test_rows(training_data.corpus, params),
        np.zeros(len(labels), bool),
    )
    evaluation = make_evaluation(training_data, labels, grades, groups, is_corrected, params)
    given, about = about["note"], note_inherited(about, params, training_data.corpus)
    if added := about["note"].removeprefix(given).strip():
        log.warning(added)
    metrics = score_stack(stacked, training_data, evaluation, about)
    learned = {name: head.about for name, head in heads.items()}
    weights = {name: head.weights for name, head in heads.items()}
    made = assemble_detector(
        learned, weights, stacked.stacker, training_data.corpus, metrics, about, params
    )
    return add_sentiment(made, params)


def prepare(
    raw: Corpus, params: Params, *, like: Prepared | None = None, holds_out: bool = True
) -> Prepared:
    """Clean, split and compute the features. Variants keep the rows and folds of `like`."""
    cleaned, choice = clean_corpus(raw, params, like.choice if like else None, holds_out=holds_out)
    learned = cleaned.natural.without_test()
    labels = list_labels(learned.threads, task := find_task(params.corpus, raw))
    assigned = like.assigned if like else assign_folds(learned, labels, params, task)
    folds = assign_roles(assigned, learned, labels, list_grades(learned.threads), params)
    folds = distil(folds, learned, params)
    features = handcraft(cleaned.natural, params)
    return Prepared(choice, cleaned, assigned, TrainingData(cleaned.styled, features, folds, task))


def learn(
    options: HeadOptions, training_data: TrainingData, params: Params, scratch: Path
) -> FittedHead:
    """Encode a head's state set, unless `scratch` has its file already, and fit the head."""
    path = scratch / f"{options.states}.h5"
    if not path.is_file():
        extract(training_data.corpus, params.states[options.states], params.compute, path)
    with open_states(path) as states:
        return fit_head(options, states, training_data, params)
