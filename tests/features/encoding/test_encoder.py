import inspect
import json
import shutil
from itertools import pairwise, product

import numpy as np
import pytest
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from transformers import AutoModel, AutoTokenizer

from deadpan.features import DeadpanError, Encoder, StatesTransformer
from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.forward.onednn import has_onednn
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.features.states.live import encode_rows
from deadpan.features.threads import Thread
from helpers import ARCHITECTURES, FILLER, make_threads

TEXTS = [
    "great",
    " ".join(FILLER[:30]),
    "bak bam ban",
    "sorry , tomorrow !",
    "bak bam ban",
    "gak gam",
]


def plain_states(folder, *texts, **options):
    """Return (layers + 1, tokens, width) from transformers, for one unpadded input."""
    inputs = AutoTokenizer.from_pretrained(folder)(*texts, return_tensors="pt", **options)
    with torch.no_grad():
        states = AutoModel.from_pretrained(folder)(
            **inputs, output_hidden_states=True
        ).hidden_states
    return torch.cat(states).numpy()


def make_engine(folder, batch_tokens=None, **values):
    state_set = StateSet(encoder=folder, storage="float32", **values)
    return Engine(state_set, Compute(device="cpu", batch_tokens=batch_tokens))


def spell(engine, thread):
    passages = engine.frame([thread])[0]
    return [
        " ".join(engine.framer.tokenizer.convert_ids_to_tokens(p.tokens[0].tolist()))
        for p in passages
    ]


@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if name != "gpt2"])
def test_states_equal_plain_transformers_whatever_the_batch(encoders, name):
    expected = np.stack([plain_states(encoders[name], text).mean(axis=1) for text in TEXTS])
    for batch_tokens in (1, 16, 4096):
        pooled = Encoder(encoders[name], batch_tokens=batch_tokens, device="cpu").pooled(TEXTS)
        np.testing.assert_allclose(pooled, expected, atol=2e-5)


@pytest.mark.parametrize("name", [name for name in ARCHITECTURES if name != "gpt2"])
def test_the_joint_view_equals_a_plain_pair(encoders, name):
    engine = make_engine(encoders[name], token_layers=(2,))
    threads = [Thread("1", "great bak", ("old", "gak gam gan")), Thread("2", TEXTS[1], ("sorry",))]
    states = encode_rows(engine, engine.frame(threads))
    expected = plain_states(encoders[name], "gak gam gan", "great bak")
    split = states.offsets("context")[1]
    assert expected.shape[1] - split == (4 if name == "xlnet" else 3)
    np.testing.assert_allclose(
        states.mean("context")[0], expected[:, :split].mean(axis=1), atol=2e-5
    )
    np.testing.assert_allclose(states.mean()[0], expected[:, split:].mean(axis=1), atol=2e-5)
    np.testing.assert_allclose(
        states.tokens(2)[: states.offsets()[1]], expected[2, split:], atol=2e-5
    )


@pytest.mark.skipif(not has_onednn(torch.device("cpu")), reason="needs oneDNN on x86")
@pytest.mark.parametrize("name", ["roberta", "modernbert"])
def test_the_layers_products_go_through_onednn_only_with_avx512(encoders, monkeypatch, name):
    states, counts = [], []
    for has_avx512 in (True, False):
        monkeypatch.setattr("torch.cpu.get_capabilities", {"avx512_f": has_avx512}.copy)
        encoder = Encoder(encoders[name], device="cpu")
        with torch.profiler.profile() as profile:
            states.append(encoder.pooled(TEXTS))
        operators = [event.name for event in profile.events()]
        counts.append([operators.count(op) for op in ("mkldnn::_linear_pointwise", "aten::linear")])
    assert counts == [[3 * 4, 0], [0, 3 * 4]]
    np.testing.assert_allclose(*states, atol=1e-5)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_cut_run_is_a_prefix_of_a_full_one(encoders, name):
    full = Encoder(encoders[name]).pooled(TEXTS)
    for layers in (0, 2):
        np.testing.assert_array_equal(
            Encoder(encoders[name], layers=layers).pooled(TEXTS), full[:, : layers + 1]
        )


@pytest.mark.parametrize("name", ["modernbert", "xlnet"])
def test_a_cut_run_never_runs_later_layers(encoders, name):
    engine = make_engine(encoders[name], layers=1)
    ran = []
    for index, block in enumerate(engine.forward.blocks):
        block.register_forward_hook(lambda *_, index=index: ran.append(index))
    encode_rows(engine, engine.frame([Thread("1", "great")]))
    assert ran == [0]


