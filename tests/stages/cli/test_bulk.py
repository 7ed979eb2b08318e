import json
import os
import shutil
import signal
from dataclasses import replace

import pytest

from deadpan.pipeline.prediction import bulk, predictor
from helpers import deadpan, make_threads, refuse, succeed, write_posts

THREADS = make_threads(100, seed=5)
THREADS[3] = replace(THREADS[3], response="great " * 99 + "#sarcasm")
THREADS[77] = replace(THREADS[77], response="sorry " * 99 + "#sarcasm")


@pytest.fixture
def command(workspace, tmp_path, monkeypatch):
    """Predict 13 chunks, which make 4 parts."""
    monkeypatch.setattr(bulk, "THREADS_AT_ONCE", 8)
    monkeypatch.setattr("deadpan.stages.cli.common.output.CHUNKS_A_PART", 4)
    (tmp_path / "posts").mkdir()
    write_posts(tmp_path / "posts" / "a.csv", THREADS[:45])
    write_posts(tmp_path / "posts" / "b.csv", THREADS[45:])
    return "predict", tmp_path / "posts", "--explain", "--model", workspace / "outputs" / "detector"


@pytest.fixture
def predicted(monkeypatch):
    """The sizes of the chunks that were computed in this process."""
    sizes, prepare = [], predictor.Predictor._prepare

    def count(self, threads):
        # A long post's sentences have no ids.
        if threads[0].id:
            sizes.append(len(threads))
        return prepare(self, threads)

    monkeypatch.setattr(predictor.Predictor, "_prepare", count)
    return sizes


def read_parts(folder):
    assert (folder / "_SUCCESS").exists()
    return "".join(path.read_text() for path in sorted(folder.glob("part-*")))


def test_a_cluster_that_loses_a_worker_gives_the_local_output(
    command, predicted, tmp_path, monkeypatch
):
    from distributed import LocalCluster

    _, expected, warnings = deadpan(*command)
    assert "2 marked" in warnings
    predicted.clear()
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    add, added = bulk._PredictionCache.add, []
    with LocalCluster(n_workers=2, **options) as cluster:

        def kill_a_worker(*arguments):
            added.append(add(*arguments))
            if len(added) == 2:
                os.kill(cluster.workers[0].pid, signal.SIGKILL)

        monkeypatch.setattr(bulk._PredictionCache, "add", kill_a_worker)
        flags = "--scheduler", cluster.scheduler_address, "--parts", tmp_path / "out"
        status, _, messages = deadpan(*command, *flags)
    assert (status, len(added), predicted) == (0, 13, [])
    assert read_parts(tmp_path / "out") == expected
    assert messages.count("notes on") == messages.count("2 marked") == 1


def test_local_workers_give_the_local_output(command):
    assert succeed(*command, "--workers", 1) == succeed(*command)


def test_an_interrupted_run_goes_on_where_it_stopped(command, predicted, tmp_path, monkeypatch):
    expected, out, add = succeed(*command), tmp_path / "out", bulk._PredictionCache.add

    def interrupt(*arguments):
        if len(list(out.glob(".verdicts/*"))) == 6:
            raise KeyboardInterrupt
        add(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(bulk._PredictionCache, "add", interrupt)
        assert deadpan(*command, "--parts", out)[0] == 130
    assert sorted(path.name for path in out.iterdir()) == [".verdicts", "part-000000.jsonl"]
    damaged = next(out.glob(".verdicts/*"))
    damaged.write_bytes(damaged.read_bytes().replace(b"0.", b"1."))
    predicted.clear()
    succeed(*command, "--parts", out)
    assert (read_parts(out), sum(predicted)) == (expected, 100 - 5 * 8)


def test_a_rerun_keeps_nothing_of_other_posts_or_detectors(command, predicted, tmp_path):
    from deadpan.pipeline.prediction.folder import read_detector, write_detector

    out = tmp_path / "out"
    succeed(*command, "--parts", out)
    write_posts(tmp_path / "posts" / "b.csv", make_threads(4, seed=6))
    predicted.clear()
    succeed(*command, "--parts", out, "--output-format", "csv")
    assert predicted == [8, 1]
    parts = sorted(out.glob("part-*"))
    assert [path.name for path in parts] == ["part-000000.csv", "part-000001.csv"]
    (header, *first), (again, *second) = (path.read_text().splitlines() for path in parts)
    assert header == again
    assert [header, *first, *second] == succeed(*command, "--output-format", "csv").splitlines()
    assert len(list(out.glob(".verdicts/*"))) == 7
    contents = read_detector(command[-1])
    stacker = contents.manifest.stacker.model_copy(update={"threshold": 0})
    manifest = contents.manifest.model_copy(update={"stacker": stacker})
    write_detector(tmp_path / "other", contents._replace(manifest=manifest))
    succeed(*command[:-1], tmp_path / "other", "--parts", out)
    assert {json.loads(line)["label"] for line in read_parts(out).splitlines()} == {"SARCASM"}


def test_an_estimate_is_made_only_from_a_finished_runs_parts(command, tmp_path):
    out, model = tmp_path / "runs" / "out", command[-2:]
    succeed(*command, "--parts", out)
    assert json.loads(succeed("estimate", out, *model))["posts"] == 100
    (out / "_SUCCESS").unlink()
    *parts, last = sorted(out.glob("part-*"))
    last.unlink()
    copy = shutil.copytree(out, tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    for files in ([out], parts, [out.parent], [copy]):
        message = refuse("estimate", *files, *model)
        assert "has no file _SUCCESS" in message
        assert "run the same command again" in message
    for part in parts:
        part.unlink()
    assert "has no file _SUCCESS" in refuse("estimate", out, *model)
    # Another program's parts hold posts, and promise no such file.
    (tmp_path / "posts" / "a.csv").rename(tmp_path / "posts" / "part-000000.csv")
    assert json.loads(succeed("estimate", tmp_path / "posts", *model))["posts"] == 100


def test_parts_never_cost_the_user_a_file(command, tmp_path):
    theirs = shutil.copytree(tmp_path / "posts", tmp_path / "theirs")
    assert "new or empty folder" in refuse(*command, "--parts", theirs)
    assert "new or empty folder" in refuse(*command, "--parts", theirs / "a.csv")
    assert "overlaps the input" in refuse(*command, "--parts", tmp_path / "posts" / "out")
    assert "Give one of them" in refuse(*command, "--parts", theirs, "-o", tmp_path / "x.csv")
    assert "workers is -1" in refuse(*command, "--workers", -1)
    assert sorted(path.name for path in theirs.iterdir()) == ["a.csv", "b.csv"]
