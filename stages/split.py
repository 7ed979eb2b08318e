"""The split stage: the shared folds, which check the labels before any encoding."""

from dataclasses import replace

from ..features.corpora.corpus import Corpus
from ..features.storage import write_text
from ..features.tables import read_table, write_table
from ..pipeline.heads.folds import COLUMNS
from ..pipeline.params import Params
from ..pipeline.training.distilling import distil
from ..pipeline.training.splits.assignment import assign_folds, assign_roles
from .workspace import layout
from .workspace.loading import load_task


def run(params: Params) -> None:
    """Make the folds, and the rows' weights and targets."""
    corpus = Corpus.load(layout.NATURAL).without_test()
    table = read_table(layout.TRAIN_LABELS, corpus.keys)
    labels, grades, task = table["label"], table["grade"], load_task()
    first = zip(corpus.keys, map(task.decode, table["uncorrected"]), strict=True)
    corpus = replace(corpus, uncorrected=dict(first))
    folds = assign_roles(assign_folds(corpus, labels, params, task), corpus, labels, grades, params)
    folds = distil(folds, corpus, params)
    write_table(layout.FOLDS, corpus.keys, dict(zip(COLUMNS, vars(folds).values(), strict=True)))
    # Extraction waits for this file. It never changes, so other folds rerun no extraction.
    write_text(layout.CHECKED, "The labels can be split into folds.\n")
