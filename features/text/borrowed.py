"""Finding what a post's author did not write: quotations, code, and the trappings of an email.

Each function yields the start and end of such stretches, in order.
"""

from collections.abc import Iterator

from ..patterns import lazy_regex
from .markup import TAG_END

Spans = Iterator[tuple[int, int]]

_CONTAINER = lazy_regex(
    rf"(?i)<(?P<end>/?)(?:blockquote|pre){TAG_END}"
    r"|\[(?P<end>/?)(?:quote|code)(?:[= ][^\[\]\n]{0,200}+)?\]"
)
# Not a spoiler, a face such as >_< or >:(, or a comparison such as >50%.
_QUOTE_SIGN = r"[^\S\n]{0,3}+[>＞]++(?![!=<\d]|[_.:;-]\S?[<>()\[\]])"
_QUOTED_LINE = lazy_regex(rf"(?m)^{_QUOTE_SIGN}")
_MARKED_OFF = lazy_regex(
    rf"(?m)^(?:On .{{1,200}}+\n)?.{{0,200}}\b(?:wrote|writes|said):\s*?\n{_QUOTE_SIGN}.*+"
    rf"|^{_QUOTE_SIGN}.*+"
    r"|(?<!`)(`{3,}+)[\s\S]*?\1|^ {0,3}```[\w+-]*+ *+$[\s\S]*+"
    r"|^(~{3,}+)\w*+ *+\n(?:(?!~~~).*+\n)*+\2"
    r"|\{(code|noformat|quote)(?::[^{}\n]*+)?\}(?:(?!\{\3)[\s\S])*+\{\3\}"
)
_MACHINE_LINE = (
    r"Traceback \(most recent call last\)|File \"[^\"\n]++\", line \d|\.\.\. \d++ more"
    r"|at (?:new |async )?[\w$<>/\\@-]*+[.:( ].{0,300}?(?::\d++\)?|:line \d++|Method\)|Source\))$"
    r"|(?:Exception in thread \"[^\"\n]*+\" |Caused by: |Uncaught |Unhandled exception. )?"
    r"[\w.$]{2,200}(?:Error|Exception)(?::|$)"
    r"|\[?\d{2,4}[-/:]\d\d[-/:]\d\d.{0,40}?\b(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\b"
    r"|\[(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\]|npm (?:ERR!|WARN)|\$ [a-z./]|#\d++ ++0x"
    r"|.*(?:[\w)] ?\{|\w\(.{0,200}\);)$|\}[\])};,]*+$"
)
_INDENTED = r"(?: {2}|\t)[^\S\n]*+\S.*+"
_MACHINE_OUTPUT = lazy_regex(
    rf"(?m)^[^\S\n]*+(?:{_MACHINE_LINE}).*+(?:\n{_INDENTED})*+"
    # Markdown's indented block. People indent prose too, so its first line must look like code.
    rf"|(?<=\A|\n\n)(?: {{4}}|\t)(?=.*(?:\w[(_=/\\]\S| = |[:;]$| --?[a-z])).*+(?:\n{_INDENTED})*+"
)

