"""Turning HTML and Reddit's markdown into plain words."""

from collections.abc import Callable

import regex

from .characters import decode_entities, decode_escapes, repair_letters
from .rules import Rules

# Only HTML's own names, with attributes that have values: <sigh> and "a<b and c>d" are text.
_BLOCKS = (
    "br|p|div|hr|li|ul|ol|dl|d[dt]|h[1-6]|pre|blockquote|table|thead|tbody|t[rdh]|html|body|img"
    "|figure"
)
_INLINE = "a|b|i|u|em|strong|span|code|del|ins|strike|sub|sup|small|big|font|mark|abbr|cite|wbr"
_VALUE = r"""(?:"[^"]{0,2000}+"|'[^']{0,2000}+'|[^\s"'<>]++)"""
TAG_END = rf"(?:\s++(?:[\w:-]++={_VALUE}|data-[\w-]++|hidden))*+\s*+/?>"
INLINE_TAG = regex.compile(rf"(?i)</?(?:{_INLINE}){TAG_END}")
BLOCK_TAG = regex.compile(rf"(?i)</?(?:{_BLOCKS}){TAG_END}")
_HTML = Rules(
    (r"<!--(?:(?!<!--|-->)[\s\S])*+-->", ""),
    (rf"(?i)<(script|style){TAG_END}(?:(?!</?(?:script|style))[\s\S])*+</\1>", " "),
    # Sites draw emoji as images.
    (r'(?i)<img\s[^<>]{0,500}?\balt="([^\x00-\x7f]{1,20}+)"[^<>]*+>', r"\1"),
    # A lone </s> marks sarcasm.
    (r"<s>([^<>]*+)</s>", r"\1"),
    (INLINE_TAG.pattern, ""),
    (BLOCK_TAG.pattern, "\n"),
)
_REMOVED = regex.compile(
    r"(?i)\s*+\[ ?(?:deleted|removed)(?: by (?:user|reddit|moderator))? ?\]\s*+"
)
_MARKED = regex.compile(r"[*_`^\\]|>!|# ")
# Single asterisks and ~~ stay: without them, *sigh* and a word struck out read as plain speech.
_MARKDOWN = Rules(
    (r"(?m)^(?:#{2,6}+ (?=\S)|# (?=\w\w)|```\w*+$)", ""),
    (r">!((?:(?!>!|!<).)++)!<", r"\1"),
    (r"(?<![\w*\\])(\*?)\*\*(?![\s*])((?:[^*\n]|\*(?!\*))++)(?<!\s)\*\*(?!\w)", r"\1\2"),
    (r"(?<![\w@#/\\])(_{1,3}+)(?=[\p{L}\p{N}])([^_\n]{2,}+)(?<!\s)\1(?!\w)", r"\2"),
    (r"(?<![\w`])(`{1,3}+)(?!\s)([^`\n]++)(?<!\s)\1(?![\w`])", r"\2"),
    (r"(?<![\^\\:])\^++\(([^()\n]{2,}+)\)", r" \1 "),
    (r"(?<![\^\\])\^++(?=\p{L}{2}|[aI]\b|/s\b)", " "),
    (r"(?<![¯\\])\\++([*_~^#>\[\]()+.!`-])(?<!\W\\[_.-](?!\s?\w))", r"\1"),
)


def remove_markup(text: str, unescape: Callable[[str], str] = decode_escapes) -> str:
    """Decode a post, and drop its tags and its markdown."""
    # Tags go before entities, which an attribute may hold, and after, as Reddit escapes its tags.
    text = _remove_html(unescape(text))
    if "&" in text:
        text = _remove_html(decode_entities(text))
    text = repair_letters(text)
    if _MARKED.search(text):
        text = _MARKDOWN.apply(text)
    return "" if _REMOVED.fullmatch(text) else text


def _remove_html(text: str) -> str:
    return _HTML.apply(text) if "<" in text else text
