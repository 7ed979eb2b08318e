"""Text with a post a line: plain, or in a pattern that names its columns."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from xml.etree import ElementTree

import regex

from ...errors import DeadpanError
from ...patterns import lazy_regex
from ..file import File
from ..limits import MAX_ROW_BYTES, refuse_row
from ..messages import NoPostsError, quote_names
from ..records import Content, Record
from ..values import know_label

# doccano writes "not sarcastic" with its space, and comments after the post.
_FASTTEXT = lazy_regex(r"(?<!\S)__label__((?i:no[nt] (?=sarc|iron)|no (?=sarcasm|irony))?\S++)\s*+")
_COMMENTS = lazy_regex(r"(?<!\S)__comment__.*+")
# fastText finds labels anywhere. A table's cell may hold one too, but has a header above it.
_FASTTEXT_START = lazy_regex(r"(?: .*+\n)*\s*+(?:__label__\S|.*[ \t]__label__\S++[ \t]*+(?:\n|$))")
_WHATSAPP = lazy_regex(
    r"\u200e?\[?(?P<time>\d{1,4}[./-]\d\d?[./-]\d{1,4},? \d\d?[:.]\d\d(?:[:.]\d\d)?"
    r'(?:\s?[APap]\.?\s?[Mm]\.?)?)(?:\]| -) (?:(?P<speaker>[^:\n"“]{1,80}):(?!//) ?)?'
)
# In any language, the program's own words follow an invisible mark or stand in angle brackets.
_WHATSAPPS_OWN = lazy_regex(
    r"^\u200e.*+|\u200e?<\p{L}[^<>\n]* [^<>\n]++>$|\u200e\w++ omitted$|^\S++ \(file attached\)"
    r"|^(?:This message was deleted|You deleted this message|Missed \w++ call|null)$"
)
_SUBTITLES = lazy_regex(r"\s*+(?:WEBVTT|\[Script Info\]|(?:\d++\s++)?[\d:.,]{7,}+ ?--> ?\d)")
_FIGURES, _CLASS = lazy_regex(r"(?=.*\d)[^\p{L}]++"), lazy_regex(r"[\w-]++", regex.ASCII)
_OR_AS_TEXT = "or read a post a line with {format=text}."
_MARKUP = lazy_regex(r"\s*+<(?:\?xml|!doctype html|html\b)", regex.IGNORECASE)
_XML_ROW = lazy_regex(r"^\s*+<row ", regex.MULTILINE)


def open_lines(file: File) -> Content:
    """Open plain text."""

    def read() -> Iterator[Record]:
        for number, line in enumerate(file.lines(), 1):
            if line.strip():
                yield file.where(number), {"text": line.strip()}

    if file.reading.format is None:
        _check_posts(file, [record["text"] for _, record in islice(read(), 200)])
    return Content(file.name, "lines", read)


def _check_posts(file: File, lines: list[str]) -> None:
    """Refuse a file of labels, and one in which counters and timings stand between the words."""
    figures = list(filter(_FIGURES.fullmatch, lines))
    are_classes = 1 < len(set(lines)) <= len(lines) / 2 and all(map(_CLASS.fullmatch, lines))
    if len(lines) > 2 and (are_classes or all(know_label(line) is not None for line in lines)):
        problem, fix = "labels", "Put each label beside its post, in one table"
    elif len(figures) > max(1, len(lines) / 5):
        problem, fix = f"numbers or timings such as {quote_names(figures[:1])}", "Take them out"
    else:
        return
    raise NoPostsError(f"{file.name} holds {problem}, which are no posts.", f"{fix}, {_OR_AS_TEXT}")


def open_patterned_lines(file: File) -> Content | None:
    """Open fastText's format, a WhatsApp chat or XML rows; None if the file is none of them."""
    start = file.start
    if _SUBTITLES.match(start):
        raise NoPostsError(
            f"{file.name} is subtitles (SubRip, WebVTT or the like), which deadpan does not read.",
            f"Export their text without the timings, {_OR_AS_TEXT}",
        )
    if _FASTTEXT_START.match(start):
        return Content(file.name, "table", partial(_read_fasttext, file), "fastText")
    if _WHATSAPP.match(start) and any(found["speaker"] for found in _WHATSAPP.finditer(start)):
        return Content(file.name, "table", partial(_read_whatsapp, file), "WhatsApp")
    if not _MARKUP.match(start):
        return None
    if not _XML_ROW.search(start):
        raise NoPostsError(
            f"{file.name} is XML or HTML.", f"Export the posts as JSON or CSV, {_OR_AS_TEXT}"
        )
    return Content(file.name, "records", partial(_read_xml_rows, file))


def _read_fasttext(file: File) -> Iterator[Record]:
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            line = _COMMENTS.sub("", line)
            labels, text = _FASTTEXT.findall(line), _FASTTEXT.sub("", line).strip()
            label = labels[0] if len(labels) == 1 else labels
            yield file.where(number), {"text": text, "label": label}


def _read_whatsapp(file: File) -> Iterator[Record]:
    start, lines, size, about, n_notices = 0, [], 0, {}, 0

    def finish() -> Iterator[Record]:
        nonlocal n_notices
        text = _WHATSAPPS_OWN.sub("", "".join(lines).strip()).strip()
        if text and about.get("speaker"):
            yield file.where(start), {"text": text, **about}
        else:
            n_notices += bool(about)

    for number, line in enumerate(file.lines(), 1):
        if found := _WHATSAPP.match(line):
            yield from finish()
            start, lines, size, about, line = number, [], 0, found.groupdict(), line[found.end() :]
        lines.append(line)
        if (size := size + len(line)) > MAX_ROW_BYTES:
            raise refuse_row(file.where(start))
    yield from finish()
    if n_notices:
        file.messages.tell("notices", f"{file.name}: {n_notices:,} notice(s) are no posts.")


def _read_xml_rows(file: File) -> Iterator[Record]:
    """Parse each row by itself, so that the document can define no entities."""
    for number, line in enumerate(file.lines(), 1):
        if _XML_ROW.match(line):
            try:
                yield file.where(number), dict(ElementTree.fromstring(line.strip()).attrib)
            except (ElementTree.ParseError, ValueError) as error:
                raise DeadpanError(
                    f"{file.where(number)}: not a whole row of XML ({error}). Correct the line."
                ) from None
