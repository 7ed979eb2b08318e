"""Projects as the earlier releases left them."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from deadpan.features import open_states
from deadpan.features.storage import cache_folder
from deadpan.features.tables import write_csv
from deadpan.pipeline import Detector
from deadpan.pipeline.params import read_yaml
from deadpan.stages.workspace.layout import TEMPLATE
from helpers import deadpan, edit_params, read_csv, refuse, run_stages, succeed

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


def list_labels(outputs):
    """Give every row's label as the last run took it, by id."""
    tables = (pd.read_parquet(outputs / "clean" / f"{s}_labels.parquet") for s in ("train", "test"))
    return {row.id: bool(row.label) for table in tables for row in table.itertuples()}


def test_a_first_releases_outputs_open(old):
    expected = json.loads(Path("../expected.json").read_text())
    detector = Detector.load("outputs/detector", encoders={"tiny": "../encoder"})
    posts = [
        "Sorry, maybe tomorrow.",
        {"text": "Oh GREAT &amp; #SoThrilled 🙄", "context": ["bak dem"]},
    ]
    assert detector.predict_proba(posts) == pytest.approx(expected["probabilities"], abs=1e-3)
    with open_states("outputs/states/tiny.h5") as states:
        assert states.mean()[:, -1, 0].tolist() == expected["means"]


def test_corrections_follow_their_posts_when_the_holdout_moves(old):
    given = {row["id"]: row["label"] == "1" for row in read_csv(old.parent / "posts.csv")}
    held_out = [row["id"] for row in read_csv(old / "outputs" / "predictions.csv")]
    lines = [("test", name, int(not given[name])) for name in held_out]
    write_csv(old / "corrections.csv", ["split", "id", "label"], lines)
    with edit_params(old) as params:
        params["corpus"]["corrections"] = "corrections.csv"
        params["split"]["version"] = 1
    assert "removed split.version" in succeed("upgrade")
    outputs = run_stages(old.parent.rename(old.parents[1] / "renamed") / old.name)
    assert {row["id"] for row in read_csv(outputs / "predictions.csv")} != set(held_out)
    assert list_labels(outputs) == {n: label != (n in held_out) for n, label in given.items()}


@pytest.mark.parametrize("release", ["v2", "v3"])
def test_a_later_release_keeps_its_outputs_corrections_and_cache(release, tmp_path, monkeypatch):
    project = shutil.copytree(V1.with_name(release) / "project", tmp_path / "project")
    shutil.copytree(V1 / "encoder", project / "encoder")
    shutil.copy(V1 / "project" / "posts.csv", project)
    shutil.move(project / "cache", cache_folder())
    monkeypatch.chdir(folder := project / "workspace")
    before, shards = read_all(folder / "outputs"), set(cache_folder().rglob("*.safetensors"))
    assert "Run `deadpan upgrade`" in refuse("stage", "link")
    succeed("compare", folder, folder / "outputs" / "predictions.csv", "--resamples", 100)

    said = succeed("upgrade")
    assert ("removed clean.version" in said) == (release == "v3")
    assert "set clean.strip_label_tags to true" in said
    assert "you had edited" not in said
    assert read_all(folder / "outputs") == before

    outputs = run_stages(folder)
    assert set(cache_folder().rglob("*.safetensors")) == shards
    given = {row["id"]: row["label"] == "1" for row in read_csv(project / "posts.csv")}
    assert list_labels(outputs) == given | {"1": not given["1"]}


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
    expected["clean"]["strip_label_tags"] = True
    expected["states"]["tiny"] |= {"encoder": "../encoder"}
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


def test_params_in_other_styles_lose_their_versions(old):
    (old / "params.yaml").write_text(
        "corpus: {name: files, train: /gone/posts.csv}\nclean:\nsplit: {version: 2}\n"
        "states:\n  a: &a {encoder: x, framing: 1}\n  b:\n    <<: *a\n    view: response\n"
    )
    assert "corpus.train is /gone/posts.csv, which does not exist" in deadpan("upgrade")[2]
    params = read_yaml(old / "params.yaml")
    assert params["split"] == {}
    assert params["states"] == {"a": {"encoder": "x"}, "b": {"encoder": "x", "view": "response"}}


@pytest.mark.parametrize(
    ("split", "expected"), [(None, 7), ({"seed": None}, 7), ({"folds": 3}, 7), ({"seed": 0}, 0)]
)
def test_the_split_keeps_the_seed_that_drew_it(old, split, expected):
    with edit_params(old) as params:
        params["seed"], params["split"] = 7, split
    succeed("upgrade")
    assert read_yaml(old / "params.yaml")["split"]["seed"] == expected


@pytest.mark.parametrize(("label", "strips"), [("complaint", False), ("irony", True)])
def test_tags_are_removed_only_where_they_give_the_label_away(old, label, strips):
    with edit_params(old) as params:
        params["corpus"]["label_names"] = ["other", label]
    succeed("upgrade")
    assert read_yaml(old / "params.yaml")["clean"]["strip_label_tags"] is strips


def test_a_retired_param_is_refused_until_upgrade_removes_it(old):
    succeed("upgrade")
    with edit_params(old) as params:
        params["states"]["tiny"]["framing"] = 2
    assert "states.tiny.framing is no longer a param" in (error := refuse("stage", "link"))
    assert "deadpan upgrade" in error
    succeed("upgrade")
    succeed("stage", "link")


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
    (old / "dvc.yaml").write_text(TEMPLATE.read_text().replace("format: 3", "format: 4"))
    for arguments in (command, ["upgrade"]):
        assert "Install the newer deadpan" in refuse(*arguments)


def test_what_cannot_be_upgraded_is_left_alone(old):
    assert "is no workspace" in refuse("upgrade", old.parent)
    (old / "params.yaml").write_text("clean: [")
    before = read_all(old)
    assert "not valid YAML" in refuse("upgrade")
    assert read_all(old) == before
