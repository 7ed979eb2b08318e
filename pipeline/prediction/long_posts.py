"""Scoring a post's sentences one by one, and a long post by all of them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...features.text.own_words import find_own_words
from ...features.text.sentences import MAX_LETTERS, Sentence, find_sentences
from ...features.threads import Thread
from ..params import MOST_SENTENCES, MOST_WORDS
from .manifest import Manifest
from .predictions import SENTENCE_FIELDS, Predictions

_SENTENCES_AT_ONCE = 512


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
    sentences = [find_sentences(thread.response) for thread in threads]
    is_long = [
        bool(rule) and (cut or len(found) > MOST_SENTENCES or _count_words(thread) > MOST_WORDS)
        for thread, found, cut in zip(threads, sentences, is_cut, strict=True)
    ]
    asked = {
        row: {(s.start, s.end): _isolate(thread, s, len(sentences[row])) for s in sentences[row]}
        for row, thread in enumerate(threads)
        if for_all or is_long[row]
    }
    answers = _predict_each([s for found in asked.values() for s in found.values()], predict)
    wholes, lifts, table = _sum_unadapted(predictions), np.zeros(len(threads)), []
    for row, found in asked.items():
        predicted = {span: answers[s] for span, s in found.items() if "empty" not in answers[s][2]}
        table += [(row, *span, probability) for span, (_, probability, _) in predicted.items()]
        if rule and is_long[row] and predicted:
            lifts[row] = rule.lift(
                wholes[row], np.array([odds for odds, _, _ in predicted.values()])
            )
            is_cut[row] = any("cut" in notes for _, _, notes in predicted.values())
            is_cut[row] |= len(_read_own(threads[row])) > MAX_LETTERS
    columns = map(np.array, zip(*table, strict=True))
    predictions = replace(
        predictions,
        noted=predictions.noted | {"cut": is_cut},
        sentence_table=dict(zip(("row", *SENTENCE_FIELDS), columns, strict=bool(table))),
    )
    return predictions.add_contribution("sentences", lifts) if rule else predictions


def _read_own(thread: Thread) -> str:
    return find_own_words(thread.response).plain.text


def _count_words(thread: Thread) -> int:
    return sum(word[0].isalnum() for word in _read_own(thread)[:MAX_LETTERS].split())


def _isolate(thread: Thread, sentence: Sentence, n_sentences: int) -> Thread:
    """Make a post of a sentence. Only a post's sole sentence keeps the conversation."""
    context = thread.context if n_sentences == 1 else ()
    return Thread("", sentence.text, context, features=thread.features)


def _predict_each(
    sentences: Sequence[Thread], predict: Callable[[Sequence[Thread]], Predictions]
) -> dict[Thread, tuple[float, float, tuple[str, ...]]]:
    """Give each distinct sentence's log-odds before any adaptation, probability and notes."""
    distinct, answers = list(dict.fromkeys(sentences)), {}
    for start in range(0, len(distinct), _SENTENCES_AT_ONCE):
        found = predict(chunk := distinct[start : start + _SENTENCES_AT_ONCE])
        results = zip(_sum_unadapted(found), found.probabilities, found.notes, strict=True)
        answers.update(zip(chunk, results, strict=True))
    return answers


def _sum_unadapted(predictions: Predictions) -> np.ndarray:
    """An adaptation is fitted to whole posts, so it comes on top of what the sentences add."""
    return np.sum(
        [s for name, s in predictions.contributions.items() if name != "adaptation"], axis=0
    )
