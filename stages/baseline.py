"""The baseline stage: what can be had without an encoder, whatever the heads are."""

from ..features.corpora.corpus import Corpus
from ..features.tables import write_table
from ..pipeline.analysis.baselines import predict_baselines
from ..pipeline.params import Params
from .workspace import layout
from .workspace.loading import load_folds


def run(params: Params) -> None:
    """Write each baseline's probabilities for the training and test rows."""
    corpus = Corpus.load(layout.THREADS)
    write_table(layout.BASELINES, corpus.own().keys, predict_baselines(corpus, load_folds(corpus)))
