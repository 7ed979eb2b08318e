import shutil
import string
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from deadpan.pipeline.analysis.comparing.typesetting import (
    Table,
    escape_latex,
    flatten,
    format_latex,
    format_markdown,
)

NAMES = [
    r"\input{missing} \\ \end{tabular}",
    "[3pt] 100% & $5_a^b #1 {",
    '*~"x" <b>|</b> `y` a--b',
    "two\n\nlines\x00\x1b[2J\ud800",
    "Größe 日本 🙄",
    "![a](b) **c** &amp; www.example.org",
    string.punctuation,
]


@given(st.text(string.punctuation + "aw \n\té", max_size=20))
@example(" ".join(NAMES))
def test_a_name_is_plain_text_in_markdown(name):
    text = format_markdown([Table(f"Of {name}.", [["run", "F1"], [f"{name}", "1"]])])
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(text)
    parts = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for part in parts for child in part} <= {"text"}
    found = ["".join(child.content for child in part) for part in parts]
    assert found == [flatten(f"Of {name}."), "run", "F1", flatten(name), "1"]


def test_latex_escapes_on_paper():
    assert escape_latex(r"a_b & 5% \x{}") == r"a\_b \& 5\% \textbackslash{}x\{\}"
    assert escape_latex("[1] a---b\né −1") == "{[}1{]} a-{}-{}-b é $-$1"
    assert "U+1F644" in escape_latex("🙄")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on PATH")
def test_latex_compiles_whatever_the_names(tmp_path):
    letters = "".join(map(chr, [*range(0x250), *range(0x2010, 0x2030)]))
    names = [*NAMES, *(letters[n : n + 40] for n in range(0, len(letters), 40))]
    table = Table(" ".join(NAMES), [["run", "p"], *([name, "<0.001"] for name in names)])
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}\listoftables"
    paper = f"{start}\n{format_latex([table])}\\end{{document}}\n"
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=batchmode", "paper"]
    # The second pass reads the caption back from the first one's files.
    for _ in range(2):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True)
        log = (tmp_path / "paper.log").read_text(errors="replace")
        assert done.returncode == 0, log[-2000:]
    assert "Missing character" not in log
    assert (tmp_path / "paper.pdf").read_bytes().startswith(b"%PDF")
