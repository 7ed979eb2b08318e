"""The fetch stage: any corpus to raw threads."""

from ..features.files import write_json
from . import layout
from .corpora import describe_corpus, read_corpus
from .params import Params


def run(params: Params) -> None:
    """Read or download the corpus."""
    read_corpus(params.corpus).save(layout.RAW)
    write_json(layout.CORPUS_ABOUT, describe_corpus(params.corpus))
