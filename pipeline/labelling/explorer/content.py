"""All that the page shows, as plain values."""

import hashlib
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence, Set
from dataclasses import asdict, dataclass
from itertools import count, pairwise
from typing import Any

import numpy as np

from ....features.chunks import show_progress
from ....features.corpora.corpus import TRAIN
from ....features.corpora.corrections import name_post
from ....features.errors import DeadpanError, log
from ...metrics.odds import take_top
from ...prediction.predictions import NO_VERDICT
from ...prediction.predictor import Predictor
from ...prediction.word_weights import weigh_words
from .lists import (
    Neighbours,
    choose_worth_labelling,
    find_neighbours,
    measure_doubt,
    measure_margins,
    rank_mistakes,
)
from .maps import draw_maps
from .posts import NEW, Layers, Posts, draw_rows, standardize, write_label

_MAX_VALUES, _N_RANGES = 200, 5
_EMPTY, _OTHERS = "(empty)", "(others)"
Value = float | str | None
# Of a neighbour that is no row of the page.
_MAX_LETTERS = 300


def list_facets(posts: Posts, rows: Sequence[int]) -> list[dict[str, Any]]:
    """Describe the rows' corpus, slices and features, leaving out what a corpus doesn't have."""
    threads = [posts.raw[row] for row in rows]
    facets = []
    if any(thread.corpus for thread in threads):
        facets.append(_describe("Source", "corpus", [thread.corpus for thread in threads]))
    for kind, cells in (
        ("Slices", [dict(thread.slices) for thread in threads]),
        ("Your features", [dict(thread.features) for thread in threads]),
    ):
        for name in dict.fromkeys(name for row in cells for name in row):
            facets.append(_describe(kind, name, [row.get(name) for row in cells]))
    for name, column in posts.features.items():
        codes = column[rows].astype(int).tolist()
        facets.append({"kind": "Features", "name": name, "values": ["no", "yes"], "codes": codes})
    return facets


def _describe(kind: str, name: str, cells: Sequence[Value]) -> dict[str, Any]:
    """`codes` holds each row's place in `values`, and `cells` what the row itself says."""
    given = {cell for cell in cells if cell not in (None, "")}
    is_ordered = len(given) > _N_RANGES and all(isinstance(cell, float) for cell in given)
    values, codes = _cut_ranges(cells) if is_ordered else _count_values(cells)
    about = {"kind": kind, "name": name, "isOrdered": is_ordered}
    return about | {"values": values, "codes": codes, "cells": list(map(_spell, cells))}


def _count_values(cells: Sequence[Value]) -> tuple[list[str], list[int]]:
    texts = [_spell(cell) or _EMPTY for cell in cells]
    counts = Counter(texts)
    places = {text: place for place, (text, _) in enumerate(counts.most_common(_MAX_VALUES))}
    values = [*places, *[_OTHERS] * (len(counts) > _MAX_VALUES)]
    return values, [places.get(text, _MAX_VALUES) for text in texts]


def _cut_ranges(cells: Sequence[Value]) -> tuple[list[str], list[int]]:
    numbers = np.array([cell if isinstance(cell, float) else np.nan for cell in cells])
    shares = np.linspace(0, 1, _N_RANGES + 1)
    edges = np.unique(np.nanquantile(numbers, shares, method="nearest"))
    values = [f"{low:.6g} to {high:.6g}" for low, high in pairwise(edges)]
    codes = np.where(np.isnan(numbers), len(values), np.digitize(numbers, edges[1:-1]))
    return [*values, *[_EMPTY] * bool(np.isnan(numbers).any())], codes.tolist()


def _spell(cell: Value) -> str:
    return f"{cell:.15g}" if isinstance(cell, float | int) else cell or ""


@dataclass(frozen=True)
class Review:
    """The rows that deserve a look, each list with the most deserving first."""

    mistakes: np.ndarray
    doubtful: np.ndarray
    worth_labelling: np.ndarray
    doubts: np.ndarray
    """Of every row; 0 unless it is doubtful."""
    asked: np.ndarray
    """The rows whose `neighbours` are known, in order."""
    neighbours: Neighbours
    state_set: str
    """Its best layer is where neighbours are sought."""


