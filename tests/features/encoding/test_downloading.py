import json
import shutil
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch

from deadpan.features import DeadpanError, Encoder
from deadpan.features.encoding.checkpoint import locate
from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.pipeline import Detector
from helpers import edit_params, make_threads, make_workspace, refuse

INDEX = "model.safetensors.index.json"


@pytest.fixture
def hub(encoders, tmp_path, monkeypatch):
    """Stand in for the Hub's client, which serves `someone/NAME`. List the weights that it sent."""
    sent = []

    def download(model_id, revision, allow_patterns):
        name = model_id.removeprefix("someone/")
        snapshot = tmp_path / "hub" / f"models--someone--{name}" / "snapshots" / ("a" * 40)
        snapshot.mkdir(parents=True, exist_ok=True)
        for file in Path(encoders.get(name, tmp_path / name)).iterdir():
            if any(fnmatch(file.name, pattern) for pattern in allow_patterns):
                shutil.copy(file, snapshot)
                sent.extend([file.name] * (file.suffix in (".safetensors", ".bin")))
        return str(snapshot)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    return sent


@pytest.mark.parametrize("pattern", ["model.safetensors-0000{}-of-00002", "part[{}]"])
def test_the_index_names_the_files_to_download(encoders, hub, tmp_path, pattern):
    folder = shutil.copytree(encoders["bert"], tmp_path / "parted")
    weights = safetensors.torch.load_file(folder / "model.safetensors")
    (folder / "model.safetensors").rename(folder / "model-00001-of-00001.safetensors")
    parts = {name: pattern.format(n % 2 + 1) + ".safetensors" for n, name in enumerate(weights)}
    for part in set(parts.values()):
        held = {name: weights[name] for name in weights if parts[name] == part}
        safetensors.torch.save_file(held, folder / part)
    (folder / INDEX).write_text(json.dumps({"weight_map": parts}))
    found, expected = (Encoder(e).pooled(["great"]) for e in ("someone/parted", encoders["bert"]))
    np.testing.assert_array_equal(found, expected)
    assert sorted(hub) == sorted(set(parts.values()))


@pytest.mark.parametrize(
    "index", ["{", "{}", '{"weight_map": {"a": 1}}', '{"weight_map": {"a": "../b"}}']
)
def test_a_damaged_index_is_named(tmp_path, index):
    (tmp_path / "config.json").write_text("{}")
    (tmp_path / INDEX).write_text(index)
    with pytest.raises(DeadpanError, match=f"{INDEX} does not list"):
        locate(str(tmp_path))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"layers": 9}, "has 3"),
        ({"token_layers": (9,)}, "stops at layer 3"),
        ({"precision": "int8"}, "int8 runs BERT"),
        ({"prompt": "maybe {mask}"}, "needs a few words"),
        ({"prompt": "maybe {mask}", "encoder": "someone/roberta"}, "no mask token"),
        ({"max_tokens": 1}, "no room"),
    ],
)
def test_a_state_set_is_refused_before_the_weights_come(hub, params, message):
    with pytest.raises(DeadpanError, match=message):
        Engine(StateSet(**{"encoder": "someone/gpt2"} | params), Compute(device="cpu"))
    assert hub == []


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("gpt2", {}, "is gpt2"),
        ("bert", {"depth": 3}, "up to layer 4"),
        ("bert", {"precision": "int8", "rank": None}, "only with adapters"),
    ],
)
def test_a_tuned_head_is_refused_before_the_weights_come(
    hub, tmp_path, monkeypatch, name, changes, message
):
    params = {"states": {"tiny": {"encoder": f"someone/{name}", "token_layers": [1]}}}
    params["heads"] = {"first": {"kind": "ridge", "states": "tiny"}}
    params["heads"]["tuned"] = {"kind": "tuned", "states": "tiny", "depth": 1} | changes
    threads = make_threads(60)
    with pytest.raises(DeadpanError, match=message):
        Detector.fit([t.response for t in threads], [t.label for t in threads], params=params)
    monkeypatch.chdir(make_workspace(tmp_path / "workspace", "unused", threads))
    with edit_params(".") as values:
        values.update(params)
    assert message in refuse("stage", "extract", "tiny")
    Path("mine.yaml").write_text("variants: {a: {}, b: {}}")
    assert message in refuse("study", "mine.yaml")
    assert hub == []
