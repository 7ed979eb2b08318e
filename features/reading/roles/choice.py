"""Giving each role its column: by flag, else by the site format, else by name and values."""

from dataclasses import dataclass
from typing import Any

from ...patterns import lazy_regex
from ..messages import NoPostsError, quote_names
from ..names import ends_in_role, names_parent, names_text, recognize, split_words
from ..site_formats.entries import Paths
from .columns import Columns, Kind
from .id_columns import choose_dialogue, choose_id, choose_links

_TEXTS = (Kind.WORDS, Kind.PROSE)
_NO_TEXT = {Kind.IDS: "ids", Kind.DATES: "dates"}
_NOT_POSTS = frozenset(("reply", "response", "responses", "headline"))
_TAKE_IT = "{context_column} takes it all the same"
_TAG = lazy_regex(r"[A-Za-z_/-]++(?: [A-Za-z_/-]++)?")
_MAYBE_TURN = ("prompt", "question", "previous")
_MAYBE_CONTEXT = ("history", "conversation", "dialog", "dialogue", "messages", "turns", "thread")


@dataclass(frozen=True)
class Roles:
    """The columns, as the file spells them. All of `context` and `conversation` count."""

    text: Paths = ()
    context: Paths = ()
    id: Paths = ()
    key: Paths = ()
    """What replies name a post by."""
    parent: Paths = ()
    conversation: Paths = ()
    turn: Paths = ()
    is_guess: bool = False
    """Whether a name was only loosely that of its role."""


def choose_roles(columns: Columns, *, is_trusted: bool) -> Roles:
    """Choose all but the labels. With `is_trusted`, "text" and "context" are what they say."""
    text = _choose_text(columns, is_trusted)
    columns.taken.update(text)
    if text and "." in text[0] and not columns.site_format.signs:
        columns.prefix = text[0].rpartition(".")[0] + "."
    own_id = choose_id(columns)
    parent, key = choose_links(columns, own_id)
    columns.taken.update(parent)
    context = _choose_context(columns, own_id, is_trusted)
    has_context = bool(context or parent or columns.is_nested)
    conversation, turn = choose_dialogue(columns, has_context=has_context)
    if len(text) == 1 and not (is_trusted and text == ("text",)):
        _check_rivals(columns, text[0], context)
    guessed = {*text, *context} - {*columns.list_flagged("text"), *columns.list_flagged("context")}
    is_guess = not all((recognize(name) or ("", False))[1] for name in guessed)
    shown_id = () if columns.reading.id_column == "" else own_id or key
    if turn and shown_id == turn and not columns.reading.id_column:
        numbers = columns.list_keys(turn[0])
        shown_id = turn if len(set(numbers)) == len(numbers) else (*conversation, *turn)
    return Roles(text, context, shown_id, key, parent, conversation, turn, is_guess)


def _choose_text(columns: Columns, is_trusted: bool) -> Paths:
    site_format = columns.site_format
    if columns.reading.text_column is not None:
        chosen = columns.list_flagged("text")
    else:
        chosen = columns.keep_present(site_format.text) or columns.pick(
            "text", _rank_texts(columns, is_trusted)
        )
    if chosen or columns.keep_present(site_format.opening):
        return chosen
    own = [n for n in columns.samples if site_format.inside and n.startswith(site_format.inside)]
    own = [name for name in own if name not in columns.taken and columns.kind(name) == Kind.PROSE]
    if len(own) == 1 and columns.reading.text_column is None:
        return tuple(own)
    raise refuse_text(columns)


def _rank_texts(columns: Columns, is_trusted: bool) -> dict[str, Any]:
    ranks = {}
    for name, is_exact in columns.list_named("text").items():
        kind, is_plain = columns.kind(name), name.strip().lower() == "text"
        if not name.startswith(columns.site_format.inside):
            continue
        if is_trusted and name in ("text", "response") and kind != Kind.NESTED:
            ranks[name] = (True, True, True, 1, True)
            continue
        if not is_plain and (kind == Kind.FLAGS or columns.holds_numbers(name)):
            continue
        if kind in _NO_TEXT:
            # A single post may be only a link or a date.
            if not is_plain or len(columns.samples[name]) > 1:
                continue
        elif not (is_exact and ends_in_role(name)):
            is_named = ends_in_role(name) and kind in (*_TEXTS, Kind.EMPTY)
            if not is_named and (kind != Kind.PROSE or columns.site_format.signs):
                continue
        is_text = kind in _TEXTS or (is_plain and kind not in (Kind.TURNS, Kind.NESTED))
        depth = name.removeprefix(columns.prefix).count(".")
        ranks[name] = (is_text, kind != Kind.NESTED, ends_in_role(name), -depth, is_exact)
    best = max(ranks.values(), default=(False,))
    return {name: rank for name, rank in ranks.items() if rank[0] == best[0]}


