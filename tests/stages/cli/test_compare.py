import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.metrics import f1_score

from deadpan.features.tables import write_csv
from deadpan.pipeline.fingerprints import ROOT
from helpers import deadpan, edit_params, make_threads, read_csv, refuse, succeed, write_posts

# Read here, since every test starts without it.
CORPORA = os.environ.get("DEADPAN_CORPUS_DIR")
THREADS = make_threads(200, seed=1)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(name, every, threads=THREADS, header=("id", "label")):
    """Write an outside system's file, in which every nth decision is wrong."""
    rows = [(t.id, int(t.label ^ (n % every == 0))) for n, t in enumerate(threads)]
    write_csv(Path(name), header, reversed(rows))
    return f1_score([t.label for t in threads], [said for _, said in rows], average="macro")


def store(name, train, test=None, **corpus):
    """Make a stored run's folder, whose params name files beside it."""
    Path(name).mkdir()
    files = {"train": train, "test": test} if test else {"train": train}
    corpus |= {k: write_posts(Path(name, f"{k}.csv"), rows).name for k, rows in files.items()}
    params = {"corpus": {"name": "files", **corpus}, "heads": {"a": {}}}
    Path(name, "params.yaml").write_text(json.dumps(params | {"states": {"a": {"encoder": "e"}}}))
    predict(f"{name}/predictions.csv", 5, test or train[::2])
    return name


@pytest.mark.skipif(not CORPORA, reason="needs FigLang 2020 in DEADPAN_CORPUS_DIR")
def test_two_stored_runs_give_the_paired_difference_that_the_docs_quote(monkeypatch):
    monkeypatch.setenv("DEADPAN_CORPUS_DIR", CORPORA)
    printed = succeed("compare", *(ROOT / f"results/twitter-{n}" for n in ("default", "best")))
    assert printed in (ROOT / "docs/studies.md").read_text(encoding="utf-8")


def test_a_workspace_a_folder_saved_from_it_and_an_outside_file(workspace):
    Path("saved").mkdir()
    for name in ("params.yaml", "train.csv", "test.csv", "outputs/predictions.csv"):
        shutil.copy(workspace / name, "saved")
    with edit_params("saved") as params:
        params["corpus"] |= {"train": "train.csv", "test": "test.csv"}
    expected = predict("theirs.csv", 2)
    outputs = ["-o", "t.csv", "-o", "t.md", "--output", "tables/t.tex"]
    printed = succeed("compare", f"=a_b & c={workspace}", "saved", "theirs.csv", *outputs)
    own, saved, theirs = read_csv("t.csv")
    scores = json.loads((workspace / "outputs/metrics.json").read_text())["stack"]["test"]
    assert (own["run"], float(own["f1"]), own["p"]) == ("'=a_b & c", scores["f1"], "")
    assert (saved["run"], saved["difference"], saved["p"]) == ("saved", "0.0", "1.0")
    assert float(theirs["difference"]) == pytest.approx(expected - scores["f1"], abs=2e-4)
    # No permutation is as extreme, and Holm's correction doubles 1 / 2001.
    assert theirs["p"] == "0.001"
    assert "roc_auc" not in own
    assert f"200 test rows in {scores['groups']} groups" in printed
    assert rf"| =a\_b \& c | {scores['f1']:.3f} (" in Path("t.md").read_text("utf-8")
    assert rf"=a\_b \& c & {scores['f1']:.3f} (" in Path("tables/t.tex").read_text("utf-8")
    printed = succeed("compare", workspace, "saved", "--measure", "roc_auc", "-o", "t.csv")
    assert float(read_csv("t.csv")[1]["roc_auc"]) == pytest.approx(scores["roc_auc"], abs=2e-4)
    assert "ROC AUC" in printed
    shutil.copy(workspace / "outputs/metrics.json", "saved")
    predict("saved/predictions.csv", 2)
    assert "have changed since" in refuse("compare", "saved", "theirs.csv")


def test_files_of_one_name_are_seeds_and_take_their_labels_from_a_file():
    threads = [replace(t, id=f"-{t.id}") for t in THREADS]
    write_posts("truth.csv", threads)
    first, second = predict("lr=1.csv", 4, threads), predict("b.csv", 8, threads)
    lines = [{"id": t.id, "label": t.label, "prediction": "SARCASM"} for t in threads]
    Path("all.jsonl").write_text("\n".join(map(json.dumps, lines)))
    runs = ["all.jsonl", "ours=lr=1.csv", "ours=b.csv"]
    assert "SD" in succeed("compare", *runs, "--labels", "truth.csv", "-o", "t.csv")
    constant, ours = read_csv("t.csv")
    assert float(constant["f1"]) < 0.4
    assert (ours["run"], ours["seeds"], ours["rows"]) == ("ours", "2", "200")
    expected = (first + second) / 2, abs(first - second) / 2**0.5
    assert (float(ours["f1"]), float(ours["sd"])) == pytest.approx(expected, abs=1e-4)
    assert "right on every row" in deadpan("compare", "b.csv", "truth.csv", "--labels=truth.csv")[2]


