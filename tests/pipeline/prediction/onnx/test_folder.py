"""What exporting refuses, and what an export does when it is damaged or lacks a package."""

import json
import pickle
import shutil
import sys
import tomllib
from functools import partial
from importlib import metadata

import distributed
import onnx
import pytest
import torch
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from deadpan.features import DeadpanError
from deadpan.pipeline import Detector
from deadpan.pipeline.prediction.folder import add_checksums, read_detector
from deadpan.pipeline.prediction.onnx import check_exportable, model
from helpers import make_threads, refuse, run, succeed, write_posts

FILES = ["detector.json", "export.json", "model.onnx", "model.onnx_data", "tokenizer.json"]
WITHOUT_OTHERS = """
import sys
export, original, posts, *absent = sys.argv[1:]
sys.modules.update(dict.fromkeys(set(absent) - set(sys.modules)))
sys.addaudithook(lambda event, _: event.startswith("socket.") and sys.exit(event))
from deadpan.pipeline import Detector
from deadpan.stages.cli import main
from deadpan.stages.serving import app, listening
print(Detector.load(export).predict_proba(["#sogreat bak 🙄"])[0])
assert main(["predict", posts, "--model", export, "--words", "--sentences"]) == 0
assert main(["predict", posts, "--model", original]) == 1
"""


@pytest.fixture
def copy(exports, tmp_path):
    return shutil.copytree(exports["int8"], tmp_path / "export")


def predict(folder):
    return "predict", "--model", folder, "--text", "great"


def test_an_export_is_standard_onnx_with_a_card_and_requirements(exports):
    folder = exports["int8"]
    others = ["README.md", "checksums.json", "requirements.txt"]
    assert sorted(path.name for path in folder.iterdir()) == sorted(FILES + others)
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    assert "# A deadpan sarcasm detector" in (folder / "README.md").read_text()
    assert "torch" not in (folder / "requirements.txt").read_text()


def read_requirements(folder):
    lines = (folder / "requirements.txt").read_text().splitlines()
    return [Requirement(wanted) for line in lines if (wanted := line.partition("#")[0])]


def list_absent_modules(folder):
    """Name the modules that are installed here, but not by the export's requirements."""
    waiting, installed = read_requirements(folder), {"deadpan"}
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        if name not in installed and (not wanted.marker or wanted.marker.evaluate({"extra": ""})):
            installed.add(name)
            waiting += map(Requirement, metadata.requires(name) or ())
    owners = metadata.packages_distributions().items()
    return [
        module for module, names in owners if installed.isdisjoint(map(canonicalize_name, names))
    ]


@pytest.mark.parametrize("kind", ["large", "fast"])
def test_an_export_predicts_with_its_requirements_alone_and_no_socket(kind, request, tmp_path):
    original = request.getfixturevalue(kind)
    folder = request.getfixturevalue("exports")["fast" if kind == "fast" else "int8"]
    (posts := tmp_path / "posts.csv").write_text("id,text\n7,Bak dem. Fin gop.\n")
    absent = list_absent_modules(folder)
    assert {"torch", "scipy", "sklearn", "onnx"} <= set(absent)
    printed = run(tmp_path, sys.executable, "-c", WITHOUT_OTHERS, folder, original, posts, *absent)
    first, row, *error = printed.splitlines()
    assert float(first) == Detector.load(folder).predict_proba(["#sogreat bak 🙄"])[0]
    assert len(json.loads(row)["sentences"]) == 2
    assert 'needs the module "' in "".join(error)
    assert "only predicts and serves. The full install" in "".join(error)


def test_requirements_ask_for_no_version_that_deadpan_does_not(exports, request):
    project = tomllib.loads((request.config.rootpath / "pyproject.toml").read_text())["project"]
    declared = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    for wanted in read_requirements(exports["fast"]):
        # That one is ftfy's, and is named only to keep it small.
        if wanted.name != "wcwidth":
            least = next(s.version for s in wanted.specifier if s.operator in (">=", "=="))
            assert least in declared[wanted.name], wanted
        if wanted.name == "onnxruntime":
            assert wanted.specifier == declared[wanted.name]


def test_a_loaded_export_can_be_copied_to_another_process(copy):
    wanted = (detector := Detector.load(copy)).predict_proba(["great"])
    assert pickle.loads(pickle.dumps(detector)).predict_proba(["great"]) == wanted


