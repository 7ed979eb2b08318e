import pytest

from deadpan.features.corpora.assembly import read_corpus
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.corpora.options import CorpusParams
from deadpan.features.threads import Thread
from deadpan.pipeline.training.splits.assignment import warn_of_crossing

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
