import multiprocessing
import os
import signal
import sys
from functools import partial

import pytest
import torch

from deadpan.features import DeadpanError
from deadpan.pipeline.heads.side_by_side import count_processes, run_forked

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_results_come_in_order_from_other_processes():
    results = list(run_forked([partial(lambda n: (n, os.getpid()), n) for n in range(5)], 2))
    assert [number for number, _ in results] == list(range(5))
    assert os.getpid() not in {process for _, process in results}


def refuse():
    raise DeadpanError("a fold's own error")


@pytest.mark.parametrize(
    ("job", "message"),
    [(refuse, "own error"), (lambda: signal.raise_signal(signal.SIGKILL), "was killed")],
)
def test_a_failure_is_raised_and_ends_the_other_processes(job, message):
    before = set(multiprocessing.active_children())
    with pytest.raises(DeadpanError, match=message):
        list(run_forked([job, int], 2))
    assert set(multiprocessing.active_children()) <= before


def test_processes_keep_within_the_users_threads_and_suit_the_rows(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert count_processes(5000, 5) == 2
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    assert [count_processes(n_rows, 5) for n_rows in (5000, 10**6)] == [5, 1]