def test_heads_that_cant_be_carried_are_refused_by_name(tmp_path, request):
    stored = request.config.rootpath / "tests/formats/v1/detector"
    error = refuse("export", tmp_path / "out", "--model", stored)
    assert '"trees" (xgboost)' in error and '"vlad" (nextvlad)' in error and '"mix"' not in error
    heads = {"a": {"kind": "tuned", "pooling": "nextvlad"}, "b": {"kind": "own.py"}}
    with pytest.raises(DeadpanError, match=r'"a" \(tuned, with nextvlad pooling\), "b" \(own.py\)'):
        check_exportable(read_detector(stored).manifest.model_copy(update={"heads": heads}))


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [("gpt2", {}, "another gpt2 model"), ("bert", {"view": "separate"}, "the separate view")],
)
def test_other_encoders_and_views_are_refused(fit, encoders, tmp_path, name, changes, message):
    folder = fit("fast", encoders[name], {"layers": 1} | changes, {"probe": {"kind": "ridge"}})
    assert message in refuse("export", tmp_path / "out", "--model", folder)


@pytest.mark.parametrize("fault", ["head", "logits"])
def test_a_wrong_export_fails_its_check_and_replaces_nothing(large, copy, monkeypatch, fault):
    name = {"head": "write_head", "logits": "_write_stacker"}[fault]
    write, before = getattr(model, name), (copy / "checksums.json").read_text()
    monkeypatch.setattr(model, name, lambda graph, *rest: graph.Add(write(graph, *rest), 0.05))
    assert "failed its check" in refuse("export", copy, "--model", large)
    assert (copy / "checksums.json").read_text() == before
    assert [path.name for path in copy.parent.iterdir()] == ["export"]


def test_only_an_older_export_is_replaced(large, copy):
    succeed("export", copy, "--model", large)
    assert json.loads((copy / "export.json").read_text())["precision"] == "float32"
    assert "holds a detector" in refuse("export", large, "--model", large)
    (copy / "notes.txt").touch()
    assert "notes.txt" in refuse("export", copy, "--model", large)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_or_missing_file_is_named(copy, name):
    content = (copy / name).read_bytes()
    (copy / name).write_bytes(content[: len(content) // 2])
    assert f"{name} is damaged" in refuse(*predict(copy))
    (copy / name).write_bytes(content + b" ")
    assert f"{name} is damaged" in refuse(*predict(copy))
    (copy / name).unlink()
    assert name in refuse(*predict(copy))


def test_newer_and_foreign_files_are_refused(copy):
    (copy / "model.onnx").write_text("another program's")
    add_checksums(copy)
    assert "model.onnx could not be used" in refuse(*predict(copy))
    record = json.loads((copy / "export.json").read_text())
    for change, message in [({"format_version": 2}, "Upgrade"), ({"format": "x"}, "not marked")]:
        (copy / "export.json").write_text(json.dumps(record | change))
        assert message in refuse(*predict(copy))


def test_what_needs_the_original_says_so(copy, tmp_path):
    posts, out = write_posts(tmp_path / "posts.csv", make_threads(20)), tmp_path / "out.html"
    for command in (["adapt", posts, "-o", out], ["export", out], ["explore", posts, "-o", out]):
        assert "needs the detector that it was made from" in refuse(*command, "--model", copy)
    assert "runs on the CPU" in refuse(*predict(copy), "--device", "cuda")
    assert "its own encoder" in refuse(*predict(copy), "--encoder", "roberta-large", tmp_path)
    with pytest.raises(DeadpanError, match="Copy its folder"):
        Detector.load(copy).save(out)


def test_workers_run_an_export_on_the_cpu_where_there_is_a_gpu(exports, tmp_path, monkeypatch):
    posts = write_posts(tmp_path / "posts.csv", make_threads(6))
    command = "predict", posts, "--model", exports["float32"]
    alone = succeed(*command)
    # A worker in this process sees the pretended GPU.
    in_process = partial(distributed.LocalCluster, processes=False, protocol="tcp://")
    monkeypatch.setattr(distributed, "LocalCluster", in_process)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert succeed(*command, "--workers", "1") == alone
