"""Recovering plain characters from entities, escapes, mojibake, styled letters and odd case."""

import html
import unicodedata
from itertools import islice, pairwise

import regex

from ..patterns import lazy_regex
from .lexicons import count_word

ENTITY = lazy_regex(r"&(?:amp;)*+(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z]{2,8};)?")
ESCAPE = lazy_regex(
    r"(?P<path>\b[A-Z]:\\(?:[^\\\s]++(?: [A-Z(][^\\\s]*+){0,3}+\\)*+\S*+)"
    r"|(?<!\\)(?:(?P<utf16>(?:\\++u[0-9a-fA-F]{4})++)"
    r"|\\++U(?P<point>000[0-9a-fA-F]{5})"
    r"|(?P<bytes>(?:\\++x[89a-fA-F][0-9a-fA-F])++)"
    r"|\\++(?P<plain>[nrt'\"/]))"
)
_WHITESPACE = {"n": "\n", "r": "\n", "t": " "}
_LOWER_CASE = lazy_regex(r"[a-z]++")
# How UTF-8 begins when misread. Text without it is spared ftfy's import and its search.
_MAYBE_MOJIBAKE = lazy_regex(r"[\x80-\x9f]|[¬À-žΑ-я‚√≈├┬][^\x00-\x7f]|[ÂÃ] ")
_COMPATIBLE = lazy_regex(
    r"[\U0001d400-\U0001d7ffℂℊ-ℎℐ-ℒℕℙ-ℝℤℨℬℭℯ-ℱℳℴﬀ-ﬆ\U0001f130-\U0001f149]++"
    r"|(?!Ⓜ(?![Ⓐ-ⓩ]))[Ⓐ-ⓩ]++"
    r"|[０-９Ａ-Ｚａ-ｚ][！-～]*+|[＃＠](?=[Ａ-Ｚａ-ｚ])"
)
# These have no compatibility form. Alone, they are emoji or phonetic signs.
_SMALL_CAPITALS = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ"
_NAMED = lazy_regex(
    rf"(?<!\w)(?=[sxfq]*+[{_SMALL_CAPITALS}])[{_SMALL_CAPITALS}sxfq]{{2,}}+(?!\w)"
    r"|[\U0001f150-\U0001f169\U0001f170-\U0001f189]{3,}+"
)
_DRAWN_LINE = lazy_regex(r"(?<!\p{M})[\u0332\u0333\u0335\u0336](?!\p{M})")

_WORD = lazy_regex(r"(?<![\w#@/.])[\p{Lu}\p{Ll}]{3,}+(?![\w/@])")
_LOWER, _UPPER = lazy_regex(r"\p{Ll}"), lazy_regex(r"\p{Lu}")
CAPITAL_INSIDE = lazy_regex(r"\p{Ll}\p{Lu}")
_OPENING = lazy_regex(r"(?:^[^\p{L}\p{N}]*+|[.!?] [\"“(]?)\K\p{Ll}|\bi\b(?!\.\w)")
# Fewer capitals than this are an abbreviation, such as LOL.
_FEWEST_CAPITALS = 5
_FEWEST_ALTERNATING = 8


def decode_entities(text: str) -> str:
    """Decode HTML entities, however often their ampersands were escaped."""
    return ENTITY.sub(decode_entity, text)


def decode_entity(match: regex.Match[str]) -> str:
    """Decode one match of `ENTITY`."""
    return html.unescape(f"&{match[1] or ''}")


def decode_escape_outside_words(match: regex.Match[str]) -> str:
    r"""Decode one match of `ESCAPE`, but leave a backslash that is a slash, as in `yes\no`."""
    rest = match["plain"] in _WHITESPACE and _LOWER_CASE.match(match.string, match.end())
    is_word = rest and count_word(match["plain"] + rest[0]) > count_word(rest[0])
    return match[0] if is_word else decode_escape(match)


def decode_escape(match: regex.Match[str]) -> str:
    """Decode one match of `ESCAPE` as JSON or Python would, except in a Windows path."""
    if match["path"]:
        return match[0]
    if match["plain"]:
        return _WHITESPACE.get(match["plain"], match["plain"])
    if match["point"]:
        return chr(int(match["point"], 16))
    content = bytes.fromhex(regex.sub(r"[\\ux]", "", match[0]))
    if match["utf16"]:
        return content.decode("utf-16-be", errors="replace")
    # Bytes of UTF-8 become mojibake here, which is repaired next.
    return content.decode("latin-1")


def repair_letters(text: str) -> str:
    """Undo mojibake, and turn styled letters into plain ones."""
    if text.isascii():
        return text
    if _MAYBE_MOJIBAKE.search(text):
        import ftfy

        text = ftfy.fix_encoding(text)
    # Normalising the whole text would also rewrite ™, ½ and ….
    text = _COMPATIBLE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
    text = _NAMED.sub(lambda match: "".join(map(_read_letter, match[0])), text)
    return _DRAWN_LINE.sub("", text)


def _read_letter(styled: str) -> str:
    letter = unicodedata.name(styled)[-1]
    return letter.lower() if styled.islower() else letter


def even_case(text: str) -> str:
    """Rewrite such a post in sentence case. A stressed word in an ordinary post stays as it is."""
    n_capitals = len(_UPPER.findall(text))
    # A shout has nine capitals for each small letter, so those are counted only as far as matters.
    n_small = len(list(islice(_LOWER.finditer(text), n_capitals // 9 + 1)))
    if n_capitals >= max(_FEWEST_CAPITALS, 9 * n_small) or has_alternating_case(text):
        return _OPENING.sub(lambda match: match[0].upper(), text.lower())
    return text


def has_alternating_case(text: str) -> bool:
    """Say whether words in a row keep changing case, which is how people write mockery.

    One such word is not enough, as it may be a name or a code: iPhone, LaTeX, dQwAwgXcQ.
    """
    n_words = n_letters = 0
    for word in _WORD.findall(text) if CAPITAL_INSIDE.search(text) else ():
        n_changes = sum(a.isupper() != b.isupper() for a, b in pairwise(word))
        alternates = n_changes >= max(2, 0.65 * (len(word) - 1))
        n_words, n_letters = (n_words + 1, n_letters + len(word)) if alternates else (0, 0)
        if n_words > 1 and n_letters >= _FEWEST_ALTERNATING:
            return True
    return False