def test_held_out_rows_own_label_names_and_corrections_are_followed():
    held_out = THREADS[::2]
    store("run", THREADS, corrections="fixes.csv", label_names=["plain", "+irony"])
    fix = "test", held_out[1].id, int(not held_out[1].label)
    write_csv(Path("run/fixes.csv"), ["split", "id", "label"], [fix])
    rows = [(t.id, "+irony" if t.label else "plain") for t in held_out]
    write_csv(Path("other/run.csv"), ["id", "label"], rows)
    assert "1 were corrected" in " ".join(
        succeed("compare", "run", "other/run.csv", "-o", "t.csv").split()
    )
    row, labels = read_csv("t.csv")[1], [t.label for t in held_out]
    expected = f1_score([x ^ (n == 1) for n, x in enumerate(labels)], labels, average="macro")
    assert (row["run"], float(row["f1"])) == ("other/run.csv", pytest.approx(expected, abs=1e-4))


def test_only_labelled_test_rows_are_scored_and_need_a_prediction():
    store("run", make_threads(9), THREADS)
    unlabelled = [replace(t, label=None) for t in THREADS]
    write_posts("run/test.csv", [*THREADS[:150], *unlabelled[150:]])
    expected = predict("b.csv", 3, THREADS[:150])
    succeed("compare", "run", "b.csv", "-o", "t.csv")
    row = read_csv("t.csv")[1]
    assert (row["rows"], float(row["f1"])) == ("150", pytest.approx(expected, abs=1e-4))
    write_posts("run/test.csv", unlabelled)
    Path("run/metrics.json").write_text('{"corpus": {}, "stack": {}}')
    assert "has 0 labelled test row(s)" in refuse("compare", "run", "b.csv")


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (THREADS[1:], 'lacks 1 of them, such as "1-0"'),
        ([*THREADS, replace(THREADS[0], id="new")], 'has 1 other(s), such as "new"'),
        ([replace(t, response=f"{t.response} b") for t in THREADS], "same id and another text"),
        ([replace(t, label=True) for t in THREADS], "same id and another label"),
    ],
)
def test_runs_that_do_not_share_their_test_rows_are_refused(test, message):
    runs = store("a", make_threads(9), THREADS), store("b", make_threads(9), test)
    error = refuse("compare", *runs, "-o", "t.csv")
    assert "b does not share the test rows of a" in error
    assert message in error
    assert not Path("t.csv").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\n1-0,1\n", "lacks 199 of them"),
        ("", "lacks 200 of them"),
        ("1-0,SARCASM\n1-1,SARCASM\n", "no table with a header"),
        ("id,score\n1-0,1\n", 'the columns are "id", "score"'),
        ("id,label\n1-0,1\n1-0,0\n", 'line 3: the id "1-0" has a prediction already'),
        ("id,label,probability\n1-0,1,nan\n", 'the probability is "nan"'),
        ("id,label\n" + "".join(f"{t.id},0.7\n" for t in THREADS), 'prediction "0.7" is neither'),
    ],
    ids=range(7),
)
def test_a_faulty_file_is_refused(content, message):
    Path("b.csv").write_text(content)
    assert message in refuse("compare", store("a", make_threads(9), THREADS), "b.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a", "only one system"),
        ("a ./a", "given 2 times"),
        ("a x=gone", "x=gone does not exist"),
        ("a .", "holds no finished run"),
        ("a/predictions.csv b.csv", "Give --labels"),
        ("a b.csv --labels gone", "one of sample"),
        ("a b.csv --labels a/train.csv", "does not share the test rows of a/train.csv"),
        ("a b.csv --positive 1", "for a file in --labels"),
        ("a b.csv --measure roc_auc", "a lacks probabilities"),
        ("a b.csv --resamples 0", "Give 1 to"),
        ("a b.csv -o t.pdf", "a .md file or a .tex file"),
        ("a b.csv -o b.csv", "would replace the input"),
        ("a b.csv -o a/test.csv", "would replace the input"),
        ("a b.csv -o a/predictions.csv", "would replace the input"),
    ],
)
def test_faulty_arguments_are_refused(arguments, message):
    store("a", make_threads(9), THREADS)
    predict("b.csv", 3)
    assert message in refuse("compare", *arguments.split())


def test_rows_without_a_verdict_are_left_out_for_every_run():
    labels = write_posts(Path("labels.csv"), THREADS)
    predict("whole.csv", 5)
    rows = [{"id": t.id, "label": None if n < 10 else t.label} for n, t in enumerate(THREADS)]
    Path("gaps.jsonl").write_text("\n".join(map(json.dumps, rows)))
    printed = succeed("compare", "whole.csv", "gaps.jsonl", "--labels", labels, "-o", "t.csv")
    whole, gaps = read_csv("t.csv")
    assert (whole["rows"], gaps["rows"], gaps["f1"]) == ("190", "190", "1.0")
    assert "10 row(s) that a run gives no verdict" in " ".join(printed.split())
