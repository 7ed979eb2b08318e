from deadpan.features.corpora.corpus import Corpus
from deadpan.features.corpora.duplicates import cluster_texts, drop_duplicates
from deadpan.features.threads import Thread
from helpers import make_threads

POST = "Lovely, I was worried that I might get to work on time for once in my whole life"


def test_duplicates_conflicts_and_overlap_are_reported():
    train = [
        Thread("first", POST, ("late",), True),
        Thread("exact", POST, ("late",), True),
        Thread("near", POST.upper() + "s!", ("Late.",), True),
        Thread("conflict", POST, ("late",), False),
        Thread("elsewhere", POST, ("another conversation",), True),
        Thread("empty-1", "", (), True),
        Thread("empty-2", "...", (), True),
    ]
    test = [Thread("t1", POST, ("late",)), Thread("t2", POST, ("late",)), Thread("t3", "new")]
    corpus, report = drop_duplicates(Corpus(train, test))
    assert [row.id for row in corpus.train] == [
        "first",
        "conflict",
        "elsewhere",
        "empty-1",
        "empty-2",
    ]
    assert corpus.test == test
    assert report == {
        "removed": [
            {"id": "exact", "repeats": "first", "exact": True},
            {"id": "near", "repeats": "first", "exact": False},
        ],
        "conflicting_labels": [["first", "conflict"]],
        "test_responses_in_train": ["t1", "t2"],
    }


def test_near_copies_are_found_among_many_texts_and_nothing_else_is():
    texts = [" ".join([t.response, *t.context, t.id * 9]) * 2 for t in make_threads(500)]
    clusters = cluster_texts(texts + [text + " x" for text in texts])
    assert clusters.tolist() == [*range(500), *range(500)]
