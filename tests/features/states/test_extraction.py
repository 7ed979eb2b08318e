import os
import shutil
import signal
import threading
from collections import namedtuple

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan.features import DeadpanError, open_states
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.encoding import engine
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.features.states import extraction
from deadpan.features.states.live import encode_rows
from deadpan.features.states.store import Store
from deadpan.features.storage import cache_folder
from helpers import make_encoder, make_threads

CORPUS = Corpus(make_threads(90), make_threads(10, seed=1))


@pytest.fixture
def extract(encoders, tmp_path):
    """Extract into `tmp_path` in several small shards, and count the passages encoded."""

    def run(corpus=CORPUS, name="states", compute=None, **values):
        state_set = StateSet(**{"encoder": encoders["roberta"], "token_layers": (1,), **values})
        compute = Compute(**{"device": "cpu", "batch_tokens": 20, **(compute or {})})
        return extraction.extract(corpus, state_set, compute, tmp_path / f"{name}.h5")

    return run


def shards():
    return sorted(cache_folder().rglob("*.safetensors"))


@pytest.mark.parametrize(("window", "end"), [(40, "by the first 40 of 100 rows"), (100, " here")])
def test_a_forecast_says_when_it_saw_only_some_rows(extract, monkeypatch, caplog, window, end):
    monkeypatch.setattr(extraction, "_WINDOW", window)
    caplog.set_level("INFO", logger="deadpan")
    extract()
    (forecast,) = [line for line in caplog.messages if "tokens to encode" in line]
    assert forecast.endswith(end)


@pytest.mark.parametrize("view", ["response", "context", "joint", "separate"])
def test_the_file_holds_what_live_encoding_gives(extract, encoders, tmp_path, monkeypatch, view):
    monkeypatch.setattr(extraction, "_WINDOW", 40)
    monkeypatch.setattr(extraction, "_BLOCK_THREADS", 30)
    extract(view=view)
    state_set = StateSet(encoder=encoders["roberta"], token_layers=(1,), view=view)
    live_engine = engine.Engine(state_set, Compute(device="cpu"))
    live = encode_rows(live_engine, live_engine.frame(CORPUS.threads))
    with h5py.File(tmp_path / "states.h5", "r") as file:
        assert (file.attrs["format_version"], file.attrs["view"]) == (1, view)
        assert file.attrs["revision"] == live_engine.checkpoint.revision
        assert list(zip(file["splits"].asstr(), file["ids"].asstr(), strict=True)) == CORPUS.keys
        for side in state_set.sides:
            np.testing.assert_allclose(file[f"{side}/mean"], live.mean(side), atol=4e-3)
            np.testing.assert_allclose(file[f"{side}/tokens/1"], live.tokens(1, side), atol=4e-3)
            np.testing.assert_array_equal(file[f"{side}/offsets"], live.offsets(side))


def test_only_what_the_store_lacks_is_encoded(extract):
    assert extract() == 100
    assert extract(Corpus(CORPUS.train[::-1], make_threads(13, seed=1))) == 3
    assert extract(layers=2) == 0
    assert extract(token_layers=()) == 0
    assert extract(token_layers=(2,)) == 100


def test_a_fully_cached_extraction_loads_no_model(extract, monkeypatch):
    extract()
    monkeypatch.setattr(engine, "Weights", None)
    assert extract() == 0
    assert extract(compute={"workers": 2}) == 0


@settings(max_examples=12)
@given(
    st.permutations(range(24)),
    st.integers(1, 23),
    st.integers(1, 300),
    st.sampled_from(["bert", "xlnet"]),
)
def test_any_order_and_batching_gives_the_same_states(
    encoders, tmp_path_factory, order, n_first, budget, name
):
    folder, threads = tmp_path_factory.mktemp("store"), CORPUS.train[:24]
    state_set = StateSet(encoder=encoders[name], storage="float32")
    shuffled = [threads[index] for index in order]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEADPAN_CACHE", str(folder))
        for part in (shuffled[:n_first], shuffled, threads):
            extraction.extract(
                Corpus(part, []), state_set, Compute(batch_tokens=budget), folder / "s.h5"
            )
    live = engine.Engine(state_set, Compute())
    with open_states(folder / "s.h5") as states:
        np.testing.assert_allclose(
            states.mean(), encode_rows(live, live.frame(threads)).mean(), atol=2e-5
        )


