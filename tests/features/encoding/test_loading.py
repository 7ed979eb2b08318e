import copy
import json
import pickle
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import safetensors.torch
import torch
import transformers

from deadpan.features import DeadpanError, Encoder, StatesTransformer
from deadpan.features.encoding.checkpoint import locate
from deadpan.features.encoding.forward.packed import attend_by_length, has_flash
from deadpan.features.encoding.forward.weights import load_blocks
from deadpan.features.encoding.pretrained import count_layer_weights, load_config
from helpers import run

TEXTS = ["great bak", "sorry , tomorrow !", "gak"]
CPU = torch.device("cpu")


def rewrite(source, folder, change):
    """Copy an encoder, and let `change` write its weights."""
    shutil.copytree(source, folder, ignore=shutil.ignore_patterns("*.safetensors"))
    change(safetensors.torch.load_file(f"{source}/model.safetensors"), folder)
    return folder


def save(weights, folder):
    safetensors.torch.save_file(weights, folder / "model.safetensors")


def as_tensorflow_had_it(weights, folder):
    names = {
        n: n.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta") for n in weights
    }
    save({f"bert.{names[name]}": weight for name, weight in weights.items()}, folder)


def in_two_parts(weights, folder):
    parts = {name: f"model-0000{n % 2 + 1}-of-00002.safetensors" for n, name in enumerate(weights)}
    for part in set(parts.values()):
        held = {name: weights[name] for name in weights if parts[name] == part}
        safetensors.torch.save_file(held, folder / part)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": parts}))


def as_bin(weights, folder, **options):
    torch.save(weights, folder / "pytorch_model.bin", **options)


def as_oldest_bin(weights, folder):
    as_bin(weights, folder, _use_new_zipfile_serialization=False)


def with_defaults_left_out(weights, folder):
    save(weights, folder)
    config = json.loads((folder / "config.json").read_text())
    del config["layer_norm_eps"], config["hidden_act"]
    (folder / "config.json").write_text(json.dumps(config))


@pytest.mark.parametrize(
    "change", [as_tensorflow_had_it, in_two_parts, as_bin, as_oldest_bin, with_defaults_left_out]
)
def test_weights_load_however_they_were_saved(encoders, tmp_path, change):
    folder = rewrite(encoders["bert"], tmp_path / "e", change)
    np.testing.assert_allclose(
        Encoder(folder).pooled(TEXTS), Encoder(encoders["bert"]).pooled(TEXTS), atol=1e-6
    )


def keep_layer_1(weights, folder):
    save({name: weight for name, weight in weights.items() if "layer.1." in name}, folder)


def test_upper_layers_are_read_alone_and_pass_gradients(encoders, tmp_path):
    folder = str(rewrite(encoders["roberta"], tmp_path / "e", keep_layer_1))
    (block,), n_heads = load_blocks(
        folder, locate(folder).revision, range(1, 2), torch.float32, CPU
    )
    ours, theirs = (torch.ones(5, 32).cumsum(0).cumsum(1).sin().requires_grad_() for _ in range(2))
    layer = transformers.AutoModel.from_pretrained(encoders["roberta"]).encoder.layer[1]
    block(ours, attend_by_length([5], n_heads))[:, 0].sum().backward()
    layer(theirs[None])[0][:, 0].sum().backward()
    torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (keep_layer_1, "lacks weights, such as embeddings.word"),
        (lambda w, f: save({n: t[:-1].clone() for n, t in w.items()}, f), "config.json implies"),
        (lambda w, f: (f / "model.safetensors").write_text("x"), "could not be loaded"),
        (lambda w, f: as_bin({"code": print}, f), "could not be loaded"),
        (lambda w, f: (save(w, f), (f / "tokenizer.json").write_text("{")), "could not be loaded"),
        (lambda w, f: (save(w, f), (f / "config.json").write_text("[]")), "not a JSON object"),
    ],
)
def test_damaged_files_are_named(encoders, tmp_path, change, message):
    with pytest.raises(DeadpanError, match=message):
        Encoder(rewrite(encoders["bert"], tmp_path / "e", change)).pooled(TEXTS)


def test_prediction_by_the_packed_pass_imports_nothing_slow(encoders, tmp_path):
    slow = ("transformers", "sklearn", "scipy", "pandas", "sympy", "huggingface_hub.file_download")
    program = (
        "import sys; from deadpan.features import Encoder;"
        "import deadpan.stages.cli.predict, deadpan.pipeline.prediction.bulk;"
        "import deadpan.pipeline.heads.kinds.tuned;"
        f"Encoder({encoders['roberta']!r}).pooled(['great']);"
        f"print([name for name in {slow} if name in sys.modules])"
    )
    assert run(tmp_path, sys.executable, "-c", program).strip() == "[]"


