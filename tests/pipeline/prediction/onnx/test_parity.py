"""An export gives the numbers that torch gives for the original."""

import os

import numpy as np
import pytest
import tokenizers
import torch
from torch import nn

from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.prediction.onnx.graph import FLOAT, Graph
from deadpan.pipeline.prediction.onnx.int8_products import Moments, keep_rotated, keep_with_outliers
from deadpan.pipeline.prediction.predictor import Predictor
from helpers import find_blocks, make_threads, succeed

THREADS = make_threads(30, seed=1)
SHORT = [{"text": t.response, "context": t.context} for t in THREADS]
LONG = "Bak dem fin gop lam. " * 12 + "Great genius."
POSTS = [*SHORT, *({"text": text} for text in ("", "great </s> /s", "sorry", "sorry", LONG))]
STATES = {"layers": 2, "token_layers": [2]}


def start_session(path):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime.InferenceSession(path)


def load_in_torch(folder):
    return Detector(Predictor(folder, "cpu", {}).with_torch())


def assert_same(original, folder, posts=POSTS):
    wanted, found = load_in_torch(original).explain(posts), Detector.load(folder).explain(posts)
    logits = [sum(shares.values()) for shares in wanted]
    assert np.nanmax(logits) - np.nanmin(logits) > 0.05
    for ours, theirs in zip(found, wanted, strict=True):
        assert ours == pytest.approx(theirs, abs=4e-4, nan_ok=True)


def assert_exports(original, folder, posts=POSTS):
    succeed("export", folder, "--model", original)
    assert_same(original, folder, posts)


def test_the_preset_fast_is_carried(fast, exports):
    assert_same(fast, exports["fast"])


def test_the_preset_tuned_is_carried_with_an_adaptation(fit, encoders, tmp_path):
    heads = {"tuned": {}, "roberta-base": {"epochs": 1}, "ngrams": {}}
    plain = Detector.load(fit("tuned", encoders["bert"], STATES, heads))
    posts = [{"text": t.response, "context": t.context} for t in make_threads(120, seed=2)]
    adapted = plain.adapt(posts, [len(post["text"].split()) > 5 for post in posts])
    assert np.ptp([shares["adaptation"] for shares in adapted.explain(SHORT)]) > 0.5
    adapted.save(tmp_path / "adapted")
    assert_exports(tmp_path / "adapted", tmp_path / "export")


def test_each_class_has_its_own_networks(fit, encoders, tmp_path):
    heads = {"tuned": {}, "roberta-base": {"epochs": 1}}
    detector = fit("tuned", encoders["bert"], STATES, heads, corpus={"task": "multiclass"})
    assert_exports(detector, tmp_path)


def test_other_options_are_carried(fit, encoders, tmp_path):
    heads = {
        "probe": {"kind": "ridge"},
        "four": {"kind": "layer_weights", "combine": "concatenated_last_four", "epochs": 1},
        "last": {"kind": "layer_weights", "combine": "last", "epochs": 1},
        "tuned": {"kind": "tuned", "rank": None, "pooling": "attention", "merge": "none"},
    }
    heads["tuned"] |= {"projection": None, "tuning_rate": 1e-3}
    states = STATES | {"view": "response", "storage": "float32"}
    assert_exports(
        fit("fast", encoders["albert"], states, heads, stack={"method": "vote"}), tmp_path
    )


def test_sentences_words_notes_and_long_posts_are_the_originals(large, exports):
    assert_same(large, exports["float32"])
    original, exported = load_in_torch(large), Detector.load(exports["float32"])
    assert exported.notes(POSTS) == original.notes(POSTS)
    (found,), (wanted,) = (d.explain_sentences([LONG]) for d in (exported, original))
    assert len(wanted) == 13
    assert found == [pytest.approx(sentence, abs=1e-4) for sentence in wanted]
    (found,), (wanted,) = (d.explain_words(SHORT[:1]) for d in (exported, original))
    assert dict(found) == pytest.approx(dict(wanted), abs=1e-3)


def test_int8_is_close_and_no_state_depends_on_the_batch(exports):
    exact, rough = (Predictor(exports[name], "cpu", {}) for name in ("float32", "int8"))
    (wanted,), (found,) = (p.predict([THREADS], with_vectors=True) for p in (exact, rough))
    assert 0 < np.abs(found.probabilities - wanted.probabilities).max() < 0.05
    alone = list(rough.predict([[thread] for thread in THREADS], with_vectors=True))
    np.testing.assert_array_equal(np.vstack([v.vectors for v in alone]), found.vectors)


