"""How often the note `language` is given, and what the notes cost."""

import time

import numpy as np

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.corpora.sources.forums import read_sarc
from deadpan.features.corpora.sources.lewidi import OTHER_LANGUAGES
from deadpan.features.corpora.sources.tweets import read_complaints, read_figurative
from deadpan.features.text.language import ENGLISH
from deadpan.features.text.markup import drop_links_and_mentions
from deadpan.features.text.sentences import find_sentences
from deadpan.features.threads import Thread
from deadpan.pipeline.prediction.predictions import note_texts


def read_test_file(name: str) -> list[Thread]:
    """Read the half of a MultiPICo corpus that had no part in setting the thresholds."""
    return [row for row in CORPORA[name].read().train if row.id.startswith("test_")]


def report(name: str, rows: list[Thread]) -> None:
    """Print the share of posts that an English detector notes as foreign."""
    noted = note_texts(rows, [""] * len(rows), [ENGLISH])["language"]
    print(f"{name}: {np.mean(noted):.2%} of {len(rows):,}")


def time_checks() -> None:
    """Print the processor time of the checks on one sentence, the first time and afterwards."""
    post = Thread("", "Oh good, the printer is out of toner again.")
    for name, n_times in (("first", 1), ("later", 1000)):
        start = time.process_time()
        for _ in range(n_times):
            note_texts([post], [post.response], [ENGLISH])
            find_sentences(post.response)
        print(f"{name}: {1000 * (time.process_time() - start) / n_times:.2f} ms")


if __name__ == "__main__":
    time_checks()
    foreign = []
    for language in OTHER_LANGUAGES:
        rows = read_test_file(f"multipico-{language}")
        rows = [row for row in rows if len(drop_links_and_mentions(row.response).split()) >= 5]
        report(language, rows)
        foreign += rows
    report("other languages, five words or more", foreign)
    report("multipico", read_test_file("multipico"))
    for name in ("figlang-both", "isarcasmeval"):
        report(name, CORPORA[name].read().test)
    sarc = read_sarc()
    report("sarc", sarc.train + sarc.test)
    report("figurative", read_figurative())
    report("complaints", read_complaints())
