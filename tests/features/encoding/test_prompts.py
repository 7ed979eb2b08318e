import numpy as np
import pytest
import torch
import transformers

from deadpan.features import DeadpanError
from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.features.states.live import encode_rows
from deadpan.features.threads import Thread
from helpers import make_encoder

THREAD = Thread("", "great gak bak", ("a b", "", "c", "d e"))


def encode(encoder, threads=(THREAD,), **params):
    engine = Engine(StateSet(encoder=str(encoder), **params), Compute(device="cpu"))
    states = encode_rows(engine, engine.frame(threads))
    spell = engine.framer.tokenizer.convert_ids_to_tokens
    sides = engine.state_set.sides
    return states, [" ".join(spell(states.arrays[f"{s}/token_ids"].tolist())) for s in sides]


@pytest.mark.parametrize(
    ("name", "params", "expected"),
    [
        ("roberta", {}, ["<s> d e </s> </s>", "great gak bak maybe", "pop", ". </s>"]),
        ("bert", {"view": "response"}, ["<s> great gak bak maybe", "pop", ". </s>"]),
        (
            "bert",
            {"view": "separate"},
            ["<s> d e </s>", "<s> great gak bak maybe", "pop", ". </s>"],
        ),
        ("xlnet", {}, ["d e </s>", "great gak bak maybe", "pop", ". </s> <s>"]),
        ("bert", {"max_tokens": 7}, ["<s> </s>", "great maybe", "pop", ". </s>"]),
    ],
)
def test_the_prompt_follows_the_response_whole(tmp_path, name, params, expected):
    encoder = make_encoder(name, tmp_path, mask="pop")
    _, sides = encode(encoder, prompt="maybe {mask}.", **params)
    assert sides == expected


def test_the_mask_side_is_the_state_at_the_mask(tmp_path):
    encoder = make_encoder("roberta", tmp_path, mask="pop")
    states, _ = encode(encoder, prompt="maybe {mask}.", storage="float32")
    ids = transformers.AutoTokenizer.from_pretrained(encoder)(
        "d e", "great gak bak maybe pop ."
    ).input_ids
    model = transformers.AutoModel.from_pretrained(encoder)
    with torch.no_grad():
        layers = model(torch.tensor([ids]), output_hidden_states=True).hidden_states
    np.testing.assert_allclose(
        states.mean("mask")[0], [layer[0, -3] for layer in layers], atol=1e-4
    )


def test_a_prompt_that_cannot_work_is_refused(encoders):
    with pytest.raises(DeadpanError, match="no mask token"):
        encode(encoders["roberta"], prompt="maybe {mask}")
    for params, message in (
        ({"prompt": "maybe"}, "must hold {mask} once"),
        ({"prompt": "{mask}", "view": "context"}, "follows the response"),
    ):
        with pytest.raises(DeadpanError, match=message):
            StateSet.parse({"encoder": "x", **params}, "states.mine")


@pytest.mark.parametrize(
    ("params", "numbers"),
    [
        ({}, [0, 0, 0, 0, 1, 1, 2, 2, 2, 2]),
        ({"view": "separate"}, [0, 0, 0, 0, 1, 1, 2, 2, 2]),
        ({"max_tokens": 11}, [0, 0, 0, 1, 1, 1, 1]),
    ],
)
def test_context_tokens_know_their_turn(encoders, params, numbers):
    states, _ = encode(encoders["roberta"], turns="all", token_layers=(0,), **params)
    assert states.turn_numbers().tolist() == numbers


@pytest.mark.parametrize(
    ("name", "has_onednn", "has_avx2", "any_int8", "expected"),
    [
        ("roberta", True, True, False, "int8"),
        ("modernbert", True, True, False, "float32"),
        ("roberta", False, True, True, "float32"),
        ("roberta", True, False, False, "float32"),
        ("roberta", True, False, True, "int8"),
    ],
)
def test_fastest_is_int8_only_where_that_runs_and_is_faster(
    encoders, monkeypatch, name, has_onednn, has_avx2, any_int8, expected
):
    monkeypatch.setattr("deadpan.features.encoding.engine.has_onednn", lambda _: has_onednn)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": has_avx2})
    state_set = StateSet(encoder=encoders[name], precision="fastest")
    assert Engine(state_set, Compute(device="cpu"), any_int8).state_set.precision == expected
