"""The fetch stage: any corpus to raw threads."""

from ..features.corpora.assembly import add_second_corpus, describe_corpus, read_corpus
from ..features.errors import as_params, word_errors
from ..features.storage import write_json
from ..pipeline.params import Params
from .workspace import layout


def run(params: Params) -> None:
    """Read or download the corpus."""
    with word_errors(as_params):
        corpus = read_corpus(params.corpus)
    corpus = add_second_corpus(corpus, params.corpus, params.augment)
    corpus.save(layout.RAW)
    write_json(layout.CORPUS_ABOUT, describe_corpus(params.corpus, corpus))
