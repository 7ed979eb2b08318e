"""The split stage: the shared folds, and the checks that come before any encoding."""

from ..features.corpus import Corpus
from ..features.duplicates import group_threads
from ..features.files import write_text
from ..features.tables import read_table, write_table
from ..pipeline.folds import make_folds
from ..pipeline.head import parse_head
from . import layout
from .params import Params


def run(params: Params) -> None:
    """Make the folds, and validate every head's params."""
    corpus = Corpus.load(layout.NATURAL)
    keys = corpus.keys[: len(corpus.train)]
    labels = read_table(layout.TRAIN_LABELS, keys)["label"]
    folds = make_folds(labels, group_threads(corpus.train), params.split.folds, params.seed)
    for name, values in params.heads.items():
        parse_head(values, params.states, f"params.yaml, heads.{name}")
    write_table(layout.FOLDS, keys, {"label": labels, "group": folds.groups, "fold": folds.folds})
    # Extraction waits for this file. It never changes, so other folds rerun no extraction.
    write_text(layout.CHECKED, "The labels can be split into folds.\n")
