"""From a corpus's posts to rows, saying what was followed and what was left out."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ...errors import DeadpanError
from ...threads import Thread
from ..limits import MAX_TURNS
from ..messages import Messages, quote_names
from ..names import ANNOTATOR, is_named
from ..options import Reading
from ..records import get
from ..roles.annotations import Vote
from ..roles.label_columns import check_annotators
from ..site_formats.finder import FoundPost
from ..values import ABSENT, know_label, names_sarcasm, read_feature, read_text, simplify_label
from .file_posts import FilePosts
from .labels import Decision
from .replies import Replies

Labels = Literal["required", "optional", "ignored"]
_Ballots = dict[tuple[Any, ...], list[Vote] | None]
_EXTRAS = ("group", "fold", "slice", "feature")


@dataclass
class Source:
    """The files of one corpus, whose replies may point from one file into another."""

    name: str
    parts: list[FilePosts]
    reading: Reading
    messages: Messages
    stack: ExitStack
    is_explained: bool = False
    """Whether to say which column has which role even where that is plain."""

    @property
    def column_names(self) -> list[str]:
        """List the columns that any of the files has."""
        return list({name: None for part in self.parts for name in part.columns.samples})

    @cached_property
    def replies(self) -> Replies | None:
        """Every post's parent, if any post names one."""
        if not any(part.has_links for part in self.parts):
            return None
        replies = Replies()
        self.stack.callback(replies.close)
        for part in self.parts:
            for post in part.find_posts():
                key = part.read_key(post)
                parents = part.read_parents(post, key)
                replies.add(part.number, key, parents, part.read_text(post), post.is_row)
        replies.link()
        return replies


@dataclass(frozen=True, slots=True)
class Row:
    """A thread, where it stands in its file, and all of the user's columns."""

    thread: Thread
    where: str
    fields: dict[str, Any]
    label_name: str = ""
    """The label as the file spells it."""
    is_skipped: bool = False
    """Whether annotators skipped it or tied on it."""
    has_own_id: bool = True
    """If not, its id is its number in the file."""
    label_columns: tuple[str, ...] = ()
    """The columns that its label was read from."""


def read_rows(source: Source, labels: Labels) -> Iterator[Row]:
    """Stream a corpus's rows. With labels ignored, each post is one, and a label just a column.

    Otherwise a post that annotators have a row each for becomes one row. If labels are required,
    posts that annotators skipped or tied on are left out.
    """
    _check_flags(source, labels)
    for part in source.parts:
        description, is_news = part.describe(has_labels=labels != "ignored")
        if part.roles.text and (is_news or source.is_explained):
            kind = part.describe(has_labels=False)[0]
            source.messages.tell(kind, f"{part.name}: {description}")
    counts: Counter[str] = Counter()
    ballots = {} if labels == "ignored" else _gather_votes(source)
    for part in source.parts:
        yield from _read_part(source, part, labels, ballots, counts)
    _report(source, labels, counts)


def _check_flags(source: Source, labels: Labels) -> None:
    roles = ["id", "parent", "context", "conversation", "turn", "slice", "feature"]
    roles += ["label", "grade"] * (labels != "ignored") + ["group", "fold"] * (labels == "required")
    roles += ["text"] * (len(source.reading.list_given("text_column")) > 1)
    for role in roles if source.parts else ():
        for flag in source.reading.list_given(f"{role}_column"):
            if any(part.columns.find([flag]) for part in source.parts):
                continue
            problem = f'{source.name} has no column "{flag}"'
            if role not in ("label", "grade") or labels == "required":
                cause = f"{problem}, only {quote_names(source.column_names)}."
                raise DeadpanError(cause, f"Correct {{{role}_column}}.")
            source.messages.warn(f"label {flag}", f"{problem}, so it is unlabelled.")


def _identify(part: FilePosts, post: FoundPost) -> tuple[Any, ...]:
    return part.read_id(post), part.read_text(post), part.read_context(post)


def _has_annotators(part: FilePosts) -> bool:
    has_names = part.site_format.label or any(is_named(n, ANNOTATOR) for n in part.columns.samples)
    return part.content.shape != "objects" and bool(part.labeller.columns and has_names)


def _gather_votes(source: Source) -> _Ballots:
    """Collect each post's votes, from the files that give every annotator a row."""
    ballots: _Ballots = {}
    for part in filter(_has_annotators, source.parts):
        for post in filter(part.is_row, part.find_posts()):
            votes, key = part.labeller.read(post), _identify(part, post)
            if votes is not None and (held := ballots.get(key)):
                held += votes
            elif votes is not None or key not in ballots:
                ballots[key] = votes
    return ballots


def _read_part(
    source: Source, part: FilePosts, labels: Labels, ballots: _Ballots, counts: Counter[str]
) -> Iterator[Row]:
    extras = {
        role: [(flag, part.columns.find([flag])) for flag in flags]
        for role in _EXTRAS
        if (flags := source.reading.list_given(f"{role}_column"))
    }
    is_merged = labels != "ignored" and _has_annotators(part)
    for post in part.find_posts():
        if not part.is_row(post):
            counts["parents" if part.site_format.opening else "wordless"] += post.is_row
            continue
        counts["posts"] += 1
        found = Decision()
        if labels != "ignored":
            key = is_merged and _identify(part, post)
            votes = ballots.pop(key, ABSENT) if key else part.labeller.read(post)
            if votes is ABSENT:
                counts["merged"] += 1
                continue
            found = _decide(part, post, votes, labels)
            counts[found.excuse] += 1
            if found.excuse and labels == "required":
                continue
        context, group = _read_context(source, part, post, counts)
        given = {"group": group, "grade": found.grade, "teacher": found.teacher}
        given |= _read_extras(post, extras)
        own_id = part.read_id(post)
        name = str(counts["posts"]) if own_id is None else own_id
        thread = Thread(name, part.read_text(post), context, found.label, **given)
        counts["rows"] += 1
        columns = () if found.label is None else part.labeller.columns
        about = found.name, bool(found.excuse), own_id is not None, columns
        yield Row(thread, post.where, post.fields, *about)
    counts["others"] += part.n_others


