"""The comparisons of gpu_check.py. Each does some work on a device and on the CPU."""

import gc
import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from deadpan.features import DeadpanError
from deadpan.features.encoding.devices import seeded
from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.features.states.live import encode_rows
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.fingerprints import list_kinds
from deadpan.pipeline.heads.contract import find_head, parse_head
from deadpan.pipeline.heads.folds import Folds
from deadpan.pipeline.heads.inputs import Inputs
from deadpan.pipeline.heads.nn.neural import NeuralHead
from helpers import FILLER, make_threads

CPU = torch.device("cpu")
# Attention kernels work in blocks of up to 128 tokens, and ModernBERT's local window is as long.
_N_WORDS = {"short": (1, 9, 9, 40, 126), "long": (3, 127, 160, 400)}
_STATES_LIMITS = {"float32": 1e-3, "float16": 0.02, "bfloat16": 0.15}
# cuDNN multiplies float32 with a shorter mantissa, and training lets such differences grow.
_RUNNING_LIMIT, _TRAINING_LIMIT, _PROBABILITY_LIMIT = 0.02, 0.2, 0.05
_N_ROWS, _SPARE_BYTES = 96, 128 << 20
_TUNED = {"kind": "tuned", "layer": 2, "depth": 1, "precision": "float32"}
_TUNINGS: dict[str, dict[str, Any]] = {
    "adapters": {},
    "adapters at the default precision": {"precision": "auto", "pooling": "sides"},
    "whole layers": {"rank": None},
    "NeXtVLAD on a BiLSTM": {"pooling": "nextvlad", "bilstm": 64},
}


class Finding(NamedTuple):
    """How far a result lies from the CPU's, and how far it may."""

    name: str
    error: float
    limit: float

    @property
    def is_good(self) -> bool:
        return self.error <= self.limit


Check = Callable[[], list[Finding]]


def list_checks(encoders: dict[str, str], device: torch.device, scratch: Path) -> dict[str, Check]:
    """Name every check. The heads read the encoder "bert"."""
    bert, checks = encoders["bert"], {}
    for name, folder in encoders.items():
        checks[f"extraction, {name}"] = partial(check_extraction, folder, device)
    for kind in list_kinds():
        if issubclass(find_head(kind), NeuralHead) and kind != "tuned":
            checks[f"head, {kind}"] = partial(check_head, {"kind": kind}, bert, device)
    for name, changes in _TUNINGS.items():
        checks[f"tuning, {name}"] = partial(check_head, _TUNED | changes, bert, device)
    checks["random numbers"] = partial(check_seeding, device)
    for name, trainer in (("on the device", device), ("on the CPU", CPU)):
        how = bert, trainer, device, scratch / name
        checks[f"prediction, trained {name}"] = partial(check_prediction, *how)
    checks["out of memory"] = partial(check_memory, encoders["roberta-large"], device)
    return checks


def check_extraction(encoder: str, device: torch.device) -> list[Finding]:
    """Encode a batch of up to 128 tokens a row, and one of more, in each precision."""

    def encode(precision: str, where: torch.device) -> dict[str, dict[str, np.ndarray]]:
        engine = _start(encoder, where, precision=precision, token_layers=(1, 3))
        return {name: _encode_batch(engine, counts) for name, counts in _N_WORDS.items()}

    exact = encode("float32", CPU)
    return [
        Finding(f"{precision}, {name} rows", _compare_states(found, exact[name]), limit)
        for precision, limit in _STATES_LIMITS.items()
        for name, found in encode(precision, device).items()
    ]


def check_head(values: dict[str, Any], encoder: str, device: torch.device) -> list[Finding]:
    """Train a head on each side from the same start, and move the device's to the CPU."""
    state_set, inputs, rows = _encode_corpus(encoder)
    # The two sides would draw different dropout.
    fixed = {"states": "states", "epochs": 1, "dropout": 0, "token_dropout": 0}
    kind = find_head(values["kind"])
    fixed = {name: fixed[name] for name in fixed.keys() & kind.options_type.model_fields}
    options = parse_head(values | fixed, {"states": state_set}, "the head")
    on_cpu = options.model_copy(update={"precision": "float32"} if "precision" in values else {})
    ours: Any = kind(options, str(device))
    theirs, moved, kept = kind(on_cpu, "cpu"), kind(on_cpu, "cpu"), kind(options, str(device))
    for head in (ours, theirs):
        head.fit(inputs, rows, 0)
    if {parameter.device for parameter in ours.network.parameters()} != {device}:
        raise AssertionError(f"it did not train on {device}")
    for head in (moved, kept):
        head.restore(ours.dump())
    trained, expected, here, there = (h.logits(inputs) for h in (ours, theirs, kept, moved))
    return [
        Finding("training", _compare_logits(trained, expected), _TRAINING_LIMIT),
        Finding("saved weights", _compare_logits(here, there), _RUNNING_LIMIT),
    ]


