"""A prediction as one row, which is the same from the command, the server and Python."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, Literal, NotRequired, cast

from typing_extensions import TypedDict

from ...features.tasks import Task
from ...features.threads import SENTIMENTS, Thread, name_label
from ..metrics.odds import take_top
from .predictions import Predictions
from .predictor import Predictor
from .word_weights import WordWeights, weigh_words

VERDICT_FIELDS = ("id", "label", "probability")
"""These come before the user's own columns, and the other fields after them."""
SENTIMENT_FIELDS = ("sentiment", "literal_sentiment", "sentiment_score")
_Sentiment = Literal["negative", "neutral", "positive"]


class Sentence(TypedDict):
    """`text[start:end]`, counted in Unicode characters, judged as a post of its own."""

    start: int
    end: int
    probability: float


class PredictionRow(TypedDict):
    """One post's prediction. An empty or foreign post has null for its label and every figure."""

    id: str
    label: str | list[str] | None
    probability: float | None
    probabilities: NotRequired[dict[str, float | None]]
    sentiment: NotRequired[_Sentiment | None]
    literal_sentiment: NotRequired[_Sentiment | None]
    sentiment_score: NotRequired[float | None]
    probability_without_context: NotRequired[float | None]
    words: NotRequired[list[tuple[str, float]]]
    sentences: NotRequired[list[Sentence]]
    notes: list[Literal["empty", "language", "cut", "marked"]]
    explanation: NotRequired[dict[str, float | None]]


def make_rows(
    predictor: Predictor,
    threads: Sequence[Thread],
    predictions: Predictions,
    columns: Sequence[Mapping[str, Any]],
    *,
    words: bool = False,
    sentences: bool = False,
    sentiment: bool = False,
    explain: bool = False,
) -> Iterator[PredictionRow]:
    """Yield each thread's row, with its own `columns`. Words are weighed as rows are taken."""
    task, is_usable = predictor.manifest.task, predictions.is_usable
    probabilities, decisions = predictions.probabilities, predictions.decisions
    top = take_top(probabilities, probabilities)
    contributions = {n: take_top(probabilities, c) for n, c in predictions.contributions.items()}
    notes, found = predictions.notes, predictions.sentences
    sentiments = _describe_sentiments(predictor, predictions) if sentiment else []
    weighed = weigh_words(predictor, compress(threads, is_usable))
    for n, thread in enumerate(threads):
        row: dict[str, Any] = {
            "id": thread.id,
            "label": name_label(task.decode(decisions[n]), task.names) if is_usable[n] else None,
            "probability": float(top[n]) if is_usable[n] else None,
            **columns[n],
        }
        if not task.is_binary:
            pairs = zip(task.classes, probabilities[n].tolist(), strict=True)
            row["probabilities"] = {name: each if is_usable[n] else None for name, each in pairs}
        if sentiment:
            row |= sentiments[n] if is_usable[n] else dict.fromkeys(SENTIMENT_FIELDS)
        if words:
            row |= _describe_words(next(weighed) if is_usable[n] else None)
        if sentences:
            row["sentences"] = found[n]
        row["notes"] = list(notes[n])
        if explain:
            row["explanation"] = {
                name: float(column[n]) if is_usable[n] else None
                for name, column in contributions.items()
            }
        yield cast(PredictionRow, row)


def _describe_sentiments(predictor: Predictor, predictions: Predictions) -> list[dict[str, Any]]:
    columns = predictions.read_sentiments(predictor.manifest.require_sentiment())
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [
        dict(zip(SENTIMENT_FIELDS, (SENTIMENTS[meant], SENTIMENTS[said], score), strict=True))
        for said, meant, score in rows
    ]


def _describe_words(words: WordWeights | None) -> dict[str, Any]:
    if words is None:
        return {"probability_without_context": None, "words": []}
    return {
        "probability_without_context": words.probability_without_context,
        "words": [[word, round(weight, 4) + 0.0] for word, weight in words.weights],
    }


def list_added_fields(
    task: Task, *, words: bool, sentences: bool, sentiment: bool
) -> tuple[str, ...]:
    """Name the fields that follow the user's own columns, but for the explanation."""
    return (
        *(() if task.is_binary else (f"probabilities:{name}" for name in task.classes)),
        *SENTIMENT_FIELDS * sentiment,
        *("probability_without_context", "words") * words,
        *("sentences",) * sentences,
        "notes",
    )


def rename_columns(columns: Sequence[str], added: Sequence[str]) -> dict[str, str]:
    """Keep the user's `label` and the like apart from a row's own, as `input_label`."""
    taken, names = (*VERDICT_FIELDS, *(name.partition(":")[0] for name in added), "explanation"), {}
    for old in columns:
        new = old
        while new.partition(":")[0] in taken or (new != old and new in columns):
            new = f"input_{new}"
        names[old] = new
    return names


def pick_columns(fields: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """Give those of the columns that a post has, under their new names."""
    return {new: fields[old] for old, new in names.items() if old in fields}
