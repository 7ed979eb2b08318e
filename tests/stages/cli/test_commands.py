import gzip
import io
import json
import os
import shutil
import sys

import pytest
from ruamel.yaml import YAML
from scipy.special import logit

from deadpan.features.storage import cache_folder
from deadpan.stages.cli.common.output import open_output
from helpers import deadpan, make_threads, read_csv, refuse, run, succeed, write_posts


def lines(output):
    return [json.loads(line) for line in output.splitlines()]


@pytest.fixture
def model(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return "--model", workspace / "outputs/detector"


def test_preview_keeps_odd_rows_and_warns(tmp_path):
    texts = ["@USER", "a\0\u2028\ud800", "DON'T #GoAway!"]
    (tmp_path / "p.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    _, out, err = deadpan("preview", tmp_path / "p.jsonl")
    assert lines(out) == [
        {"id": str(n), "response": text, "context": [], "label": None}
        for n, text in enumerate(texts, 1)
    ]
    assert "empty after cleaning, and kept: id '1'" in err
    assert "control characters" in err
    last = lines(succeed("preview", "--features", tmp_path / "p.jsonl"))[2]
    assert (last["clean_response"], last["clean_context"]) == ("DO NOT #Go Away!", [])
    assert last["features"]["response_all_caps"] == 1


@pytest.mark.parametrize("arguments", [["--help"], ["preview", "--features", "p.csv"]])
def test_light_commands_do_not_import_torch(tmp_path, arguments):
    write_posts(tmp_path / "p.csv", make_threads(2))
    imports = run(tmp_path, sys.executable, "-X", "importtime", "-m", "deadpan.stages", *arguments)
    assert "deadpan.stages.cli" in imports
    assert " torch\n" not in imports
    assert " transformers\n" not in imports


def test_reading_one_post_imports_no_library_of_tables(tmp_path):
    program = "import deadpan.stages.cli.predict as p; p.read_objects({'text': 'a'})"
    imports = run(tmp_path, sys.executable, "-X", "importtime", "-c", program)
    assert "deadpan.features.reading.reader" in imports
    for name in ("pandas", "pyarrow", "openpyxl", "chardet", "zstandard"):
        assert f" {name}\n" not in imports


def test_predict_gives_a_row_for_every_row_in_order(model, workspace, monkeypatch):
    monkeypatch.setattr("deadpan.pipeline.prediction.bulk.THREADS_AT_ONCE", 64)
    rows = lines(succeed("predict", workspace / "test.csv", *model))
    expected = read_csv(workspace / "outputs/predictions.csv")
    assert [row["id"] for row in rows] == [row["id"] for row in expected]
    assert [r["probability"] for r in rows] == pytest.approx(
        [float(r["probability"]) for r in expected], abs=0.01
    )
    assert list(rows[0]) == [
        "id",
        "label",
        "probability",
        "text",
        "context",
        "input_label",
        "notes",
    ]


def test_text_and_standard_input_agree(model, monkeypatch):
    [flagged] = lines(
        succeed("predict", "--text", "great bak", "--context", "a", "--context", "b", *model)
    )
    content = gzip.compress(b'{"text": "great bak", "context": ["a", "b"]}')
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert lines(succeed("predict", *model)) == [flagged]


def test_csv_output_keeps_ids_and_columns_and_runs_no_formula(model, tmp_path):
    rows = [
        {"id": "007", "text": "=HYPERLINK(1)", "label": "odd", "score": -1.5},
        {"id": 1234567890123456789, "text": " @x", "=late": "-2", "score": float("nan")},
    ]
    (tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, rows)))
    succeed("predict", "p.jsonl", "-o", "out.csv", "--explain", *model)
    first, second = read_csv(tmp_path / "out.csv")
    assert (first["id"], first["text"], first["input_label"], first["score"]) == (
        "007",
        "'=HYPERLINK(1)",
        "odd",
        "-1.5",
    )
    assert (second["id"], second["text"], second["'=late"]) == ("1234567890123456789", "' @x", "-2")
    shares = [float(value) for name, value in first.items() if name.startswith("explanation:")]
    assert sum(shares) == pytest.approx(logit(float(first["probability"])))
    assert lines(succeed("predict", "p.jsonl", *model))[1]["score"] is None


def test_a_bad_row_is_found_before_any_output_and_nothing_is_lost(model, tmp_path):
    (tmp_path / "p.jsonl").write_text('{"text": "a"}\n' * 2000 + "{oops\n")
    (tmp_path / "out.jsonl").write_text("earlier")
    assert "line 2001" in refuse("predict", "p.jsonl", "-o", "out.jsonl", *model)
    assert (tmp_path / "out.jsonl").read_text() == "earlier"
    assert "would replace the input" in refuse("predict", "p.jsonl", "-o", "p.jsonl", *model)
    assert "does not exist" in refuse("predict", "gone.csv", *model)
    assert "is not a detector" in refuse("predict", "--text", "a", "--model", tmp_path)


