import hashlib
import json
import shutil
import threading
from collections import Counter
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from typing import get_args

import pytest

from deadpan.features.corpora.assembly import read_corpus
from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.corpora.parts import CorpusParams, NamedCorpus
from deadpan.features.corpora.sources import (
    download,
    figlang,
    forums,
    graded,
    lewidi,
    tweets,
)
from deadpan.features.storage import cache_folder
from deadpan.features.threads import Thread


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A made-up corpus in FigLang's layout, served on loopback in place of the real one."""
    root = tmp_path / "mirror"
    folder = root / figlang.REPOSITORY.commit
    (folder / "reddit").mkdir(parents=True)
    for part in ("training", "testing"):
        content = json.dumps({"label": "SARCASM", "response": part, "context": ["a"]}).encode()
        name = f"reddit/sarcasm_detection_shared_task_reddit_{part}.jsonl"
        (folder / name).write_bytes(content)
        monkeypatch.setitem(figlang.REPOSITORY.checksums, name, hashlib.sha256(content).hexdigest())
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(download, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_figlang_is_downloaded_once(mirror):
    for _ in range(2):
        corpus = read_corpus(CorpusParams(name="figlang-reddit"))
        assert corpus.train == [Thread("reddit_train_1", "training", ("a",), True)]
        shutil.rmtree(mirror, ignore_errors=True)


@pytest.mark.parametrize("fault", ["SHA-256 is wrong", "404"])
def test_a_failed_download_names_the_way_out(mirror, fault):
    for path in mirror.rglob("*.jsonl"):
        path.unlink() if fault == "404" else path.write_text("tampered")
    with pytest.raises(ValueError, match=f"{fault}.*\n.*DEADPAN_CORPUS_DIR"):
        read_corpus(CorpusParams(name="figlang-reddit"))
    assert not [path for path in cache_folder().rglob("*") if path.is_file()]


def test_a_corpus_folder_is_read_and_checked(mirror, monkeypatch):
    monkeypatch.setenv("DEADPAN_CORPUS_DIR", str(mirror))
    assert read_corpus(CorpusParams(name="figlang-reddit")).test[0].response == "testing"
    assert not cache_folder().exists()
    next(Path(mirror).rglob("*training.jsonl")).write_text("tampered")
    with pytest.raises(ValueError, match="has the wrong SHA-256"):
        read_corpus(CorpusParams(name="figlang-reddit"))


@pytest.fixture
def stock(tmp_path, monkeypatch):
    """Put made-up files in the place of a repository's, in a folder of several corpora."""
    monkeypatch.setenv("DEADPAN_CORPUS_DIR", str(tmp_path))

    def put(repository, files):
        for name, text in files.items():
            path = tmp_path / repository.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
            checksum = hashlib.sha256(text.encode()).hexdigest()
            monkeypatch.setitem(repository.checksums, name, checksum)

    return put


def test_params_can_name_every_entry_of_the_table():
    assert list(CORPORA) == list(get_args(NamedCorpus))


def test_sarc_holds_out_whole_posts(stock):
    rows = [f'p{n // 2}\ttitle {n // 2}\t"a ""reply"" {n}"\t{n % 2}' for n in range(60)]
    stock(forums.SARC, {"data/test.csv": "\n".join(["post_id\tpost\treply\tsarcasm", *rows])})
    corpus = read_corpus(CorpusParams(name="sarc"))
    assert corpus.test and len(corpus.threads) == 60
    assert not {row.group for row in corpus.train} & {row.group for row in corpus.test}
    assert Thread("reply_2", 'a "reply" 1', ("title 0",), True, "p0") in corpus.threads


def test_only_civil_ironic_and_mocking_comments_have_a_label(stock):
    kinds = ["None", "Irony", "Mocking", "Impatience"]
    rows = [f"{n},7,{n},{kind},text {n}" for n, kind in enumerate(kinds)]
    content = "\n".join(["id,issue_id,comment_id,tbdf,comment_body", *rows])
    stock(forums.GITHUB, {"dataset/annotated_comment_level.csv": content})
    corpus = read_corpus(CorpusParams(name="github-comments"))
    assert [row.label for row in corpus.threads] == [False, True, True]


def test_an_ironic_tweet_is_grouped_with_one_rewording_and_loses_its_placeholder(stock):
    rows = [
        {"snum": f"9-{n}", "sarcasm_message": "ToUser so fun", f"literal_message_{n}": f"dull {n}"}
        for n in (1, 2)
    ]
    content = "\n".join(map(json.dumps, rows))
    stock(tweets.VERBAL_IRONY, {"sarcasm_twitter_rte_separate.jsonlines": content})
    found = read_corpus(CorpusParams(name="verbal-irony")).train
    expected = [("so fun", True, "9"), ("dull 1", False, "9")]
    assert [(row.response, row.label, row.group) for row in found] == expected


def test_a_rewording_is_an_extra_row_in_its_tweets_group(stock):
    train = ',tweet,sarcastic,rephrase\n0,"so\nfun",1,dull\n1,,0,\n2,a cat,0,\n'
    files = {"train/train.En.csv": train, "test/task_A_En_test.csv": "text,sarcastic\nyay,1\n"}
    stock(tweets.ISARCASMEVAL, files)
    corpus = read_corpus(CorpusParams(name="isarcasmeval"))
    assert [(t.response, t.label) for t in corpus.train] == [("so\nfun", True), ("a cat", False)]
    assert corpus.extra == [Thread("rephrase_1", "dull", (), False, corpus.train[0].group)]
    assert corpus.test == [Thread("test_1", "yay", (), True)]


@pytest.mark.parametrize(
    ("name", "task", "fields", "tie", "above", "grade"),
    [
        ("csc", "CSC", ("context", "response"), "16", "35", 3 / 5),
        ("multipico", "MP", ("post", "reply"), "01", "011", 2 / 3),
    ],
)
def test_ratings_above_the_midpoint_are_sarcastic(stock, name, task, fields, tie, above, grade):
    def item(ratings, lang="en"):
        text = dict(zip(fields, ("the scene", ratings), strict=True))
        return {"text": text, "annotations": dict(enumerate(ratings)), "lang": lang}

    parts = {"dev": {1: item(tie), 2: item(above, "fr")}, "test": {1: item(above)}}
    files = {f"LeWiDi_3-2025/{task}/{task}_{p}.json": json.dumps(v) for p, v in parts.items()}
    stock(lewidi.REPOSITORY, files)
    assert read_corpus(CorpusParams(name=name)).threads == [
        Thread("dev_1", tie, ("the scene",), False, "the scene", grade=0.5),
        Thread("test_1", above, ("the scene",), True, "the scene", grade=grade),
    ]


def test_goemotions_loses_its_marks_and_its_tagged_comments(stock):
    dev = "".join(f"[NAME] is [RELIGION]\t27\tid{n}\n" for n in range(30))
    test = 'sure /s\t1\ta\nsure **/S**\t1\tb\n"he/she said ""3mb/s"""\t1\tc\n'
    stock(forums.GOEMOTIONS, {"data/original/dev.tsv": dev, "data/original/test.tsv": test})
    corpus = read_corpus(CorpusParams(name="goemotions"))
    assert corpus.test == [Thread("c", 'he/she said "3mb/s"', (), False)]
    assert not any("[" in row.response or row.label for row in corpus.train)
    assert len({row.response.split()[0] for row in corpus.train}) > 15


def test_a_comment_has_a_sentiment_only_where_its_emotions_agree(stock):
    emotions = {"joy, love": "17,18", "anger": "2", "neutral": "27", "both": "2,17", "awe": "26"}
    lines = "".join(f"{text}\t{ids}\tid{n}\n" for n, (text, ids) in enumerate(emotions.items()))
    stock(forums.GOEMOTIONS, {"data/original/train.tsv": lines})
    found = {row.response: row.label for row in CORPORA["goemotions-sentiment"].read().train}
    assert found == {"joy, love": "positive", "anger": "negative", "neutral": "neutral"}


def test_every_contrast_pair_has_both_labels_and_every_row_its_own_id():
    rows = read_corpus(CorpusParams(name="contrast")).train
    assert len({row.id for row in rows}) == len(rows) > 1000
    assert set(Counter(group for group, _ in {(t.group, t.label) for t in rows}).values()) == {2}


def test_the_teachers_grades_reach_the_training_rows_and_turns_that_it_read(stock, monkeypatch):
    row = json.dumps({"label": "SARCASM", "response": "c", "context": ["title", "a", "b"]})
    name = "reddit/sarcasm_detection_shared_task_reddit_{}.jsonl"
    stock(figlang.REPOSITORY, {name.format(part): row for part in ("training", "testing")})
    read = {Thread("", "c", ("b",)): 0.25, Thread("", "a", ("title",)): 0.75}
    grades = {graded.hash_post(post): grade for post, grade in read.items()}
    monkeypatch.setattr(graded, "_read_grades", lambda: grades)
    parts = {"figlang-reddit": {"teacher": 0.5}, "reddit-turns": {}}
    corpus = read_corpus(CorpusParams(name="parts", parts=parts))
    found = [(row.response, row.context[-1], row.label, row.grade) for row in corpus.train]
    assert found == [("c", "b", True, 0.25), ("a", "title", True, 0.75)]
    assert corpus.test[0].grade is None


def test_a_teacher_is_refused_for_rows_that_it_never_graded():
    with pytest.raises(ValueError, match="the teacher graded none of its rows"):
        read_corpus(CorpusParams(name="parts", parts={"sample": {"teacher": 0.5}}))