def review_posts(posts: Posts, sample: np.ndarray) -> Review:
    """Look through every row, and find the neighbours of the sample's and the listed rows."""
    name = max(posts.layers, key=lambda name: max(posts.layers[name].probes, default=0))
    layers, every, thresholds = posts.layers[name], np.arange(len(posts.raw)), posts.thresholds
    if posts.task.kind == "multiclass":
        thresholds = np.sort(posts.probabilities)[:, -2:].mean(axis=1, keepdims=True)
    tables = posts.labels, posts.decisions, measure_margins(posts.probabilities, thresholds)
    answers, said, leads = (table.reshape(len(every), -1) for table in tables)
    # Of several questions, a row's worst mistake counts, or else its closest call.
    focus = np.where((answers >= 0) & (answers != said), abs(leads), -abs(leads)).argmax(axis=1)
    labels, decisions, margins = (table[every, focus] for table in (answers, said, leads))
    vectors = standardize(layers.read(every, slice(layers.best, layers.best + 1))[:, 0])
    mistakes = rank_mistakes(labels, decisions, margins)
    mistakes = mistakes[[posts.has_verdict(row) for row in mistakes.tolist()]]
    teachable = _keep_usable(posts, every[labels < 0].tolist(), {*NO_VERDICT, "learned"})
    worth_labelling = choose_worth_labelling(vectors, margins, np.array(teachable, int))
    training = every[np.array(posts.splits) == TRAIN]
    asked = np.unique(np.concatenate([sample, mistakes, worth_labelling]))
    neighbours = find_neighbours(vectors, asked, training if len(training) else every)
    doubts = np.zeros(len(every))
    if len(training):
        near = answers[neighbours.rows[np.searchsorted(asked, mistakes)], focus[mistakes, None]]
        share = answers[training].mean(axis=0)[focus[mistakes]]
        doubts[mistakes] = measure_doubt(labels[mistakes], margins[mistakes], near, share)
    doubtful = np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts)]
    return Review(mistakes, doubtful, worth_labelling, doubts, asked, neighbours, name)


