"""From requests to rows, by the steps of `deadpan predict`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Self

from ...features.errors import DeadpanError
from ...features.reading.values import read_feature, read_text, read_turns
from ...features.text.handcrafted import compute_own_features
from ...features.threads import Thread
from ...pipeline.params import MOST_SENTENCES, MOST_WORDS
from ...pipeline.prediction.manifest import Manifest
from ...pipeline.prediction.predictor import THREADS_AT_ONCE, Predictor
from ...pipeline.prediction.rows import PredictionRow, make_rows
from ...pipeline.prediction.word_weights import MAX_RUNS
from .schema import Post, Question

Rows = list[PredictionRow]
_BYTES_A_POST = 100
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")


@dataclass(frozen=True)
class Job:
    """A request that has been checked, with its posts as threads."""

    question: Question
    threads: list[Thread]

    @classmethod
    def read(cls, question: Question, manifest: Manifest) -> Self:
        """Refuse here what the detector would, so that it costs no batch a second run."""
        manifest.task.refuse(["sentences"] * question.sentences)
        if question.sentiment:
            manifest.require_sentiment()
        threads = [_read_post(post, n, manifest) for n, post in enumerate(question.posts, 1)]
        if manifest.own_features:
            compute_own_features(threads, manifest.own_features)
        return cls(question, threads)

    @cached_property
    def size(self) -> int:
        """Estimate the work, in short posts."""
        return max(sum(map(self.estimate_work, self.threads)), 1)

    @property
    def kind(self) -> tuple[bool, bool, bool]:
        """Jobs of one kind can be run together."""
        return self.question.words, self.question.sentences, self.question.sentiment

    def estimate_work(self, thread: Thread) -> int:
        """Count a post again for its sentences, and for each word that is left out in turn."""
        size, n_words = count_short_posts(thread), len(thread.response.split(maxsplit=MAX_RUNS))
        n_ends = len(_SENTENCE_END.findall(thread.response))
        n_readings = 1 + n_words * self.question.words
        if self.question.sentences or n_words > MOST_WORDS or n_ends >= MOST_SENTENCES:
            return size * (n_readings + 1) + n_ends
        return size * n_readings


def count_short_posts(thread: Thread) -> int:
    """Estimate the work of reading a thread once. Bytes tell its tokens better than letters do."""
    text = "".join((thread.response, *thread.context))
    return 1 + len(text.encode(errors="replace")) // _BYTES_A_POST


def split_by_size(
    threads: Iterable[Thread], measure: Callable[[Thread], int], most: int
) -> Iterator[list[Thread]]:
    """Cut threads into lists of at most this size. A larger thread goes alone."""
    part, total = [], 0
    for thread in threads:
        if (size := measure(thread)) + total > most and part:
            yield part
            part, total = [], 0
        part.append(thread)
        total += size
    if part:
        yield part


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
    words, sentences, sentiment = jobs[0].kind
    extras = {"words": words, "sentences": sentences, "sentiment": sentiment, "explain": True}
    threads = (thread for job in jobs for thread in job.threads)
    posts = (post for job in jobs for post in job.question.posts)
    columns = (post.model_dump(exclude={"id"}, exclude_unset=True) for post in posts)
    for chunk in split_by_size(threads, jobs[0].estimate_work, THREADS_AT_ONCE):
        (predictions,) = predictor.predict(
            [chunk], with_sentences=sentences, obeys_marks=True, is_brief=not sentiment
        )
        own = list(islice(columns, len(chunk)))
        yield from make_rows(predictor, chunk, predictions, own, **extras)


def make_warm_up(manifest: Manifest) -> Job:
    """Make a job that loads the encoders, and all that cleaning loads at first use."""
    post = Post(
        text="Oh good, #anothermeeting 🙄 I can't wait. See <b>you</b> at https://example.org!",
        context=["The meeting has moved to seven."],
        features=dict.fromkeys(manifest.feature_columns or ()),
    )
    return Job.read(Question(posts=[post], sentences=manifest.task.is_binary), manifest)
