"""The words behind a prediction, found by leaving each out and predicting again."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...features.chunks import split_chunks
from ...features.text.sentences import find_sentences
from ...features.threads import Thread
from .predictor import Predictor

MAX_RUNS = 64
"""A response with more words than this has them left out in runs, which share a weight."""
MAX_LETTERS = 4000
"""Of the response's start and of the context's end: more than 512 tokens' worth of each."""
_THREADS_AT_ONCE = 8
# Fewer than the runs, so that the most sarcastic sentence can always be cut finer.
_MAX_SENTENCES = 48
# A word takes its spaces with it, but not a line's end, which cleaning reads.
_WORD = re.compile(r"(\S+)[^\S\r\n]*")
_STOP = re.compile(r"[.!?…]\W*\Z")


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
        alone = [replace(thread, context=()) for thread in chunk]
        shortened = [_shorten(thread) for thread in chunk]
        asked = list(dict.fromkeys([*chunk, *alone, *shortened]))
        (whole,) = predictor.predict([asked])
        shown = dict(zip(asked, predictor.obey_marks(whole).probabilities, strict=True))
        sentences = dict(zip(asked, whole.sentences, strict=True))
        runs = {thread: _cut_runs(thread, sentences[thread]) for thread in shortened}
        logits = dict(zip(asked, whole.logits, strict=True))
        if trials := list(dict.fromkeys(run.without for each in runs.values() for run in each)):
            (predictions,) = predictor.predict([trials], is_brief=True)
            logits |= zip(trials, predictions.logits, strict=True)
        for thread, bare, short in zip(chunk, alone, shortened, strict=True):
            weights = np.zeros(len(words := thread.response.split()))
            top = shown[thread].argmax()  # Of several classes, the likeliest is explained.
            for start, stop, without in runs[short]:
                weights[start:stop] += (logits[short] - logits[without]).item(top) / (stop - start)
            pairs = list(zip(words, weights.tolist(), strict=True))
            yield WordWeights(pairs, shown[thread].item(top), shown[bare].item(top))


class _Run(NamedTuple):
    """The numbers of some neighbouring words, and their thread without them."""

    start: int
    stop: int
    without: Thread


def _cut_runs(thread: Thread, judged: Sequence[Mapping[str, Any]]) -> list[_Run]:
    """Leave out each word of a short post, and runs within each sentence of a long one."""
    text = thread.response
    words = list(_WORD.finditer(text))

    def leave_out(start: int, stop: int, *, keeps_stop: bool = False) -> _Run:
        before, after = text[: words[start].start()], text[words[stop - 1].end() :]
        # Without its stop a sentence would run into the next, and be blamed for that one's change.
        if keeps_stop and (end := _STOP.search(words[stop - 1][0])):
            before = before.rstrip() + end[0]
        return _Run(start, stop, replace(thread, response=before + after))

    if len(judged) < 2 and len(words) <= MAX_RUNS:
        return [leave_out(n, n + 1) for n in range(len(words))]
    found = [(each["start"], each["end"], each["probability"]) for each in judged]
    found = found or [(each.start, each.end, 1.0) for each in find_sentences(text)]
    found = sorted(found, key=lambda each: -each[2])[:_MAX_SENTENCES]
    firsts = np.searchsorted([word.end(1) for word in words], [s[0] for s in found], side="right")
    lasts = np.searchsorted([word.start() for word in words], [s[1] for s in found])
    counts = _share_runs(lasts - firsts, np.array([s[2] for s in found]))
    return [
        leave_out(start, stop, keeps_stop=first < start and stop == last)
        for first, last, count in zip(firsts, lasts, counts, strict=True)
        for start, stop in pairwise(np.linspace(first, last, count + 1).round().astype(int))
    ]


def _share_runs(lengths: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Give each sentence one run, and the rest to the long and sarcastic ones."""
    counts = np.ones(len(lengths), int)
    while counts.sum() < min(MAX_RUNS, lengths.sum()):
        counts[np.where(counts < lengths, probabilities * lengths / counts, -1).argmax()] += 1
    return counts


def _shorten(thread: Thread) -> Thread:
    response, context = thread.response[:MAX_LETTERS], _keep_end(thread.context)
    return replace(thread, response=response, context=context)


def _keep_end(context: tuple[str, ...]) -> tuple[str, ...]:
    kept, room = [], MAX_LETTERS
    for turn in reversed(context):
        if room <= 0:
            break
        kept.append(turn[-room:])
        room -= len(turn) + 1
    return tuple(reversed(kept))
