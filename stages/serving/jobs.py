"""From requests to rows, by the steps of `deadpan predict`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

from ...features.chunks import split_chunks
from ...features.errors import DeadpanError
from ...features.reading.values import read_feature, read_text, read_turns
from ...features.text.handcrafted import compute_own_features
from ...features.threads import Thread
from ...pipeline.prediction.manifest import Manifest
from ...pipeline.prediction.predictor import THREADS_AT_ONCE, Predictor
from ...pipeline.prediction.rows import PredictionRow, make_rows
from ...pipeline.prediction.word_weights import MAX_RUNS
from .schema import Post, Question

Rows = list[PredictionRow]
LETTERS_A_POST = 1000
"""In the queue, a post counts once more for each time that it has this many characters."""


@dataclass(frozen=True)
class Job:
    """A request that has been checked, with its posts as threads."""

    question: Question
    threads: list[Thread]

    @classmethod
    def read(cls, question: Question, manifest: Manifest) -> Self:
        """Refuse here what the detector would, so that it costs no batch a second run."""
        threads = [_read_post(post, n, manifest) for n, post in enumerate(question.posts, 1)]
        if manifest.own_features:
            compute_own_features(threads, manifest.own_features)
        return cls(question, threads)

    @property
    def size(self) -> int:
        """Estimate the work, in short posts."""
        size = 0
        for thread in self.threads:
            n_letters = len(thread.response) + sum(map(len, thread.context))
            n_trials = len(thread.response.split(maxsplit=MAX_RUNS)) if self.question.words else 0
            size += (1 + n_letters // LETTERS_A_POST) * (1 + n_trials)
        return max(size, 1)

    @property
    def kind(self) -> tuple[bool, bool]:
        """Jobs of one kind are judged together, and the quicker kinds sort first."""
        return self.question.words, self.question.sentences


def _read_post(post: Post, number: int, manifest: Manifest) -> Thread:
    where, given, needed = f"post {number}", post.features or {}, manifest.feature_columns or ()
    if given.keys() != set(needed):
        raise DeadpanError(
            f'{where} must have exactly these "features": {", ".join(needed) or "none"}.'
        )
    return Thread(
        str(number if post.id is None else post.id),
        post.text,
        read_turns([post.context], where),
        features=tuple((n, read_feature(read_text(given[n], "feature", where))) for n in needed),
    )


def predict_jobs(predictor: Predictor, jobs: Sequence[Job]) -> list[Rows]:
    """Predict for jobs of one kind together, and give each its own rows."""
    rows = _make_rows(predictor, jobs)
    answers = [list(islice(rows, len(job.threads))) for job in jobs]
    for job, answer in zip(jobs, answers, strict=True):
        if not job.question.explain:
            for row in answer:
                del row["explanation"]
    return answers


def _make_rows(predictor: Predictor, jobs: Sequence[Job]) -> Iterator[PredictionRow]:
    words, sentences = jobs[0].kind
    chunks = list(split_chunks((thread for job in jobs for thread in job.threads), THREADS_AT_ONCE))
    posts = (post for job in jobs for post in job.question.posts)
    columns = (post.model_dump(exclude={"id"}, exclude_unset=True) for post in posts)
    predicted = list(predictor.predict(chunks, with_sentences=sentences, obeys_marks=True))
    for chunk, predictions in zip(chunks, predicted, strict=True):
        own = list(islice(columns, len(chunk)))
        yield from make_rows(
            predictor, chunk, predictions, own, words=words, sentences=sentences, explain=True
        )


def make_warm_up(manifest: Manifest) -> Job:
    """Make a job that loads the encoders, and all that cleaning loads at first use."""
    post = Post(
        text="Oh good, #anothermeeting 🙄 I can't wait. See <b>you</b> at https://example.org!",
        context=["The meeting has moved to seven."],
        features=dict.fromkeys(manifest.feature_columns or ()),
    )
    return Job.read(Question(posts=[post], sentences=True), manifest)
