import pytest

from deadpan.features.corpora.assembly import read_corpus
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.corpora.parts import CorpusParams
from deadpan.features.threads import Thread
from deadpan.pipeline.training.splits.assignment import warn_of_crossing
from helpers import make_threads, write_posts

POSTS = """\
text,label,set,who
the very same words,1,Train,ann
the very same words,0,dev,bo
other words,1,TEST,bo
"""


@pytest.fixture
def params(tmp_path):
    (tmp_path / "posts.csv").write_text(POSTS)
    reading = {"fold_column": "set", "group_column": "who"}
    return CorpusParams(name="files", train=str(tmp_path / "posts.csv"), reading=reading)


def test_a_published_split_gives_the_test_rows_and_leaves_the_folds_open(params):
    corpus = read_corpus(params)
    assert [(row.id, row.fold) for row in corpus.train] == [("1", None), ("2", None)]
    assert [row.id for row in corpus.test] == ["3"]
    with pytest.raises(ValueError, match="in one way"):
        read_corpus(params.model_copy(update={"test": params.train}))


def test_texts_and_test_rows_that_cross_the_users_groups_are_counted(params, caplog):
    warn_of_crossing(read_corpus(params).threads, 2, params)
    assert "2 rows share a response or a turn" in caplog.text
    assert "1 test rows are of a group" in caplog.text


def test_a_saved_corpus_keeps_every_field(tmp_path):
    features = (("n", 0.0), ("c", "x"), ("e", None))
    row = Thread("1", "a", ("b",), False, "g", "0", (("s", ""),), features, "part")
    corpus = Corpus([row], [Thread("1", "c")], [row], corrections={("test", "1"): False})
    corpus.save(tmp_path / "rows.jsonl")
    assert Corpus.load(tmp_path / "rows.jsonl") == corpus


def read(tmp_path, **part):
    train = write_posts(tmp_path / "train.csv", make_threads(100, share=0.2))
    test = write_posts(tmp_path / "test.csv", make_threads(30, seed=1))
    part |= {"train": str(train), "test": str(test)}
    return read_corpus(CorpusParams(name="parts", parts={"mine": part}))


def test_a_higher_max_rows_only_adds_rows_and_keeps_their_order(tmp_path):
    few, more, whole = (read(tmp_path, max_rows=n).train for n in (10, 40, 500))
    assert (len(few), len(more), len(whole)) == (10, 40, 100)
    assert few == [row for row in more if row in few] != whole[:10]
    assert more == [row for row in whole if row in more]


def test_a_balanced_part_keeps_both_labels_for_as_long_as_it_can(tmp_path):
    n_sarcastic = sum(row.label for row in read(tmp_path).train)
    assert sum(row.label for row in read(tmp_path, max_rows=20, balance=True).train) == 10
    assert sum(row.label for row in read(tmp_path, max_rows=80, balance=True).train) == n_sarcastic


def test_max_test_rows_caps_the_test_rows_alone(tmp_path):
    corpus = read(tmp_path, max_test_rows=7)
    assert (len(corpus.train), len(corpus.test)) == (100, 7)
    assert read(tmp_path, max_test_rows=0).test == []
