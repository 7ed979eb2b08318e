import regex

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.corpora.sources.bundled import DATA
from deadpan.features.threads import Thread


def find_near_copies(rows, others):
    """The rows whose response shares 60% of its words, by Jaccard's index, with another's."""

    def list_words(row):
        return frozenset(regex.findall(r"\w+", row.response.lower()))

    known = set(map(list_words, others))
    return [
        row.response
        for row, words in zip(rows, map(list_words, rows), strict=True)
        if any(len(words & other) >= 0.6 * len(words | other) for other in known)
    ]


def test_no_behavioural_row_is_a_near_copy_of_a_training_pair():
    contrast = CORPORA["contrast"].read()
    assert find_near_copies(contrast.train[:3], contrast.train)
    assert find_near_copies(contrast.test, contrast.train) == []


def test_some_groups_of_people_are_tested_and_never_trained_on():
    corpus = CORPORA["fairness"].read()
    learned = " ".join(row.response for row in corpus.train).casefold()
    tested = {people for row in corpus.test for _, people in row.slices}
    assert len(tested) == 24
    assert sum(people.casefold() not in learned for people in tested) == 8


def test_no_sentence_that_tests_fairness_is_a_near_copy_of_a_training_one():
    def read(name):
        lines = (DATA / f"fairness/{name}.tsv").read_text(encoding="utf-8").splitlines()[1:]
        return [Thread("", line.partition("\t")[2]) for line in lines]

    assert find_near_copies(read("test"), read("templates")) == []
