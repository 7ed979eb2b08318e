"""Finding a detector and its encoder: by name, on the Hub, and without a network."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from huggingface_hub import constants

from deadpan.features import DeadpanError
from deadpan.features.encoding.checkpoint import locate
from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector, __version__
from deadpan.pipeline.prediction.folder import (
    find_detector,
    hash_detector,
    read_detector,
    write_detector,
)
from deadpan.pipeline.shipped import SHIPPED
from deadpan.stages.cli import main
from helpers import deadpan, refuse, succeed
from hub import Hub

FORMATS = Path(__file__).parents[2] / "formats"
OLD, ENCODER = FORMATS / "v2" / "detector", FORMATS / "v1" / "encoder"
POSTS = ["great bak", "sorry gak"]


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Hub(tmp_path / "home", monkeypatch) as hub:
        yield hub


@pytest.fixture(scope="module")
def expected():
    return Detector.load(OLD, encoders={"tiny": str(ENCODER)}).predict_proba(POSTS)


def write_with_hub_encoder(hub, folder, threshold=0.5, *, is_downloaded=True):
    """Write the stored detector as if it had been trained on an encoder from the Hub."""
    commit, contents = hub.commit("someone/encoder", ENCODER), read_detector(OLD)
    if is_downloaded:
        locate("someone/encoder", commit)
    where = {"encoder": "someone/encoder", "revision": commit}
    states = {"tiny": contents.manifest.states["tiny"].model_copy(update=where)}
    manifest = contents.manifest.model_copy(update={"states": states}).move_threshold(threshold)
    write_detector(Path(folder), contents._replace(manifest=manifest))
    return Path(folder)


def go_offline(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def test_a_detector_on_the_hub_is_loaded_at_its_revision(hub, expected, monkeypatch):
    first = hub.commit("me/wry", write_with_hub_encoder(hub, "first", 0.25))
    hub.commit("me/wry", write_with_hub_encoder(hub, "second", 0.75))
    shutil.rmtree(hub.cache)
    pinned = Detector.load(f"hf://me/wry@{first}")
    np.testing.assert_array_equal(pinned.predict_proba(POSTS), expected)
    assert (pinned.threshold, Detector.load("hf://me/wry").threshold) == (0.25, 0.75)
    hub.paths.clear()
    _, out, err = deadpan("predict", "--text", POSTS[0], "--model", f"hf://me/wry@{first}")
    assert json.loads(out)["probability"] == pytest.approx(expected[0], abs=1e-4)
    assert hash_detector(Path("first")) in err
    assert hub.paths == []
    go_offline(monkeypatch)
    assert Detector.load("hf://me/wry@main").threshold == 0.75


def test_a_pinned_commit_loads_from_deadpans_cache_alone_once_it_is_whole(hub, monkeypatch):
    name = f"hf://models/me/wry@{hub.commit('me/wry', OLD)}"
    (find_detector(name) / "whole.safetensors").unlink()
    assert read_detector(find_detector(name)).weights == read_detector(OLD).weights
    shutil.rmtree(hub.cache)
    go_offline(monkeypatch)
    assert read_detector(find_detector(name)).weights == read_detector(OLD).weights


def test_a_home_that_cant_be_written_to_is_named_and_the_network_is_not(hub, monkeypatch):
    hub.commit("me/wry", OLD)
    hub.commit("someone/encoder", ENCODER)
    # Unlike a folder's permissions, this also stops root.
    Path("file").touch()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(Path("file/hub").absolute()))
    for download, name in ((find_detector, "hf://me/wry"), (locate, "someone/encoder")):
        with pytest.raises(DeadpanError, match="Set HF_HOME") as caught:
            download(name)
        assert "network" not in str(caught.value)


def test_a_command_asks_once_where_a_branch_stands(hub):
    hub.commit("me/wry", write_with_hub_encoder(hub, "first"))
    succeed("predict", "--text", "a", "--model", "hf://me/wry@main", "-o", "out.csv")
    assert len([path for path in hub.paths if path.startswith("/api/models/me/wry/rev")]) == 1


@pytest.mark.parametrize("name", ["outputs/detectr", "me/wry", "me/wry@main", "smal"])
def test_a_mistyped_folder_is_never_sent_to_the_hub(hub, name):
    hub.commit("me/wry", OLD)
    assert "there is no such folder" in refuse("predict", "--text", "a", "--model", name)
    with pytest.raises(DeadpanError, match="there is no such folder"):
        Detector.load(name)
    message = refuse("predict", "--text", "a", "--model", OLD, "--encoder", "tiny", name)
    assert "does not exist" in message
    assert hub.paths == []


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("hf://wry", "Write hf://OWNER/NAME@REVISION"),
        ("hf://me/wry@../x", "Write hf://OWNER/NAME@REVISION"),
        ("hf://me/other", "no such repository"),
        ("hf://me/wry@v9", "no revision v9"),
        ("hf://someone/encoder", "is not a detector"),
        ("hf://me/damaged", "whole.safetensors is damaged"),
    ],
)
def test_a_wrong_name_on_the_hub_is_explained(hub, name, message):
    files = {path.name: path.read_bytes() for path in OLD.iterdir()}
    hub.commit("me/wry", files)
    hub.commit("me/damaged", files | {"whole.safetensors": b"other"})
    hub.commit("someone/encoder", ENCODER)
    with pytest.raises(DeadpanError, match=message):
        Detector.load(name)
    assert not [path for path in hub.paths if path.endswith("model.safetensors")]


def test_a_plain_copy_of_a_hub_encoder_serves_offline_but_no_other(hub, expected, monkeypatch):
    write_with_hub_encoder(hub, "mine")
    shutil.rmtree(hub.cache)
    go_offline(monkeypatch)
    command = ("predict", "--text", POSTS[0], "--model", "mine")
    assert "--encoder NAME DIR" in refuse(*command)
    copy = shutil.copytree(ENCODER, Path("copy"))
    (copy / "README.md").write_text("Other files don't count.")
    row = json.loads(succeed(*command, "--encoder", "tiny", copy))
    assert row["probability"] == pytest.approx(expected[0], abs=1e-4)
    weights = (copy / "model.safetensors").read_bytes()
    (copy / "model.safetensors").write_bytes(weights[:-1] + bytes([weights[-1] ^ 1]))
    assert "Restore the folder" in refuse(*command, "--encoder", "tiny", copy)


def test_an_encoder_may_move_to_another_id_on_the_hub(hub, expected):
    write_with_hub_encoder(hub, "mine", is_downloaded=False)
    hub.commit("mirror/encoder", ENCODER)
    found = Detector.load("mine", encoders={"tiny": "mirror/encoder"}).predict_proba(POSTS)
    np.testing.assert_array_equal(found, expected)


def test_an_older_detector_learns_its_encoders_files_when_it_is_saved(hub, expected):
    write_with_hub_encoder(hub, "old", is_downloaded=False)
    copy = {"tiny": str(ENCODER)}
    with pytest.raises(DeadpanError, match=r"can't be checked.*\n.*save\(NEW\)"):
        Detector.load("old", encoders=copy).predict(POSTS)
    Detector.load("old").predict(POSTS)
    Detector.load("old").save("new")
    found = Detector.load("new", encoders=copy).predict_proba(POSTS)
    np.testing.assert_array_equal(found, expected)


def test_the_shipped_detectors_know_a_plain_copy_of_their_encoders():
    manifests = [read_detector(folder).manifest for folder in set(SHIPPED.values())]
    used = {(s.encoder, s.revision) for manifest in manifests for s in manifest.states.values()}
    for encoder, commit in used:
        assert locate(str(locate(encoder, commit).folder), commit).is_local
        with pytest.raises(DeadpanError, match="Restore the folder"):
            locate(str(ENCODER), commit)


def test_the_hash_follows_the_content_and_not_the_place_or_the_card(tmp_path):
    found = hash_detector(OLD)
    assert found == hashlib.sha256((OLD / "checksums.json").read_bytes()).hexdigest()[:16]
    copy = shutil.copytree(OLD, tmp_path / "copy")
    (copy / "README.md").write_text("mine")
    checksums = copy / "checksums.json"
    checksums.write_bytes(checksums.read_bytes().replace(b"\n", b"\r\n"))
    _, _, err = deadpan("predict", "--text", "a", "--model", copy, "--encoder", "tiny", ENCODER)
    assert f"1 post(s) judged by detector {found}, with deadpan {__version__}." in err
    assert found != hash_detector(FORMATS / "v1" / "detector")


def overwrite_in_place(path):
    """As `cp` does, which keeps the file that a process may have mapped."""
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))


@pytest.mark.parametrize("name", ["roberta", "gpt2"])
def test_a_loaded_encoder_no_longer_depends_on_its_files(encoders, tmp_path, name):
    folder = shutil.copytree(encoders[name], tmp_path / "encoder")
    engine = Engine(StateSet(encoder=str(folder)), Compute(device="cpu"))
    (passages,) = engine.frame([Thread("", "great bak")])
    before = engine.encode(passages)
    overwrite_in_place(folder / "model.safetensors")
    np.testing.assert_equal(engine.encode(passages), before)


@pytest.mark.parametrize("stored", ["export-1", "v2/detector"])
def test_a_loaded_detector_no_longer_depends_on_its_files(tmp_path, stored):
    folder = shutil.copytree(FORMATS / stored, tmp_path / "detector")
    encoders = {"tiny": str(shutil.copytree(ENCODER, tmp_path / "encoder"))}
    detector = Detector.load(folder, encoders={} if "export" in stored else encoders)
    before = detector.predict_proba(POSTS)
    for path in (*folder.iterdir(), *Path(encoders["tiny"]).iterdir()):
        overwrite_in_place(path)
    np.testing.assert_array_equal(detector.predict_proba(POSTS), before)


def test_the_command_gives_the_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"{__version__}\n"


@pytest.mark.parametrize("output", ["mine/detector.json", "link/checksums.json", "alias.json"])
def test_predict_does_not_write_into_its_detector(hub, output):
    mine = shutil.copytree(OLD, Path("mine"))
    Path("link").symlink_to(mine)
    Path("alias.json").symlink_to(mine / "detector.json")
    assert "inside the detector's" in refuse(
        "predict", "--text", "a", "--model", mine, "-o", output
    )
    assert read_detector(mine).weights == read_detector(OLD).weights


def test_two_detectors_are_refused_where_one_is_used(capsys):
    with pytest.raises(SystemExit):
        main(["evaluate", "posts.csv", "--model", "a", "--model", "b"])
    assert "--model was given twice" in capsys.readouterr().err
