import json
import random
import shutil
from contextlib import chdir
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from deadpan.features import DeadpanError
from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.threads import SENTIMENTS, Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.params import PRESETS, Params, SentimentParams, read_yaml
from deadpan.pipeline.prediction.folder import read_detector
from deadpan.pipeline.prediction.manifest import hash_posts
from deadpan.pipeline.prediction.predictor import Predictor
from deadpan.pipeline.prediction.sentiment import decide_sentiments, pool_sentences
from deadpan.pipeline.training import sentiment_fitting as step
from deadpan.stages.serving.jobs import Job, predict_jobs
from deadpan.stages.serving.schema import Question
from helpers import (
    FILLER,
    edit_params,
    make_threads,
    make_workspace,
    read_csv,
    refuse,
    run_stages,
    succeed,
)

CUES = dict(zip(SENTIMENTS, ("sorry", "tomorrow", "thanks"), strict=True))
FIELDS = ("sentiment", "literal_sentiment", "sentiment_score")


def make_opinions(n, seed):
    rng, threads = random.Random(seed), []
    for number in range(n):
        label = SENTIMENTS[number % 3]
        words = [*[CUES[label]] * 3, *rng.choices(FILLER, k=2)]
        threads.append(Thread(str(number), " ".join(rng.sample(words, len(words))), (), label))
    return threads


POSTS = [row.response for row in make_opinions(12, seed=9)]


@pytest.fixture(scope="module")
def outputs(encoders, tmp_path_factory):
    """What the stages make when the params ask for sentiment, with made-up corpora."""
    folder = tmp_path_factory.mktemp("sentiment")
    corpora = {
        "tweeteval-sentiment": Corpus(make_opinions(150, seed=1), []),
        "goemotions-sentiment": Corpus(make_opinions(150, seed=2), []),
        "isarcasmeval": Corpus([], make_threads(10, share=1)),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEADPAN_CACHE", str(folder / "cache"))
        for name, corpus in corpora.items():
            patch.setitem(CORPORA, name, replace(CORPORA[name], read=lambda c=corpus: c))
        threads = [replace(row, context=()) for row in make_threads(60)]
        make_workspace(folder, encoders["roberta"], threads, heads=["probe"])
        with edit_params(folder) as params:
            params["states"]["tiny"]["precision"] = "float32"
            params["sentiment"] = {"tweets": 100, "comments": 120}
        return run_stages(folder)


@pytest.fixture(scope="module")
def detector(outputs):
    return Detector.load(outputs / "detector")


def test_the_pipeline_learns_the_sentiment_and_scores_it_on_the_card(outputs, detector):
    rows = detector.predict_rows(POSTS, sentiment=True)
    assert [row["literal_sentiment"] for row in rows] == list(SENTIMENTS) * 4
    card = (outputs / "detector/README.md").read_text().partition("## Sentiment")[2]
    assert "| CC BY 4.0 | 120 |" in card
    assert "Of the 10 sarcastic tweets" in card
    assert not set(FIELDS) & set(detector.predict_rows(POSTS)[0])


def test_a_change_to_the_section_reruns_only_the_last_stage(outputs, tmp_path):
    folder = shutil.copytree(outputs.parent, tmp_path / "copy")

    def link():
        with chdir(folder):
            succeed("stage", "link")
        return {path: path.read_text() for path in folder.glob("outputs/fingerprints/**/*.json")}

    before = link()
    with edit_params(folder) as params:
        params["sentiment"]["tweets"] = 101
    assert [path.stem for path, text in link().items() if text != before[path]] == ["evaluate"]


def test_sarcasm_moves_a_share_of_the_positive_to_the_negative(outputs, detector):
    predictor, texts = (
        Predictor(outputs / "detector", "cpu", {}),
        [*POSTS, "Thanks thanks thanks /s"],
    )
    (found,) = predictor.predict([[Thread("", text) for text in texts]], with_vectors=True)
    model, rows = predictor.manifest.sentiment, detector.predict_rows(texts, sentiment=True)
    odds = np.exp(found.vectors @ np.transpose(model.weights) + model.biases)
    negative, _, positive = odds.T / odds.sum(axis=1)
    moved = positive * np.array([row["probability"] for row in rows]) ** model.power
    expected = (positive - moved) - (negative + moved)
    np.testing.assert_allclose([row["sentiment_score"] for row in rows], expected, atol=1e-6)
    assert (rows[-1]["literal_sentiment"], rows[-1]["sentiment"]) == ("positive", "negative")


def test_the_command_the_server_and_an_export_give_pythons_rows(outputs, detector, tmp_path):
    texts, folder = [*POSTS, ""], outputs / "detector"
    posts = [{"text": text, "sentiment": "mine"} for text in texts]
    (path := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, posts)))
    rows = detector.predict_rows(posts, sentiment=True)
    assert [rows[-1][name] for name in (*FIELDS, "input_sentiment")] == [None, None, None, "mine"]
    printed = succeed("predict", path, "--model", folder, "--sentiment")
    assert list(map(json.loads, printed.splitlines())) == rows

    flags = ["--sentiment", "--output-format", "csv", "--parts", tmp_path / "parts"]
    for _ in range(2):
        succeed("predict", path, "--model", folder, *flags)
        table = read_csv(tmp_path / "parts/part-000000.csv")
        assert [row["sentiment"] or None for row in table] == [row["sentiment"] for row in rows]

    predictor = Predictor(folder, "cpu", {})
    job = Job.read(Question(posts=texts, sentiment=True), predictor.manifest)
    succeed("export", tmp_path / "export", "--model", folder, "--precision", "float32")
    exported = Detector.load(tmp_path / "export").predict_rows(texts, sentiment=True)
    for others in (*predict_jobs(predictor, [job]), exported):
        for name in FIELDS:
            found = [row[name] for row in others]
            assert found == pytest.approx([row[name] for row in rows], abs=2e-3)


