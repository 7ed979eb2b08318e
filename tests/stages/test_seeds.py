"""The split's seed apart from training's, and the warning when a run's test rows change."""

import json
from pathlib import Path

import pytest
from dvc.repo import Repo

from helpers import deadpan, edit_params, make_threads, make_workspace, run, succeed


@pytest.fixture
def folder(encoders, tmp_path, monkeypatch):
    folder = make_workspace(tmp_path / "w", encoders["bert"], make_threads(60), heads=["probe"])
    monkeypatch.chdir(folder)
    return folder


def set_seeds(training, split):
    with edit_params(".") as params:
        params["seed"], params["split"]["seed"] = training, split


def test_the_splits_seed_alone_draws_the_rows(folder):
    def draw(training, split):
        set_seeds(training, split)
        for stage in ("link", "fetch", "clean", "split"):
            succeed("stage", stage)
        names = "clean/test_labels.parquet", "split/folds.parquet", "fingerprints/clean.json"
        return [Path("outputs", name).read_bytes() for name in (*names, "fingerprints/split.json")]

    with edit_params(".") as params:
        params["split"]["halves"] = True
    first, other = draw(0, 0), draw(0, 1)
    assert all(a != b for a, b in zip(first, other, strict=True))
    assert draw(1, 0) == first


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_run_warns_if_its_test_rows_are_not_the_committed_runs(folder, monkeypatch):
    def repro():
        messages = []

        def call(_shell, command, env, **_):
            monkeypatch.setenv("DVC_STAGE", env["DVC_STAGE"])
            status, _, message = deadpan(*command.split()[1:])
            assert status == 0, message
            messages.append(message)

        monkeypatch.setattr("dvc.stage.run._run", call)
        with Repo() as repo:
            repo.reproduce()
        name = json.loads(Path("outputs/summary.json").read_text())["test_rows"]
        return name, "".join(messages)

    first, messages = repro()
    assert "committed run" not in messages
    run(folder, "git", "add", ".")
    run(
        folder, "git", "-c", "user.name=test", "-c", "user.email=a@example.org", "commit", "-m", "A"
    )
    with edit_params(".") as params:
        params["seed"] = 1
    name, messages = repro()
    assert name == first
    assert "committed run" not in messages
    set_seeds(1, 1)
    name, messages = repro()
    assert f"test rows ({name}) are not those of the committed run ({first})" in messages
