"""What makes an edit quick changes no output."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from deadpan.pipeline import Detector
from deadpan.pipeline.heads import folded
from deadpan.stages.workspace import memo
from helpers import (
    SMALL_HEADS,
    edit_params,
    make_threads,
    make_workspace,
    run,
    run_stages,
    succeed,
    write_posts,
)

REMEMBERED = Path(".dvc/tmp/deadpan-results")
HEADS = ["mix", "dense", "pool"]


@pytest.fixture(scope="module")
def finished(encoders, tmp_path_factory):
    rows = make_threads(120, noise=0.2), make_threads(80, seed=1, noise=0.2)
    folder = make_workspace(tmp_path_factory.mktemp("loop"), encoders["bert"], *rows, HEADS)
    run_stages(folder)
    return folder


@pytest.fixture
def copy(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished, tmp_path / "copy"))
    return Path.cwd()


def read(*patterns):
    return {file: file.read_bytes() for p in patterns for file in Path("outputs").glob(p)}


@pytest.mark.parametrize("change", ["head", "resamples", "threshold", "labels", "keywords"])
def test_what_evaluate_remembers_never_goes_stale(copy, change):
    before, stages = read("metrics.json", "report.html"), []
    with edit_params(copy) as params:
        if change == "head":
            params["heads"]["mix"]["epochs"], stages = 1, [("head", "mix"), ("stack",)]
        elif change == "resamples":
            params["evaluate"]["resamples"] = 50
        elif change == "threshold":
            params["stack"]["threshold"] = {"measure": "sincere_flagged", "at_most": 0.01}
        elif change == "labels":
            rows = make_threads(80, seed=1, noise=0.2)
            write_posts(copy / "test.csv", [replace(row, label=not row.label) for row in rows])
            stages = [("fetch",), ("clean",)]
        else:
            Path("keywords.txt").write_text(make_threads(1)[0].response.split()[0])
            stages = [("handcraft",)]
    for stage in [*stages, ("evaluate",)]:
        succeed("stage", *stage)
    after = read("metrics.json", "report.html")
    REMEMBERED.unlink()
    succeed("stage", "evaluate")
    assert before != after == read("metrics.json", "report.html")


def test_other_code_or_libraries_work_a_result_out_again(copy, monkeypatch):
    def recall(answer):
        results = memo.Results("probe", [], "")
        answer = results.recall("question", lambda: answer)
        results.save()
        return answer

    assert [recall(1), recall(2)] == [1, 1]
    monkeypatch.setattr("importlib.metadata.version", lambda _: "0")
    assert [recall(3), recall(4)] == [3, 3]
    monkeypatch.setattr(memo, "list_installed_files", list)
    monkeypatch.setattr(memo, "fingerprint", lambda _: "edited")
    assert recall(5) == 5


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_folds_side_by_side_give_the_same_heads(copy, monkeypatch):
    found = []
    for n_processes in (1, 2):
        monkeypatch.setattr(folded, "count_processes", lambda *_, n=n_processes: n)
        for name in HEADS:
            succeed("stage", "head", name)
        found.append(read("heads/*/*"))
    assert len(found[0]) == 3 * len(HEADS)
    assert found[0] == found[1]


def test_a_program_of_the_users_is_never_forked(encoders, monkeypatch):
    monkeypatch.setattr(folded, "count_processes", lambda *_: 2)
    monkeypatch.setattr(folded, "run_forked", None)
    rows, head = make_threads(60), SMALL_HEADS["mix"] | {"states": "tiny"}
    params = {"states": {"tiny": {"encoder": encoders["bert"]}}, "heads": {"mix": head}}
    detector = Detector.fit([r.response for r in rows], [r.label for r in rows], params=params)
    assert len(detector.predict(["great"])) == 1


@pytest.mark.parametrize(
    ("stages", "unneeded"),
    [
        (["head mix"], {"torch._dynamo"}),
        (["stack"], {"torch"}),
        (["evaluate"], {"torch", "scipy.optimize"}),
    ],
)
def test_an_edit_imports_no_large_library_that_it_can_do_without(copy, stages, unneeded):
    program = """
import sys
from deadpan.stages.cli import main
assert not any(main(["stage", *stage.split()]) for stage in sys.argv[1:])
print(*sys.modules)
"""
    imported = set(run(copy, sys.executable, "-c", program, *stages).split())
    assert "pyarrow" in imported
    assert imported & {"sklearn", "pandas", *unneeded} == set()
