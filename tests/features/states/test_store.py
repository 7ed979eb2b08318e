import errno
import os

import pytest

from deadpan.features import DeadpanError
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.encoding import engine
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.features.states import store
from deadpan.features.states.extraction import extract
from deadpan.features.storage import cache_folder
from helpers import make_threads, succeed


@pytest.fixture
def count(encoders, tmp_path):
    def run(name="roberta", n_threads=5, **values):
        state_set = StateSet(encoder=encoders[name], **values)
        corpus = Corpus(make_threads(n_threads), [])
        return extract(corpus, state_set, Compute(device="cpu"), tmp_path / "states.h5")

    return run


def test_the_first_releases_stores_keep_their_names():
    state_set = StateSet(
        encoder="FacebookAI/roberta-base",
        revision="e2da8e2f811d1448a5b465c236feacd80ffbac7b",
        precision="float32",
    )
    assert store.Store(state_set, [], code_version=1).folder.name == "31b59c0893e28ab0ed3ec807"


def test_new_code_encodes_anew_only_what_it_computes(count, monkeypatch):
    assert (count("roberta"), count("modernbert")) == (5, 5)
    monkeypatch.setitem(engine._CODE_VERSIONS, "packed", 2)
    assert (count("roberta"), count("modernbert")) == (5, 0)


def test_a_read_only_cache_serves_what_it_holds(count, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    count()
    next(cache_folder().rglob("about.json")).unlink()
    # The superuser ignores a folder's mode.
    monkeypatch.setattr(store, "publish", refuse)
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    assert count() == 0
    with pytest.raises(DeadpanError, match=r"is read-only.\nSet DEADPAN_CACHE"):
        count(n_threads=6)


def test_reading_a_store_counts_as_using_it(count):
    count()
    os.utime(next(cache_folder().rglob("about.json")).parent, (0, 0))
    count()
    assert "used 0 days ago" in succeed("cache")


@pytest.mark.parametrize("content", [b"", b"[]", b"null", b"\xff", b'{"revision": 3}', b"[" * 9999])
def test_a_damaged_description_is_listed_and_written_again(count, encoders, content):
    count()
    next(cache_folder().rglob("about.json")).write_bytes(content)
    assert "1 shards  ?" in succeed("cache")
    assert count() == 0
    assert encoders["roberta"] in succeed("cache")
