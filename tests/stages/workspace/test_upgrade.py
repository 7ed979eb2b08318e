"""A project as the first release left it."""

import json
import runpy
import shutil
from pathlib import Path

import pytest

from deadpan.features.storage import cache_folder
from deadpan.pipeline.params import read_yaml
from deadpan.stages.workspace.format_version import TEMPLATE
from helpers import deadpan, read_csv, refuse, run_stages, succeed

V1 = Path(__file__).parents[2] / "formats" / "v1"
OLD = V1 / "project" / "workspace"


@pytest.fixture
def old(tmp_path, monkeypatch):
    project = shutil.copytree(V1 / "project", tmp_path / "project")
    shutil.copytree(V1 / "encoder", project / "encoder")
    shutil.move(project / "cache", cache_folder())
    monkeypatch.chdir(project / "workspace")
    params = Path("params.yaml")
    params.write_text(params.read_text().replace("/tmp/project", str(project)))
    # What git can't hold.
    Path("outputs/.gitignore").write_text("*\n")
    Path("outputs/links/corpus").mkdir(parents=True)
    Path("outputs/links/corpus/corpus.train").symlink_to(project / "posts.csv")
    Path("outputs/links/corpus/train.tsv").symlink_to(tmp_path / "removed installation")
    return Path.cwd()


def read_all(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def check_program(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["program.py", "outputs", "../encoder"])
    runpy.run_path("../program.py")
    expected = json.loads(Path("../expected.json").read_text())
    found = json.loads(capsys.readouterr().out)
    assert found == {name: pytest.approx(values, abs=1e-3) for name, values in expected.items()}


def test_the_numbers_stay_and_nothing_is_encoded_again(old, monkeypatch, capsys):
    check_program(monkeypatch, capsys)
    succeed("upgrade")
    folder = old.parent.rename(old.parents[1] / "renamed") / old.name
    shards = read_all(cache_folder() / "v1")
    shutil.rmtree(folder / "outputs")
    outputs = run_stages(folder)
    assert {f for f in read_all(cache_folder()) if f.suffix == ".safetensors"} <= set(shards)
    check_program(monkeypatch, capsys)
    for name in ("predictions.csv", "out_of_fold.csv"):
        for found, row in zip(
            read_csv(outputs / name), read_csv(OLD / "outputs" / name), strict=True
        ):
            assert found.get("label") == row.pop("label", None)
            assert [float(found[column]) for column in row] == pytest.approx(
                [float(cell) for cell in row.values()], abs=1e-3
            )
    found, expected = (read_yaml(f / "metrics.json")["stack"] for f in (outputs, OLD / "outputs"))
    assert [found[rows]["f1"] for rows in expected] == [expected[rows]["f1"] for rows in expected]


def test_upgrade_keeps_what_the_user_has_and_says_what_it_changed(old):
    before = read_all(old.parent) | read_all(cache_folder())
    said = succeed("upgrade")
    after = read_all(old.parent) | read_all(cache_folder())
    changed = {file.relative_to(old).as_posix() for file, _ in before.items() ^ after.items()}
    assert changed == {
        *("params.yaml", "params.yaml.before-upgrade", "dvc.yaml", ".gitignore"),
        *("outputs/.gitignore", "outputs/links/corpus/corpus.train"),
    }
    assert [name for name in changed if name.partition("/corpus")[0] not in said] == []
    assert after[old / "params.yaml.before-upgrade"] == before[old / "params.yaml"]
    assert after[old / "dvc.yaml"] == TEMPLATE.read_bytes()

    expected = read_yaml(OLD / "params.yaml")
    expected["corpus"]["train"] = "../posts.csv"
    expected["clean"]["version"] = expected["split"]["version"] = 1
    expected["states"]["tiny"] |= {"encoder": "../encoder", "framing": 1}
    assert read_yaml(old / "params.yaml") == expected
    lines = (OLD / "params.yaml").read_text().splitlines()
    text = (old / "params.yaml").read_text()
    assert [line for line in lines if line.partition("#")[2] not in text] == []

    assert "Nothing was changed" in succeed("upgrade", old)
    assert read_all(old.parent) | read_all(cache_folder()) == after


def test_edits_to_the_stages_are_kept(old):
    edited = (old / "dvc.yaml").read_text()
    edited = edited.replace("\nplots:\n", "  mine:\n    cmd: echo mine\n\nplots:\n  - mine.csv\n")
    (old / "dvc.yaml").write_text(edited := edited.replace("deadpan stage head", "nice deadpan"))
    (old / "dvc.yaml.before-upgrade").write_text("an older copy")
    (old / ".gitignore").write_text("*.tmp")
    assert "kept as dvc.yaml.before-upgrade-2" in succeed("upgrade")
    assert (old / "dvc.yaml.before-upgrade-2").read_text() == edited
    assert (old / "dvc.yaml.before-upgrade").read_text() == "an older copy"
    assert (old / ".gitignore").read_text().splitlines()[:2] == ["*.tmp", "/outputs/"]
    expected = read_yaml(TEMPLATE)
    expected["stages"]["mine"] = {"cmd": "echo mine"}
    expected["plots"].append("mine.csv")
    assert read_yaml(old / "dvc.yaml") == expected


def test_params_in_other_styles_are_pinned(old):
    (old / "params.yaml").write_text(
        "corpus: {name: files, train: /gone/posts.csv}\nclean:\nsplit: {version: 2}\n"
        "states:\n  a: &a {encoder: x}\n  b:\n    <<: *a\n    view: response\n"
    )
    assert "corpus.train is /gone/posts.csv, which does not exist" in deadpan("upgrade")[2]
    params = read_yaml(old / "params.yaml")
    assert (params["clean"], params["split"]) == ({"version": 1}, {"version": 2})
    assert [state_set["framing"] for state_set in params["states"].values()] == [1, 1]


def test_an_interrupted_upgrade_can_be_finished(old, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("deadpan.stages.workspace.upgrade.TEMPLATE", old / "unreadable")
        refuse("upgrade")
    assert "deadpan upgrade" in refuse("stage", "link")
    succeed("upgrade")
    assert len(list(old.glob("params.yaml.*"))) == 1
    assert "up to date" in succeed("upgrade")


@pytest.mark.parametrize("command", [("stage", "link"), ("stage", "evaluate"), ("study", "layers")])
def test_another_format_is_refused_and_left_alone(old, command):
    before = read_all(old)
    assert "Run `deadpan upgrade`" in refuse(*command)
    assert read_all(old) == before
    (old / "dvc.yaml").write_text(TEMPLATE.read_text().replace("format: 2", "format: 3"))
    for arguments in (command, ["upgrade"]):
        assert "Install the newer deadpan" in refuse(*arguments)


def test_what_cannot_be_upgraded_is_left_alone(old):
    assert "is no workspace" in refuse("upgrade", old.parent)
    (old / "params.yaml").write_text("clean: [")
    before = read_all(old)
    assert "not valid YAML" in refuse("upgrade")
    assert read_all(old) == before
