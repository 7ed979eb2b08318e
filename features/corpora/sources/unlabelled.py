"""Corpora of the real posts that the teacher graded, which are model-labelled."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from ...text.sentences import find_sentences
from ...threads import Thread
from ..corpus import Corpus
from ..grades import label_by_grade
from .figlang import read_figlang
from .forums import read_github, read_sarc
from .goemotions import TRAIN, read_comments
from .teacher import add_grades
from .tweets import read_complaints, read_figurative, read_tweeteval
from .wikitalk import read_talk

_SINCERE, _FEWEST_SENTENCES = 0.15, 3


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


def _unlabel(rows: Iterable[Thread]) -> list[Thread]:
    """Drop labels that are assumed or noisy, so that the grades overrule them."""
    return [replace(row, label=None) for row in rows]


UNLABELLED = {
    "reddit-turns": list_reddit_turns,
    "twitter-turns": list_twitter_turns,
    "goemotions-graded": lambda: _unlabel(read_comments(TRAIN)),
    "wikitalk": lambda: read_talk(is_long=False),
    "wikitalk-long": lambda: read_talk(is_long=True),
    "sarc-graded": lambda: _unlabel(read_sarc().train),
    "github-graded": lambda: _unlabel(read_github().train),
    "figurative": read_figurative,
    "complaints": read_complaints,
    "tweeteval": read_tweeteval,
}


def read_graded(name: str) -> Corpus:
    """Read the posts of one source that have a grade, which labels those with no label."""
    rows = add_grades(UNLABELLED[name]())
    return Corpus([label_by_grade(row) for row in rows if row.grade is not None], [])


def read_sincere_sentences() -> Corpus:
    """Read the sentences of the long comments that were graded as plainly sincere."""
    posts = read_graded("github-graded").train + read_graded("wikitalk-long").train
    threads = []
    for post in posts:
        sentences = find_sentences(post.response)
        if (post.grade or 0) < _SINCERE and len(sentences) >= _FEWEST_SENTENCES:
            threads += [Thread(f"{post.id}_{s.start}", s.text, (), False) for s in sentences]
    return Corpus(threads, [])
