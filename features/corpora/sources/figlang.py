"""The FigLang 2020 shared task's threads from Twitter and Reddit."""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from ...reading.options import Reading
from ...reading.reader import read_threads
from ...threads import Thread
from ..corpus import Corpus
from .download import Repository

_PATH = "{0}/sarcasm_detection_shared_task_{0}_{1}.jsonl"
_CHECKSUMS = {
    ("reddit", "testing"): "401a451af95f89c402c48a83c66034c2c8931aade35a73b2907d03f0efbffb95",
    ("reddit", "training"): "aa69ff5a809e63b3336fa297dbfbd1d8f884c27dd68001b0633c128ad5f07059",
    ("twitter", "testing"): "bed4954c4fc98810f6a1c22e5ac5a027c7d0df283d770d8113a64d5fe9fefae3",
    ("twitter", "training"): "c5180db39589d4ff93fa5c07fa44888dab6694cddd50b08c938c71445156cecf",
}
REPOSITORY = Repository(
    "figlang2020",
    "EducationalTestingService/sarcasm/a3cf26d81909cc4801b2fd77faf3287ec9e7372d",
    {_PATH.format(*file): checksum for file, checksum in _CHECKSUMS.items()},
)


def fetch_file(site: str, part: str) -> Path:
    """Return a site's `training` or `testing` file."""
    return REPOSITORY.fetch(_PATH.format(site, part))


def read_figlang(*sites: str) -> Corpus:
    """Read the sites' own splits. Only their test rows come with ids."""
    corpus = Corpus([], [])
    for site in sites:
        train = read_threads(fetch_file(site, "training"), Reading(), "required")
        corpus.train.extend(replace(row, id=f"{site}_train_{row.id}") for row in train)
        corpus.test.extend(read_threads(fetch_file(site, "testing"), Reading(), "required"))
    return corpus


def list_reddit_turns() -> list[Thread]:
    """List the replies in the contexts of FigLang Reddit's training rows."""
    threads = read_figlang("reddit").train
    responses = {row.response for row in threads}
    turns = {
        (before, turn): Thread(f"{row.id}_turn_{number}", turn, (before,))
        for row in threads
        for number, (before, turn) in enumerate(pairwise(row.context), 2)
        if turn not in responses
    }
    return list(turns.values())


def list_twitter_turns() -> list[Thread]:
    """List the turns in the contexts of FigLang Twitter's training rows that no test row has."""
    corpus, turns = read_figlang("twitter"), {}
    known = {row.response for row in corpus.threads} | {t for r in corpus.test for t in r.context}
    for row in corpus.train:
        for place, turn in enumerate(row.context):
            if turn not in known:
                before = row.context[:place][-1:]
                turns.setdefault(turn, Thread(f"{row.id}_turn_{place + 1}", turn, before))
    return list(turns.values())
