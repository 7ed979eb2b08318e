"""Whatever is edited, and whenever, the next `dvc repro` gives a fresh workspace's outputs.

DVC itself decides what runs, with its lock file and its run cache. Only the stages' processes are
replaced by calls, which spares their imports.
"""

import random
import shutil
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from dvc.repo import Repo

from helpers import edit_params, make_threads, make_workspace, run_stages, succeed, write_posts

HEAD = """
import sys
from pathlib import Path

import numpy as np
from own_registry import SHIFTS

from deadpan.pipeline import Head

sys.path.append(str(Path(__file__).parent / "lib"))
import own_constants


class Own(Head):
    def fit(self, inputs, rows, seed):
        texts = [open("shift.txt").read(), *(f.read_text() for f in Path().glob("*.extra"))]
        shifts = [*map(int, texts), *(shift() for shift in SHIFTS), own_constants.SHIFT]
        self.restore({"shift": np.array([sum(shifts) / 10])})

    def logits(self, inputs):
        return np.array([("great" in text) + self.shift[0] for text in inputs.responses])

    def dump(self):
        return {"shift": self.shift}

    def restore(self, arrays):
        self.shift = arrays["shift"]

    def count_parameters(self):
        return 1


HEAD = Own
"""
REGISTRY = "SHIFTS = []\n\n@SHIFTS.append\ndef registered():\n    return {}\n"


def set_param(section, name, param, value):
    with edit_params(".") as params:
        params[section][name][param] = value


# For each thing to edit: the stage that reads it, and a function that gives it its nth value.
EDITS = [
    ("head@probe", lambda n: set_param("heads", "probe", "penalties", [10**n])),
    ("extract@tiny", lambda n: set_param("states", "tiny", "max_tokens", 16 + 4 * n)),
    ("fetch", lambda n: write_posts("train.csv", make_threads(40, seed=n))),
    ("head@own", lambda n: Path("own_registry.py").write_text(REGISTRY.format(n))),
    ("head@own", lambda n: Path("lib/own_constants.py").write_text(f"SHIFT = {n}")),
    ("head@own", lambda n: Path("shift.txt").write_text(str(n))),
    ("head@own", lambda n: Path("named.extra").write_text(str(n))),
]


def forget_own_modules():
    for name in [name for name in sys.modules if name.startswith(("own_", "deadpan_head_"))]:
        del sys.modules[name]
    sys.path[:] = [place for place in sys.path if not any(Path(place).glob("own_*.py"))]


def repro(stage=None, **moments):
    """Run `dvc repro` up to a stage. Call `early` and `late` inside it, and `after` at the end."""
    pending = dict(moments)

    def happen(moment):
        pending.pop(moment, lambda: None)()

    def call(_shell, command, env, **_):
        module = import_module(f"deadpan.stages.{command.split()[-1]}")
        run = module.run

        def run_while_editing(*arguments):
            happen("early")
            run(*arguments)
            happen("late")

        forget_own_modules()
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DVC_STAGE", env["DVC_STAGE"])
            if env["DVC_STAGE"] == stage:
                patch.setattr(module, "run", run_while_editing)
            succeed(*command.split()[1:])

    with pytest.MonkeyPatch.context() as patch, Repo() as repo:
        patch.setattr("dvc.stage.run._run", call)
        repo.reproduce(stage)
    happen("after")
    assert not pending, f"{stage} did not run after an edit"


def read_outputs(outputs):
    return {f.relative_to(outputs): f.read_bytes() for f in outputs.rglob("*") if f.is_file()}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_edits_between_and_during_stages_leave_nothing_stale(encoders, tmp_path, monkeypatch):
    folder = make_workspace(tmp_path / "w", encoders["bert"], make_threads(40), heads=["probe"])
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("lib").mkdir()
    Path("own.py").write_text(HEAD)
    with edit_params(".") as params:
        named = ["named.extra", "shift.txt", "lib"]
        params["heads"]["own"] = {"kind": "own.py", "states": "tiny", "depends_on": named}
        params["stack"]["penalties"], params["evaluate"]["resamples"] = [1], 20
    for _, edit in EDITS:
        edit(0)
    repro()
    rng = random.Random(0)
    for turn, (stage, edit) in enumerate(rng.sample(EDITS, len(EDITS))):
        edit(1)
        # An edit that the stage has read and that is then undone could poison the run cache. One
        # that comes too late to be read could be recorded as if it had been.
        if turn % 2:
            undoing = {rng.choice(["late", "after"]): partial(edit, 1)}
            repro(stage, early=partial(edit, 2), **undoing)
        else:
            repro(stage, late=partial(edit, 2))
        repro()
        fresh = tmp_path / f"fresh-{turn}"
        shutil.copytree(folder, fresh, ignore=shutil.ignore_patterns("outputs", ".*", "dvc.lock"))
        forget_own_modules()
        expected, found = read_outputs(run_stages(fresh)), read_outputs(folder / "outputs")
        assert [name for name in expected | found if expected.get(name) != found.get(name)] == []
