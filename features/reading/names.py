"""What a column's name suggests that it holds."""

from collections.abc import Sequence
from functools import lru_cache

import regex

from ..patterns import lazy_regex
from .options import Reading


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


_ROLES = {
    "text": _words(
        """response responses text texts tweet tweets comment comments utterance utterances post
        posts reply body message content headline sentence"""
    ),
    "context": _words("context contexts parent parents"),
    "label": _words("label labels class sarcastic sarcasm ironic irony"),
    "id": _words("id index idx uuid"),
}
# These name the text only where no column has a better name.
_LESSER_TEXT = _words("contents caption msg review")
# A header with one of these is about a post, such as its author or date, and is not the post.
_ABOUT = _words(
    """author authors user username speaker speakers name date time timestamp created updated utc
    url link score count length likes type language lang source confidence probability predicted
    not non no num number n sentiment topic category explanation flair spoiler hint alt"""
)
_FILLERS = _words("is row status str")
_FORMS = _words(
    """clean cleaned raw original full plain html markdown rendered display value en english
    str processed preprocessed normalized normalised translated"""
)
_KEYS = _words("id ids idx index uuid guid cid pk key uri url ts number no fullname name")
_SOMEONE = _words("author user username account screen owner speaker channel sender from")
_REPLYING = _words(
    "in to reply replies replied replying response responds responding parent parents"
)
_PARENT = lazy_regex(r"\bparents?\b|\b(?:repl(?:y|ies|ied|ying)|respon(?:se|ds|ding)) ?to\b")
ANNOTATOR = lazy_regex(r"(?:annotator|annotated by|rater|coder|worker|judge|labell?er)(?: id)?")
ANNOTATORS_LABEL = lazy_regex(r"(?:annotator|annotation|ann|rater|coder|worker|judge) (?:\d+|\w)")
_NUMBER = r"(?: (?:id|idx|index|no|nr|num|number))"
DIALOGUE = lazy_regex(rf"(?:dialog|dialogue|scene|conv|conversation|chat|thread|session){_NUMBER}?")
TURN = lazy_regex(rf"(?:turn|seq|sequence|order){_NUMBER}?|(?:utterance|utt|line|message){_NUMBER}")
_WORD = lazy_regex(r"\p{Lu}++(?!\p{Ll})|\p{Lu}?+\p{Ll}++|\p{L}++|\d++")
_MAX_HEADER_WORDS = 5


@lru_cache(maxsize=4096)
def split_words(name: str) -> tuple[str, ...]:
    """Split `parentCommentId` or `parent_comment_id` into its words, in lower case."""
    return tuple(word.lower() for word in _WORD.findall(name[:200]))


@lru_cache(maxsize=4096)
def recognize(name: str) -> tuple[str, bool] | None:
    """Give a header's role, and whether it is sure: "Comment text" is, "text clean" isn't."""
    words = split_words(name)
    if len(words) > _MAX_HEADER_WORDS or _ABOUT.intersection(words):
        return None
    roles = [role for word in words for role, known in _ROLES.items() if word in known]
    if not roles:
        return ("text", False) if words and words[-1] in _LESSER_TEXT else None
    is_exact = len(roles) + sum(word in _FILLERS for word in words) == len(words)
    if _PARENT.search(" ".join(words)) or "context" in roles:
        return None if {"id", "label"} & set(roles) else ("context", is_exact)
    if "id" in roles:
        # reply_to_id and thread_id identify something else.
        return ("id", len(words) == 1) if is_exact and "label" not in roles else None
    if words in (("label", "text"), ("class", "text")):
        return "label", False
    # The last noun says what the column is: "comment label", "sarcastic comment".
    return roles[-1], is_exact


@lru_cache(maxsize=4096)
def ends_in_role(name: str) -> bool:
    """Say whether a name ends in its role, as "raw text" and "text raw" do and "post type" not."""
    words = [word for word in split_words(name) if word not in _FORMS and not word.isdecimal()]
    known = _ROLES["text"] | _ROLES["context"] | _LESSER_TEXT | {"to"}
    return bool(words) and words[-1] in known


def names_text(name: str) -> bool:
    """Say whether a name is that of a text."""
    return (recognize(name) or ("",))[0] == "text" and ends_in_role(name)


@lru_cache(maxsize=4096)
def names_parent(name: str) -> bool:
    """Say whether a name may be that of a parent's id, such as `parent` or `in_reply_to_id`."""
    words = split_words(name)
    words = words[1:] if words[:3] == ("is", "reply", "to") else words
    known = _KEYS | _REPLYING | _ROLES["text"] | _words("status str msg item note replyto")
    is_inner = "." in name and names_parent(name.partition(".")[2])
    is_own = bool(_PARENT.search(" ".join(words))) and known.issuperset(words)
    return (is_own or is_inner or words == ("parentid",)) and not _SOMEONE.intersection(words)


@lru_cache(maxsize=4096)
def names_key(name: str) -> bool:
    """Say whether a name may be that of what replies call a post."""
    words = [word for word in split_words(name) if word != "str"]
    is_own = not _SOMEONE.intersection(words) and not _PARENT.search(" ".join(words))
    return bool(words) and words[-1] in _KEYS and is_own and not names_parent(name)


def is_named(name: str, pattern: regex.Pattern[str]) -> bool:
    """Say whether a name's words are those of an `ANNOTATOR`, a `TURN` or the like."""
    return bool(pattern.fullmatch(" ".join(split_words(name))))


def find_named(wanted: str, names: Sequence[str]) -> str | None:
    """Find a column that a flag names: exactly if possible, else in any case.

    The end of a dotted name will do, if only one column ends so.
    """
    if wanted in names:
        return wanted
    folded = wanted.strip().casefold()
    spelt = {name.strip().casefold(): name for name in reversed(names)}
    if folded in spelt:
        return spelt[folded]
    below = [name for key, name in spelt.items() if key.endswith(f".{folded}")]
    return below[0] if len(below) == 1 else None


def has_text_column(names: Sequence[str], reading: Reading) -> bool:
    """Say whether some name could be that of the text."""
    if flags := reading.list_given("text_column"):
        return any(find_named(flag, names) is not None for flag in flags)
    return any(role[0] == "text" for role in map(recognize, names) if role)
