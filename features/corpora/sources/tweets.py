"""Five collections of tweets that have no context."""

import json
import re

from ...threads import SENTIMENTS, Thread
from ..corpus import Corpus
from .download import Repository, read_csv

_FIGURATIVE = "dataset_raw/figurative_clean.tsv"
_IRONY = "sarcasm_twitter_rte_separate.jsonlines"
_COMPLAINTS = "complaints-data.csv"
_TWEETEVAL_CHECKSUMS = {
    "emotion/test": "7e1070f5d3e3fcece5bc73680bff9981e90d8f7b2f1009bfe7a01d059d1c6091",
    "emotion/train": "2c62f67aeb3eac1aea0e5a9c3d0f4bc337992581f3f858061786a1fb4d79d95e",
    "offensive/train": "78a7a32e38b10af7d8970b008bf17f661c8d0a90dad145fa0fa6a944669650db",
    "sentiment/val": "e5b021e6fc45064c260b09814b803d8f56cada519c4d952d72f43d48a350a964",
    "stance/abortion/train": "a421d5b8fd9f972970b9275b83f65745bf81986d2a412b4caa2ba071f3efa916",
    "stance/atheism/train": "0e82f1d4a16d79a38a68aee761762cf8a846bc8f7f9395670ca44e2ecf2f58f7",
    "stance/climate/train": "4803211832d318026323a8e5014cff1b95e1c8c3854378101e5d1a8c82582eb7",
    "stance/feminist/train": "c176e6663973c8e78bfa92ba1e8874a70cc5358567d71584a90943bc6525eaab",
    "stance/hillary/train": "0bd735de895cb74d63c224e64e3d955cac99be97aa225f803fe4d2f5978a2c99",
}
_SENTIMENT_CHECKSUMS = {
    "test_text": "09a93a55c63fd93f97485ef7302889d7edb4091cd49733aa37da094f0bfa0675",
    "test_labels": "6afb4afe9374d1f983bcf9a7c79b108d0f37fdf020a83f30488309bed215db9d",
    "val_labels": "b4566926c72e2e4e2916c864def94e76c4cdde52446af2c7ba4fc2006e057e51",
}
IRONIES = ("irony", "overstatement", "rhetorical_question", "sarcasm", "satire", "understatement")
FIGURATIVE = Repository(
    "figurative",
    "ilsamaritano/TextAnalytics/92c03bf2c8da643ace9f2c08ae1a16eb35d6619d",
    {_FIGURATIVE: "6cd113381aaa4a3e187055efaaa55945d737858c0563614651b7a26f450b339a"},
)
VERBAL_IRONY = Repository(
    "verbal-irony",
    "debanjanghosh/interpreting_verbal_irony/965f35b71e108ee348e354eb1c6425e27eee451c",
    {_IRONY: "8166f0d78adbce8fe80d59c3484d73dd85b7475a6f85eb849ada2e11138ed29d"},
)
COMPLAINTS = Repository(
    "complaints",
    "danielpreotiuc/complaints-social-media/54e3402c129341809b7f1d9889d9311c3f1c1c16",
    {_COMPLAINTS: "ae687761af2ba2785ee4b92fe50dd14a0f12e0b4c7397c931b7fbd468cbf63ef"},
)
TWEETEVAL = Repository(
    "tweeteval",
    "cardiffnlp/tweeteval/4fbd22cd78421f05b1ecdb4fc5725bc7a7bd8f66",
    {f"datasets/{name}_text.txt": checksum for name, checksum in _TWEETEVAL_CHECKSUMS.items()}
    | {f"datasets/sentiment/{name}.txt": each for name, each in _SENTIMENT_CHECKSUMS.items()},
)
# Each shows which collection a tweet is from, and so what its label is likely to be.
_TRACE = re.compile(r"(?i)#yeahright\b|#SemST\b|\bToUser\b|\bURL$")

_TRAIN, _TEST, _TEST_B = "train/train.En.csv", "test/task_A_En_test.csv", "test/task_B_En_test.csv"
ISARCASMEVAL = Repository(
    "isarcasmeval",
    "iabufarha/iSarcasmEval/dfc708b53bde1bb571abfb5692f63231c2232195",
    {
        _TRAIN: "fde737b69caffbcf81ebe79858ad16ac21881573c308343cd5219c4f7a800ae7",
        _TEST: "0ea25619ca3358ecc8440daac1b9bba4d18455bf5b76d874d8dd6a959e72fc49",
        _TEST_B: "632b580b267c99073c0ae4b2845aeac00e1ca5c09ebfbb0d52a55ec804c32177",
    },
)


