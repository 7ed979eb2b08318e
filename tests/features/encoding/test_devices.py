from unittest.mock import Mock

import pytest
import torch

from deadpan.features import DeadpanError, Encoder
from deadpan.features.encoding.devices import seeded
from deadpan.pipeline import Detector
from deadpan.pipeline.heads.nn.neural import NeuralHead
from helpers import make_threads

SHORTAGES = [
    torch.OutOfMemoryError(),
    MemoryError(),
    RuntimeError("CUDA error: out of memory"),
    RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    RuntimeError("DefaultCPUAllocator: can't allocate memory: you tried to allocate 8 bytes"),
]


def fit(encoder):
    head = {"kind": "tuned", "states": "tiny", "depth": 1, "epochs": 1, "precision": "float32"}
    params = {"states": {"tiny": {"encoder": encoder, "token_layers": [1]}}}
    params |= {"heads": {"tuned": head}, "split": {"folds": 3}, "compute": {"device": "cpu"}}
    threads = make_threads(45)
    return Detector.fit([t.response for t in threads], [t.label for t in threads], params=params)


def test_a_gpus_generator_is_seeded_for_a_while_and_no_other_is_touched(monkeypatch):
    """Generators of the CPU stand in for two GPUs'."""
    make = torch.Generator
    generators = {torch.device("cuda", n): make().manual_seed(n) for n in range(2)}
    monkeypatch.setattr(torch, "Generator", lambda _: make())
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda gpu: generators[gpu].get_state())
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda s, gpu: generators[gpu].set_state(s))
    every, own = [*generators.values(), torch.default_generator], torch.initial_seed()
    with seeded(7, torch.device("cuda", 1)):
        with seeded(9):
            assert [generator.initial_seed() for generator in every] == [0, 7, 9]
        assert [generator.initial_seed() for generator in every] == [0, 7, 7]
    assert [generator.initial_seed() for generator in every] == [0, 1, own]


def test_fitting_and_loading_leave_the_callers_generators_alone(encoders, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", reseed := Mock())
    before = torch.get_rng_state()
    fit(encoders["roberta"]).save(tmp_path / "detector")
    Detector.load(tmp_path / "detector").predict(["great"])
    assert torch.equal(torch.get_rng_state(), before)
    reseed.assert_not_called()


@pytest.mark.parametrize("error", SHORTAGES)
@pytest.mark.parametrize(("name", "mover"), [("bert", torch.Tensor), ("gpt2", torch.nn.Module)])
def test_weights_that_do_not_fit_are_not_called_damaged(encoders, monkeypatch, name, mover, error):
    encoder = Encoder(encoders[name])
    monkeypatch.setattr(mover, "to", move := Mock(side_effect=error))
    with pytest.raises(DeadpanError, match=r"too little memory to load .*\n.*smaller encoder"):
        encoder.pooled(["great", "sorry"])
    move.assert_called_once()


def test_a_head_that_does_not_fit_is_named(encoders, tmp_path, monkeypatch):
    (detector := fit(encoders["roberta"])).save(tmp_path / "detector")
    # As on a GPU.
    detector = Detector(detector._predictor.with_torch())
    for method in ("restore", "_classify"):
        monkeypatch.setattr(NeuralHead, method, Mock(side_effect=torch.OutOfMemoryError()))
    for verb, act in (
        ("load", lambda: Detector.load(tmp_path / "detector")),
        ("run", lambda: detector.predict(["great"])),
        ("train", lambda: fit(encoders["roberta"])),
    ):
        with pytest.raises(DeadpanError, match=f"too little memory to {verb} the tuned head"):
            act()
