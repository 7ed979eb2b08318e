"""Scoring a post's sentences one by one, and a long post by the most sarcastic of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from ...features.text.own_words import find_own_words
from ...features.text.sentences import MAX_LETTERS, find_sentences
from ...features.threads import Thread
from ..params import MOST_SENTENCES, MOST_WORDS, LongPosts
from .predictions import SENTENCE_FIELDS, Predictions
from .sentiment import pool_sentences

_SENTENCES_AT_ONCE = 512
_Span = tuple[int, int]


class Glance(NamedTuple):
    """What the tokenizer tells of one sentence."""

    n_tokens: int
    is_empty: bool
    is_cut: bool


class _Answer(NamedTuple):
    """What the detector says of one sentence."""

    unadapted: float
    probability: float
    literal: np.ndarray | None


def add_sentences(
    predictions: Predictions,
    threads: Sequence[Thread],
    predict: Callable[[Sequence[Thread]], Predictions],
    look_over: Callable[[Sequence[Thread]], list[Glance]],
    rule: LongPosts | None,
    which: Literal["all", "long", "needed"],
) -> Predictions:
    """Apply the rule, if any. Judge every post's sentences, the long ones', or those it needs."""
    is_cut, scores = predictions.noted["cut"].copy(), predictions.token_scores
    asked: dict[int, dict[_Span, Thread]] = {}
    ruled: dict[int, list[Thread | None]] = {}
    for row, (thread, cut) in enumerate(zip(threads, predictions.noted["cut"], strict=True)):
        found = isolate_sentences(thread)
        is_long = rule and (cut or len(found) > MOST_SENTENCES or _count_words(thread) > MOST_WORDS)
        if not (is_long or which == "all"):
            continue
        glances = dict(zip(found, look_over(list(found.values())), strict=True))
        asked[row] = {at: sentence for at, sentence in found.items() if not glances[at].is_empty}
        if rule and is_long and asked[row]:
            is_cut[row] = is_still_cut(thread, list(glances.values()))
            picked = set(asked[row])
            if rule.candidates and scores is not None:
                lengths = {at: glances[at].n_tokens for at in asked[row]}
                picked = _pick_candidates(lengths, scores[row], rule.candidates, is_cut=cut)
            ruled[row] = [s if at in picked else None for at, s in asked[row].items()]
            if which == "needed":
                asked[row] = {at: s for at, s in asked[row].items() if at in picked}
    answers = _predict_each([s for found in asked.values() for s in found.values()], predict)
    wholes, lifts = _sum_unadapted(predictions), np.zeros(len(threads))
    literal = (
        None if predictions.literal is None or which == "needed" else predictions.literal.copy()
    )
    for row, sentences in ruled.items():
        assert rule
        odds = [answers[s].unadapted if s else -np.inf for s in sentences]
        lifts[row] = rule.lift(wholes[row], np.array(odds))
        if literal is not None:
            each = [answers[s].literal for s in asked[row].values()]
            literal[row] = pool_sentences(np.array(each))
    table = [(row, *at, answers[s].probability) for row in asked for at, s in asked[row].items()]
    columns = map(np.array, zip(*table, strict=True))
    predictions = replace(
        predictions,
        literal=literal,
        token_scores=None,
        noted=predictions.noted | {"cut": is_cut},
        sentence_table=dict(zip(("row", *SENTENCE_FIELDS), columns, strict=bool(table))),
    )
    return predictions.add_contribution("sentences", lifts) if rule else predictions


def _pick_candidates(
    lengths: Mapping[_Span, int], scores: np.ndarray, n_candidates: int, *, is_cut: bool
) -> set[_Span]:
    """Take the sentences whose tokens scored highest in the post, and all beyond its window."""
    scores, bounds = np.trim_zeros(scores, "b"), np.cumsum([0, *lengths.values()])
    if not is_cut:
        # A word can have more tokens at a sentence's start than within the post.
        bounds = bounds * len(scores) // max(bounds[-1], 1)
    means = {
        at: scores[start:end].mean()
        for at, (start, end) in zip(lengths, pairwise(bounds), strict=True)
        if start < end <= len(scores)
    }
    return set(lengths) - set(sorted(means, key=means.__getitem__)[:-n_candidates])


def _read_own(thread: Thread) -> str:
    return find_own_words(thread.response).plain.text


def _count_words(thread: Thread) -> int:
    return sum(word[0].isalnum() for word in _read_own(thread)[:MAX_LETTERS].split())


def isolate_sentences(thread: Thread) -> dict[_Span, Thread]:
    """Make a post of each sentence, by its span. Only a sole sentence keeps the conversation."""
    found = find_sentences(thread.response)
    context = thread.context if len(found) == 1 else ()
    return {(s.start, s.end): Thread("", s.text, context, features=thread.features) for s in found}


def is_still_cut(thread: Thread, sentences: Sequence[Glance]) -> bool:
    """Say whether a long post's sentences leave some of it unread."""
    are_cut = [each.is_cut for each in sentences if not each.is_empty]
    return not are_cut or any(are_cut) or len(_read_own(thread)) > MAX_LETTERS


def _predict_each(
    sentences: Sequence[Thread], predict: Callable[[Sequence[Thread]], Predictions]
) -> dict[Thread, _Answer]:
    """Predict for each distinct sentence."""
    distinct, answers = list(dict.fromkeys(sentences)), {}
    for start in range(0, len(distinct), _SENTENCES_AT_ONCE):
        found = predict(chunk := distinct[start : start + _SENTENCES_AT_ONCE])
        literal = [None] * len(chunk) if found.literal is None else found.literal
        results = map(_Answer, _sum_unadapted(found), found.probabilities, literal)
        answers.update(zip(chunk, results, strict=True))
    return answers


def _sum_unadapted(predictions: Predictions) -> np.ndarray:
    """An adaptation is fitted to whole posts, so it comes on top of what the sentences add."""
    return np.sum(
        [s for name, s in predictions.contributions.items() if name != "adaptation"], axis=0
    )
