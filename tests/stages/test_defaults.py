"""What a user gets who sets nothing."""

import json
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from deadpan.pipeline import Detector
from deadpan.pipeline.params import PRESETS, LongPosts, Params, PredictParams, read_yaml
from deadpan.stages.cli import COMMANDS, build_parser
from helpers import make_threads, refuse, succeed, write_posts


def tag(threads):
    return [replace(t, response=f"{t.response} #sarcasm") if t.label else t for t in threads]


def fit(threads, encoder, **sections):
    params = {
        "states": {"tiny": {"encoder": encoder}},
        "heads": {kind: {"kind": kind, "states": "tiny"} for kind in ("ridge", "ngrams")},
        "split": {"folds": 3},
        "evaluate": {"resamples": 50},
    }
    posts = [{"text": t.response, "context": t.context, "label": t.label} for t in threads]
    return Detector.fit(posts, params=params | sections)


def test_tags_in_the_training_posts_change_no_score(encoders, tmp_path):
    train, test = make_threads(240, noise=0.15), make_threads(100, seed=1, noise=0.15)
    plain, tagged = fit(train, encoders["roberta"]), fit(tag(train), encoders["roberta"])
    assert tagged.scores == plain.scores
    posts = [{"text": t.response, "context": t.context} for t in test]
    np.testing.assert_array_equal(tagged.predict_proba(posts), plain.predict_proba(posts))

    tagged.save(folder := tmp_path / "detector")
    assert "were removed" in (folder / "README.md").read_text(encoding="utf-8")
    first, second = (
        succeed("evaluate", write_posts(tmp_path / "test.csv", rows), "--model", folder)
        for rows in (test, tag(test))
    )
    assert first == second
    assert json.loads(first)["f1"] > 0.7

    kept = fit(tag(train), encoders["roberta"], clean={"strip_label_tags": False})
    assert kept.scores["f1"] > plain.scores["f1"] + 0.1


def test_a_trained_detector_reads_all_of_a_long_post_and_counts_a_mark(encoders):
    detector = fit(make_threads(90), encoders["roberta"])
    sincere, sarcastic = "Sorry bak dem thanks. ", "Great genius wonderful thrilled great."
    long, marked, plain = detector.explain([sincere * 150 + sarcastic, sincere + "/s", sincere])
    assert long["sentences"] > 0 == plain["sentences"]
    assert marked["mark"] > 0 == plain["mark"]


def test_a_section_that_is_left_out_means_the_best():
    values = read_yaml(PRESETS / "fast.yaml")
    del values["clean"]
    params = Params.parse(values, "")
    assert params.clean.strip_label_tags
    rule = LongPosts(bonus=0, offset=1, penalty=1)
    assert params.predict == PredictParams(long_posts=rule, obey_marks=True)


@pytest.mark.parametrize(
    ("label", "predict", "expected"),
    [("ironic", {}, True), ("complaint", {}, False), ("wry", {"obey_marks": True}, True)],
)
def test_a_mark_counts_only_for_a_label_that_means_sarcasm(label, predict, expected):
    values = read_yaml(PRESETS / "fast.yaml") | {"predict": predict}
    values["corpus"]["label_names"] = ["other", label]
    assert Params.parse(values, "").predict.obey_marks is expected


def test_git_takes_no_posts_from_a_new_workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "held").mkdir()
    write_posts(tmp_path / "held" / "a.csv", make_threads(10, seed=1))
    train = write_posts(tmp_path / "#private [1] .csv", make_threads(20))
    succeed("init", ".", "--train", train, "--test", "held")
    for saved in ("corrections.csv", "labels (1).jsonl", "explorer.html", "my_head.py"):
        (tmp_path / saved).write_text("")
    subprocess.run(["git", "add", "."], check=True)
    tracked = subprocess.run(["git", "ls-files"], capture_output=True, text=True).stdout.split()
    own = [name for name in tracked if not name.startswith(".")]
    assert own == ["dvc.yaml", "keywords.txt", "my_head.py", "params.yaml"]


def test_no_flag_is_left_to_keep_only_its_last_value():
    commands = build_parser(list(COMMANDS))._actions[-1].choices
    kinds = {type(a).__name__ for parser in commands.values() for a in parser._actions}
    assert "_StoreOnce" in kinds
    assert "_StoreAction" not in kinds


@pytest.mark.parametrize(
    "flags",
    ["--device auto --device cpu", "-o a.csv --output b.csv", "--id-column a --id-column b"],
)
def test_a_second_value_for_a_flag_that_takes_one_is_refused(flags, capsys):
    with pytest.raises(SystemExit):
        build_parser(["predict"]).parse_args(["predict", "posts.csv", *flags.split()])
    assert f"{flags.split()[2]} was given twice" in capsys.readouterr().err


def test_two_folders_for_one_encoder_are_refused():
    flags = ["--encoder", "roberta-base", "a", "--encoder", "roberta-base", "b"]
    assert "--encoder roberta-base was given twice" in refuse("predict", "--text", "Hi", *flags)


def test_two_text_columns_are_both_read(tmp_path):
    (path := tmp_path / "tickets.csv").write_text(
        "Subject,Description\nThanks for the wait,It is not here.\n,Only a body\nOnly a subject,\n"
    )
    flags = ["--text-column", "Subject", "--text-column"]
    rows = map(json.loads, succeed("preview", path, *flags, "Description").splitlines())
    expected = ["Thanks for the wait\n\nIt is not here.", "Only a body", "Only a subject"]
    assert [row["response"] for row in rows] == expected
    assert 'no column "Body"' in refuse("preview", path, *flags, "Body")


@pytest.mark.parametrize("labels", [("comment", "question"), ("__label__1", "__label__0")])
def test_a_file_of_labels_beside_the_posts_is_not_read_as_posts(tmp_path, labels):
    (folder := tmp_path / "corpus").mkdir()
    (folder / "sentences.txt").write_text("Oh good, rain again.\nIt came on time.\n" * 3)
    (folder / "labels.txt").write_text("\n".join(labels * 3))
    assert "labels.txt holds labels" in refuse("preview", folder)


def write_votes(path, names, vote):
    lines = [[f"post number {n}", *(str(int(vote(n, k))) for k in range(4))] for n in range(40)]
    path.write_text("\n".join(map(",".join, [["text", *names], *lines])))
    return [path, *(part for name in names for part in ("--label-column", name))]


def test_sub_types_are_not_taken_for_annotators(tmp_path):
    path, people = tmp_path / "posts.csv", ["ana", "ben", "cy", "dee"]
    kinds = ["irony", "satire", "understatement", "overstatement"]

    def agree(n, k):
        return (n % 2 == 0) != (n % 8 == k)

    def exclude(n, k):
        return n % 5 == k

    for names, vote in ((kinds, agree), (["pun", "satire", "parody", "wit"], exclude)):
        error = refuse("init", tmp_path / "new", "--train", *write_votes(path, names, vote))
        assert "look like different labels" in error
    succeed("preview", *write_votes(path, people, agree))
    succeed("preview", *write_votes(path, [f"label_{n}" for n in range(4)], exclude))