def refuse_text(columns: Columns) -> NoPostsError:
    """Describe a file in which no column is surely the text."""
    flags = columns.reading.list_given("text_column")
    names = [name for name in columns.samples if columns.kind(name) != Kind.NESTED]
    problem = f"there is no column {quote_names(flags)}" if flags else "no column holds the text"
    for name in () if flags else columns.list_named("text"):
        if ends_in_role(name) and columns.kind(name) in _NO_TEXT:
            problem += f' ("{name}" holds {_NO_TEXT[columns.kind(name)]})'
    wordy = [name for name in names if columns.kind(name) == Kind.PROSE]
    if likely := columns.keep_present(columns.site_format.opening) or wordy * (len(names) > 12):
        listing = f"The candidates are {quote_names(likely)}."
    else:
        listing = f"The columns are {quote_names(names or list(columns.samples))}."
    return NoPostsError(
        f"{columns.first_where}: {problem}. {listing}",
        "Name the right one with {text_column}.",
    )


def _check_rivals(columns: Columns, text: str, context: Paths) -> None:
    """Doubt a reply or a headline that stands beside other sentences, and a text with gaps."""
    if columns.site_format.signs or columns.reading.text_column:
        return
    free = [name for name, local in columns.list_free().items() if local.lower() not in _MAYBE_TURN]
    rivals = [name for name in free if name not in context and columns.holds_sentences(name)]
    fuller = [name for name in rivals if len(columns.samples[name]) > len(columns.samples[text])]
    if rivals and not context and _NOT_POSTS.intersection(split_words(text)):
        if fuller or recognize(text) != ("text", True) or any(map(names_text, rivals)):
            raise columns.refuse_tie("text", [text, *rivals])
        columns.warn(rivals[0], f'may be the post, and not "{text}".', "{text_column} reads it.")
    for name in fuller:
        columns.warn(name, f'is filled where "{text}" is not.', "{text_column} reads it.")


def _holds_categories(columns: Columns, name: str) -> bool:
    """Tell a few recurring words, such as emotions, from turns."""
    values = list(map(str, columns.samples[name]))
    return 0 < len(set(values)) <= len(values) / 2 and all(map(_TAG.fullmatch, values))


def _holds_small_ids(columns: Columns, name: str, own_id: Paths) -> bool:
    """Tell ids such as 7 from a turn that happens to be a number."""
    if columns.kind(name) != Kind.CODES:
        return False
    keys = columns.list_keys(name)
    ids = {key for own in own_id for key in columns.list_keys(own)}
    return len(keys) > 2 or (len(ids) > 1 and ids.issuperset(keys))


def _choose_context(columns: Columns, own_id: Paths, is_trusted: bool) -> Paths:
    if columns.reading.context_column is not None:
        chosen = columns.list_flagged("context")
        for name in chosen:
            if columns.kind(name) == Kind.IDS:
                columns.warn(
                    name, "looks like ids.", "To follow them, name it with {parent_column}."
                )
        return chosen
    if is_trusted and "context" in columns.samples:
        return ("context",)
    ranks = {}
    for name, is_exact in columns.list_named("context").items():
        kind, local = columns.kind(name), name.removeprefix(columns.prefix)
        kind = Kind.IDS if _holds_small_ids(columns, name, own_id) else kind
        if kind in _NO_TEXT or (kind == Kind.CODES and names_parent(name)):
            if is_exact and not names_parent(name):
                follow = ", and {parent_column} follows ids" * (kind == Kind.IDS)
                cause = f"holds {_NO_TEXT[kind]}, so it is not the context."
                columns.warn(name, cause, f"{_TAKE_IT}{follow}.")
            continue
        if is_exact and _holds_categories(columns, name):
            cause = "holds single words or categories and no turns, so it is not the context."
            columns.warn(name, cause, f"{_TAKE_IT}.")
            continue
        if columns.site_format.text and not is_exact:
            continue
        if kind == Kind.FLAGS or (kind == Kind.NESTED and names_parent(name)):
            continue
        is_text = kind in (Kind.PROSE, Kind.TURNS)
        is_named = ends_in_role(local) and kind == Kind.WORDS and not names_parent(name)
        if is_exact or is_text or is_named:
            is_usable = kind != Kind.NESTED
            ranks[name] = (is_usable, is_exact, -local.count("."), ends_in_role(local))
    for name, local in {} if ranks else columns.list_free().items():
        # Such a list may include the post, or what came after it.
        if local.lower() in _MAYBE_CONTEXT and columns.kind(name) == Kind.TURNS:
            columns.warn(name, "holds turns.", "If they precede the post, pass {context_column}.")
        elif local.lower() in _MAYBE_TURN and columns.kind(name) == Kind.PROSE:
            columns.warn(name, "is not read.", "If the post answers it, pass {context_column}.")
    chosen = columns.pick("context", ranks)
    for name in chosen:
        if columns.kind(name) == Kind.WORDS and len(columns.samples[name]) > 1:
            columns.warn(
                name, "holds single words.", "If they are no turns, pass {context_column=}."
            )
    return chosen
