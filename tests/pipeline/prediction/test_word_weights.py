"""Words' weights, against a detector's own probabilities for shortened posts."""

import json
import random
import sys

import numpy as np
import pytest
from pages import copy_detector
from scipy.special import logit

from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.params import LongPosts, PredictParams
from deadpan.pipeline.prediction.predictor import Predictor
from deadpan.pipeline.prediction.word_weights import MAX_LETTERS, MAX_RUNS
from deadpan.stages.cli import main
from helpers import FILLER, SARCASTIC, SINCERE, deadpan, make_threads, read_csv, succeed


@pytest.fixture(scope="module")
def folder(workspace):
    return workspace / "outputs/detector"


@pytest.fixture(scope="module")
def detector(folder):
    return Detector.load(folder)


def test_a_weight_is_the_log_odds_that_are_lost_without_the_word_as_typed(detector):
    words, context = ["@Sam", "GREAT,", "isn't", "#BakDem", "🙄", "sorry"], ["bak dem fin"]
    post = {"text": "  @Sam GREAT,\tisn't  #BakDem\n🙄 sorry ", "context": context}
    (pairs,) = detector.explain_words([post])
    shorter = [{"text": " ".join(words[:n] + words[n + 1 :]), "context": context} for n in range(6)]
    expected = logit(detector.predict_proba([post])) - logit(detector.predict_proba(shorter))
    assert [word for word, _ in pairs] == words
    assert [weight for _, weight in pairs] == pytest.approx(expected, abs=0.01)
    assert pairs[0][1] == pytest.approx(0, abs=1e-4)


def test_the_word_that_gives_the_label_away_weighs_most(detector):
    posts = [{"text": t.response, "context": t.context} for t in make_threads(40, seed=5)]
    pairs = [pair for post in detector.explain_words(posts) for pair in post]
    towards, away, rest = (
        np.mean([weight for word, weight in pairs if word in words])
        for words in (SARCASTIC, SINCERE, FILLER)
    )
    assert towards > 2 * abs(rest)
    assert away < -2 * abs(rest)


def test_posts_of_no_word_or_one_are_explained(detector):
    assert detector.explain_words([]) == []
    empty, single = detector.explain_words([" ", "great"])
    (both,) = detector._predictor.predict([[Thread("1", ""), Thread("2", "great")]])
    lost = np.diff(both.logits)[0]
    assert (empty, single) == ([], [("great", pytest.approx(lost, abs=0.01))])


def test_a_long_post_costs_a_bounded_number_of_short_verdicts(detector, monkeypatch, caplog):
    asked, predict = [], Predictor.predict

    def record(self, chunks, **options):
        asked.extend(thread for chunk in chunks for thread in chunk)
        return predict(self, chunks, **options)

    monkeypatch.setattr(Predictor, "predict", record)
    words = random.Random(0).choices(FILLER, k=5000)
    (pairs,) = detector.explain_words([{"text": " ".join(words), "context": ["bak " * 5000] * 3}])
    assert [word for word, _ in pairs] == words
    assert len(set(asked)) == MAX_RUNS + 3
    sizes = sorted(len(thread.response) + sum(map(len, thread.context)) for thread in set(asked))
    assert sizes[-3] <= 2 * MAX_LETTERS
    assert pairs[0][1] == pairs[1][1] != 0
    assert {weight for _, weight in pairs[MAX_LETTERS // 4 :]} == {0}
    assert "lose their end" not in caplog.text


def test_in_a_long_post_no_run_crosses_a_sentence_or_takes_its_stop(folder, tmp_path, monkeypatch):
    judging = PredictParams(long_posts=LongPosts())
    detector = Detector.load(copy_detector(folder, tmp_path / "long", judging=judging))
    draw = random.Random(0)
    sentences = [" ".join(draw.choices(FILLER, k=13)).capitalize() + "." for _ in range(11)]
    post, asked, predict = " ".join(sentences), [], Predictor.predict

    def record(self, chunks, **options):
        asked.extend(thread.response for chunk in chunks for thread in chunk)
        return predict(self, chunks, **options)

    monkeypatch.setattr(Predictor, "predict", record)
    (pairs,) = detector.explain_words([post])
    assert [word for word, _ in pairs] == post.split()
    trials = [text for text in asked if text != post]
    assert len(trials) == MAX_RUNS
    for shorter in trials:
        assert sum(sentence not in shorter for sentence in sentences) == 1
        is_one_gone = len(shorter.split()) == 10 * 13
        assert shorter.count(".") == 11 - is_one_gone


def test_the_flag_adds_two_columns_and_changes_no_other(detector, folder, tmp_path):
    path = tmp_path / "posts.jsonl"
    posts = [{"text": t.response, "context": t.context, "words": 3} for t in make_threads(12)]
    path.write_text("\n".join(map(json.dumps, posts)))
    plain, worded = (
        [json.loads(line) for line in succeed("predict", path, "--model", folder, *f).splitlines()]
        for f in ([], ["--words"])
    )
    assert [row["probability"] for row in worded] == [row["probability"] for row in plain]
    assert (plain[0]["words"], worded[0]["input_words"]) == (3, 3)
    alone = detector.predict_proba([post["text"] for post in posts])
    assert [row["probability_without_context"] for row in worded] == pytest.approx(alone, abs=2e-3)
    for row, pairs in zip(worded, detector.explain_words(posts), strict=True):
        assert row["words"] == [[word, pytest.approx(weight, abs=1e-3)] for word, weight in pairs]
    succeed("predict", path, "--model", folder, "--words", "--explain", "-o", tmp_path / "out.csv")
    cells = [json.loads(row["words"]) for row in read_csv(tmp_path / "out.csv")]
    assert cells == [row["words"] for row in worded]


def test_a_terminal_gets_colours_but_none_of_a_posts_escapes(folder, capsys, monkeypatch):
    command = ["predict", "--model", str(folder), "--words", "--context", "bak dem"]
    command += ["--text", "bak great dem \x1b[2J"]
    weights = dict(json.loads(deadpan(*command)[1])["words"])
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert main(command) == 0
    coloured = capsys.readouterr().out
    assert "48;5;208mgreat\x1b[0m" in coloured
    assert "\x1b[2J" not in coloured
    monkeypatch.setenv("NO_COLOR", "1")
    assert main(command) == 0
    plain = capsys.readouterr().out
    assert "\x1b" not in plain
    assert "without the context" in plain
    assert f"great {weights['great']:+.2f}" in plain
