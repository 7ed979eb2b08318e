"""Expanding contractions and slang."""

import re
from functools import partial

import regex

from ..patterns import lazy_regex

_NEGATED = "is are was were do does did has have had could should would must might need"
_SUBJECTS = "it that there here what who where how he she"


def _pairs(table: str) -> dict[str, str]:
    return dict(entry.strip().split(" ", 1) for entry in table.split(","))


# Forms that are also ordinary words (ill, well, were, wont, cant, lets, id, hell) are left out.
_WORDS = {
    **{f"{verb}n{mark}t": f"{verb} not" for verb in _NEGATED.split() for mark in ("'", "")},
    **{f"{subject}'s": f"{subject} is" for subject in _SUBJECTS.split()},
    **_pairs(
        """can't can not, won't will not, shan't shall not, ain't is not, aint is not,
        let's let us, i'm I am, im I am, ive I have, youre you are, theyre they are, thats that is,
        whats what is, y'all you all, yall you all, ol' old, 'em them, 'til until, 'cause because,
        c'mon come on, cmon come on, gonna going to, wanna want to, gotta got to, kinda kind of,
        sorta sort of, outta out of, gimme give me, lemme let me, dunno do not know,
        imma I am going to, coulda could have, shoulda should have, woulda would have, u you,
        ur your, cuz because, coz because, bcuz because, tho though, thru through, pls please,
        plz please, thx thanks, ppl people, abt about, b4 before, gr8 great, 2day today,
        tmrw tomorrow, prolly probably, srsly seriously, rly really, obvs obviously,
        idk I do not know, idc I do not care, ikr I know right, imo in my opinion,
        imho in my humble opinion, tbh to be honest, tbf to be fair, btw by the way,
        fyi for your information, omg oh my god, smh shaking my head, nvm never mind,
        irl in real life, iirc if I remember correctly, afaik as far as I know,
        ngl not going to lie, jk just kidding"""
    ),
}
_ENDINGS = _pairs("re are, ve have, ll will, d would")
_INITIALISMS = "u idk idc ikr imo imho tbh tbf btw fyi omg smh nvm irl iirc afaik ngl jk"

# Not inside an address, a path or an abbreviation: me@ur.org, u/name, U.S., u-turn.
_CANDIDATE = lazy_regex(r"(?<![\w'@/]|\w[.-])'?\w++(?:'\w++)*+'?(?![@/]|[.-]\w)")
_PLAIN_WORD = re.compile(r"[a-z0-9]+")

_ADVERB = "(?:not|never|ever|always|already|just|all|only|also|still|sure|[a-z]{2,12}ly)"
_ADVERBS = f"(?:{_ADVERB} ){{0,2}}"
_PERFECT = r"(?:been|got|gotta|gotten|had)\b"
# After 'd, a participle can only follow "had". After 's, most can also follow "is".
_PARTICIPLE = (
    r"(?:seen|done|gone|known|taken|given|forgotten|written|eaten|heard|said|told|thought|made"
    r"|found|left|lost|won|bought|paid|spent|kept|(?!embed|shred)[a-z]{2,20}[^\We]ed)\b"
)
_PLURAL = "you|u|we|they|y'?all|these|those|people"
# Each pattern's first group is the subject, and its second the contraction.
_READINGS = [
    (lazy_regex(rf"(?i)(?<![\w@/]|\w['.-])({subject}){contraction}\b(?={following})"), full)
    for subject, contraction, following, full in (
        (_SUBJECTS.replace(" ", "|"), "('s)", f" {_ADVERBS}{_PERFECT}", "has"),
        ("that|what", "(s)", f" {_ADVERBS}{_PERFECT}", "has"),
        (
            "[a-z]++",
            "('d)",
            f" (?:(?:better|best)\\b|{_ADVERBS}(?:{_PERFECT}|{_PARTICIPLE}))",
            "had",
        ),
        ("how|where|why|when", "('d)", r" (?!\w++ (?:like|be)\b)", "did"),
        (f"i|{_PLURAL}", " (ain'?t)", f" {_ADVERBS}(?:{_PERFECT}|seen\\b)", "have not"),
        ("he|she|it|that", " (ain'?t)", f" {_ADVERBS}(?:{_PERFECT}|seen\\b)", "has not"),
        (f"i(?: {_ADVERB})?", " (ain'?t)", "", "am not"),
        (f"(?:{_PLURAL})(?: {_ADVERB})?", " (ain'?t)", "", "are not"),
        (r"(?<!\w )", "(ain'?t)", r" (?:you|we|they)\b", "are not"),
    )
]
_AMBIGUOUS = lazy_regex(r"(?i)'[sd] |ain'?t|hats ")


def expand_in_context(text: str) -> str:
    """Expand, reading `'s`, `'d` and `ain't` by the words beside them."""
    if _AMBIGUOUS.search(text):
        for pattern, full in _READINGS:
            text = pattern.sub(partial(_write_reading, full=full), text)
    return expand(text)


def _write_reading(match: regex.Match[str], full: str) -> str:
    subject, contraction = match.groups()
    full = _copy_case(contraction, full)
    return f"{subject} {full}" if subject else full


def expand(text: str) -> str:
    """Write out contractions and slang in a text whose apostrophes are straight."""
    if "'" not in text and _WORDS.keys().isdisjoint(_PLAIN_WORD.findall(text.lower())):
        return text
    return _CANDIDATE.sub(lambda match: _expand_quoted(match[0]), text)


def is_expanded(word: str) -> bool:
    """Say whether a lower-case word is a contraction or slang that `expand` writes out."""
    return word in _WORDS


def _expand_quoted(word: str) -> str:
    if "'" not in word:
        return _look_up(word)
    if word.lower() in _WORDS:
        return _expand_word(word)
    core = word.strip("'")
    return word.replace(core, _expand_word(core), 1)


def _expand_word(word: str) -> str:
    parts, endings = word.split("'"), []
    while len(parts) > 1 and parts[-2].isalpha() and parts[-1].lower() in _ENDINGS:
        ending = parts.pop()
        full = _ENDINGS[ending.lower()]
        endings.append(full.upper() if ending.isupper() else full)
    stem = "'".join(parts)
    return " ".join([_look_up(stem), *reversed(endings)])


def _look_up(word: str) -> str:
    full = _WORDS.get(word.lower())
    return word if full is None else _copy_case(word, full)


def _copy_case(word: str, full: str) -> str:
    # Capitals in IMO are spelling; in DON'T they are shouting, which the features count.
    if word.isupper() and word.lower() not in _INITIALISMS.split():
        return full.upper()
    return full[0].upper() + full[1:] if word[0].isupper() else full