@pytest.mark.parametrize("side", ["right", "left"])
def test_the_tokenizer_and_the_model_suffice_without_deadpan(large, exports, side):
    tokenizer = tokenizers.Tokenizer.from_file(str(exports["float32"] / "tokenizer.json"))
    assert tokenizer.encode("</s>").ids.count(2) == tokenizer.encode("").ids.count(2)
    tokenizer.enable_padding(direction=side)
    threads = [Thread("", "great bak"), Thread("", "sorry lam", ("dem fin gop",)), THREADS[0]]
    predictor = Predictor(large, "cpu", {}).with_torch()
    cleaned = predictor.clean(threads)[0]
    texts = [(t.context[-1], t.response) if t.context else t.response for t in cleaned]
    rows, session = tokenizer.encode_batch(texts), start_session(exports["float32"] / "model.onnx")
    assert [each.name for each in session.get_inputs()] == ["input_ids", "attention_mask"]
    inputs = {
        "input_ids": [r.ids for r in rows],
        "attention_mask": [r.attention_mask for r in rows],
    }
    (logits,) = session.run(["logits"], inputs)
    (wanted,) = predictor.predict([threads])
    found = torch.tensor(logits).softmax(dim=1)[:, 1]
    np.testing.assert_allclose(found, wanted.probabilities, atol=1e-4)


def test_the_manuals_example_gives_the_originals_verdict(large, exports, monkeypatch):
    example, names = find_blocks("docs/deploying.md", "python")[-1], {}
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    exec(example.replace("exported/", f"{exports['float32'].as_posix()}/"), names)
    detector, posts = load_in_torch(large), [{"text": "Oh great.", "context": "See you at seven."}]
    assert names["probability"] == pytest.approx(detector.predict_proba(posts)[0], abs=1e-4)
    assert names["is_sarcastic"] == (detector.predict(posts) == ["SARCASM"])


def multiply_in_int8(keep, linear, states, folder):
    with (folder / "weights").open("wb") as file:
        graph = Graph(file)
        product = keep(graph, linear, Moments(states.mean(dim=0), states.square().mean(dim=0)))
        written = product(graph.add_input("states", FLOAT, "tokens", 256))
        graph.add_output("product", written, "tokens", 64)
    (folder / "model.onnx").write_bytes(graph.dump())
    return start_session(folder / "model.onnx").run(None, {"states": states.numpy()})[0]


@pytest.mark.parametrize("keep", [keep_with_outliers, keep_rotated])
def test_an_int8_product_survives_its_kind_of_outlier_and_adds_the_whole_bias(keep, tmp_path):
    torch.manual_seed(0)
    linear, states = nn.Linear(256, 64).requires_grad_(False), torch.randn(40, 256)
    linear.bias.normal_()
    if keep is keep_with_outliers:
        states[:, 7] *= 300
    else:
        states[range(40), range(0, 240, 6)] = 25
    found = multiply_in_int8(keep, linear, states, tmp_path)
    np.testing.assert_allclose(found, linear(states), atol=0.07)


def test_an_int8_product_never_saturates(tmp_path):
    torch.manual_seed(0)
    linear, states = nn.Linear(256, 64).requires_grad_(False), torch.randn(40, 256)
    # The rotation spreads these evenly, so the highest input meets the highest weight everywhere.
    linear.weight[0], states[0] = 0, 0
    linear.weight[0, ::32], states[0, ::32] = 0.1, 1
    found = multiply_in_int8(keep_rotated, linear, states, tmp_path)
    np.testing.assert_allclose(found, linear(states), atol=0.04)


def test_a_long_post_is_judged_by_the_same_few_candidates_whatever_runs_it(fit, encoders):
    rule = {"offset": 0, "penalty": 0, "candidates": 2}
    states = STATES | {"max_tokens": 128}
    folder = fit("tuned", encoders["roberta"], states, {"tuned": {}}, predict={"long_posts": rule})
    sentences = [" ".join(thread.response.split()[:2]).capitalize() + "!" for thread in THREADS]
    fitting, cut = (Thread("", " ".join(sentences[:n])) for n in (7, 30))
    predictor = Predictor(folder, "cpu", {})
    (brief,) = predictor.predict([[fitting, cut]], is_brief=True)
    (whole,) = predictor.predict([[fitting, cut]])
    (exact,) = predictor.with_torch().predict([[fitting, cut]], is_brief=True)

    def list_starts(predictions):
        return [[sentence["start"] for sentence in post] for post in predictions.sentences]

    assert list(map(len, whole.sentences)) == [7, 30]
    assert len(brief.sentences[0]) == 2 < len(brief.sentences[1]) < 30
    assert list_starts(brief)[1][-1] == list_starts(whole)[1][-1]
    assert list_starts(exact) == list_starts(brief)
    np.testing.assert_allclose(whole.probabilities, brief.probabilities, atol=1e-6)
    np.testing.assert_allclose(exact.probabilities, brief.probabilities, atol=1e-4)


def test_a_detector_picks_candidates_before_it_is_saved_too(encoders):
    head = {"depth": 1, "epochs": 1, "precision": "float32"}
    params = {
        "states": {"roberta-base": {"encoder": encoders["roberta"], **STATES}},
        "heads": {"tuned": head},
        "split": {"folds": 3},
        "predict": {"long_posts": {"candidates": 2}},
    }
    detector = Detector.fit(SHORT, [t.label for t in THREADS], preset="tuned", params=params)
    post = Thread("", " ".join(f"{t.response.split()[0].capitalize()}!" for t in THREADS[:7]))
    (brief,) = detector._predictor.predict([[post]], is_brief=True)
    assert len(brief.sentences[0]) == 2
