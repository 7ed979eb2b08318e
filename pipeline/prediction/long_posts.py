"""Scoring a post's sentences one by one, and a long post by all of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...features.text.own_words import find_own_words
from ...features.text.sentences import MAX_LETTERS, find_sentences
from ...features.threads import Thread
from ..params import MOST_SENTENCES, MOST_WORDS
from .manifest import Manifest
from .predictions import SENTENCE_FIELDS, Predictions
from .sentiment import pool_sentences

_SENTENCES_AT_ONCE = 512


class _Answer(NamedTuple):
    """What the detector says of one sentence."""

    unadapted: float
    probability: float
    notes: tuple[str, ...]
    literal: np.ndarray | None


def add_sentences(
    predictions: Predictions,
    threads: Sequence[Thread],
    predict: Callable[[Sequence[Thread]], Predictions],
    manifest: Manifest,
    *,
    for_all: bool,
) -> Predictions:
    """Score the sentences of the long posts, or of all, and apply the detector's rule if any."""
    rule, is_cut = manifest.judging.long_posts, predictions.noted["cut"].copy()
    sentences = list(map(isolate_sentences, threads))
    is_long = [
        bool(rule) and (cut or len(found) > MOST_SENTENCES or _count_words(thread) > MOST_WORDS)
        for thread, found, cut in zip(threads, sentences, is_cut, strict=True)
    ]
    asked = {row: found for row, found in enumerate(sentences) if for_all or is_long[row]}
    answers = _predict_each([s for found in asked.values() for s in found.values()], predict)
    wholes, lifts, table = _sum_unadapted(predictions), np.zeros(len(threads)), []
    literal = None if predictions.literal is None else predictions.literal.copy()
    for row, found in asked.items():
        predicted = {at: answers[s] for at, s in found.items() if "empty" not in answers[s].notes}
        table += [(row, *span, each.probability) for span, each in predicted.items()]
        if rule and is_long[row] and predicted:
            lifts[row] = rule.lift(wholes[row], np.array([a.unadapted for a in predicted.values()]))
            is_cut[row] = is_still_cut(threads[row], [a.notes for a in predicted.values()])
            if literal is not None:
                literal[row] = pool_sentences(np.array([a.literal for a in predicted.values()]))
    columns = map(np.array, zip(*table, strict=True))
    predictions = replace(
        predictions,
        literal=literal,
        noted=predictions.noted | {"cut": is_cut},
        sentence_table=dict(zip(("row", *SENTENCE_FIELDS), columns, strict=bool(table))),
    )
    return predictions.add_contribution("sentences", lifts) if rule else predictions


def _read_own(thread: Thread) -> str:
    return find_own_words(thread.response).plain.text


def _count_words(thread: Thread) -> int:
    return sum(word[0].isalnum() for word in _read_own(thread)[:MAX_LETTERS].split())


def isolate_sentences(thread: Thread) -> dict[tuple[int, int], Thread]:
    """Make a post of each sentence, by its span. Only a sole sentence keeps the conversation."""
    found = find_sentences(thread.response)
    context = thread.context if len(found) == 1 else ()
    return {(s.start, s.end): Thread("", s.text, context, features=thread.features) for s in found}


def is_still_cut(thread: Thread, notes: Sequence[tuple[str, ...]]) -> bool:
    """Say whether a long post's sentences, which have these notes, leave some of it unread."""
    read = [each for each in notes if "empty" not in each]
    return not read or any("cut" in each for each in read) or len(_read_own(thread)) > MAX_LETTERS


def _predict_each(
    sentences: Sequence[Thread], predict: Callable[[Sequence[Thread]], Predictions]
) -> dict[Thread, _Answer]:
    """Predict for each distinct sentence."""
    distinct, answers = list(dict.fromkeys(sentences)), {}
    for start in range(0, len(distinct), _SENTENCES_AT_ONCE):
        found = predict(chunk := distinct[start : start + _SENTENCES_AT_ONCE])
        literal = [None] * len(chunk) if found.literal is None else found.literal
        results = map(_Answer, _sum_unadapted(found), found.probabilities, found.notes, literal)
        answers.update(zip(chunk, results, strict=True))
    return answers


def _sum_unadapted(predictions: Predictions) -> np.ndarray:
    """An adaptation is fitted to whole posts, so it comes on top of what the sentences add."""
    return np.sum(
        [s for name, s in predictions.contributions.items() if name != "adaptation"], axis=0
    )
