"""The examples of docs/tutorial.md, run as they are written."""

import json
import shutil

import pytest

from helpers import deadpan, find_blocks, make_encoder, make_threads, read_csv, run, write_posts

PAGE = "docs/tutorial.md"


@pytest.fixture
def _stand_in_encoder(tmp_path, monkeypatch):
    """A tiny encoder stands in the Hub's cache under the real one's name."""
    repository = tmp_path / "hub" / "models--FacebookAI--roberta-base"
    make_encoder("roberta", repository / "snapshots" / ("0" * 40), n_layers=12)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("0" * 40)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")


@pytest.mark.usefixtures("_stand_in_encoder")
def test_the_tutorial_leads_from_a_file_to_a_detector_that_works_elsewhere(tmp_path):
    home, elsewhere = tmp_path / "home", tmp_path / "elsewhere"
    home.mkdir()
    write_posts(home / "labelled.csv", make_threads(100))
    write_posts(home / "checked.csv", make_threads(20, seed=1))
    *training, predicting = find_blocks(PAGE, "sh")
    output = run(home, "bash", "-euc", "".join(training))
    for promised in ("stack", "baseline tfidf", '"sarcasm_recall"', '"sarcasm_precision"'):
        assert promised in output
    for page in ("report.html", "explorer.html", "detector/README.md"):
        assert (home / "sarcasm" / "outputs" / page).stat().st_size

    shutil.copytree(home / "detector-1", elsewhere / "detector-1")
    shutil.rmtree(home)
    shutil.rmtree(tmp_path / "cache")
    (elsewhere / "new.csv").write_text(find_blocks(PAGE, "csv")[1])
    run(elsewhere, "bash", "-euc", predicting)
    rows = read_csv(elsewhere / "predictions.csv")
    assert list(rows[0]) == ["id", "label", "probability", "text", "parent", "notes"]
    assert [row["id"] for row in rows] == ["a", "b"]

    [program] = find_blocks(PAGE, "python")
    saving = "import json\nwith open('answers.json', 'w') as file:\n"
    saving += "    json.dump([labels, probabilities.tolist()], file)"
    run(elsewhere, "python", "-c", program + saving)
    labels, probabilities = json.loads((elsewhere / "answers.json").read_text())
    assert labels == [row["label"] for row in rows]
    assert probabilities == pytest.approx([float(row["probability"]) for row in rows], abs=1e-5)


@pytest.mark.parametrize(("page", "language"), [(PAGE, "csv"), ("docs/reading.md", "json")])
def test_a_file_becomes_the_threads_that_the_manual_shows(page, language, tmp_path, monkeypatch):
    command, *shown = find_blocks(page, "console")[0].splitlines()
    arguments = command.partition("|")[0].split()[2:]
    (tmp_path / arguments[-1]).write_text(find_blocks(page, language)[0])
    monkeypatch.chdir(tmp_path)
    _, out, err = deadpan(*arguments)
    assert (err + out).splitlines() == shown