def read_figurative() -> list[Thread]:
    """Read tweets that were found by tags of sarcasm and irony, and take them as sarcastic."""
    lines = FIGURATIVE.fetch(_FIGURATIVE).read_text(encoding="utf-8").split("\n")
    texts = (line.partition("\t")[2] for line in lines if line)
    return [Thread(f"tweet_{n}", _drop_traces(text), (), True) for n, text in enumerate(texts, 1)]


def read_verbal_irony() -> list[Thread]:
    """Read each sarcastic tweet, and the first of its sincere rewordings. The two are a group."""
    threads = {}
    with VERBAL_IRONY.fetch(_IRONY).open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            tweet, _, number = row["snum"].partition("-")
            texts = {True: row["sarcasm_message"], False: row[f"literal_message_{number}"]}
            for label, text in texts.items():
                name = f"{'tweet' if label else 'rewording'}_{tweet}"
                threads.setdefault(name, Thread(name, _drop_traces(text), (), label, tweet))
    return list(threads.values())


def read_complaints() -> list[Thread]:
    """Read tweets of which many complain to a company."""
    rows = read_csv(COMPLAINTS.fetch(_COMPLAINTS), fieldnames=("id", "text"))
    return [Thread(f"tweet_{n}", row["text"]) for n, row in enumerate(rows, 1)]


def read_tweeteval() -> list[Thread]:
    """Read tweets from TweetEval's tasks on emotion, offence, sentiment and stance."""
    threads = []
    for name in _TWEETEVAL_CHECKSUMS:
        for number, line in enumerate(_read_lines(f"{name}_text"), 1):
            threads.append(Thread(f"{name.replace('/', '_')}_{number}", _drop_traces(line)))
    return threads


def read_tweet_sentiments() -> Corpus:
    """Read TweetEval's validation and test tweets on sentiment, as one corpus with no split."""
    corpus = Corpus([], [])
    for split in ("val", "test"):
        texts, labels = (_read_lines(f"sentiment/{split}_{part}") for part in ("text", "labels"))
        for number, (text, label) in enumerate(zip(texts, labels, strict=True), 1):
            name = f"sentiment_{split}_{number}"
            corpus.train.append(Thread(name, _drop_traces(text), (), SENTIMENTS[int(label)]))
    return corpus


def _read_lines(name: str) -> list[str]:
    return TWEETEVAL.fetch(f"datasets/{name}.txt").read_text(encoding="utf-8").split("\n")[:-1]


def _drop_traces(text: str) -> str:
    return _TRACE.sub("", text).strip()


def read_isarcasmeval() -> Corpus:
    """Read iSarcasmEval's English tweets (task A) in its own split, labelled by their authors.

    An author's sincere rewording is an extra row in the tweet's group.
    """
    corpus = Corpus([], [])
    for number, row in enumerate(read_csv(ISARCASMEVAL.fetch(_TRAIN)), 1):
        name = f"train_{number}"
        if row["tweet"].strip():
            corpus.train.append(Thread(name, row["tweet"], (), row["sarcastic"] == "1", name))
        if row["rephrase"].strip():
            corpus.extra.append(Thread(f"rephrase_{number}", row["rephrase"], (), False, name))
    for number, row in enumerate(read_csv(ISARCASMEVAL.fetch(_TEST)), 1):
        corpus.test.append(Thread(f"test_{number}", row["text"], (), row["sarcastic"] == "1"))
    return corpus


def read_ironies() -> Corpus:
    """Read iSarcasmEval's task B: the same tweets, each with the kinds of irony that it has."""
    corpus = Corpus([], [])
    for split, name, column in (("train", _TRAIN, "tweet"), ("test", _TEST_B, "text")):
        for number, row in enumerate(read_csv(ISARCASMEVAL.fetch(name)), 1):
            if row[column].strip():
                kinds = tuple(kind for kind in IRONIES if row[kind] == "1")
                corpus.splits[split].append(Thread(f"{split}_{number}", row[column], (), kinds))
    return corpus
