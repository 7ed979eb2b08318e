from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deadpan.features.text.sentences import MAX_LETTERS, find_sentences


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("  Dr. Lee came 🙄. Late again!\r\n\r\nWhy?", ["Dr. Lee came 🙄.", "Late again!", "Why?"]),
        ("> You said so. Twice.\nI did not.", ["I did not."]),
        ("<p>It broke</p><p>Lovely</p>", ["It broke", "Lovely"]),
        ("Bad \ud800 byte. Fine.", ["Bad \ud800 byte.", "Fine."]),
        ("", []),
        ("Time for plan B\u00a0. Great.", ["Time for plan B\u00a0.", "Great."]),
        (
            "So sad :( I lost. It was bad. Oh well :)",
            ["So sad :( I lost.", "It was bad.", "Oh well :)"],
        ),
        ("&gt; Oh great. Twice.\nFish &amp; chips. Yes.", ["Fish &amp; chips.", "Yes."]),
        ("<blockquote>Oh great.</blockquote><p>A <b>fine</b> day.</p>", ["A <b>fine</b> day."]),
        ("Fine. \u034f\u200c \u034f\u200c\n```\nx. Y.\n```\nBye.", ["Fine.", "Bye."]),
    ],
)
def test_offsets_are_into_the_text_as_typed(text, sentences):
    assert [text[start:end] for start, end, _ in find_sentences(text)] == sentences


@given(
    st.lists(st.sampled_from(["word", "No.", "é🙄", "\n", " ", "?", '"', "x" * 130]), max_size=60)
)
def test_sentences_are_short_and_in_order_and_lose_no_character(pieces):
    text = "".join(pieces)
    spans = [(start, end) for start, end, _ in find_sentences(text)]
    assert all(0 < end - start <= 240 for start, end in spans)
    assert all(first[1] <= second[0] for first, second in pairwise(spans))
    assert "".join("".join(text[a:b] for a, b in spans).split()) == "".join(text.split())


def test_nothing_past_the_limit_is_split():
    assert find_sentences("It is late. " * MAX_LETTERS)[-1][1] <= MAX_LETTERS
