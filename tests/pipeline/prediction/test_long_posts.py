import json
import math

import numpy as np
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

from deadpan.features.text import sentences
from deadpan.pipeline import Detector
from deadpan.pipeline.params import LongPosts, PredictParams
from deadpan.pipeline.prediction import long_posts, predictor
from deadpan.pipeline.prediction.folder import read_detector, write_detector
from helpers import FILLER, deadpan, make_threads, read_csv, refuse, succeed, write_posts

PLAIN = [f"Bak {word} sorry dem gop lan mim pek tom." for word in FILLER[:6]]
SARCASTIC = "Pan great genius."
TICKET = " ".join([*PLAIN, *PLAIN, SARCASTIC])
SPANISH = "Qué maravilla, otra vez sin internet durante toda la mañana"


def write_with_rules(workspace, folder, **rules):
    contents = read_detector(workspace / "outputs/detector")
    changes = {"judging": PredictParams(**rules), "languages": ("en",)}
    write_detector(folder, contents._replace(manifest=contents.manifest.model_copy(update=changes)))
    return folder


@pytest.fixture
def plain(workspace, tmp_path):
    """A detector that reads only a post's start, and ignores marks."""
    return write_with_rules(workspace, tmp_path / "plain", long_posts=None, obey_marks=False)


@pytest.fixture
def thorough(workspace, tmp_path):
    rule = LongPosts(offset=0.1, penalty=0.2)
    return write_with_rules(workspace, tmp_path / "thorough", long_posts=rule)


def test_each_sentence_gets_what_it_would_as_a_post(plain):
    detector = Detector.load(plain)
    [found] = detector.explain_sentences([TICKET])
    texts = [TICKET[s["start"] : s["end"]] for s in found]
    assert texts == [*PLAIN, *PLAIN, SARCASTIC]
    expected = detector.predict_proba(texts)
    np.testing.assert_allclose([s["probability"] for s in found], expected, atol=1e-3)
    assert detector.explain_sentences(["", "[deleted]"]) == [[], []]


def test_a_long_post_is_judged_by_its_top_sentence_less_a_price_for_length(plain, thorough):
    old, new = Detector.load(plain), Detector.load(thorough)
    top = logit(old.predict_proba([*PLAIN, SARCASTIC])).max() - 0.1 - 0.2 * math.log(13 / 8)
    assert logit(old.predict_proba([TICKET])) < top
    assert logit(new.predict_proba([TICKET])) == pytest.approx(top, abs=1e-2)
    assert sum(new.explain([TICKET])[0].values()) == pytest.approx(top, abs=1e-2)
    short = f"{PLAIN[0]} {SARCASTIC}"
    assert new.predict_proba([short]) == old.predict_proba([short])


def test_a_post_is_cut_only_if_some_of_it_is_never_read(plain, thorough, monkeypatch):
    assert "cut" in Detector.load(plain).notes([TICKET])[0]
    assert "cut" not in Detector.load(thorough).notes([TICKET])[0]
    for module in (sentences, long_posts):
        monkeypatch.setattr(module, "MAX_LETTERS", 300)
    assert "cut" in Detector.load(thorough).notes([TICKET])[0]


def test_notes_say_why_a_verdict_needs_care(thorough, caplog):
    posts = ["", "[deleted]", "https://example.org/a", SPANISH, "sorry /s", "sorry"]
    expected = [["empty"]] * 3 + [["language"], ["marked"], []]
    assert Detector.load(thorough).notes(posts) == expected
    [line] = caplog.messages
    assert "3 without text" in line


def test_a_mark_decides_a_prediction_but_no_score(plain, thorough, tmp_path):
    post = "bak sorry dem #sarcasm"
    assert Detector.load(plain).predict([post]) == ["NOT_SARCASM"]
    assert Detector.load(thorough).predict([post]) == ["SARCASM"]
    assert json.loads(succeed("predict", "--text", post, "--model", thorough))["label"] == "SARCASM"
    (tmp_path / "posts.csv").write_text(f"text,label\n{post},1\ngop sorry,0\n")
    scores = json.loads(succeed("evaluate", tmp_path / "posts.csv", "--model", thorough))
    assert scores["sarcasm_recall"] == 0