@pytest.mark.parametrize("kind", ["xlnet", "python"])
def test_other_tokenizer_classes_frame_as_they_do_themselves(encoders, tmp_path, kind):
    folder = shutil.copytree(
        encoders["xlnet"], tmp_path / "e", ignore=shutil.ignore_patterns("tok*")
    )
    if kind == "xlnet":
        pieces = [
            "<unk>",
            "<s>",
            "</s>",
            "<cls>",
            "<sep>",
            "<pad>",
            "<mask>",
            "▁",
            "a",
            "▁great",
            "▁bak",
        ]
        tokenizer = transformers.XLNetTokenizer(vocab=[(piece, -1.0) for piece in pieces])
    else:
        (tmp_path / "v.txt").write_text("a 1\nb@@ 1\nk 1\n")
        (tmp_path / "m.txt").write_text("")
        tokenizer = transformers.BertweetTokenizer(str(tmp_path / "v.txt"), str(tmp_path / "m.txt"))
    tokenizer.save_pretrained(folder)
    engine = make_engine(str(folder), token_layers=(3,))
    rows = engine.frame([Thread("1", "great bak", ("bak a",)), Thread("2", "a " * 20)])
    assert rows[0][0].tokens[0].tolist() == tokenizer("bak a", "great bak").input_ids
    states = encode_rows(engine, rows)
    expected = plain_states(folder, "bak a", "great bak", return_token_type_ids=True)[3]
    n_tokens = states.offsets()[1]
    np.testing.assert_allclose(states.tokens(3)[:n_tokens], expected[-n_tokens:], atol=2e-5)


def test_pooled_keeps_the_order_across_windows(encoders, monkeypatch):
    expected = Encoder(encoders["bert"]).pooled(TEXTS)
    monkeypatch.setattr("deadpan.features.encoding.encoder._TEXTS_AT_ONCE", 4)
    np.testing.assert_allclose(Encoder(encoders["bert"]).pooled(TEXTS), expected, atol=2e-5)


def test_a_decoder_reads_even_an_empty_text(encoders):
    pooled = Encoder(encoders["gpt2"]).pooled(["", "great"])
    # This tokenizer has no line break, so its separator closes the text.
    for found, text in zip(pooled, ("</s> </s>", "</s> great </s>"), strict=True):
        expected = plain_states(encoders["gpt2"], text)[:, 1:].mean(axis=1)
        np.testing.assert_allclose(found, expected, atol=2e-5)


@pytest.mark.parametrize(
    ("view", "turns", "expected"),
    [
        ("response", 1, ["<s> great </s>"]),
        ("context", 2, ["<s> b </s> c </s>"]),
        ("joint", 1, ["<s> c </s> great </s>"]),
        ("joint", 0, ["<s> </s> great </s>"]),
        ("separate", "all", ["<s> a </s> b </s> c </s>", "<s> great </s>"]),
    ],
)
def test_views(encoders, view, turns, expected):
    engine = make_engine(encoders["bert"], view=view, turns=turns)
    assert spell(engine, Thread("1", "great", ("a", "b", "c", ""))) == expected


def test_context_is_cut_from_the_front_and_never_the_response(encoders):
    engine = make_engine(encoders["bert"], max_tokens=8)
    assert spell(engine, Thread("1", "x y z", ("a b c d e",))) == ["<s> d e </s> x y z </s>"]
    assert engine.framer.n_cut == 0
    assert spell(engine, Thread("1", "t u v w x y z", ("a",))) == ["<s> </s> t u v w x </s>"]
    assert engine.framer.n_cut == 1


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_text_longer_than_the_window_is_cut_with_a_warning(encoders, name, caplog):
    assert np.isfinite(Encoder(encoders[name]).pooled(["great " * 600, "\0\ud800"])).all()
    assert "1 response(s) are longer" in caplog.text


def test_a_special_token_in_a_post_is_text(encoders):
    engine = make_engine(encoders["bert"], view="response")
    assert spell(engine, Thread("1", "a </s> b")) == ["<s> a < / s > b </s>"]


