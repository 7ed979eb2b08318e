import json
from pathlib import Path

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan.features.text.cleaning import Cleaning, StoredCleaning, clean_text

NEW, OLD = Cleaning(), StoredCleaning(version=1)


def read_cases(name):
    lines = (Path(__file__).parent / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


def words(text):
    return regex.findall(r"\w+|\p{Extended_Pictographic}", text.casefold())


@pytest.mark.parametrize("case", read_cases("markup.jsonl"), ids=lambda case: case["kind"])
def test_markup_is_read_by_version_2_and_left_as_it_was_by_version_1(case):
    assert words(clean_text(case["raw"], NEW)) == words(case["words"])
    assert clean_text(case["raw"], OLD) == case["version_1"]


@pytest.mark.parametrize("case", read_cases("cleaning.jsonl"))
def test_ordinary_posts_are_cleaned_alike_by_both_versions(case):
    cleaned = clean_text(case["response"], NEW)
    assert words(cleaned) == words(case["same_words_as"])
    assert cleaned == clean_text(case["response"], OLD)


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("&lt;div class=&quot;md&quot;&gt;&lt;p&gt;so fun&lt;/p&gt;&lt;/div&gt;", "so fun"),
        ('un<B>real</B><br/>ly <a title="a > b" href=x>so</a><!-- no -->', "unreal ly so"),
        ('<style>p {}</style>fine <img class="e" alt="🙄" src="a.png"> <s>no</s>', "fine 🙄 no"),
        ('see <a href="x"><span>https://</span><span>a.example/b</span></a> now', "see now"),
        ("<blockquote><p>a</p><blockquote>b</blockquote>c</blockquote>Sure", "Sure"),
        ("&gt; it will be quick\n&gt;&gt; very\n\nSure it will", "Sure it will"),
        ("> all of it\n> is quoted\nhttps://a.example", ""),
        (">_< ouch\n>50% agree\n>:( no", ">_< ouch >50% agree >:( no"),
        (">!he lives!< wow\nreally", "he lives wow really"),
        ("## Big news\n**so** _very_ `good` ***now***", "Big news so very good *now*"),
        ("sure ^^^not ^(at all)", "sure not at all"),
        (r"\*sigh\* a\_b 1\. \[x\]", "*sigh* a_b 1. [x]"),
        ('[this](https://a.example/b_(c) "A title") one', "this one"),
        (
            r"[this](https://a.example/b_\(c\)), [that](/r/aww) [a [b]](www.a.example)",
            "this, that a [b]",
        ),
        ("[here](<URL>) and [there](<URL> ![gif](giphy|abc1)", "here and there"),
        ("<https://a.example> <https://a.example|this> <@123> <:wow:456>", "this :wow:"),
        ("(see https://a.example/b_(c)) ok", "(see) ok"),
        ("https://a.example/b,truly https://a.example/?f=id,name good", ",truly good"),
        ("wowpic.twitter.com/aB1 https://t.co/aB1最高", "wow 最高"),
        ('"https://a.example/café"so', '" "so'),
        ("RT @a: RT @b_c: wow RT @d: news", "wow news"),
        ("@my-name.bsky.social @a.b@c.example @user-ab1cd hi @jo.Thanks", "hi .Thanks"),
        ("ᴛʜɪs ⓘⓢ 𝕊𝕆 🅵🅸🅽🅴 n̶o̶t̶ #𝐒𝐨𝐅𝐮𝐧", "this is SO FINE not #So Fun"),
        ("itâ€™s fine 🙄", "it is fine 🙄"),
        (r"don\xe2\x80\x99t \U0001F644 \"go\"\r\nnow\\nok", 'do not 🙄 "go" now ok'),
        (" [ Removed by Reddit ] ", ""),
        (
            "#GameofThrones #Bestdayever #Adulting101",
            "#Game of Thrones #Best day ever #Adulting 101",
        ),
        ("IT'S NEVER BEEN so, it ’ s good", "IT HAS NEVER BEEN so, it is good"),
        ("I ain't, we ain't got it, it ain't you", "I am not, we have not got it, it is not you"),
        ("Ain't you glad", "Are not you glad"),
        (
            "if I'd asked, I'd need it. How'd it go",
            "if I had asked, I would need it. How did it go",
        ),
    ],
)
def test_markup_of_each_kind(raw, cleaned):
    assert clean_text(raw, NEW) == cleaned
    assert clean_text(cleaned, NEW) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "I <3 it",
        "a < b > c and a<b and c>d",
        "<sigh> great </s> </sarcasm>",
        "> a quote whose line breaks are lost Sure",
        "*sigh* my ~~boss~~ friend",
        "f**k this s**t, 2**3 or 2^10",
        "snake_case_name and ___ -_- ^_^",
        r"¯\_(ツ)_/¯ \o/",
        r"in C:\new\table or C:\Program Files\nothing",
        "RT if you agree",
        "he [deleted] it [sic] (twice)",
        "½ m²… NÃO, schön grüße, привет, 最高！",
    ],
)
def test_what_only_looks_like_markup_is_kept(text):
    assert clean_text(text, NEW) == text


MARKS = [
    *"<>*_`^\\[]()!#@.:/ \nn𝐚",
    *["<b>", "</p>", "<a href=", "<blockquote>", "&gt;", "&lt;", "**", ">!", "!<", "](", "RT "],
    *["https://", "t.co/", "Ã©", "â€™", "\\u00", "41", "it's", " been", "ain't", "I ", "'d"],
    *["Maybe", "Adulting", "NHS", "of", "[deleted]"],
]


@settings(max_examples=500, derandomize=True)
@given(
    st.lists(st.sampled_from(MARKS), max_size=20).map("".join),
    st.sampled_from(["natural", "paper"]),
)
def test_cleaning_markup_twice_changes_no_word(post, style):
    once = clean_text(post, Cleaning(style=style))
    assert words(clean_text(once, Cleaning(style=style))) == words(once)
