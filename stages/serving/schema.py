"""What a request and an answer may hold. The OpenAPI description is made from these."""

import html
import re
from typing import Annotated, Any, NotRequired

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from typing_extensions import TypedDict

from ...features.reading.limits import MAX_ROW_BYTES, MAX_TURNS
from ...pipeline.prediction.rows import PredictionRow

MAX_BODY_BYTES = MAX_ROW_BYTES
MAX_POSTS = 1000
MAX_POSTS_WITH_WORDS = 16
# Other requests wait while one post is cleaned, and hashtags take a hundred times as long as text.
MAX_LETTERS, MAX_HASHTAG_LETTERS = 100_000, 5000
_HASHTAG = re.compile(r"[#＃](\w+)")


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


_Turns = Annotated[list[str], Field(max_length=MAX_TURNS, fail_fast=True)]


class Post(_Strict):
    """A post, with the conversation that it answers."""

    text: str
    context: _Turns | str | None = Field(
        default=None, description="The turns before it, oldest first."
    )
    id: str | int | None = Field(default=None, description="By default, its number in the request.")
    features: dict[str, float | str | None] | None = Field(
        default=None, description="The feature columns, for a detector that learned from any."
    )


def _wrap_text(post: Any) -> Any:
    return {"text": post} if isinstance(post, str) else post


_PostOrText = Annotated[Post, BeforeValidator(_wrap_text, json_schema_input_type=str | Post)]


class Question(_Strict):
    """Some posts, and what to add to their verdicts."""

    posts: list[_PostOrText] = Field(max_length=MAX_POSTS, fail_fast=True)
    explain: bool = Field(default=False, description="Add each head's and feature's share.")
    sentences: bool = Field(default=False, description="Add each sentence's place and probability.")
    sentiment: bool = Field(default=False, description="Add the sentiment, as said and as meant.")
    words: bool = Field(
        default=False,
        description=f"Add each word's weight, for at most {MAX_POSTS_WITH_WORDS} posts.",
    )

    def find_excess(self) -> str | None:
        """Describe a limit that the request is over, and what to do."""
        if self.words and len(self.posts) > MAX_POSTS_WITH_WORDS:
            limit = f"words are weighed for at most {MAX_POSTS_WITH_WORDS} posts a request."
            return f"{limit} Send fewer at a time."
        for number, post in enumerate(self.posts, 1):
            turns = [post.context] if isinstance(post.context, str) else post.context or []
            text = " ".join([post.text, *turns])
            if len(text) > MAX_LETTERS:
                limit = f"{MAX_LETTERS:,} characters"
            elif sum(map(len, set(_HASHTAG.findall(html.unescape(text))))) > MAX_HASHTAG_LETTERS:
                limit = f"{MAX_HASHTAG_LETTERS:,} characters in different hashtags"
            else:
                continue
            return f"post {number} and its context have over {limit}. Shorten them."
        return None


class Result(PredictionRow):
    """A row of `deadpan predict`. An empty or foreign post has no label and no probability."""

    text: str
    context: NotRequired[list[str] | str | None]
    features: NotRequired[dict[str, float | str | None] | None]


class Answer(TypedDict):
    """A result for each post in order, the detector's hash, and deadpan's version."""

    results: list[Result]
    detector: str
    version: str


class Identity(TypedDict):
    """The detector's hash, deadpan's version, and how posts are decided."""

    detector: str
    version: str
    threshold: float | list[float] | None
    task: str
    labels: list[str]
    languages: list[str] | None
    features: list[str]


class Refusal(TypedDict):
    """What was wrong, and what to do."""

    detail: str