def test_the_flash_path_hands_over_the_right_tensors(encoders, monkeypatch):
    """Without a GPU, the kernel's documented behaviour stands in for it."""
    from torch.nn.attention import varlen

    signature = inspect.signature(varlen.varlen_attn)

    def reference(*args):
        given = signature.bind(*args).arguments
        bounds = given["cu_seq_q"].tolist()
        assert given["cu_seq_q"].dtype == torch.int32
        assert given["max_q"] == given["max_k"] == np.diff(bounds).max()
        parts = [
            torch.nn.functional.scaled_dot_product_attention(
                *(given[name][start:end].transpose(0, 1) for name in ("query", "key", "value"))
            )
            for start, end in pairwise(bounds)
        ]
        return torch.cat(parts, dim=1).transpose(0, 1)

    monkeypatch.setattr(varlen, "varlen_attn", reference)
    engine = make_engine(encoders["roberta"], view="response")
    engine.forward.has_flash = True
    means = encode_rows(engine, engine.frame([Thread("", text) for text in TEXTS])).mean()
    np.testing.assert_allclose(means, Encoder(encoders["roberta"]).pooled(TEXTS), atol=2e-5)


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError(), RuntimeError("MPS backend out of memory (MPS allocated: 1")]
)
def test_running_out_of_memory_shrinks_the_batch(encoders, caplog, error):
    engine = make_engine(encoders["bert"])
    rows = engine.frame(make_threads(20))
    expected, forward = encode_rows(engine, rows).mean(), engine.forward

    def small_device(batch):
        if sum(map(len, batch)) > limit:
            raise error
        return forward(batch)

    engine.forward, limit = small_device, 60
    np.testing.assert_allclose(encode_rows(engine, rows).mean(), expected, atol=2e-5)
    assert engine.batch_tokens <= 60
    assert "out of memory" in caplog.text
    limit = 0
    with pytest.raises(DeadpanError, match="too little memory"):
        encode_rows(engine, rows)


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        *product(["roberta", "albert", "xlnet"], ["float16", "bfloat16"]),
        *product(["roberta", "albert"], ["int8"]),
    ],
)
def test_lower_precisions_are_near_float32(encoders, name, precision):
    exact = Encoder(encoders[name]).pooled(TEXTS)
    rough = Encoder(encoders[name], precision=precision, device="cpu").pooled(TEXTS)
    assert 0 < np.linalg.norm(rough - exact) / np.linalg.norm(exact) < 0.05


def test_int8_survives_an_outlier_dimension():
    from deadpan.features.encoding.forward.int8 import Int8Linear

    torch.manual_seed(0)
    linear, states = torch.nn.Linear(64, 8).requires_grad_(False), torch.randn(50, 64)
    states[:, 3] += 500
    exact, rough = linear(states), Int8Linear(linear, states.square().sum(dim=0))(states)
    assert (rough - exact).norm() / (exact - exact.mean(dim=0)).norm() < 0.02


def test_states_that_overflow_float16_are_refused(encoders, tmp_path):
    folder = shutil.copytree(encoders["bert"], tmp_path / "loud")
    model = AutoModel.from_pretrained(folder)
    model.encoder.layer[2].output.LayerNorm.bias.data[0] = 70_000
    model.save_pretrained(folder)
    engine = Engine(StateSet(encoder=str(folder)), Compute(device="cpu"))
    with pytest.raises(DeadpanError, match=r"NaN or infinite.*\n.*storage to float32"):
        engine.encode(engine.frame([Thread("1", "great")])[0])
    with pytest.raises(DeadpanError, match="NaN or infinite when computed in float16"):
        Encoder(folder, precision="float16").pooled(["great"])
    assert Encoder(folder, precision="float32").pooled(["great"]).max() > 69_000


def test_a_models_own_code_is_never_run(encoders, tmp_path):
    folder = shutil.copytree(encoders["bert"], tmp_path / "custom")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(DeadpanError, match="never runs a model's own code"):
        Encoder(folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": 9}, "has 3"),
        ({"precision": "int4"}, "precision is 'int4'"),
        ({"device": "abacus"}, "can't be used"),
        ({"revision": "sha256:0"}, "Restore the folder"),
    ],
)
def test_bad_options_are_named(encoders, options, message):
    with pytest.raises(DeadpanError, match=message):
        Encoder(encoders["bert"], **options)


def test_pooled_takes_only_a_list_of_strings(encoders):
    encoder = Encoder(encoders["bert"])
    assert encoder.pooled([]).shape == (0, 4, 32)
    for bad in ("one text", [None]):
        with pytest.raises(DeadpanError, match="list of strings"):
            encoder.pooled(bad)


def test_the_transformer_works_in_cross_validation(encoders):
    threads = make_threads(300)
    texts, labels = [t.response for t in threads], [t.label for t in threads]
    step = StatesTransformer(encoders["bert"], layer=0)
    model = make_pipeline(step, StandardScaler(), LogisticRegression())
    assert cross_val_score(model, texts, labels, cv=3).mean() > 0.62
    expected = Encoder(encoders["bert"]).pooled(TEXTS).reshape(6, -1)
    column = np.array(TEXTS)[:, None]
    np.testing.assert_allclose(
        step.set_params(layer=None).fit_transform(column), expected, atol=1e-6
    )
