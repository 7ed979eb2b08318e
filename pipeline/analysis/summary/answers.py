"""A detector's answers on a file's posts: fresh ones, or those that `deadpan predict` wrote."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ....features.errors import DeadpanError
from ....features.reading.reader import Row, Source
from ....features.reading.records import Content, Record, is_empty
from ....features.reading.values import read_text
from ....features.tables import unguard_cell
from ....features.threads import NOT_SARCASM, SARCASM, SENTIMENTS
from ...metrics.odds import expit, to_logits
from ...prediction.predictions import NO_VERDICT, Predictions
from ...prediction.sentiment import SentimentModel

# No role is guessed for a column whose name starts so.
_OURS = "predicted by deadpan: "
_FIRST = ("id", "label", "probability")
_SENTIMENT = ("literal_sentiment", "sentiment", "sentiment_score")


class Answers(NamedTuple):
    """An array of posts for each field."""

    probabilities: np.ndarray
    is_flagged_unmarked: np.ndarray
    """The verdicts without authors' marks, which is how error rates are measured."""
    unadapted: np.ndarray
    is_usable: np.ndarray
    counted: dict[str, np.ndarray]
    """What a summary simply averages: `flagged`, and any sentiment."""


def gather_answers(
    chunks: Iterable[Predictions], threshold: float, sentiment: SentimentModel | None
) -> Answers:
    """Join a detector's predictions, with its sentiment if it has one."""

    def add_up(chunk: Predictions, *omitted: str) -> Any:
        return sum(each for name, each in chunk.contributions.items() if name not in omitted)

    arrays = [
        (
            chunk.probabilities,
            expit(add_up(chunk, "mark")) >= threshold,
            add_up(chunk, "mark", "adaptation"),
            chunk.is_usable,
            chunk.decisions,
            *(chunk.read_sentiments(sentiment) if sentiment else ()),
        )
        for chunk in chunks
    ]
    columns = map(np.concatenate, zip(*arrays, strict=True))
    probabilities, is_flagged_unmarked, unadapted, is_usable, is_flagged, *sentiments = columns
    counted = {"flagged": is_flagged} | (_count_sentiment(*sentiments) if sentiment else {})
    return Answers(probabilities, is_flagged_unmarked, unadapted, is_usable, counted)


def restore_posts(content: Content, named: Collection[str | None]) -> Content:
    """Set predict's columns aside, and give the user's their names back, unless flags name them."""

    @cache
    def rename(names: tuple[str, ...]) -> list[str]:
        ours = {*_FIRST[1:], "notes", *(_SENTIMENT if set(_SENTIMENT) <= set(names) else ())}
        # The ids are the posts' own, unless those had to make way.
        ours |= {"id"} if "input_id" in names else set()
        theirs = {f"input_{name}": name for name in ours if f"input_{name}" not in named}
        return [_OURS + name if name in ours else theirs.get(name, name) for name in names]

    def read() -> Iterator[Record]:
        for where, record in content.read():
            if _is_prediction(record):
                cells = record.values()
                cells = map(unguard_cell, cells) if content.shape == "table" else cells
                record = dict(zip(rename(tuple(record)), cells, strict=True))
            yield where, record

    return replace(content, read=read)


def _is_prediction(record: Any) -> bool:
    return isinstance(record, dict) and "notes" in record and tuple(record)[:3] == _FIRST


def holds_predictions(source: Source) -> bool:
    """Say whether `restore_posts` found any."""
    return _OURS + "probability" in source.column_names


class AnswerReader:
    """Is shown every row of predict's output, and keeps its answers."""

    def __init__(self, label_names: Sequence[str] | None) -> None:
        self._verdicts = (NOT_SARCASM, SARCASM, *(label_names or ()))
        self._answers: list[tuple[float, ...]] = []

    def add(self, row: Row) -> None:
        """Take note of a post: its probability, its verdict and any sentiment."""
        if _OURS + "probability" not in row.fields:
            raise DeadpanError(
                f"{row.where}: the post has no prediction, though others have.\n"
                "Give only posts, or only the output of `deadpan predict`."
            )
        notes = str(row.fields[_OURS + "notes"])
        if is_empty(row.fields[_OURS + "label"]) or any(note in notes for note in NO_VERDICT):
            self._answers.append((np.nan,) * 5)
            return
        verdict = _choose(row, "label", self._verdicts, "Name the detector with --model.")
        sentiment = (np.nan,) * 3
        if _OURS + "sentiment" in row.fields:
            said, meant = (_choose(row, name, SENTIMENTS, "Correct it.") for name in _SENTIMENT[:2])
            sentiment = said, meant, _read_number(row, "sentiment_score", -1)
        self._answers.append((_read_number(row, "probability", 0), verdict % 2, *sentiment))

    def finish(self) -> Answers:
        """Give the answers, with the sentiment if every post that has a verdict has it."""
        probabilities, verdicts, said, meant, scores = np.array(self._answers).T
        is_usable, counted = ~np.isnan(probabilities), {"flagged": verdicts == 1}
        if is_usable.any() and not np.isnan(scores[is_usable]).any():
            counted |= _count_sentiment(said, meant, scores)
        return Answers(probabilities, verdicts == 1, to_logits(probabilities), is_usable, counted)


def _count_sentiment(said: np.ndarray, meant: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
    """Give the columns to average. `said` and `meant` are each post's place among the kinds."""
    counted = {f"literal_{kind}": said == n for n, kind in enumerate(SENTIMENTS)}
    counted |= {kind: meant == n for n, kind in enumerate(SENTIMENTS)}
    return counted | {"sentiment_score": scores}


def _choose(row: Row, column: str, names: Sequence[str], remedy: str) -> int:
    name = read_text(row.fields[_OURS + column], "label", row.where)
    if name not in names:
        raise DeadpanError(
            f'{row.where}: the {column} "{name:.60}" is none of {", ".join(names)}.\n{remedy}'
        )
    return names.index(name)


def _read_number(row: Row, column: str, lowest: int) -> float:
    # Some spreadsheets save a decimal comma.
    text = str(row.fields[_OURS + column]).replace(",", ".")
    with suppress(ValueError):
        if lowest <= (number := float(text)) <= 1:
            return number
    raise DeadpanError(
        f'{row.where}: the {column} "{text:.60}" is no number from {lowest} to 1.\n'
        "Correct it, or run `deadpan predict` again."
    )
