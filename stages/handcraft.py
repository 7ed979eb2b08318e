"""The handcraft stage: named features for every row."""

from ..features.corpora.corpus import Corpus
from ..features.tables import write_table
from ..pipeline.params import Params
from ..pipeline.training.data import handcraft, name_features
from .workspace import layout


def run(params: Params) -> None:
    """Compute the features from text that has its case and punctuation."""
    corpus = Corpus.load(layout.NATURAL)
    features = handcraft(corpus, params)
    write_table(
        layout.FEATURES, corpus.keys, dict(zip(name_features(corpus), features.T, strict=True))
    )