_HEADERS = lazy_regex(
    r"(?m)^[* ]*+From:.*+\n(?=(?:.*+\n){0,8}?[* ]*+(?:Sent|Subject):)"
    r"(?:\n{0,3}+[* ]*+(?:Sent|Date|To|Cc|Reply-To|Subject|Importance):.*+\n?)++"
)
# Exports often lose an email's line breaks, which quotequail goes by.
_RUN_IN = lazy_regex(
    r"(?i:(?<!-)-{3,}+ ?(?:original|forwarded) message ?-{3,}+)"
    r"|\bOn (?=.{0,40}\b\d{4}\b).{8,160}? wrote:(?= \S)|\bFrom: .{1,120}? Sent: .{1,240}? Subject:"
)
_MAYBE_INTRODUCTION = lazy_regex(r"(?m)(?::|--|__|@\S{1,99}>) *+$")
_MOST_LINES, _LONGEST_INTRODUCTION = 1000, 300
_NAME = r"[-~]? ?\p{Lu}[\p{L}'’.-]*+(?: (?:\p{Lu}[\p{L}'’.-]*+|van|von|der?|team)){0,4}+"
_SIGN_OFF = (
    r"(?i:(?:with )?(?:(?:best|kind(?:est)?|warm(?:est)?|many|thanks (?:and|&)) )*+"
    r"(?:regards|wishes|thanks)|thanks (?:again|in advance)|thank you|all the best|best|cheers"
    r"|(?:yours )?(?:sincerely|faithfully|truly)|yours|warmly|respectfully|take care|br|rgds)"
)
_CONTACT = r"(?:\+?\d[\d ().-]{7,20}\d|\w@[\w-]++\.\w|www\.)"
_UNTIL_POSTSCRIPT = r"(?:(?!\n *+P\.? ?S\b)[\s\S])*+"
_SIGNATURE = lazy_regex(
    rf"(?m)^ *+(?:{_SIGN_OFF}(?:[,.!]? *+\n\s*+|, ++){_NAME} *+(?:[,|(].{{0,80}}+)?(?<![.!?])$"
    rf"|{_SIGN_OFF},\s*+\Z|-- $|(?:--|__) *+\n\s*+{_NAME} *+(?:$|[,|])"
    rf"|(?<=\n\n){_NAME} *+(?:[,|].{{0,80}}+)?\n(?:.{{1,80}}+\n){{0,4}}?.{{0,60}}?{_CONTACT}"
    rf"){_UNTIL_POSTSCRIPT}"
    r"|^ *+(?:Sent (?:from|via|with) (?:my |\p{Lu})|Get Outlook for )\S++(?: \S++){0,4}+ *+$"
)
_FOOTER = lazy_regex(
    r"(?im)^[\W_]{0,6}?(?:(?:this|the) (?:e-?mail|message|communication|information|contents?)\b"
    r"|(?:confidential\w*+|disclaimer|legal|important|notice|caution)[\w ]{0,20}+[:\n]"
    r"|if you (?:are not|have received|received|no longer)|any (?:views|opinions)"
    r"|you(?: are|'re) receiving|you received|to unsubscribe|please (?:consider|think of)"
    r"|.{0,80}?\bregistered (?:in|office|company))"
    r"(?:\n?.)*+"
)
_LEGAL = lazy_regex(
    r"(?i)confidential|privileged|intended (?:recipient|only|solely|for)|addressee|in error"
    r"|by mistake|(?:notify|tell|contact|know) the sender|liability|virus|prohibited|attachments"
    r"|unsubscribe|receiv\w++ this|(?<=the )environment|printing|registered|(?:company|VAT) n[ou]"
    r"|originated|outside (?:of )?the organi|those of the (?:author|sender)|not necessarily"
)
_WORD = lazy_regex(r"\w")


def find_containers(text: str) -> Spans:
    """Find the quotations and code between tags of HTML or BBCode, which may be nested."""
    depth = start = 0
    for tag in _CONTAINER.finditer(text):
        if not tag["end"]:
            start, depth = start if depth else tag.start(), depth + 1
        elif depth and not (depth := depth - 1):
            yield start, tag.end()


def find_marked_off(text: str) -> Spans:
    """Find quoted lines, with the line that says whose they are, and fenced code."""
    # With its line breaks lost, a post that opens with a quotation has its reply on that line.
    if "\n" in text.strip() or not _QUOTED_LINE.match(text):
        yield from (match.span() for match in _MARKED_OFF.finditer(text))


def find_machine_output(text: str) -> Spans:
    """Find stack traces, logs and code that were pasted in with no fence."""
    if "\n" in text.strip():
        yield from (match.span() for match in _MACHINE_OUTPUT.finditer(text))


def find_earlier_message(text: str) -> Spans:
    """Find the message that an email answers. Headers that open a post are the post's own."""
    place = 0
    for _ in range(2):
        found = [m.span() for p in (_HEADERS, _RUN_IN) if (m := p.search(text, place))]
        start, end = min([*found, *_find_introduction(text, place)], default=(0, 0))
        if not end:
            return
        if _WORD.search(text, place, start):
            yield start, len(text)
            return
        yield start, (place := end)


def _find_introduction(text: str, place: int) -> Spans:
    """Find a line such as "On Monday, Sam wrote:", in any language that quotequail knows."""
    if "\n" not in text or not _MAYBE_INTRODUCTION.search(text, place):
        return
    from quotequail import quote

    lines = text[place:].split("\n", _MOST_LINES)[:_MOST_LINES]
    short = "\n".join(line[:_LONGEST_INTRODUCTION] for line in lines)
    _, *quoted = quote(short, limit=_MOST_LINES + 1, quote_intro_line=True)
    if quoted:
        n_own = len(lines) - len(quoted[0][1].split("\n"))
        start = place + sum(len(line) + 1 for line in lines[:n_own])
        yield start, start + len(lines[n_own])


def find_signature(text: str) -> Spans:
    """Find a sign-off with all that follows the name, but for a postscript."""
    if first := _WORD.search(text):
        yield from (match.span() for match in _SIGNATURE.finditer(text, first.end()))


def find_footers(text: str) -> Spans:
    """Find paragraphs that open as a legal notice does, and have two of its stock phrases."""
    if "\n" in text.strip():
        for match in _FOOTER.finditer(text):
            if len({phrase.lower() for phrase in _LEGAL.findall(match[0])}) > 1:
                yield match.span()