def check_seeding(device: torch.device) -> list[Finding]:
    """Count the wrong draws: a seed decides them, and the caller's generator is left alone."""

    def draw(seed: int) -> float:
        with seeded(seed, device):
            # A tuned head builds its network like this, in the middle of training.
            with seeded(0):
                pass
            return torch.rand(1, device=device).item()

    with seeded(1, device):
        first, other = draw(1), draw(2)
        own = torch.rand(1, device=device).item()
    return [Finding("wrong draws", (first == other) + (first != own), 0)]


def check_prediction(
    encoder: str, trainer: torch.device, device: torch.device, folder: Path
) -> list[Finding]:
    """Fit a detector in the trainer's fastest precision, save it, and load it on both sides."""
    posts = [
        {"text": row.response, "context": row.context, "label": row.label}
        for row in make_threads(_N_ROWS)
    ]
    state_set = {"encoder": encoder, "layers": 2, "token_layers": [2], "precision": "fastest"}
    heads = {"mix": {"kind": "layer_weights"}, "ridge": {"kind": "ridge"}}
    heads["tuned"] = _TUNED | {"precision": "auto", "predicts_in_int8": True, "epochs": 1}
    params = {
        "states": {"states": state_set},
        "heads": {name: head | {"states": "states"} for name, head in heads.items()},
        "split": {"folds": 3},
        # A fitted stacker might give a head no weight, and so hide it.
        "stack": {"method": "weighted_mean"},
        "compute": {"device": str(trainer)},
    }
    Detector.fit(posts, params=params).save(folder)
    found, expected = (
        Detector.load(folder, device=str(where)).predict_proba(posts) for where in (device, CPU)
    )
    return [Finding("probabilities", np.abs(found - expected).max(), _PROBABILITY_LIMIT)]


def check_memory(encoder: str, device: torch.device) -> list[Finding]:
    """Leave too little memory for a batch, and then for the weights."""
    engine, counts = _start(encoder, device), (500,) * 64
    expected, budget = _encode_batch(engine, counts), engine.batch_tokens
    with spare_memory(device, _SPARE_BYTES):
        found = _encode_batch(engine, counts)
    if engine.batch_tokens == budget:
        raise AssertionError("the batch was not made smaller")
    try:
        with spare_memory(device, 0):
            _encode_batch(_start(encoder, device), (1,))
    except DeadpanError as error:
        if "too little memory to load" not in str(error):
            raise
    else:
        raise AssertionError("the weights loaded without room")
    return [Finding("smaller batches", _compare_states(found, expected), _STATES_LIMITS["float16"])]


@contextmanager
def spare_memory(device: torch.device, n_bytes: int) -> Iterator[None]:
    """Let this process take only so much more of a CUDA device's memory."""
    gc.collect()
    torch.cuda.empty_cache()
    total = torch.cuda.get_device_properties(device).total_memory
    share = (torch.cuda.memory_reserved(device) + n_bytes) / total
    torch.cuda.set_per_process_memory_fraction(share, device)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, device)


def write_text(n_words: int, rng: random.Random) -> str:
    """Make up a text with a token for each word."""
    return " ".join(rng.choices(FILLER, k=n_words))


def _start(encoder: str, device: torch.device, **params: Any) -> Engine:
    state_set = StateSet(encoder=encoder, view="response", storage="float32", **params)
    return Engine(state_set, Compute(device=str(device), batch_tokens=32768))


def _encode_batch(engine: Engine, counts: tuple[int, ...]) -> dict[str, np.ndarray]:
    rng = random.Random(0)
    rows = engine.frame([Thread("", write_text(n_words, rng)) for n_words in counts])
    return engine.encode([passage for (passage,) in rows])


@cache
def _encode_corpus(encoder: str) -> tuple[StateSet, Inputs, Folds]:
    state_set = StateSet(encoder=encoder, turns="all", layers=2, token_layers=(0, 2))
    engine, threads = Engine(state_set, Compute(device="cpu")), make_threads(_N_ROWS)
    states, places = encode_rows(engine, engine.frame(threads)), np.arange(_N_ROWS)
    features = np.random.default_rng(0).integers(2, size=(_N_ROWS, 4)).astype(np.float32)
    rows = Folds.of(np.array([row.label for row in threads]), places, places % 3)
    return state_set, Inputs(states, features, [""] * _N_ROWS, places), rows


def _compare_states(found: dict[str, np.ndarray], exact: dict[str, np.ndarray]) -> float:
    """Return the relative error of the worst vector, so that one bad token shows."""
    norm = partial(np.linalg.norm, axis=1)
    return np.max([(norm(found[name] - exact[name]) / norm(exact[name])).max() for name in exact])


def _compare_logits(found: np.ndarray, exact: np.ndarray) -> float:
    """Measure against the spread, so that a head which gives every row one answer fails."""
    return np.sqrt(np.mean((found - exact) ** 2)) / exact.std() if exact.std() else math.inf
