import threading

import numpy as np
import pytest
import torch

from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.forward.packed import map_halves
from deadpan.features.encoding.state_set import Compute, StateSet
from helpers import make_threads


@pytest.fixture
def set_threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


def test_halves_hold_equal_tokens_and_each_gets_half_of_the_threads(set_threads):
    set_threads(2)
    batch = ["x" * n for n in (300, 100, 100, 100)]
    found = map_halves(lambda half: (len(half), torch.get_num_threads()), batch)
    assert found == [(1, 1), (3, 1)]
    later = []
    thread = threading.Thread(target=lambda: later.append(torch.get_num_threads()))
    thread.start()
    thread.join()
    assert [torch.get_num_threads(), *later] == [2, 2]
    assert map_halves(len, batch[1:]) == [3]


def test_states_are_the_same_on_one_thread_and_on_two(encoders, set_threads):
    state_set = StateSet(encoder=encoders["roberta"], token_layers=(3,), storage="float32")
    engine, found = Engine(state_set, Compute(device="cpu")), []
    batch = [row[0] for row in engine.frame(make_threads(40))]
    assert 512 < sum(map(len, batch)) <= engine.batch_tokens
    for n_threads in (1, 2):
        set_threads(n_threads)
        found.append(engine.encode(batch)["tokens/3"])
    np.testing.assert_array_equal(*found)
    alone = np.concatenate([engine.encode([passage])["tokens/3"] for passage in batch])
    np.testing.assert_allclose(found[0], alone, atol=1e-4)
