import numpy as np
import pytest
import tokenizers
import torch
import transformers as hf

from deadpan.features import DeadpanError, Encoder, StatesTransformer
from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.pretrained import is_decoder
from deadpan.features.encoding.state_set import Compute, StateSet, StoredStateSet
from deadpan.features.states.live import encode_rows
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from helpers import make_threads

END, START = "<|endoftext|>", "<s>"
THREADS = [Thread("", "Oh great.", ("Hi", "Late again")), Thread("", "No"), Thread("", "")]
NAMES = ["gpt2", "llama", "qwen3"]


@pytest.fixture(scope="module")
def decoders(tmp_path_factory):
    """Tiny decoders with a token for each byte. Llama's tokenizer opens a text itself."""
    words = [END, START, *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    common = {"vocab_size": len(words), "bos_token_id": 1, "eos_token_id": 0}
    common |= {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    rotary = {"intermediate_size": 24, "num_key_value_heads": 1, "head_dim": 8}
    folders = {name: tmp_path_factory.mktemp(name) for name in NAMES}
    for name, folder in folders.items():
        core = tokenizers.Tokenizer(tokenizers.models.BPE({w: n for n, w in enumerate(words)}, []))
        core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        if name == "llama":
            core.post_processor = tokenizers.processors.TemplateProcessing(
                "<s> $A", "<s> $A <s>:1 $B:1", [(START, 1)]
            )
        tokenizer = hf.PreTrainedTokenizerFast(
            tokenizer_object=core, eos_token=END, bos_token=START
        )
        tokenizer.save_pretrained(folder)
        sizes = common | (rotary if name != "gpt2" else {})
        torch.manual_seed(0)
        config = hf.AutoConfig.for_model(name, **sizes, initializer_range=0.2)
        hf.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return {name: str(folder) for name, folder in folders.items()}


def start(folder, **params):
    kind = StoredStateSet if "framing" in params else StateSet
    return Engine(kind(encoder=folder, storage="float32", **params), Compute(device="cpu"))


def run_plainly(folder, text):
    """Return transformers' states for one unpadded text: (layers + 1, tokens, width)."""
    ids = hf.AutoTokenizer.from_pretrained(folder)(text, add_special_tokens=False).input_ids
    with torch.no_grad():
        output = hf.AutoModel.from_pretrained(folder)(
            torch.tensor([ids]), output_hidden_states=True
        )
    return torch.cat(output.hidden_states).numpy()


@pytest.mark.parametrize("layers", [2, 3])
@pytest.mark.parametrize("name", NAMES)
def test_a_prompted_decoder_is_read_at_its_last_token_and_without_its_first(decoders, name, layers):
    params = {"prompt": "It is {mask}", "turns": "all", "layers": layers, "token_layers": (1,)}
    engine = start(decoders[name], **params)
    states = encode_rows(engine, engine.frame(THREADS))
    for row, thread in enumerate(THREADS):
        context = "\n".join(thread.context) + "\n"
        text = f"{START if name == 'llama' else END}{context}{thread.response} It is"
        plain, edge = run_plainly(decoders[name], text)[: layers + 1], 1 + len(context)
        sides = {"context": plain[:, 1:edge], "response": plain[:, edge:-1], "mask": plain[:, -1:]}
        for side, expected in sides.items():
            np.testing.assert_allclose(states.mean(side)[row], expected.mean(axis=1), atol=1e-4)
            tokens = states.tokens_between(1, side, *states.offsets(side)[row : row + 2])
            np.testing.assert_allclose(tokens, expected[1], atol=1e-4)
    assert states.turn_numbers().tolist() == [0] * 3 + [1] * 11 + [0, 0]


def test_the_public_encoders_drop_a_decoders_first_token(decoders):
    folder = decoders["gpt2"]
    pooled = Encoder(folder).pooled(["Oh"])[0]
    np.testing.assert_allclose(
        pooled, run_plainly(folder, f"{END}Oh\n")[:, 1:].mean(axis=1), atol=1e-4
    )
    np.testing.assert_array_equal(StatesTransformer(folder).transform(["Oh"])[0], pooled.ravel())


def test_a_detector_of_framing_2_keeps_a_decoders_first_token(decoders):
    engine = start(decoders["gpt2"], framing=2, view="response")
    found = encode_rows(engine, engine.frame([Thread("", "Oh")])).mean("response")[0]
    np.testing.assert_allclose(
        found, run_plainly(decoders["gpt2"], f"{END}Oh").mean(axis=1), atol=1e-4
    )


def test_the_first_token_counts_towards_the_window_and_the_key(decoders):
    (ours,), (theirs,) = (
        start(decoders[name], view="response", max_tokens=6).frame(THREADS)[0]
        for name in ("gpt2", "llama")
    )
    assert (len(ours), ours.is_cut) == (5, True)
    np.testing.assert_array_equal(ours.tokens, theirs.tokens)
    assert ours.key() != theirs.key()


@pytest.mark.parametrize("name", ["roberta", "modernbert", "xlnet"])
def test_framing_3_keeps_an_encoders_keys(encoders, name):
    old, new = (start(encoders[name], framing=n).frame(THREADS) for n in (2, 3))
    assert [passage.key() for (passage,) in old] == [passage.key() for (passage,) in new]


@pytest.mark.parametrize(
    ("kind", "settings", "expected"),
    [
        *((kind, {}, True) for kind in ("gpt2", "llama", "qwen2", "gemma3_text", "gpt_neox")),
        *((kind, {}, False) for kind in ("modernbert", "xlnet", "electra", "bart", "t5", "mpnet")),
        ("bert", {"is_decoder": True}, True),
        ("gemma3_text", {"use_bidirectional_attention": True}, False),
    ],
)
def test_decoders_are_told_from_encoders(kind, settings, expected):
    assert is_decoder(hf.AutoConfig.for_model(kind, **settings)) == expected


def test_a_decoders_prompt_that_cannot_work_is_refused(decoders):
    with pytest.raises(DeadpanError, match="needs a few words"):
        start(decoders["gpt2"], prompt="{mask}").frame(THREADS)


def test_a_detector_on_a_prompted_decoder_survives_saving(decoders, tmp_path):
    state_set = {"encoder": decoders["llama"], "prompt": "It is {mask}"}
    params = {"states": {"tiny": state_set}, "split": {"folds": 3}}
    params["heads"] = {"last": {"kind": "ridge", "states": "tiny", "sides": ["mask"]}}
    threads = make_threads(60)
    posts = [{"text": t.response, "context": t.context, "label": t.label} for t in threads]
    (fitted := Detector.fit(posts, params=params)).save(tmp_path / "detector")
    expected = fitted.predict_proba(posts)
    assert expected.std() > 0
    np.testing.assert_array_equal(
        Detector.load(tmp_path / "detector").predict_proba(posts), expected
    )