def test_predict_writes_notes_and_sentences_in_every_format(thorough, tmp_path):
    (tmp_path / "posts.csv").write_text(f"text,notes\n{TICKET},mine\n[deleted],\n")
    flags = ["predict", tmp_path / "posts.csv", "--model", thorough, "--sentences"]
    _, out, err = deadpan(*flags)
    first, second = map(json.loads, out.splitlines())
    assert (first["input_notes"], len(first["sentences"])) == ("mine", 13)
    assert (second["notes"], second["sentences"]) == (["empty"], [])
    assert err.count("notes on 2 post(s)") == 1
    succeed(*flags, "-o", tmp_path / "out.csv")
    first_row, second_row = read_csv(tmp_path / "out.csv")
    assert json.loads(first_row["sentences"]) == first["sentences"]
    assert second_row["notes"] == "empty"


def test_predict_spares_the_detector_and_takes_only_one(plain, thorough, tmp_path, capsys):
    posts = write_posts(tmp_path / "posts.csv", make_threads(2))
    output = thorough / "detector.json"
    assert "detector's folder" in refuse("predict", posts, "--model", thorough, "-o", output)
    with pytest.raises(SystemExit):
        deadpan("evaluate", posts, "--model", plain, "--model", thorough)


def test_features_that_nothing_reads_are_not_computed(encoders, monkeypatch):
    threads = make_threads(40)
    params = {
        "states": {"tiny": {"encoder": encoders["roberta"]}},
        "heads": {"mix": {"kind": "layer_weights", "states": "tiny", "features": False}},
        "stack": {"features": False},
    }
    posts = [{"text": row.response, "context": row.context} for row in threads]
    detector = Detector.fit(posts, [row.label for row in threads], params=params)
    with monkeypatch.context() as patch:
        patch.setattr(predictor, "compute_features", None)
        found = detector.predict_proba(posts)
    monkeypatch.setattr(type(detector._predictor.manifest), "reads_features", True)
    np.testing.assert_array_equal(found, detector.predict_proba(posts))


def test_a_doubtful_mark_is_weighed_and_one_in_a_quotation_is_not(thorough):
    posts = [f"{PLAIN[0][:-1]} /s", f"> Sure. /s\n{PLAIN[0]}", f"{PLAIN[0]} /s"]
    doubtful, quoted, clear = Detector.load(thorough).explain(posts)
    assert (doubtful["mark"], quoted["mark"]) == (2, 0)
    assert sum(clear.values()) == pytest.approx(logit(0.99))


def test_a_quotation_adds_neither_a_sentence_nor_length(thorough):
    own, quoted = " ".join(PLAIN[:2]), f"{TICKET} {SARCASTIC}"
    posts = [own, f"&gt; {quoted}\n\n{own}", f"<blockquote>{quoted}</blockquote>{own}"]
    found = Detector.load(thorough).predict_proba(posts)
    np.testing.assert_allclose(found, found[0], atol=1e-6)


def test_any_text_is_predicted_with_right_offsets(thorough):
    detector = Detector.load(thorough)
    pieces = ["B\u00a0.", ". ", "\n", "\r\n> ", "&gt;", "&amp;", "<p>", "```", "\\n", " /s", ":("]
    pieces += ["\u034f", "\u200d", "\ud800", "\n-- \n", "On 1 May 2026, A wrote:\n", SARCASTIC]
    texts = st.lists(st.sampled_from(pieces) | st.text(st.characters()), max_size=12).map("".join)

    @settings(max_examples=30)
    @given(st.lists(texts, min_size=8, max_size=8))
    def check(posts):
        rows = detector.predict_rows(posts, words=True, sentences=True)
        for post, row in zip(posts, rows, strict=True):
            found, words = row["sentences"], row["words"]
            assert [word for word, _ in words] == (post.split() if row["label"] else [])
            own = {(start, end): text for start, end, text in sentences.find_sentences(post)}
            edges = [edge for sentence in found for edge in (sentence["start"], sentence["end"])]
            assert edges == sorted(edges) and all(0 <= edge <= len(post) for edge in edges)
            for start, end in zip(edges[::2], edges[1::2], strict=True):
                if not set(typed := post[start:end]) & set("&<\\"):
                    assert list_letters(typed) == list_letters(own[start, end])

    check()


def list_letters(text):
    return regex.findall(r"(?!\p{Default_Ignorable_Code_Point})[\p{L}\p{N}]", text)
