"""The examples of docs/deploying.md, run as they are written."""

import json
import re
import shlex
import shutil
import signal
import subprocess

import pytest
from huggingface_hub import constants

from deadpan.pipeline import Detector, __version__
from deadpan.pipeline.prediction.folder import find_detector, hash_detector, read_detector
from deadpan.stages.cli import build_parser
from helpers import environment, find_blocks, list_commands, make_threads, refuse, run, succeed
from hub import Hub

PAGE = "docs/deploying.md"
POSTS = [
    {"text": "Oh great, another meeting.", "context": "See you at seven."},
    {"text": "Thanks, that helped.", "context": ""},
]
EXPORT, LIGHT, DOWNLOAD, WITH_COPY, UPLOAD, BY_NAME, SERVE, CURL, _DOCKER = find_blocks(PAGE, "sh")


def predict(command):
    rows = succeed(*list_commands(command)[0]).splitlines()
    return [json.loads(row)["probability"] for row in rows]


@pytest.fixture(scope="module")
def home(encoders, tmp_path_factory):
    """A folder with a detector whose encoder came from the Hub, its export, and some posts."""
    home, threads = tmp_path_factory.mktemp("deploying"), make_threads(48)
    params = {
        "states": {"roberta-base": {"layers": 1, "token_layers": []}},
        "heads": {"roberta-base": {}, "ngrams": {}},
        "split": {"folds": 3},
        "evaluate": {"resamples": 10},
    }
    with pytest.MonkeyPatch.context() as patch, Hub(home / "hf", patch) as hub:
        patch.chdir(home)
        patch.setenv("DEADPAN_CACHE", str(home / "cache"))
        hub.commit("FacebookAI/roberta-base", encoders["roberta"])
        posts = [{"text": t.response, "context": t.context, "label": t.label} for t in threads]
        Detector.fit(posts, params=params).save("detector-1")
        succeed(*shlex.split(EXPORT)[1:])
    rows = (f'{n},"{post["text"]}",{post["context"]}\n' for n, post in enumerate(POSTS))
    (home / "new.csv").write_text("".join(["id,text,parent\n", *rows]))
    return home


@pytest.fixture(scope="module")
def expected(home):
    return pytest.approx(Detector.load(home / "exported").predict_proba(POSTS).tolist(), abs=1e-3)


@pytest.fixture
def hub(home, encoders, tmp_path, monkeypatch):
    """Another machine, to which nothing has been downloaded."""
    monkeypatch.chdir(home)
    with Hub(tmp_path / "hf", monkeypatch) as hub:
        hub.commit("FacebookAI/roberta-base", encoders["roberta"])
        yield hub


def test_a_copy_of_the_encoder_stands_in_for_the_network(hub, expected, monkeypatch):
    shipped, own = (
        read_detector(find_detector(name)).manifest.states["roberta-base"].revision
        for name in ("small", "detector-1")
    )
    run(".", "bash", "-euc", DOWNLOAD.replace(shipped, own))
    shutil.rmtree(hub.cache, ignore_errors=True)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "--encoder NAME DIR" in refuse("predict", "new.csv", "--model", "detector-1")
    assert predict(WITH_COPY) == expected
    assert predict(LIGHT) == expected


def test_a_detector_or_an_export_is_shared_by_name(hub, expected):
    run(".", "bash", "-euc", UPLOAD)
    assert predict(BY_NAME) == expected
    hub.repositories.clear()
    hub.commit("you/wry", "exported")
    shutil.rmtree(hub.cache)
    assert predict(BY_NAME) == expected


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl on PATH")
def test_an_export_is_served_without_torch_until_it_is_stopped(home, expected, tmp_path):
    absent = "torch transformers dvc scipy sklearn onnx h5py pyarrow pandas"
    (tmp_path / "sitecustomize.py").write_text(
        f"import sys\nsys.modules |= dict.fromkeys({absent.split()})"
    )
    variables = environment()
    variables["PYTHONPATH"] = ":".join(filter(None, [str(tmp_path), variables.get("PYTHONPATH")]))
    command = shlex.split(SERVE.replace("8000", "0"))
    content_hash = hash_detector(home / "exported")
    with subprocess.Popen(command, cwd=home, env=variables, stderr=subprocess.PIPE) as server:
        try:
            said = server.stderr.readline().decode()
            ready = re.fullmatch(rf"detector {content_hash} is ready at (\S+127.0.0.1:\d+)\n", said)
            assert ready, said
            asking = CURL.replace("http://127.0.0.1:8000", f"--silent --noproxy '*' {ready[1]}")
            answer = json.loads(run(home, "bash", "-euc", asking))
            server.send_signal(signal.SIGTERM)
            assert (server.wait(60), server.stderr.read()) == (0, b"")
        finally:
            server.kill()
    shown = json.loads(find_blocks(PAGE, "json")[0])
    (row,) = answer["results"]
    assert row["probability"] == pytest.approx(expected.expected[0], abs=1e-3)
    shown["results"][0] |= {key: row[key] for key in ("label", "probability")}
    assert answer == shown | {"detector": content_hash, "version": __version__}


def test_the_dockerfiles_command_is_understood():
    (dockerfile,) = find_blocks(PAGE, "dockerfile")
    _, *arguments = json.loads(dockerfile.partition("CMD")[2])
    assert f"EXPOSE {build_parser(['serve']).parse_args(arguments).port}\n" in dockerfile


def test_a_column_is_added_to_frames(home, expected, monkeypatch):
    monkeypatch.chdir(home)
    exec(find_blocks(PAGE, "python")[0], names := {})
    assert names["frame"].pop("probability").tolist() == expected
    parts = [names["frame"][:1], names["frame"][1:].assign(context=None)]
    assert [part["probability"].item() for part in names["add_probability"](parts)] == expected
