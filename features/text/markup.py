"""Undoing markup: HTML, Reddit's markdown, chat programs' codes, links and mentions."""

from collections.abc import Callable

import regex

from ..patterns import lazy_regex
from .characters import ESCAPE, decode_entities, decode_escape, repair_letters


class Rules:
    """Pairs of a pattern and its replacement."""

    def __init__(self, *pairs: tuple[str, str]) -> None:
        self._pairs = [(lazy_regex(pattern), replacement) for pattern, replacement in pairs]

    def apply(self, text: str) -> str:
        """Make every substitution, each on the result of the one before."""
        for pattern, replacement in self._pairs:
            text = pattern.sub(replacement, text)
        return text


# Only HTML's own names, with attributes that have values: <sigh> and "a<b and c>d" are text.
_BLOCKS = (
    "br|p|div|hr|li|ul|ol|dl|d[dt]|h[1-6]|pre|blockquote|table|thead|tbody|t[rdh]|html|body|img"
    "|figure"
)
_INLINE = "a|b|i|u|em|strong|span|code|del|ins|strike|sub|sup|small|big|font|mark|abbr|cite|wbr"
_VALUE = r"""(?:"[^"]{0,2000}+"|'[^']{0,2000}+'|[^\s"'<>]++)"""
TAG_END = rf"(?:\s++(?:[\w:-]++={_VALUE}|data-[\w-]++|hidden))*+\s*+/?>"
INLINE_TAG = lazy_regex(rf"(?i)</?(?:{_INLINE}){TAG_END}")
BLOCK_TAG = lazy_regex(rf"(?i)</?(?:{_BLOCKS}){TAG_END}")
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
_REMOVED = lazy_regex(r"(?i)\s*+\[ ?(?:deleted|removed)(?: by (?:user|reddit|moderator))? ?\]\s*+")
_MARKED = lazy_regex(r"[*_`^\\]|>!|# ")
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


_BYTES_LITERAL = lazy_regex(r"""\s*+b(['"])((?:\\.|(?!\1)[ -~])*+)\1\s*+""")
_SLACK = Rules(
    (r"<!(?:here|channel|everyone|subteam\^\w++)(?:\|[^<>]*+)?>|<@\w++\|[^<>]*+>", " "),
    (r"<(?:#[CGD][A-Z0-9]{2,}+|!date\^[^<>|]++|mailto:[^<>|]++)(?:\|([^<>]*+))?>", r" \1 "),
)
# Not inside a time, a ratio or a path of C++: 1:100:5, std::x::y.
_SHORTCODES = lazy_regex(r"(?<![\d:])(?<!<a?)(?::[a-z0-9_+-]{1,60}+:)++(?![\w:])")
_SHORTCODE = lazy_regex(r":(?:skin-tone-([2-6])|[^:]++):")
_SKIN_TONES = dict(zip("23456", "🏻🏼🏽🏾🏿", strict=True))


_IN_URL = r"[\p{L}\p{N}\p{Mn}_!#$%&'+,./:;=?@\\^|~-]"
_PART = rf"(?:(?!\ufe0f){_IN_URL}|\*(?=\w)|\({_IN_URL}*+\)|\[{_IN_URL}*+\])"
_GLUED_WORD = r"(?:[,!]|\.\.\.)\p{L}++(?![^\s.,!?])"
_SHORT_LINK = (
    r"(?:(?:https?://|(?<![\w@.]))t\.co|(?:https?://)?pic\.(?:twitter|x)\.com)/[a-z0-9]*+"
    r"(?:\?\w++=[\w=&]*+)?"
)
_LONG_LINK = (
    r"(?:https?://|(?<![\w@.])(?:www\.|bit\.ly/|youtu\.be/))"
    rf"(?:(?!\?|{_GLUED_WORD}){_PART})*+(?:\?{_PART}*+)?"
)
_LINK = rf"(?:{_SHORT_LINK}|{_LONG_LINK})(?:[.,!?:;…]++(?!\S))?"
_TARGET = r"(?:[^\s()]|\([^\s()]*+\)){0,2000}+"
_LABEL = r"(?:[^\[\]]|\[[^\[\]]*+\]){0,1000}+"
_SERVER = r"[\w-]++(?:\.[\w-]++)++"
# A capital after the dot begins a sentence, and a hyphen without digits begins a word.
_HANDLE = rf"@@?(?:[\w.-]++@{_SERVER}|[\w-]++(?:\.[a-z0-9_][\w-]*+)++|\w++(?:-[a-z]*+\d\w*+)?)"

