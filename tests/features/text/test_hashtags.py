import random
from functools import cache
from string import ascii_lowercase

from ekphrasis.classes.segmenter import Segmenter

from deadpan.features.text import hashtags
from deadpan.features.text.cleaning import Cleaning, clean_text
from deadpan.features.text.lexicons import count_followers, load_words_above


def test_hashtags_are_split_as_ekphrasis_splits_them():
    count, n_words, followers = hashtags._count, float(hashtags._N_WORDS), cache(count_followers)

    class Offline(Segmenter):
        # The parent's constructor would download its counts.
        def __init__(self):
            self.L = 20

        def condProbWord(self, word, prev):
            if count(prev) and followers(prev)[word]:
                return followers(prev)[word] / count(prev)
            return count(word) / n_words or self.unk_probability(word, n_words)

    rng, words = random.Random(0), [*sorted(load_words_above(25_000_000)), *["zqx", "brexit"] * 100]
    for _ in range(100):
        tag = "".join(rng.choices(words, k=rng.randint(1, 4)))
        assert " ".join(hashtags._find_likeliest(tag)[1]) == Offline().segment(tag)


def test_a_flood_of_hashtags_is_split_only_at_capitals_however_it_is_escaped():
    rng, cleaning = random.Random(0), Cleaning(language="en", hashtag_marks=False)
    tags = ["".join(rng.choices(ascii_lowercase, k=50)) for _ in range(60)]
    for mark in ("#", "&#35;", r"\u0023"):
        post = " ".join(mark + tag for tag in ["bestdayever", "NextYear", *tags])
        assert clean_text(post, cleaning).split() == ["bestdayever", "Next", "Year", *tags]
    assert clean_text("#bestdayever " * 300, cleaning) == " ".join(["best day ever"] * 300)
