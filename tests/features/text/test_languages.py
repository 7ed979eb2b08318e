import pytest

from deadpan.features.text.cleaning import Cleaning, StoredCleaning, clean_text, clean_threads
from deadpan.features.text.handcrafted import COLUMNS, compute_features
from deadpan.features.text.language import identify_language, is_english, list_languages
from deadpan.features.threads import Thread

SPANISH = "Qué maravilla, otra vez sin internet durante toda la mañana"
ENGLISH = "The train was late again this morning, and nobody told us why"


@pytest.mark.parametrize(
    "text", ["Ich sitze seit Stunden im Wartezimmer", "im Wartezimmer", "Siete u ocho"]
)
def test_other_languages_are_not_rewritten_into_english(text):
    assert clean_text(text, Cleaning()) == text
    assert clean_text(text, Cleaning(language="en")) != text
    assert clean_text(text, StoredCleaning(version=2)) != text


def test_a_named_language_turns_expansions_off():
    assert clean_text("im so tired", Cleaning()) == "I am so tired"
    assert clean_text("im so tired", Cleaning(language="de")) == "im so tired"


def test_a_foreign_hashtag_is_split_only_where_its_author_showed_it():
    tags = "#otravezlunes #MuyBien"
    assert clean_text(f"{SPANISH} {tags}", Cleaning()) == f"{SPANISH} #otravezlunes #Muy Bien"


def test_the_english_sentiment_lexicon_is_not_applied_to_other_languages():
    thread = Thread("", "Das Bad in dieser Wohnung ist wirklich sehr klein und dunkel")
    negative = COLUMNS.index("response_sentiment_negative")
    found = [compute_features([thread], [], StoredCleaning(version=n))[0, negative] for n in (2, 3)]
    assert found == [1, 0]


@pytest.mark.parametrize(
    "text",
    [
        "lol im dead fr fr no cap",
        "u ok hun xx",
        "nah fam u trippin",
        "ayo dis slaps ong",
        "wanna kno wot u mean m8",
        "bruh me sooo im gotta salty yeah ok deadass",
        "who cares let em be ignorant",
        "What the actual hell?",
        "no heating til Thursday, wearing jumpers",
        "Los Angeles, San Diego, Las Vegas",
        "sudo apt install libssl-dev",
        "Ah dinnae ken whit yer oan aboot",
        "ಠ_ಠ",
        "x = α + β * γ / δ",
        "\x00\ud800\uffff",
        "",
    ],
)
def test_slang_names_and_code_are_not_foreign(text):
    assert identify_language(text) in (None, "en")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (ENGLISH, "en"),
        ("𝐭𝐡𝐞 𝐭𝐫𝐚𝐢𝐧 𝐢𝐬 𝐥𝐚𝐭𝐞 𝐚𝐠𝐚𝐢𝐧", "en"),
        (SPANISH.upper(), "es"),
        ("Hoy hace mucho calor", "es"),
        ("Ich habe\nkeine Zeit #mondaymood", "de"),
        ("Tåget är försenat igen i dag", "sv"),
        ("הרכבת שוב מאחרת הבוקר", "he"),
        ("هو ده اللى كان بيحصل فى مصر علشان كده", "ar"),
        ("电车又晚点了", "zh"),
    ],
)
def test_a_short_plain_sentence_shows_its_language(text, code):
    assert identify_language(text) == code
    assert is_english(text) == (code == "en")


def test_the_languages_of_a_corpus_are_those_with_a_fair_share():
    assert list_languages([ENGLISH] * 30 + [SPANISH] * 20) == ("en", "es")
    assert list_languages([ENGLISH] * 300 + [SPANISH]) == ("en",)
    assert list_languages(["ok"] * 50 + [ENGLISH] * 20) is None


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        (r"yes\no", r"yes\no"),
        (r"great\terrible, left\right", r"great\terrible, left\right"),
        (r"well\ndone\nThanks", "well done Thanks"),
        ("<!here> red, see <https://example.org/7|the log>", "red, see the log"),
        ("to <#C03|release-chat> :+1::skin-tone-3:", "to release-chat 👍🏼"),
        ("<@U02B|sam> a surprise :face_with_rolling_eyes:", "a surprise 🙄"),
        ("at 1:100:5 use std::x::y, :not_an_emoji:", "at 1:100:5 use std::x::y, :not_an_emoji:"),
        (r"b'can\xe2\x80\x99t wait \xf0\x9f\x99\x83'", "can not wait 🙃"),
        ("b'day party' was fun", "b'day party' was fun"),
        ("well_comma_ yes", "well, yes"),
    ],
)
def test_what_programs_wrote_is_undone(raw, cleaned):
    assert clean_text(raw, Cleaning()) == cleaned


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("OH GREAT, I'M LATE. THANKS!", "Oh great, I am late. Thanks!"),
        ("wOw ThAnKs So MuCh", "Wow thanks so much"),
        ("I just LOVE the NHS", "I just LOVE the NHS"),
        ("my iPhone and LaTeX", "my iPhone and LaTeX"),
        ("LOL", "LOL"),
    ],
)
def test_even_case_rewrites_only_posts_that_are_all_in_odd_capitals(raw, cleaned):
    assert clean_text(raw, Cleaning(even_case=True)) == cleaned


def test_only_the_last_turns_with_text_are_cleaned_if_asked():
    thread = Thread("", "fine", ("first", "it's late", "[deleted]"))
    assert clean_threads([thread], Cleaning(), 1)[0].context == ("it is late",)
    assert clean_threads([thread], Cleaning())[0].context == ("first", "it is late", "")