_BRACKETED = Rules(
    (r"!\[(?:gif|img)\]\([\w|-]++\)", " "),
    (
        rf"(?i)(?:(?<![\w!])!)?\[({_LABEL})\]"
        rf"(?: ?\( ?(?=<?https?://|www\.|<url>)|\((?=[/#]|mailto:|[\w.-]++/|[\w-]++\.[a-z]{{2}}))"
        rf"""(?:{_TARGET}(?: "[^"]{{0,300}}+"| '[^']{{0,300}}+')? ?\)|<url>)""",
        r"\1",
    ),
)
_ANGLED = Rules(
    (r"(?i)<https?://[^\s<>|]++(?:\|([^<>]*+))?>", r" \1 "),
    (r"<(?:@[!&]?\w++|#\d{6,}+)>", " "),
    (r"<a?(:\w++:)\d++>", r" \1 "),
)
_RETWEET = Rules(
    (rf"^ ?(?:RT (?:{_HANDLE}|<user>) ?:? ?)++|(?<= )RT {_HANDLE} ?:", " "),
)
_LINKS = Rules((rf"(?i)\( ?{_LINK} ?\)|{_LINK}", " "))
_MENTIONS = Rules(
    (r"(?i)<url>|<user>|\bhttpurl\b", " "),
    (rf"(?:^ ?\. ?)?(?<!\w)(?:{_HANDLE}|(?<!/)/?u/[\w-]{{3,}}+)(?: ?' ?s\b)?", " "),
    (r" {2,}+", " "),
)


def remove_markup(text: str, unescape: Callable[[regex.Match[str]], str] = decode_escape) -> str:
    """Decode a post, and drop its tags and its markdown."""
    # Tags go before entities, which an attribute may hold, and after, as Reddit escapes its tags.
    text = _remove_html(ESCAPE.sub(unescape, text) if "\\" in text else text)
    if "&" in text:
        text = _remove_html(decode_entities(text))
    text = repair_letters(text)
    if _MARKED.search(text):
        text = _MARKDOWN.apply(text)
    return "" if _REMOVED.fullmatch(text) else text


def _remove_html(text: str) -> str:
    return _HTML.apply(text) if "<" in text else text


def remove_chat_markup(text: str) -> str:
    """Unwrap Python's b'…', drop Slack's commands, and turn :shortcodes: into emoji."""
    if literal := _BYTES_LITERAL.fullmatch(text):
        text = literal[2]
    if "<" in text:
        text = _SLACK.apply(text)
    if text.count(":") > 1:
        text = _SHORTCODES.sub(lambda run: _SHORTCODE.sub(_draw, run[0]), text)
    # Some dialogue corpora keep commas out of their CSV files this way.
    return text.replace("_comma_", ",")


def _draw(shortcode: regex.Match[str]) -> str:
    from emoji import emojize

    return _SKIN_TONES.get(shortcode[1]) or emojize(shortcode[0], language="alias")


def drop_links_and_mentions(text: str) -> str:
    """Keep only the label of a link, in a text whose whitespace is single spaces."""
    if "]" in text:
        text = _BRACKETED.apply(text)
    if "<" in text:
        text = _ANGLED.apply(text)
    if "RT " in text:
        text = _RETWEET.apply(text)
    if "/" in text or "www." in text.lower():
        text = _LINKS.apply(text)
    return _MENTIONS.apply(text)
