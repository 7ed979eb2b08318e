import pytest

from deadpan.features.text.cleaning import Cleaning
from deadpan.features.text.handcrafted import (
    COLUMNS,
    DEFAULT_KEYWORDS,
    compute_features,
    compute_own_features,
    describe_own_features,
    read_keywords,
)
from deadpan.features.threads import Thread

KEYWORDS = read_keywords(DEFAULT_KEYWORDS)


def active(response, *context, keywords=KEYWORDS):
    [row] = compute_features([Thread("1", response, context)], keywords, Cleaning())
    return {name for name, value in zip(COLUMNS, row, strict=True) if value}


def test_every_column_of_one_thread():
    assert active('SO "great" yesss!! 😍', "a terrible senate 😡") == {
        "response_all_caps",
        "response_quotes",
        "response_exclamations_many",
        "response_repeated_letters",
        "response_sentiment_positive",
        "response_emoji_positive",
        "context_sentiment_negative",
        "context_emoji_negative",
        "political",
    }


def test_an_empty_thread_is_neutral():
    assert active("") == {
        "response_exclamations_zero",
        "response_sentiment_neutral",
        "context_sentiment_neutral",
    }


@pytest.mark.parametrize(
    ("response", "column", "expected"),
    [
        ("I am a fan", "response_all_caps", False),
        ("Maria's and Jo's", "response_quotes", False),
        ("a 'bargain' indeed", "response_quotes", True),
        ("good food, 1000 of them...", "response_repeated_letters", False),
        ("yes!", "response_exclamations_one", True),
        ("it is not good", "response_sentiment_negative", True),
        ("the president of the club", "political", False),
        ("a history of trumpets", "political", False),
        ("Trump's hat", "political", True),
        ("#Planned Parenthood", "political", True),
        ("planned a parenthood class", "political", False),
    ],
)
def test_one_column(response, column, expected):
    assert (column in active(response)) == expected


def test_a_phrase_does_not_span_two_turns():
    assert "political" not in active("house", "white")


def test_users_keywords_are_plain_text(tmp_path):
    path = tmp_path / "keywords.txt"
    path.write_text("\ufeff# a comment\r\n(Town) hall*\r\n#budget\r\n\r\n", encoding="utf-8")
    keywords = read_keywords(path)
    assert keywords == ["(Town) hall*", "#budget"]
    assert "political" in active("at the town hall", keywords=keywords)
    assert "political" not in active("a comment on the senate", keywords=keywords)


def test_a_very_long_run_of_punctuation_is_scored():
    assert "response_exclamations_many" in active("good" + "!" * 900_000)


def make(*values):
    return [Thread(str(n), "", features=(("x", value),)) for n, value in enumerate(values)]


def test_numbers_are_standardised_on_the_training_rows_and_bounded():
    own = describe_own_features(make(1.0, 5.0, None))
    assert own[0].names == ["own:x", "own:x is empty"]
    assert compute_own_features(make(7.0, None, 1e9), own).tolist() == [[2, 0], [0, 1], [5, 0]]


def test_a_column_with_any_text_is_categories():
    own = describe_own_features(make("web", 4.0, None))
    assert own[0].names == ["own:x=4", "own:x=web"]
    assert compute_own_features(make(4.0, "new", None), own).tolist() == [[1, 0], [0, 0], [0, 0]]


def test_a_word_among_many_numbers_is_refused():
    with pytest.raises(ValueError, match='also text such as "n/a"'):
        describe_own_features(make(*map(float, range(60)), "n/a"))