def test_an_interrupted_run_resumes_to_the_same_bytes(extract, tmp_path, monkeypatch):
    add = Store.add

    def interrupt(store, *shard):
        if len(shards()) == 2:
            raise KeyboardInterrupt
        add(store, *shard)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Store, "add", interrupt)
        extract()
    assert not (tmp_path / "states.h5").exists()
    assert 0 < extract() < 50
    shutil.rmtree(cache_folder())
    extract(name="undisturbed")
    assert (tmp_path / "states.h5").read_bytes() == (tmp_path / "undisturbed.h5").read_bytes()


@pytest.mark.parametrize("damage", ["truncate", "empty", "header", "middle", "end"])
def test_a_damaged_shard_is_encoded_again(extract, tmp_path, caplog, damage):
    extract(name="good")
    content = bytearray(shards()[0].read_bytes())
    if damage in ("truncate", "empty"):
        del content[len(content) // 2 * (damage == "truncate") :]
    else:
        content[{"header": 70, "middle": len(content) // 2, "end": -1}[damage]] ^= 1
    shards()[0].write_bytes(content)
    assert 0 < extract() < 50
    assert "is damaged" in caplog.text
    assert (tmp_path / "states.h5").read_bytes() == (tmp_path / "good.h5").read_bytes()


def test_other_weights_or_precision_never_reuse_states(extract, tmp_path):
    folder = str(make_encoder("bert", tmp_path / "own"))
    assert extract(encoder=folder) == 100
    assert extract(encoder=str(shutil.copytree(folder, tmp_path / "moved"))) == 0
    assert extract(encoder=folder, precision="bfloat16") == 100
    assert extract(encoder=folder, storage="float32") == 100
    make_encoder("bert", folder, seed=1)
    assert extract(encoder=folder) == 100


def test_a_downloaded_encoder_works_offline_and_by_revision(
    extract, encoders, tmp_path, monkeypatch
):
    from huggingface_hub import constants

    repository = tmp_path / "hub" / "models--someone--tiny"
    for revision in ("a" * 40, "b" * 40):
        shutil.copytree(encoders["bert"], repository / "snapshots" / revision)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("socket.socket.connect", None)
    monkeypatch.setattr("socket.getaddrinfo", None)
    assert extract(encoder="someone/tiny") == 100
    assert extract(encoder="someone/tiny", revision="a" * 40) == 0
    assert extract(encoder="someone/tiny", revision="b" * 40) == 100


def test_too_little_space_is_refused_before_encoding(extract, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(1000))
    with pytest.raises(DeadpanError, match=r"needs \d+\.\d kB in .* only 1\.0 kB is free"):
        extract()
    assert not shards()


def test_a_reader_keeps_its_file_during_a_rerun(extract, tmp_path):
    extract()
    with open_states(tmp_path / "states.h5") as old:
        extract(Corpus(CORPUS.train[:5], []))
        assert len(old.mean()) == 100
        with open_states(tmp_path / "states.h5") as new:
            np.testing.assert_array_equal(new.mean(), old.mean()[:5])


def test_a_cluster_that_loses_a_worker_gives_the_single_process_result(
    extract, tmp_path, monkeypatch
):
    from distributed import LocalCluster

    corpus = Corpus(make_threads(600), [])
    extract(corpus, name="alone")
    shutil.rmtree(cache_folder())
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    add, killed = Store.add, threading.Event()
    with LocalCluster(n_workers=2, **options) as cluster:

        def kill_a_worker(store, *shard):
            add(store, *shard)
            if len(shards()) == 3 and not killed.is_set():
                os.kill(cluster.workers[0].pid, signal.SIGKILL)
                killed.set()

        monkeypatch.setattr(Store, "add", kill_a_worker)
        extract(corpus, compute={"scheduler": cluster.scheduler_address})
    assert killed.is_set()
    assert len(shards()) > 10
    assert (tmp_path / "states.h5").read_bytes() == (tmp_path / "alone.h5").read_bytes()


def test_local_workers_give_the_single_process_result(extract, tmp_path):
    extract(name="alone")
    shutil.rmtree(cache_folder())
    assert extract(compute={"workers": 1}) == 100
    assert (tmp_path / "states.h5").read_bytes() == (tmp_path / "alone.h5").read_bytes()