@pytest.mark.parametrize("kind", ["T5Model", "T5EncoderModel"])
def test_t5_gives_its_encoders_states(encoders, tmp_path, kind):
    folder = rewrite(encoders["bert"], tmp_path / "t5", lambda *_: None)
    sizes = {"d_model": 16, "d_kv": 4, "d_ff": 24, "num_layers": 2, "num_heads": 2}
    model = getattr(transformers, kind)(transformers.T5Config(vocab_size=200, **sizes)).eval()
    model.save_pretrained(folder)
    ids = transformers.AutoTokenizer.from_pretrained(folder)(TEXTS[0], return_tensors="pt")
    with torch.no_grad():
        layers = model.encoder(ids.input_ids, output_hidden_states=True).hidden_states
    expected = torch.cat(layers).mean(dim=1)
    np.testing.assert_allclose(Encoder(folder).pooled(TEXTS)[0], expected, atol=2e-5)
    np.testing.assert_allclose(Encoder(folder, layers=1).pooled(TEXTS)[0], expected[:2], atol=2e-5)


def test_a_gated_model_names_the_remedy(monkeypatch):
    from huggingface_hub.errors import GatedRepoError

    def refuse(*_, **__):
        raise GatedRepoError.__new__(GatedRepoError)

    monkeypatch.setattr("huggingface_hub.snapshot_download", refuse)
    with pytest.raises(DeadpanError, match=r"is gated.\n.*someone/locked.*hf auth login"):
        locate("someone/locked")


@pytest.mark.parametrize("is_built", [False, True])
def test_flash_attention_needs_a_build_that_has_it(monkeypatch, is_built):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    monkeypatch.setattr(torch.backends.cuda, "is_flash_attention_available", lambda: is_built)
    assert has_flash(torch.device("cuda"), torch.float16, 64) == is_built


@pytest.mark.parametrize(
    ("name", "precision"), [("roberta", "float32"), ("albert", "int8"), ("xlnet", "auto")]
)
def test_a_used_encoder_can_be_copied(encoders, name, precision):
    encoder = Encoder(encoders[name], layers=2, precision=precision)
    expected = encoder.pooled(TEXTS)
    for twin in (pickle.loads(pickle.dumps(encoder)), copy.deepcopy(encoder)):
        np.testing.assert_array_equal(twin.pooled(TEXTS), expected)


def test_two_threads_keep_their_own_states(encoders):
    encoder = Encoder(encoders["modernbert"], layers=2)
    expected = [encoder.pooled([text]) for text in TEXTS[:2]]
    both_inside = threading.Barrier(2, timeout=60)

    def meet(*_):
        both_inside.wait()

    encoder._engine.forward.blocks[1].register_forward_hook(meet)
    with ThreadPoolExecutor(2) as pool:
        np.testing.assert_array_equal(
            list(pool.map(lambda text: encoder.pooled([text]), TEXTS[:2])), expected
        )


@pytest.mark.parametrize(
    "hold",
    [
        *(tuple, iter, np.array, pd.Series, pa.array),
        lambda texts: pd.DataFrame({"text": texts}),
        lambda texts: pa.table({"text": texts}),
        lambda texts: pa.chunked_array([texts]),
    ],
)
def test_pooled_takes_any_one_column(encoders, hold):
    encoder = Encoder(encoders["bert"])
    np.testing.assert_array_equal(encoder.pooled(hold(TEXTS)), encoder.pooled(TEXTS))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (pd.DataFrame({"id": ["1"], "text": ["a"]}), r"shape \(1, 2\)"),
        (pd.Series(["a", pd.NA], dtype="string"), "row 2 is <NA>"),
        (pa.array(["a", None]), "row 2 is None"),
        ({"text": "a"}, "but got {"),
        (None, "but got None"),
        (np.array("a"), "but got 'a'"),
    ],
)
def test_pooled_says_what_it_cannot_take(encoders, texts, message):
    with pytest.raises(DeadpanError, match=message):
        Encoder(encoders["bert"]).pooled(texts)


def test_the_transformer_names_its_columns(encoders):
    step = StatesTransformer(encoders["bert"]).set_output(transform="pandas")
    table, pooled = step.fit_transform(TEXTS), Encoder(encoders["bert"]).pooled(TEXTS)
    np.testing.assert_allclose(table["layer2_5"], pooled[:, 2, 5], atol=1e-6)
    one = step.set_params(layer=2).transform(pd.DataFrame({"text": TEXTS}))
    assert list(one) == [name for name in table if name.startswith("layer2_")]


@pytest.mark.parametrize(
    ("name", "attention", "feed_forward"),
    [
        ("bert", 4 * 32 * 32, 2 * 32 * 48),
        ("albert", 4 * 32 * 32, 2 * 32 * 48),  # one layer's weights, used by every layer
        ("modernbert", 4 * 32 * 32, 3 * 32 * 48),  # gated
        ("gpt2", 4 * 32 * 32, 2 * 32 * 128),
    ],
)
def test_a_layers_weights_are_counted_whatever_its_kind(encoders, name, attention, feed_forward):
    config = load_config(locate(str(encoders[name])))
    assert count_layer_weights(config) == attention + feed_forward
