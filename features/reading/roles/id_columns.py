"""Choosing the column of ids, and those that say which post follows which."""

from itertools import groupby
from statistics import fmean

from ..names import DIALOGUE, TURN, is_named, names_key, names_parent, recognize, split_words
from ..site_formats.entries import Paths
from .columns import NO_PARENT, Columns, Kind

_TOKENS = (Kind.IDS, Kind.CODES, Kind.WORDS)
_SCRIPTS = ("dialog", "dialogue", "scene")
_WHOLE_THREADS = frozenset(("conversation", "thread", "root", "topic", "link", "quoted", "quote"))


def choose_id(columns: Columns) -> Paths:
    """Choose the column of ids."""
    if given := columns.list_flagged("id") or columns.keep_present(columns.site_format.id):
        return given
    named = columns.list_named("id")
    named = {n: sure for n, sure in named.items() if columns.kind(n) != Kind.NESTED}
    # Ids can't be misread: every column is passed on, whichever is taken as the id.
    ranked = sorted(
        named,
        key=lambda name: (
            not (named[name] and name.startswith(columns.prefix)),
            not named[name],
            not _is_unique(columns, name),
            "index" in name.lower(),
        ),
    )
    return columns.pick("id", {name: -place for place, name in enumerate(ranked)})


def choose_links(columns: Columns, own_id: Paths) -> tuple[Paths, Paths]:
    """Choose the column of parents' ids, and the column of the ids that it names."""
    site_format, flag = columns.site_format, columns.reading.parent_column
    if flag is None and site_format.parent:
        key = site_format.id if site_format.key is None else site_format.key
        return columns.keep_present(site_format.parent), columns.keep_present(key)
    found = columns.list_flagged("parent") if flag is not None else _list_parents(columns)
    links = {name: _match_keys(columns, name, own_id) for name in found}
    if flag is None:
        # Words that are nobody's id are a very short context, or the names of people.
        wordy = [name for name in links if columns.kind(name) == Kind.WORDS and recognize(name)]
        links = {name: link for name, link in links.items() if link[0] or name not in wordy}
    if not links:
        if flag is None and not columns.is_nested:
            _point_out_links(columns, own_id)
        return (), own_id if columns.embedded else ()
    matched = [name for name, link in links.items() if link[0]] or list(links)
    depth = min(name.count(".") for name in matched)
    matched = [name for name in matched if name.count(".") == depth]
    matched = [name for name in matched if links[name][1] == links[matched[0]][1]]
    values = {name: set(columns.list_keys(name)) for name in matched if flag is None}
    # `in_reply_to_id` and `in_reply_to_id_str` are one column.
    if links[matched[0]][0] and any(
        values[name] != values[matched[0]] and columns.meet(name, matched[0]) for name in values
    ):
        raise columns.refuse_tie("parent", matched)
    return tuple(matched), links[matched[0]][1]


def choose_dialogue(columns: Columns, *, has_context: bool) -> tuple[Paths, Paths]:
    """Choose the columns of a conversation's id and of a turn's number, where a row is a turn."""
    reading, free = columns.reading, columns.list_free()
    turn = tuple(n for n in free if is_named(free[n], TURN) and columns.holds_numbers(n))[:1]
    turn = turn if reading.turn_column is None else columns.list_flagged("turn")
    if reading.conversation_column is not None:
        given = columns.list_flagged("conversation")
        return given, turn if given else ()
    if has_context or columns.site_format.signs or reading.context_column is not None:
        return (), ()
    for name in (n for n in free if is_named(free[n], DIALOGUE) and columns.kind(n) in _TOKENS):
        keys = columns.list_keys(name)
        if turn:
            is_sure = len(set(zip(keys, columns.list_keys(turn[0]), strict=False))) == len(keys)
        else:
            # A script is in order, but a chat may be listed newest first.
            is_script = split_words(name)[0] in _SCRIPTS and columns.kind(name) != Kind.WORDS
            is_sure = is_script and len(list(groupby(keys))) == len(set(keys))
        if len(set(keys)) < len(keys):
            if is_sure:
                return (name,), turn
            remedy = (
                "If so, name it with {conversation_column}, and their order with {turn_column}."
            )
            columns.warn(name, "may join rows into dialogues, but is not read.", remedy)
    return (), ()


def _is_unique(columns: Columns, name: str) -> bool:
    keys = columns.list_keys(name)
    return len(set(keys)) > 0.9 * len(keys)


def _list_parents(columns: Columns) -> list[str]:
    names = [name for name in columns.samples if name not in columns.taken]
    names = [n for n in names if n.count(".") <= columns.prefix.count(".") + 2]
    return [n for n in names if names_parent(n) and columns.kind(n) in _TOKENS]


def _match_keys(columns: Columns, parent: str, own_id: Paths) -> tuple[bool, Paths]:
    """Find the ids that a column names, and say whether any was seen among them."""
    named = set(columns.list_keys(parent))
    wanted = {key for key in named if key.lower() not in NO_PARENT}
    others = [n for n in columns.list_free() if names_key(n) and _is_unique(columns, n)]
    others = [name for name in others if name not in own_id and columns.kind(name) in _TOKENS]
    others = others if wanted and not columns.reading.id_column else []
    own = {key for name in own_id for key in columns.list_keys(name)}
    # Rows' numbers meet small ids by chance, so the column that holds more of them wins.
    is_index = any({"index", "idx"}.intersection(split_words(name)) for name in own_id)
    best = max(others, key=lambda n: len(wanted.intersection(columns.list_keys(n))), default=None)
    n_found = len(wanted.intersection(columns.list_keys(best))) if best else 0
    if best and n_found and n_found + is_index > len(wanted & own):
        return True, (best,)
    if named & own or not wanted or columns.reading.id_column:
        return bool(named & own), own_id
    # In a large file the first replies and the first posts may not meet. Their ids look alike.
    length = fmean(map(len, wanted))
    for name in (*own_id[:1], *others):
        if abs(fmean(map(len, columns.list_keys(name) or [""])) - length) <= 2:
            return False, own_id if name in own_id else (name,)
    return False, own_id


def _point_out_links(columns: Columns, own_id: Paths) -> None:
    """Warn of a column that holds other posts' ids, since only its name could say which way."""
    if not own_id or columns.kind(own_id[0]) != Kind.IDS:
        return
    ids = set(columns.list_keys(own_id[0]))
    for name in columns.list_free():
        keys = set(columns.list_keys(name))
        if keys & ids and not keys >= ids and _WHOLE_THREADS.isdisjoint(split_words(name)):
            columns.warn(
                name, "holds other posts' ids.", "{parent_column} follows them as parents."
            )
