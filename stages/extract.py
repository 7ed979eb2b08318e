"""The extract stage: one state set to one HDF5 file."""

from ..features.corpora.corpus import Corpus
from ..features.states.extraction import extract
from ..pipeline.params import Params
from .workspace import layout


def run(params: Params, name: str) -> None:
    """Encode what the store lacks, and publish the states."""
    corpus = Corpus.load(layout.THREADS)
    extract(corpus, params.states[name], params.compute, layout.STATES / f"{name}.h5")
