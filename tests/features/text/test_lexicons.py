import subprocess
import sys
from collections import Counter
from importlib.resources import files

from deadpan.features.text.lexicons import (
    N_COUNTED_WORDS,
    count_followers,
    count_word,
    load_sentiment,
    load_words_above,
)


def read_counts(name):
    counts = Counter()
    for line in (files("wordsegment") / name).read_text(encoding="utf-8").splitlines():
        words, count = line.split("\t")
        counts[words] += int(count)
    return counts


def test_counts_are_the_sums_of_a_tables_lines():
    words, pairs = read_counts("unigrams.txt"), read_counts("bigrams.txt")
    for word in [*list(words)[::97], "a", "qzqzqz", "", "é"]:
        assert count_word(word) == words[word]
    for first in ["the", "of", "0km", "sarcasm", "qzqz", "", max(pairs).split()[0]]:
        wanted = {pair.split()[1]: n for pair, n in pairs.items() if pair.startswith(f"{first} ")}
        assert count_followers(first) == wanted
    assert words.total() == N_COUNTED_WORDS
    assert load_words_above(10**6) == {word for word, n in words.items() if n > 10**6}


def test_sentiment_is_textblobs():
    from textblob import TextBlob

    for text in ["it is not good", "terribly nice!!", "a very bad day :)", "table", ""]:
        assert tuple(load_sentiment()(text)) == tuple(TextBlob(text).sentiment)


def test_cleaning_a_plain_post_loads_no_table_and_no_heavy_library():
    script = (
        "import sys\n"
        "from deadpan.features.text.cleaning import Cleaning, clean_both\n"
        "from deadpan.features.text.lexicons import load_word_counts\n"
        "from deadpan.features.threads import Thread\n"
        "clean_both([Thread('1', 'Oh good, it\\u2019s another meeting \\U0001f644')], Cleaning())\n"
        "clean_both([Thread('2', 'idk lol')], Cleaning())\n"
        "assert not load_word_counts.cache_info().misses\n"
        "print(*{'ftfy', 'nltk', 'scipy', 'sklearn', 'textblob'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert done.stdout.strip() == b""