def _decide(part: FilePosts, post: FoundPost, votes: list[Vote] | None, labels: Labels) -> Decision:
    """Decide a post's label, and refuse a row that needs one and lacks it for no good reason."""
    found, labeller = part.labeller.decide(post, votes), part.labeller
    if found.label is not None or found.grade is not None:
        return found
    if part.roles.conversation and labeller.columns:
        found.excuse = found.excuse or "turns"
    may_skip = (labeller.columns or labeller.grade_column) and part.content.shape != "objects"
    if labels == "required" and not (found.excuse and may_skip):
        raise DeadpanError(
            f"{post.where}: the row has no label. The columns are "
            f"{quote_names(list(part.columns.samples))}.",
            "Label every row, or name the column of labels with {label_column}.",
        )
    return found


def _read_context(
    source: Source, part: FilePosts, post: FoundPost, counts: Counter[str]
) -> tuple[tuple[str, ...], str | None]:
    """Return a post's context, and the root of its chain."""
    own = part.read_context(post)
    if source.replies is None:
        return own, None
    key = part.read_key(post)
    parents = part.read_parents(post, key)
    chain, root = source.replies.trace(part.number, key, parents)
    counts["found"] += chain is not None
    counts["lost"] += chain is None and any(parent != "0" for parent in parents)
    if source.reading.context_column is not None:
        return own, root
    if source.reading.parent_column or part.roles.conversation:
        return chain or own, root
    return own or chain or (), root


def _read_extras(
    post: FoundPost, extras: dict[str, list[tuple[str, tuple[str, ...]]]]
) -> dict[str, Any]:
    """Read the columns that only flags name, as fields of a thread."""
    given: dict[str, Any] = {}
    for role, columns in extras.items():
        cells = [(flag, get(post.fields, found[0]) if found else None) for flag, found in columns]
        texts = [(flag, read_text(cell, role, post.where).strip()) for flag, cell in cells]
        if role == "slice":
            given["slices"] = tuple(texts)
        elif role == "feature":
            given["features"] = tuple((flag, read_feature(text)) for flag, text in texts)
        elif columns[0][1]:
            given[role] = texts[0][1] or None
    return given


def _report(source: Source, labels: Labels, counts: Counter[str]) -> None:
    name, tell, warn = source.name, source.messages.tell, source.messages.warn
    if not counts["posts"]:
        warn("empty", f"{name} holds no rows.")
    if replies := source.replies:
        found = f"{counts['found']:,} of {counts['rows']:,} rows found a parent"
        lost = f"; for {counts['lost']:,} more it is missing" * bool(counts["lost"])
        tell("found", f"{name}: {found}{lost}.")
        if replies.repeated is not None:
            warn(
                "repeated",
                f"{name}: posts with different texts share an id, such as "
                f"{quote_names([replies.repeated])}, so replies may get the wrong one.",
                "Name unique ids with {id_column}, or in dialogues with {conversation_column}.",
            )
        if replies.has_cycle:
            warn("cycle", f"{name}: some replies form a cycle, which is followed once round.")
        if replies.is_cut:
            limit = f"the limit of {MAX_TURNS:,} turns or a row's size"
            warn("cut", f"{name}: chains are cut to {limit}.")
    fate = "are left out" if labels == "required" else "have no label"
    notes = {
        "others": "record(s) are no posts, and are left out",
        "parents": "post(s) without the text column serve only as context",
        "wordless": "record(s) have no text, and are left out",
        "merged": "row(s) are further annotators' labels, and join their post's vote",
        "skipped": f"row(s) that annotators skipped {fate}",
        "tied": f"row(s) on which annotators are tied {fate}",
        "ungraded": f"row(s) without a grade {fate}",
        "turns": f"turn(s) that nobody labelled are context, and as rows {fate}",
    }
    for kind, note in notes.items():
        if counts[kind]:
            tell(kind, f"{name}: {counts[kind]:,} {note}.")
    if labels != "ignored":
        _check_positive(source, labels)
        for part in source.parts:
            check_annotators(part.columns, part.labeller.columns, part.labeller.tallies)


def _check_positive(source: Source, labels: Labels) -> None:
    seen = {key: name for part in source.parts for key, name in part.labeller.seen.items()}
    given = source.reading.list_given("positive")
    sarcastic = sorted(name for name in seen.values() if names_sarcasm(name) and know_label(name))
    if len(sarcastic) > 1 and not given:
        cause = f"{source.name}: the labels {quote_names(sarcastic)} all count as sarcastic."
        source.messages.warn("positive", cause, "To choose among them, pass {positive}.")
    if seen and (unseen := [name for name in given if simplify_label(name) not in seen]):
        cause = (
            f"{source.name}: no label is {quote_names(unseen)}. The labels are "
            f"{quote_names(sorted(seen.values()))}."
        )
        # A small test file may have no sarcasm.
        if len(unseen) == len(given) and (labels == "required" or source.is_explained):
            raise DeadpanError(cause, "Check {positive}.")
        source.messages.warn("positive", cause, "Check {positive}.")