def test_a_summary_of_posts_has_the_sentiment_of_their_predictions(outputs, tmp_path):
    (posts := tmp_path / "posts.csv").write_text("\n".join(["text", *POSTS]))
    model = ["--model", outputs / "detector"]
    succeed("predict", posts, *model, "--sentiment", "-o", tmp_path / "predicted.csv")
    fresh, read = (
        json.loads(succeed("estimate", f, *model)) for f in (posts, tmp_path / "predicted.csv")
    )
    assert fresh["literal_positive"] == pytest.approx(1 / 3, abs=1e-3)
    for name in ("literal_negative", "positive", "sentiment_score"):
        assert fresh[name] == pytest.approx(read[name], abs=1e-3)


def test_a_long_post_is_read_to_its_end(detector):
    start = " ".join(f"Tomorrow {word} tomorrow tomorrow {word}." for word in FILLER[:14])
    for sentiment, cue in CUES.items():
        text = " ".join([start, *(f"{cue.title()} {w} {cue} {cue} {w}." for w in FILLER[:5])])
        (row,) = detector.predict_rows([text], sentiment=True)
        assert row["literal_sentiment"] == sentiment


def test_asking_for_sentences_changes_no_sentiment(detector):
    text = "Sorry sorry bak. Thanks thanks pan."
    plain, split = (detector.predict_rows(text, sentiment=True, sentences=s) for s in (False, True))
    assert plain[0]["sentiment_score"] == split[0]["sentiment_score"]


def test_sentences_agreeing_add_up_and_opposed_ones_cancel():
    praise, fact = [0.2, 0.2, 0.6], [0.0, 1.0, 0.0]
    np.testing.assert_allclose(pool_sentences(np.array([praise, fact])), praise, atol=1e-6)
    # Odds of 3 to 1, four times over, give 3 ** (4 / sqrt(4)).
    np.testing.assert_allclose(pool_sentences(np.array([praise] * 4)), [0.08, 0.2, 0.72])
    mixed = pool_sentences(np.array([praise, praise[::-1]]))
    np.testing.assert_allclose(mixed, [0.4, 0.2, 0.4])
    assert decide_sentiments(np.array([mixed, praise, praise[::-1]])).tolist() == [1, 2, 0]


def test_an_adapted_detector_keeps_it(detector):
    threads = make_threads(80, seed=3)
    adapted = detector.adapt([t.response for t in threads], [not t.label for t in threads])
    assert adapted.scores["adapted"]
    rows = adapted.predict_rows(POSTS, sentiment=True)
    assert [row["literal_sentiment"] for row in rows] == list(SENTIMENTS) * 4


def test_a_detector_without_it_says_so():
    assert "without sentiment" in refuse(
        "predict", "--text", "a", "--model", "small-1", "--sentiment"
    )
    with pytest.raises(DeadpanError, match="without sentiment"):
        Job.read(
            Question(posts=["a"], sentiment=True),
            read_detector(PRESETS.parent / "small-1").manifest,
        )
    with pytest.raises(DeadpanError, match="without sentiment"):
        Detector.load("small-1").predict_rows(["a"], sentiment=True)


def test_it_learns_from_no_post_that_the_detector_learned_from(outputs, monkeypatch):
    rows = [Thread(str(n), f"post {n}", (), SENTIMENTS[n % 3]) for n in range(300)]
    for name in ("tweeteval-sentiment", "goemotions-sentiment"):
        monkeypatch.setitem(CORPORA, name, replace(CORPORA[name], read=lambda: Corpus(rows, [])))
    manifest, learned = read_detector(outputs / "detector").manifest, rows[::4]
    manifest = manifest.model_copy(update={"learned": tuple(hash_posts(manifest, learned))})
    posts = step.read_posts(SentimentParams(tweets=100, comments=120), manifest).values()
    assert list(map(len, posts)) == [100, 120]
    assert set(learned).isdisjoint(row for drawn in posts for row in drawn)


def test_the_stored_weights_give_scikit_learns_answers(monkeypatch):
    monkeypatch.setattr(step, "_PENALTIES", (0.5,))
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    vectors = (rng.normal(size=(90, 4)) + np.eye(4)[labels]) * [1, 30, 0.01, 1] + [0, 5, 900, 0]
    model, _ = step.fit_sentiment(step.Examples(labels, labels, vectors, np.zeros(90)), 0.07, 0)
    standard = (vectors - vectors.mean(axis=0)) / vectors.std(axis=0)
    expected = LogisticRegression(C=0.5).fit(standard, labels).predict_proba(standard)
    np.testing.assert_allclose(model.read(vectors), expected, atol=0.01)


def test_the_correction_is_the_strongest_that_spares_the_praise():
    praise, sarcasm = np.tile([0.0, 0.0, 1.0], (10, 1)), np.array([0.9, 0.7, *[0.1] * 8])
    # A post turns while its probability to the power is over a half: 0.7 ** 1.94, 0.9 ** 6.58.
    assert [step.choose_power(praise, sarcasm, most) for most in (0.2, 0.1, 0.05)] == [1, 2, 6.6]
    with pytest.raises(DeadpanError, match="turned_at_most"):
        step.choose_power(praise, np.full(10, 0.99), 0.1)


def test_only_a_detector_of_sarcasm_may_ask_for_it():
    values = read_yaml(PRESETS / "fast.yaml") | {"sentiment": {"tweets": 100}}
    values["corpus"]["label_names"] = ["praise", "complaint"]
    with pytest.raises(DeadpanError, match="sentiment needs a detector of sarcasm"):
        Params.parse(values, "params")
