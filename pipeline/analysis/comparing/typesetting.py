"""Figures as tables for people: for a terminal, in Markdown or in LaTeX. Every cell stays text."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ....features.errors import make_printable
from ...metrics.measures import SOFT_MEASURES
from ...metrics.wording import align
from .figures import LEAD, MEASURES, SCORE, Row

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#@:{}^]|(?<=www)\.", re.IGNORECASE)
_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # After the end of a row, these would be read as its options.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "−": "$-$",
}
# Two of these in a row would join into a dash or a quotation mark.
_LIGATURE = re.compile(r"([-',])(?=\1)")
# What pdfLaTeX can set without a package: ASCII, and the Latin letters that its first fonts have.
_SETTABLE = re.compile(r"(?![ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų])[ -~À-ž–—‘’“”…±]")


class Table(NamedTuple):
    """A header and rows. The first column holds names, and the others figures."""

    caption: str
    lines: Sequence[Sequence[str]]


def format_text(tables: Sequence[Table]) -> str:
    """Write each table above its caption."""
    return "\n\n".join(
        f"{align(lines)}\n\n{textwrap.fill(flatten(caption), 100)}" for caption, lines in tables
    )


def format_markdown(tables: Sequence[Table]) -> str:
    """Write each table below its caption."""
    blocks = []
    for caption, (header, *rows) in tables:
        rule = ["---"] + ["---:"] * (len(header) - 1)
        header, *rows = ([escape_markdown(cell) for cell in line] for line in (header, *rows))
        lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
        blocks += [escape_markdown(caption), "\n".join(lines)]
    return "\n\n".join(blocks) + "\n"


def format_latex(tables: Sequence[Table]) -> str:
    """Write each table as a float, which shrinks if it is wider than the column."""
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for caption, cells in tables:
        header, *rows = (" & ".join(map(escape_latex, line)) + r" \\" for line in cells)
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{escape_latex(caption)}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}",
            *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def flatten(text: str) -> str:
    """Put a user's text on one line, with nothing in it that a terminal would obey."""
    return make_printable(" ".join(text.split())).encode(errors="backslashreplace").decode()


def escape_markdown(text: str) -> str:
    """Keep text within a line from becoming a link, HTML, emphasis, a formula or another cell."""
    return _MARKDOWN.sub(r"\\\g<0>", flatten(text))


def escape_latex(text: str) -> str:
    """Keep text from becoming a command. A character that pdfLaTeX lacks shows there as U+XXXX."""
    return _LIGATURE.sub(r"\1{}", "".join(map(_escape_character, flatten(text))))


def _escape_character(character: str) -> str:
    if character in _LATEX or _SETTABLE.match(character):
        return _LATEX.get(character, character)
    # Only XeTeX and LuaTeX, which read Unicode, define \Uchar.
    return rf"{{\ifdefined\Uchar {character}\else{{[}}U+{ord(character):04X}{{]}}\fi}}"


def lay_out(
    systems: Mapping[str, Row], measure: str, *, kind: str, rows: str, notes: Sequence[str] = ()
) -> Table:
    """Give a line to each system's figures. `kind` heads their names, and `rows` were scored."""
    columns = {
        kind: list(map(flatten, systems)),
        MEASURES[measure]: [_format_interval(f, SCORE, ".3f") for f in systems.values()],
        "SD": [f"{f['sd']:.3f}" if "sd" in f else "" for f in systems.values()],
        "difference": [_format_interval(f, LEAD, "+.3f") for f in systems.values()],
        "p": [_format_p(f["p"]) if "p" in f else "" for f in systems.values()],
    }
    shown = [[name, *cells] for name, cells in columns.items() if name == kind or any(cells)]
    title = MEASURES[measure][0].upper() + MEASURES[measure][1:]
    sentences = [
        f"{title}{' (lower is better)' * (measure in SOFT_MEASURES)} on {rows}, with 95% "
        "bootstrap intervals.",
        f"Differences are paired, and from the first {kind}.",
    ]
    if any(columns["SD"]):
        sentences.append("Scores are means over seeds, and SD is the seeds' standard deviation.")
    if n_tests := sum(map(bool, columns["p"])):
        corrected = f", with Holm's correction for {n_tests} comparisons" * (n_tests > 1)
        sentences.append(f"p is from a paired permutation test{corrected}.")
    return Table(" ".join([*sentences, *notes]), list(zip(*shown, strict=True)))


def _format_interval(figures: Row, names: Sequence[str], form: str) -> str:
    if names[0] not in figures:
        return ""
    return "{} ({} to {})".format(*(format(figures[n], form) for n in names)).replace("-", "−")


def _format_p(p_value: float) -> str:
    return f"{p_value:.3f}" if p_value >= 0.001 else "<0.001"
