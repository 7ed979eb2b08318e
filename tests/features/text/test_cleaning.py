import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan.features.text.cleaning import Cleaning, clean_both, clean_text
from deadpan.features.threads import Thread
from samples import PIECES

NATURAL, PAPER = Cleaning(), Cleaning(style="paper")


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("ol ' Pete isn ' t happy", "old Pete is not happy"),
        ("@USER I don ’ t mind <URL>", "I do not mind"),
        ("DON'T stop, it wasn't bad", "DO NOT stop, it was not bad"),
        ("we can ' t and we won ’ t", "we can not and we will not"),
        ("feeling ill again, well well", "feeling ill again, well well"),
        ("the U.S. wins", "the U.S. wins"),
        ("the U . S . wins", "the U.S. wins"),
        ("Maria ' s dog barked", "Maria's dog barked"),
        ("what an experience", "what an experience"),
        ("café in İzmir", "café in İzmir"),
        ("thrilled🙃", "thrilled 🙃"),
        ("so glad #ILoveMondays", "so glad #I Love Mondays"),
        ("great #bestdayever", "great #best day ever"),
        ("#brexit #selfie #Top10Tips", "#brexit #selfie #Top 10 Tips"),
        ("@some_handle look https://t.co/abc123 now", "look now"),
        ("ask /u/someone about [this](https://example.org/a)", "ask about this"),
        ("write to me@example.org", "write to me@example.org"),
        ("fish &amp; chips &amp;amp; peas", "fish & chips & peas"),
        ("R&D &copy 2", "R&D &copy 2"),
        ("we are #1", "we are #1"),
        ("null", "null"),
        ("wow ! ! ! only $ 100 ( today ) :)", "wow!!! only $100 (today) :)"),
        ('a " bargain " , he said', 'a "bargain", he said'),
        ("🤷 🏻 \u200d ♀ \ufe0f 🇮 🇪", "🤷🏻\u200d♀\ufe0f 🇮🇪"),
        (
            "idk, u shouldn't've, gonna do a U-turn",
            "I do not know, you should not have, going to do a U-turn",
        ),
        ("she said 'don't'", "she said 'do not'"),
        ("a\x00b \ud800", "a b \ufffd"),
        ("今日は最高だね #最高", "今日は最高だね #最高"),
        ("@USER <URL>", ""),
    ],
)
def test_natural_style(raw, cleaned):
    assert clean_text(raw, NATURAL) == cleaned


def test_paper_style_drops_case_punctuation_and_hashtag_marks():
    raw = "WOW ! ! Maria ' s U.S. trip isn ' t #SoFun 🙃"
    assert clean_text(raw, PAPER) == "wow marias us trip is not so fun 🙃"


def test_features_get_natural_text_whatever_the_style():
    styled, natural = clean_both([Thread("1", "SO good!", ("Hi, you",))], PAPER)
    assert (styled[0].response, styled[0].context) == ("so good", ("hi you",))
    assert (natural[0].response, natural[0].context) == ("SO good!", ("Hi, you",))


def test_hashtag_marks_can_be_left_out():
    assert clean_text("#SoFun", Cleaning(hashtag_marks=False)) == "So Fun"


def test_label_tags_are_stripped_unless_they_are_wanted():
    raw = "great #Sarcasm #not /s but 3 m/s and #nothing stay"
    stripped = clean_text(raw, NATURAL)
    assert stripped == "great but 3 m/s and #nothing stay"
    assert "#Sarcasm #not /s" in clean_text(raw, Cleaning(strip_label_tags=False))


@pytest.mark.parametrize(
    "unit",
    [
        *["a", "!", "#", "@", "'", '" ', "[", "&", "\u0301\u0316", "🙃", "\u200d", "1", "_", "a'"],
        *["<a b=", "\\", "**a ", "[a](", "@a.", "Ã©", ">!"],
    ],
)
def test_a_very_long_run_is_cleaned(unit):
    # In quadratic time this would not end.
    assert clean_text("#" + unit * 100_000 + " end", NATURAL).endswith("end")


def test_the_segmenter_downloads_nothing(tmp_path):
    script = (
        "import socket; socket.socket.connect = None\n"
        "from deadpan.features.text.hashtags import split_hashtag\n"
        "print(split_hashtag('bestdayever'))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={"HOME": str(tmp_path)},
        capture_output=True,
    )
    assert done.stdout.strip() == b"best day ever"
    assert not list(tmp_path.iterdir())


POSTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=20).map("".join)


@settings(max_examples=300)
@given(
    POSTS, st.sampled_from([NATURAL, PAPER, Cleaning(hashtag_marks=False, strip_label_tags=False)])
)
def test_cleaning_twice_changes_no_word(post, cleaning):
    once = clean_text(post, cleaning)
    assert re.findall(r"\w+", clean_text(once, cleaning)) == re.findall(r"\w+", once)
    assert "\0" not in once.encode().decode()
