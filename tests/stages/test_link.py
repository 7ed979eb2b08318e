"""Which stages DVC will rerun after a change, as told by their fingerprints."""

import os
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest

from deadpan.features.settings import Settings
from deadpan.pipeline import fingerprints
from deadpan.pipeline.params import load_params, read_yaml
from deadpan.stages.link import READS
from deadpan.stages.workspace import memo
from helpers import edit_params, list_stages, make_threads, make_workspace, refuse, run, succeed

CHECKOUT = fingerprints.ROOT
HEADS = {"head/mix", "head/probe"}


@pytest.fixture
def folder(encoders, tmp_path, monkeypatch):
    encoder = shutil.copytree(encoders["bert"], tmp_path / "encoder")
    folder = make_workspace(tmp_path / "w", encoder, make_threads(60), heads=["mix", "probe"])
    monkeypatch.chdir(folder)
    return folder


def install_copy(site, monkeypatch):
    for part in ("features", "pipeline", "stages"):
        shutil.copytree(CHECKOUT / part, site / part, ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(fingerprints, "ROOT", site)
    monkeypatch.setattr(fingerprints, "_KINDS", site / "pipeline/heads/kinds")
    return site


def read_fingerprints():
    root = Path("outputs/fingerprints")
    files = root.rglob("*.json")
    return {file.relative_to(root).with_suffix("").as_posix(): file.read_text() for file in files}


def link():
    """Run the link stage, and name the stages whose fingerprints changed."""
    before = read_fingerprints()
    succeed("stage", "link")
    return {name for name, text in read_fingerprints().items() if text != before.get(name)}


def append(path, text="\n# edited\n"):
    with open(path, "a", encoding="utf-8") as file:
        file.write(text)


def test_an_edit_to_deadpan_reruns_the_stages_that_use_it(folder, tmp_path, monkeypatch):
    everything = link()
    site = install_copy(tmp_path / "site", monkeypatch)
    for file in [*site.rglob("*.py"), *site.rglob("*.html"), *site.rglob("*.tsv")]:
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert link() == set()
    for name, expected in {
        "pipeline/heads/kinds/ridge.py": {"head/probe"},
        "pipeline/heads/nn/neural.py": {"head/mix"},
        "pipeline/training/stacking.py": {"stack", "evaluate"},
        "pipeline/analysis/report/data/page.html": {"evaluate"},
        # Splitting runs a detector where a part is distilled, and so does fitting a sentiment.
        "features/encoding/forward/packed.py": {"extract/tiny", "split", "evaluate"},
        "pipeline/data/presets/fast.yaml": set(),
        "features/__init__.py": everything,
    }.items():
        append(site / name)
        assert link() == expected, name


def test_a_param_or_a_file_reruns_the_stages_that_read_it(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(memo, "SETTLED_SECONDS", 0)
    link()
    with edit_params(folder) as params:
        params["compute"]["device"] = "cpu"
        del params["augment"], params["seed"]
    assert link() == set()
    with edit_params(folder) as params:
        params["stack"]["penalties"] = [5]
    assert link() == {"stack", "evaluate"}
    with edit_params(folder) as params:
        params["seed"] = 1
    assert link() == {*HEADS, "stack", "evaluate"}
    with edit_params(folder) as params:
        del params["split"]["seed"]
    assert link() == set()
    with edit_params(folder) as params:
        params["split"]["seed"] = 1
    assert link() == {"clean", "split"}
    for path, expected in {
        "train.csv": {"fetch"},
        "keywords.txt": {"handcraft", "evaluate"},
        "../encoder/model.safetensors": {"extract/tiny"},
    }.items():
        os.utime(path)
        assert link() == set()
        append(path)
        assert link() == expected, path
    assert not [text for text in read_fingerprints().values() if tmp_path.name in text]


def test_the_files_of_parts_and_corrections_are_watched(folder):
    for name in ("more/a.csv", "fixes.csv"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("rows")
    with edit_params(folder) as params:
        parts = {"own": {"train": "train.csv"}, "more": {"train": "more"}}
        params["corpus"] = {"name": "parts", "parts": parts, "corrections": "fixes.csv"}
    link()
    for name in ("train.csv", "more/a.csv", "more/new.csv", "fixes.csv"):
        append(name)
        assert link() == {"fetch"}, name
    append("more/.DS_Store")
    assert link() == set()


def test_an_untouched_file_is_not_hashed_again(folder, monkeypatch):
    monkeypatch.setattr(memo, "SETTLED_SECONDS", 0)
    link()
    with monkeypatch.context() as patch:
        patch.setattr(memo, "hash_file", None)
        patch.setattr(memo, "fingerprint", None)
        assert link() == set()
    (folder / ".dvc/tmp/deadpan-hashes").write_text("[damaged")
    assert link() == set()
    # The same size and time of writing, as after `cp -p`.
    posts, stat = folder / "train.csv", (folder / "train.csv").stat()
    posts.write_bytes(posts.read_bytes().replace(b"great", b"sorry"))
    os.utime(posts, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert link() == {"fetch"}


def test_every_param_that_a_stage_reads_is_watched(folder, monkeypatch):
    with edit_params(folder) as values:
        del values["heads"]["mix"]
    params, stages, read = load_params(), read_yaml(Path("dvc.yaml"))["stages"], set()
    places = {id(params): "", id(params.corpus): "corpus.", id(params.augment): "augment."}

    def record(self, name):
        if id(self) in places and name in type(self).model_fields:
            read.add(places[id(self)] + name)
        return object.__getattribute__(self, name)

    monkeypatch.setattr(Settings, "__getattribute__", record)
    unwatched = {}
    for stage, *names in list_stages(folder)[1:]:
        read.clear()
        import_module(f"deadpan.stages.{stage}").run(params, *names)
        # What dvc.yaml declares is no help, since DVC records it when the stage has ended.
        watched = [param.partition(".{")[0] for param in READS[stage]] + ["compute"]
        unwatched[stage] = {
            param
            for param in read
            if not any(
                f"{w}.".startswith(f"{param}.") or param.startswith(f"{w}.") for w in watched
            )
        }
    assert "stack" in read
    assert {stage: params for stage, params in unwatched.items() if params} == {}
    assert set(stages) == {"link", *READS}


def test_a_stage_that_runs_alone_records_the_params_that_it_used(folder, monkeypatch):
    link()
    with edit_params(folder) as params:
        params["augment"]["corpus"] = "sample"
    monkeypatch.setenv("DVC_STAGE", "fetch")
    succeed("stage", "fetch")
    assert '"sample"' in read_fingerprints()["fetch"]


def test_a_head_reruns_for_the_further_files_that_its_params_name(folder):
    (folder / "lists").mkdir()
    with edit_params(folder) as params:
        params["heads"]["probe"]["depends_on"] = ["lists"]
    link()
    append("lists/new.txt")
    assert link() == {"head/probe"}


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ({"kind": "gone.py", "states": "tiny"}, "heads.new.kind is gone.py, which is not a file"),
        ({"kind": "ridge", "states": "tiny", "depends_on": "a"}, "Give a list"),
        ({"kind": "ridge", "states": "tiny", "depends_on": ["a"]}, "depends_on is a, which is"),
        ({"kind": "rigde", "states": "tiny"}, "heads.new: kind is 'rigde'. Use one of attention"),
        ({"kind": ["ridge"], "states": "tiny"}, "heads.new: kind is ['ridge']"),
        ({"kind": "ridge", "states": "tyni"}, 'heads.new: states is "tyni". Use one of tiny'),
    ],
)
def test_a_mistyped_head_stops_the_first_stage(folder, head, message):
    with edit_params(folder) as params:
        params["heads"]["new"] = head
    assert message in refuse("stage", "link")


def test_the_link_stage_imports_nothing_heavy(folder):
    program = "import sys; from deadpan.stages.cli import main; main(['stage', 'link'])"
    imported = run(folder, sys.executable, "-c", f"{program}; print(*sys.modules)").split()
    heavy = {"torch", "transformers", "sklearn", "scipy", "pandas", "pyarrow", "h5py", "dvc"}
    assert "fetch" in read_fingerprints()
    assert heavy.isdisjoint(imported)


@pytest.mark.parametrize("kept", sorted(CHECKOUT.glob("results/*/params.yaml")))
def test_dvc_finds_every_param_that_it_needs_in_a_kept_result(kept):
    stages = read_yaml(CHECKOUT / "dvc.yaml")["stages"].values()
    declared = [param for stage in stages for param in stage.get("do", stage).get("params", [])]
    assert {param.partition(".")[0] for param in declared} <= set(read_yaml(kept))
    load_params(kept)