@pytest.mark.parametrize("name", ["out.tsv", "OUT.CSV", "out.jsonl"])
def test_explained_output_has_its_names_format_and_is_read_back(model, tmp_path, name):
    (tmp_path / "p.csv").write_text('id,text,parent\n7,"great, bak",gak\n')
    succeed("predict", "p.csv", "-o", name, "--explain", *model)
    start = {"out.tsv": "id\tlabel\t", "OUT.CSV": "id,label,", "out.jsonl": '{"id": "7"'}[name]
    assert (tmp_path / name).read_text().startswith(start)
    [row] = lines(succeed("preview", name))
    assert (row["id"], row["response"], row["context"]) == ("7", "great, bak", ["gak"])


@pytest.mark.parametrize("name", ["X.XLSX", "x.xls", "x.csv.zst"])
def test_text_is_not_written_under_a_binary_formats_name(name):
    assert ".jsonl, .csv or .tsv" in refuse("predict", "--text", "a", "-o", name)


def test_a_private_output_stays_private(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    with open_output(path) as file:
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600
        file.write("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_the_file_behind_a_descriptor_is_added_to_and_not_replaced(tmp_path):
    (path := tmp_path / "log").write_text("earlier\n")
    with path.open("a") as held:
        (tmp_path / "stdout").symlink_to(f"/dev/fd/{held.fileno()}")
        with open_output(tmp_path / "stdout") as file:
            file.write("rows\n")
        held.write("later\n")
    assert path.read_text() == "earlier\nrows\nlater\n"


@pytest.mark.parametrize("content", ["text,label\nhi,\x1b[2Jodd\n", "a,\x1b[2Jb\n1,2\n"])
def test_an_escape_character_does_not_reach_the_terminal(tmp_path, content):
    (tmp_path / "p.csv").write_text(content)
    message = refuse("preview", tmp_path / "p.csv")
    assert "\x1b" not in message
    assert r"\x1b[2J" in message


def test_evaluate_agrees_with_the_pipeline(model, workspace):
    expected = json.loads((workspace / "outputs/metrics.json").read_text())["stack"]["test"]
    found = json.loads(succeed("evaluate", workspace / "test.csv", *model))
    for name in ("f1", "sarcasm_precision", "sarcasm_recall", "sarcasm_f1", "pr_auc", "brier"):
        assert found[name] == pytest.approx(expected[name], abs=0.01)


def test_inspect_lists_states_and_shows_a_row(workspace, monkeypatch):
    monkeypatch.chdir(workspace)
    assert "response/mean         (350, 4, 32)" in succeed("inspect")
    thread, shown = make_threads(1)[0], succeed("inspect", "0-0")
    assert f"response: {thread.response!r}" in shown
    assert f"response tokens: [{thread.response.split()[0]!r}" in shown
    assert "political: 0" in shown
    assert len(shown.split("response norms by layer:")[1].split()) == 4
    assert "no row has the id" in refuse("inspect", "nobody")


def test_init_adapts_to_the_posts_and_overwrites_nothing(tmp_path):
    (tmp_path / "p.csv").write_text("words,wry\nsure #sarcasm,ja\nhello,nein\n")
    (tmp_path / ".gitignore").write_text("mine")
    flags = ["--train", tmp_path / "p.csv", "--text-column", "words", "--label-column", "wry"]
    assert "--positive" in refuse("init", tmp_path, *flags)
    assert not (tmp_path / "params.yaml").exists()
    succeed("init", tmp_path, *flags, "--positive", "ja")
    params = YAML(typ="safe").load(tmp_path / "params.yaml")
    assert {state_set["view"] for state_set in params["states"].values()} == {"response"}
    assert params["corpus"]["reading"]["positive"] == "ja"
    assert params["corpus"]["train"] == "./p.csv"
    assert (tmp_path / ".gitignore").read_text().splitlines()[0] == "mine"
    assert "analytics = false" in (tmp_path / ".dvc/config").read_text().lower()
    assert "overwrites nothing" in refuse("init", tmp_path, "--corpus", "sample")
    assert YAML(typ="safe").load(tmp_path / "params.yaml") == params


def test_the_cache_is_listed_verified_and_pruned(workspace, encoders):
    shutil.copytree(workspace / "cache", cache_folder())
    (cache_folder() / "v1" / "mine").mkdir()
    [shard] = cache_folder().rglob("*.safetensors")
    assert f"1 shards  {encoders['roberta']}" in succeed("cache")
    assert "All 1 shards are intact" in succeed("cache", "verify")
    old, new = shard.with_name(".old.partial"), shard.with_name(".new.partial")
    old.touch()
    new.touch()
    os.utime(old, (0, 0))
    succeed("cache", "prune")
    succeed("cache", "prune", "--older-than", "1")
    assert (old.exists(), new.exists(), shard.exists()) == (False, True, True)
    shard.write_bytes(shard.read_bytes()[:-1] + b"\x55")
    assert "1 of 1 shards were damaged" in refuse("cache", "verify")
    succeed("cache", "prune", "--encoder", encoders["roberta"])
    assert [path.name for path in (cache_folder() / "v1").iterdir()] == ["mine"]
