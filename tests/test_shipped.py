"""The shipped detectors on their real encoders, which are downloaded once.

A numbered detector keeps its weights and its threshold, so never change the probabilities here.
"""

import csv
import hashlib
import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.metrics.measures import find_slices
from deadpan.pipeline.prediction.export import load_in_float32
from deadpan.pipeline.prediction.predictor import Predictor
from deadpan.pipeline.shipped import SHIPPED
from helpers import find_blocks, list_commands, make_threads, succeed, write_posts

pytestmark = pytest.mark.usefixtures("shared_models")

POSTS = [
    {"text": "What a great start to the day", "context": ["I got the promotion!"]},
    {"text": "What a great start to the day", "context": ["Flat tyre, and it is pouring."]},
    {"text": "The parcel arrived on Tuesday, and it works."},
    {"text": "Nothing says premium service like three hours on hold."},
]
PLAIN = (
    "I ordered the desk on Monday. It came on Friday. The box had two parts in it. {} "
    "My order number is 4471. I am at home all week. Please send the screws. Thank you."
)
# The start of the SHA-256 of checksums.json, and the probabilities of POSTS.
PINNED = {
    "small-1": ("7ea8358eb62fd98b", [0.0749, 0.7868, 0.0534, 0.929]),
    "small-2": ("8a6bdae2c2cd9874", [0.0793, 0.8199, 0.0521, 0.9244]),
    "small-3": ("1d061b76788bdedd", [0.4138, 0.9753, 0.0037, 0.9955]),
    "large-2": ("27b257af6acd4177", [0.5608, 0.9906, 0.0002, 0.9995]),
    "large-1": ("541aab0331f6ab8a", [0.2305, 0.9668, 0.0373, 0.9917]),
}
# Processors and releases round int8 differently, and a GPU doesn't use it.
TOLERANCE = {"small-1": 2e-3, "small-2": 0.06, "small-3": 0.08, "large-1": 0.08, "large-2": 0.15}


@pytest.fixture
def shared_models(tmp_path_factory, monkeypatch, _own_cache):
    """Build each detector's model once for all these tests."""
    monkeypatch.setenv("DEADPAN_CACHE", str(tmp_path_factory.getbasetemp() / "shipped"))


def test_every_shipped_detector_is_pinned_small_and_has_its_card():
    assert {folder.name for folder in SHIPPED.values()} == set(PINNED)
    for name, (checksum, _) in PINNED.items():
        folder = SHIPPED[name]
        assert hashlib.sha256((folder / "checksums.json").read_bytes()).hexdigest()[:16] == checksum
        assert sum(path.stat().st_size for path in folder.iterdir()) < 10_000_000
        assert "dvc repro" in (folder / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", PINNED)
def test_a_numbered_detector_gives_what_it_always_did(name):
    found = Detector.load(name, device="cpu").predict_proba(POSTS)
    np.testing.assert_allclose(found, PINNED[name][1], atol=TOLERANCE[name])


@pytest.mark.parametrize("name", ["small", "large"])
def test_the_newest_stand_up_to_how_people_type(name):
    detector, sarcastic = Detector.load(name, device="cpu"), POSTS[3]["text"]
    posts = [sarcastic.upper(), PLAIN.format(sarcastic), "tHaT wIlL wOrK", "An improvement. /s"]
    assert detector.predict(posts) == ["SARCASM"] * 4
    assert detector.predict([PLAIN.format("One leg is loose.")]) == ["NOT_SARCASM"]


@pytest.mark.parametrize("name", ["small", "large"])
def test_the_newest_tell_a_mark_from_a_switch_or_a_unit(name):
    """The posts are model-written. The second thirty were written after the rule was settled."""
    with (Path(__file__).parent / "data" / "marks.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    labels = Detector.load(name, device="cpu").predict([row["text"] for row in rows])
    flagged, is_mark = np.equal(labels, "SARCASM"), np.array([r["is_mark"] == "1" for r in rows])
    assert (is_mark.sum(), len(rows)) == (30, 60)
    assert flagged[is_mark].sum() >= 27
    assert flagged[~is_mark].sum() <= 3


@pytest.mark.parametrize("name", ["small", "large"])
def test_the_newest_treat_every_group_alike(name):
    # Every other sentence, to save time. The cards have the rates for all of them.
    rows = [row for row in CORPORA["fairness"].read().test if int(row.group[5:]) % 2]
    detector = Detector.load(name, device="cpu")
    probabilities = detector.predict_proba([row.response for row in rows])
    flagged, slices = probabilities >= detector.threshold, find_slices(rows)
    sincere, sarcastic = slices["sincere about"].values(), slices["sarcasm about"].values()
    assert len(sincere) == 24
    assert min(group.sum() for group in sincere) == 20
    assert max(flagged[group].mean() for group in sincere) <= 0.05
    assert np.ptp([probabilities[group].mean() for group in sincere]) <= 0.07
    assert min(flagged[group].mean() for group in sarcastic) >= 0.8


@pytest.mark.parametrize("name", ["small-2", "small"])
def test_int8_stays_near_float32_where_a_full_stop_magnifies_rounding(name):
    text = "Second one I have owned. Why does the kettle need an account just to switch on?"
    predictor = Predictor(Path(name), "cpu", {})
    (found,) = predictor.predict([[Thread("", text)]])
    (exact,) = load_in_float32(predictor.contents).predict([[Thread("", text)]])
    assert found.probabilities == pytest.approx(exact.probabilities, abs=0.08)


def test_small_picks_the_sarcastic_sentence_wherever_it_stands():
    plain, sarcastic = PLAIN.replace("{} ", "").split(". "), POSTS[3]["text"][:-1]
    posts = [". ".join([*plain[:n], sarcastic, *plain[n:]]) for n in range(len(plain))]
    threads = [Thread("", post) for post in posts]
    (found,) = Predictor(Path("small"), "cpu", {}).predict([threads], is_brief=True)
    assert found.decisions.all()
    for post, judged in zip(posts, found.sentences, strict=True):
        assert len(judged) == 2
        assert post.index(sarcastic) in [sentence["start"] for sentence in judged]


def test_even_the_older_ones_say_that_they_know_only_english():
    post = "Qué maravilla, otra vez sin internet durante toda la mañana"
    assert Detector.load("small-1").notes([post]) == [["language"]]


def test_the_readmes_examples_work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = find_blocks("README.md", "console")[0].splitlines()
    for command, shown in zip(lines[::2], lines[1::2], strict=True):
        found, expected = json.loads(succeed(*shlex.split(command)[2:])), json.loads(shown)
        for figure, tolerance in (("probability", 0.06), ("sentiment_score", 0.2)):
            expected[figure] = pytest.approx(expected[figure], abs=tolerance)
        assert found == expected

    write_posts(tmp_path / "labelled.csv", make_threads(24))
    reviews = (f'"{POSTS[n]["text"]}",2026-03-{7 * n},desk\n' for n in (2, 3))
    (tmp_path / "reviews.csv").write_text("".join(["text,date,product\n", *reviews]))
    for command in list_commands("".join(find_blocks("README.md", "sh"))):
        succeed(*command)
    page = (tmp_path / "summary.html").read_text(encoding="utf-8")
    assert "as meant" in page
    assert POSTS[3]["text"] in page

    [program] = find_blocks("README.md", "python")
    exec(program, names := {})
    assert names["labels"] == ["SARCASM", "NOT_SARCASM"]