def gather_content(
    posts: Posts, load_predictor: Callable[[], Predictor], *, max_rows: int, word_seconds: float
) -> dict[str, Any]:
    """Describe at most `max_rows` random rows, and the top of each list of all rows."""
    sample = draw_rows(len(posts.raw), max_rows)
    review = review_posts(posts, sample)
    lists = {"mistakes": review.mistakes, "doubtful": review.doubtful}
    n_listed = {name: len(rows) for name, rows in lists.items()}
    if len(sample) < len(posts.raw):
        lists = {name: rows[: -(-max_rows // 10)] for name, rows in lists.items()}
    lists["worthLabelling"] = review.worth_labelling
    # The sample comes first, so that the page can tell it from the rows that only a list needs.
    shown = np.concatenate([sample, np.setdiff1d(np.concatenate(list(lists.values())), sample)])
    rows = shown.tolist()
    places = {row: place for place, row in enumerate(rows)}
    is_workspace = posts.splits[0] != NEW
    lists["random"] = np.array(_keep_usable(posts, list(posts.random_order), NO_VERDICT), int)
    worst = _alternate(lists["mistakes"].tolist(), posts) if is_workspace else []
    likeliest = sorted(rows, key=lambda row: -posts.probabilities[row].max())
    explained = _keep_usable(posts, list(dict.fromkeys(worst + likeliest)), NO_VERDICT)
    words, words_failure = _explain(posts, explained, load_predictor, word_seconds)
    file = json.dumps([posts.origin.marks_time, posts.given, posts.marks])
    return {
        "title": posts.title,
        "origin": asdict(posts.origin),
        "isWorkspace": is_workspace,
        "task": posts.task.kind,
        "labelNames": posts.task.names,
        "threshold": posts.threshold,
        "nRows": len(posts.raw) + posts.n_unread,
        "nSampled": len(sample),
        "rows": [_describe_row(posts, row, float(review.doubts[row])) for row in rows],
        "heads": {
            name: _round(take_top(posts.probabilities, column)[shown], 4)
            for name, column in posts.heads.items()
        },
        "facets": list_facets(posts, rows),
        "lists": {name: [places[row] for row in rows] for name, rows in lists.items()},
        "nListed": n_listed,
        "neighbours": _describe_neighbours(posts, review, places),
        "maps": [_describe_maps(name, layers, shown) for name, layers in posts.layers.items()],
        "words": {places[row]: found for row, found in words.items()},
        "wordSeconds": word_seconds,
        "wordsFailure": words_failure,
        "sample": posts.sample,
        "stamp": hashlib.sha256(file.encode()).hexdigest()[:16],
        "marks": posts.marks,
        "given": posts.given,
    }


def _keep_usable(posts: Posts, rows: list[int], unwanted: Set[str]) -> list[int]:
    """Leave out the rows that have no text, or one of those notes."""
    return [
        row
        for row in rows
        if posts.cleaned[row].response and unwanted.isdisjoint(posts.notes.get(row, ()))
    ]


def _describe_row(posts: Posts, row: int, doubt: float) -> dict[str, Any]:
    raw, cleaned, decode = posts.raw[row], posts.cleaned[row], posts.task.decode
    first, has_verdict = posts.uncorrected.get(row, raw.label), posts.has_verdict(row)
    return {
        "id": raw.id,
        "split": posts.splits[row],
        "post": name_post(raw),
        "turns": [*raw.context, raw.response],
        "cleaned": [*cleaned.context, cleaned.response],
        "label": write_label(raw.label),
        "firstLabel": write_label(first),
        "probability": round(float(posts.probabilities[row].max()), 4) if has_verdict else None,
        "verdict": write_label(decode(posts.decisions[row])) if has_verdict else None,
        "scoredAs": write_label(decode(posts.scored_decisions[row])) if has_verdict else None,
        "threshold": _round(posts.thresholds[row], 4),
        "doubt": round(float(doubt), 4),
        "notes": posts.notes.get(row, ()),
        "sentences": posts.sentences.get(row, ()),
    }


def _describe_neighbours(posts: Posts, review: Review, places: dict[int, int]) -> dict[str, Any]:
    """Neighbours that are no rows of the page are numbered after those, and kept short."""
    found, cosines = (
        part[np.searchsorted(review.asked, list(places))] for part in review.neighbours
    )
    others = np.setdiff1d(found, list(places)).tolist()
    numbers = places | {row: number for number, row in enumerate(others, len(places))}
    return {
        "stateSet": review.state_set,
        "rows": [[numbers[row] for row in near] for near in found.tolist()],
        "cosines": _round(cosines, 2),
        "others": [
            {"turns": [thread.response[:_MAX_LETTERS]], "label": write_label(thread.label)}
            for thread in (posts.raw[row] for row in others)
        ],
    }


def _describe_maps(name: str, layers: Layers, rows: np.ndarray) -> dict[str, Any]:
    states = layers.read(rows)
    with show_progress(f"maps of {name}", states.shape[1], "layers") as bar:
        maps = draw_maps(states, layers.best, bar.update)
    points = np.rint(1000 * maps).astype(int).transpose(0, 2, 1).tolist()
    return {"name": name, "best": layers.best, "probes": list(layers.probes), "points": points}


def _alternate(rows: list[int], posts: Posts) -> list[int]:
    """Take the splits in turn, so that test rows, which the detector never saw, get their share."""
    turns = {split: count() for split in set(posts.splits)}
    return sorted(rows, key=lambda row: next(turns[posts.splits[row]]))


def _explain(
    posts: Posts, rows: Sequence[int], load_predictor: Callable[[], Predictor], seconds: float
) -> tuple[dict[int, dict[str, Any]], str | None]:
    """Weigh rows' words until the time is up, or say why the detector can't be run here."""
    found: dict[int, dict[str, Any]] = {}
    if not (seconds and rows):
        return found, None
    try:
        predictor, start = load_predictor(), None
        for row in rows:
            (words,) = weigh_words(predictor, [posts.raw[row]])
            found[row] = {
                "weights": [[word, round(weight, 3)] for word, weight in words.weights],
                "probability": round(words.probability, 4),
                "withoutContext": round(words.probability_without_context, 4),
            }
            # The first row also loads the encoders, which the budget is not for.
            start = start or time.monotonic()
            if time.monotonic() - start >= seconds:
                break
    except DeadpanError as error:
        log.warning(f"the page lacks word weights, because {error}")
        return found, str(error)
    return found, None


def _round(values: np.ndarray, digits: int) -> list[Any]:
    return values.astype(float).round(digits).tolist()
