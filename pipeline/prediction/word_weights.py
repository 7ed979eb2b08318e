"""The words behind a prediction, found by leaving each out and predicting again."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ...features.chunks import split_chunks
from ...features.threads import Thread
from .predictor import Predictor

MAX_RUNS = 64
"""A response with more words than this has them left out in runs, which share a weight."""
MAX_LETTERS = 4000
"""Of the response's start and of the context's end: more than 512 tokens' worth of each."""
_THREADS_AT_ONCE = 8
# A word takes its spaces with it, but not a line's end, which cleaning reads.
_WORD = re.compile(r"(\S+)[^\S\r\n]*")


@dataclass(frozen=True)
class WordWeights:
    """One thread's words, and what the conversation added to its prediction."""

    weights: list[tuple[str, float]]
    """Each word of the response as it was typed, and the log-odds that are lost without it."""
    probability: float
    probability_without_context: float


def weigh_words(predictor: Predictor, threads: Iterable[Thread]) -> Iterator[WordWeights]:
    """Explain raw threads, with at most `MAX_RUNS` + 3 predictions for each."""
    for chunk in split_chunks(threads, _THREADS_AT_ONCE):
        trials = [_Trial(thread) for thread in chunk]
        asked = list(dict.fromkeys(thread for trial in trials for thread in trial.list_threads()))
        (predictions,) = predictor.predict([asked])
        answers = dict(zip(asked, predictions.logits.tolist(), strict=True))
        shown = dict(
            zip(asked, predictor.obey_marks(predictions).probabilities.tolist(), strict=True)
        )
        yield from (WordWeights(t.weigh(answers), shown[t.thread], shown[t.alone]) for t in trials)


class _Trial:
    """A thread, and the thread again without each run of its words."""

    def __init__(self, thread: Thread) -> None:
        self.thread, self.alone = thread, replace(thread, context=())
        text = thread.response[:MAX_LETTERS]
        self.short = replace(thread, response=text, context=_keep_end(thread.context))
        spans = [word.span() for word in _WORD.finditer(text)]
        edges = np.linspace(0, len(spans), min(len(spans), MAX_RUNS) + 1).round().astype(int)
        self.runs = [
            (replace(self.short, response=text[: spans[a][0]] + text[spans[b - 1][1] :]), b - a)
            for a, b in pairwise(edges.tolist())
        ]

    def list_threads(self) -> list[Thread]:
        return [self.thread, self.alone, self.short, *(without for without, _ in self.runs)]

    def weigh(self, log_odds: dict[Thread, float]) -> list[tuple[str, float]]:
        words, weights = self.thread.response.split(), []
        for without, n_words in self.runs:
            weights += [(log_odds[self.short] - log_odds[without]) / n_words] * n_words
        weights += [0.0] * (len(words) - len(weights))
        return list(zip(words, weights, strict=True))


def _keep_end(context: tuple[str, ...]) -> tuple[str, ...]:
    kept, room = [], MAX_LETTERS
    for turn in reversed(context):
        if room <= 0:
            break
        kept.append(turn[-room:])
        room -= len(turn) + 1
    return tuple(reversed(kept))
