"""Several classes, and several labels, from a file to the rows of every way of predicting."""

import contextlib
import csv
import json
import random
import shutil

import numpy as np
import pandas as pd
import pytest
from pages import ROWS, read_content, save, visiting
from sklearn.metrics import confusion_matrix, f1_score, multilabel_confusion_matrix

from clients import serve
from deadpan.features.corpora.corrections import read_corrections
from deadpan.features.encoding.engine import Engine
from deadpan.features.errors import DeadpanError
from deadpan.features.tables import read_table
from deadpan.pipeline import Detector
from deadpan.pipeline.labelling.explorer import content
from deadpan.pipeline.prediction.predictor import Predictor
from helpers import FILLER, edit_params, read_csv, refuse, run_stages, succeed

CUES = {"angry": "genius", "glad": "thanks", "worried": "maybe"}
CLASSES = list(CUES)
COLUMNS = [word for name in CLASSES for word in ("--label-column", name)]
HEADS = {"probe": {"kind": "ridge", "penalties": [1]}, "ngrams": {"kind": "ngrams", "bits": 10}}


def make_posts(task, n, seed):
    """Make posts with a word for each of their classes, which are uneven, and a few without."""
    rng, posts = random.Random(seed), []
    for number in range(n):
        names = rng.choices(CLASSES, [6, 3, 1])
        if task == "multilabel":
            names = [
                name
                for name, share in zip(CLASSES, (0.5, 0.3, 0.15), strict=True)
                if rng.random() < share
            ]
        cues = [CUES[name] for name in names if rng.random() < 0.9]
        text = " ".join([*rng.sample(FILLER, 3), *cues]) + rng.choice(["", "!"])
        labels = (
            {"label": names[0]} if task == "multiclass" else {n: int(n in names) for n in CLASSES}
        )
        posts.append({"id": f"{seed}-{number}", "text": text, **labels})
    return posts


def write(path, posts):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(posts[0]))
        writer.writeheader()
        writer.writerows(posts)
    return path


def make_params(encoder):
    return {
        "states": {"tiny": {"encoder": encoder, "view": "response"}},
        "heads": {name: head | {"states": "tiny"} for name, head in HEADS.items()},
        "split": {"folds": 3},
        "stack": {"penalties": [1]},
        "evaluate": {"resamples": 20},
    }


@pytest.fixture(scope="module")
def runs(encoders, tmp_path_factory):
    """A finished workspace of each task."""
    folders = {task: tmp_path_factory.mktemp(task) for task in ("multiclass", "multilabel")}
    for task, folder in folders.items():
        train = write(folder / "train.csv", make_posts(task, 150, 0))
        test = write(folder / "test.csv", make_posts(task, 80, 1))
        flags = ["--task", task, *COLUMNS * (task == "multilabel")]
        succeed("init", folder, "--train", train, "--test", test, *flags)
        with edit_params(folder) as params:
            params.update(make_params(encoders["roberta"]))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DEADPAN_CACHE", str(folder / "cache"))
            run_stages(folder)
    return folders


@pytest.fixture(params=["multiclass", "multilabel"])
def run(request, runs):
    return request.param, runs[request.param]


def read_metrics(folder):
    return json.loads((folder / "outputs/metrics.json").read_text())


def test_the_scores_are_scikit_learns_in_the_stage_and_in_evaluate_and_compare(run, tmp_path):
    task, folder = run
    posts, found = make_posts(task, 80, 1), read_csv(folder / "outputs/predictions.csv")
    if task == "multiclass":
        truth, said = ([row["label"] for row in rows] for rows in (posts, found))
        confusion = confusion_matrix(truth, said)
    else:
        truth = [[post[name] for name in CLASSES] for post in posts]
        said = [[name in json.loads(row["label"]) for name in CLASSES] for row in found]
        confusion = multilabel_confusion_matrix(truth, said)
    by_class = f1_score(truth, said, average=None)
    assert by_class.min() > 0.6
    model = ["--model", folder / "outputs/detector"]
    again = json.loads(succeed("evaluate", folder / "test.csv", "--all-posts", *model))
    for scores in (read_metrics(folder)["stack"]["test"], again):
        assert scores["f1_low"] < scores["f1"] == pytest.approx(by_class.mean(), abs=1e-4)
        assert [scores["classes"][n]["f1"] for n in CLASSES] == pytest.approx(by_class, abs=1e-4)
        assert scores["confusion"] == confusion.tolist()
    label = "angry" if task == "multiclass" else '["angry"]'
    always = write(tmp_path / "always.csv", [{"id": p["id"], "label": label} for p in posts])
    succeed("compare", folder, always, "--resamples", 200, "-o", tmp_path / "table.csv")
    first, second = read_csv(tmp_path / "table.csv")
    assert float(first["f1"]) == again["f1"]
    assert float(second["difference_high"]) < 0
    assert float(second["p"]) < 0.01


def test_the_command_python_the_server_and_an_export_give_the_same_rows(run, tmp_path):
    (task, folder), texts = run, ["bak dek fim genius", "dek thanks maybe /s", ""]
    model, export = folder / "outputs/detector", tmp_path / "export"
    (tmp_path / "new.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in texts))
    succeed("export", export, "--model", model)
    detector = Detector.load(model)
    rows = detector.predict_rows(texts, explain=True, words=True)
    others = [
        list(
            map(
                json.loads, succeed("predict", tmp_path / "new.jsonl", "--model", each).splitlines()
            )
        )
        for each in (model, export)
    ]
    with serve(Predictor(model, "cpu", {})) as client:
        others.append(client.predict(*texts)[1]["results"])
        assert client.ask("GET", "/detector")[1]["labels"] == detector.classes == CLASSES
        assert client.predict(*texts, sentences=True)[0] == 422
    for other in others:
        for row, wanted in zip(other, rows, strict=True):
            assert (row["label"], row["notes"]) == (wanted["label"], wanted["notes"])
            assert row["probabilities"] == pytest.approx(wanted["probabilities"], abs=1e-3)
    assert rows[0]["label"] == ("angry" if task == "multiclass" else ["angry"])
    assert rows[0]["probability"] == rows[0]["probabilities"]["angry"]
    assert max(rows[0]["words"], key=lambda pair: pair[1])[0] == "genius"
    assert [row["notes"] for row in rows] == [[], [], ["empty"]]
    table = detector.predict_proba(texts)
    assert table.shape == (3, 3)
    assert np.isnan(table[2]).all()
    assert (table[1].sum() == pytest.approx(1)) == (task == "multiclass")
    succeed("predict", tmp_path / "new.jsonl", "--model", model, "-o", tmp_path / "out.csv")
    assert float(read_csv(tmp_path / "out.csv")[1]["probabilities:glad"]) == pytest.approx(
        table[1, 1]
    )


def test_a_task_that_is_not_sarcasm_says_so_nowhere(run):
    _, folder = run
    with contextlib.chdir(folder):
        shown = [succeed("scores"), succeed("inspect", "0-1")]
    files = ["report.html", "detector/README.md", "metrics.json", "predictions.csv"]
    for text in shown + [(folder / "outputs" / name).read_text() for name in files]:
        assert "sarcas" not in text.casefold()
    assert "worried" in shown[0]
    manifest = Predictor(folder / "outputs/detector", "cpu", {}).manifest
    assert not manifest.cleaning.strip_label_tags
    assert dict(manifest.judging) == {"long_posts": None, "obey_marks": False}


@pytest.mark.parametrize(
    ("names", "is_sarcasm"), [(["other", "complaint"], False), (["literal", "ironic"], True)]
)
def test_two_classes_keep_the_rules_for_sarcasm_only_if_they_are_about_it(
    encoders, tmp_path, names, is_sarcasm
):
    posts = make_posts("multiclass", 40, 0)
    params = make_params(encoders["roberta"]) | {"corpus": {"label_names": names}}
    detector = Detector.fit(
        [p["text"] for p in posts], [p["label"] == "angry" for p in posts], params=params
    )
    detector.save(tmp_path / "detector")
    manifest = Predictor(tmp_path / "detector", "cpu", {}).manifest
    assert manifest.cleaning.strip_label_tags == bool(manifest.judging.long_posts) == is_sarcasm
    assert detector.notes(["Thanks a lot. /s"]) == [["marked"] * is_sarcasm]
    assert ("sarcas" in (tmp_path / "detector/README.md").read_text().casefold()) == is_sarcasm


def test_a_new_class_encodes_nothing_and_corrections_move_no_row(runs, tmp_path, monkeypatch):
    folder = shutil.copytree(runs["multiclass"], tmp_path / "copy")
    monkeypatch.setenv("DEADPAN_CACHE", str(folder / "cache"))
    monkeypatch.setattr(Engine, "encode", None)
    before = read_csv(folder / "outputs/out_of_fold.csv")
    write(
        folder / "fixes.csv",
        [{"split": "train", "id": f"0-{n}", "label": "=bored"} for n in range(15)],
    )
    with edit_params(folder) as params:
        params["corpus"]["corrections"] = "fixes.csv"
    after = read_csv(run_stages(folder) / "out_of_fold.csv")
    assert [row["fold"] for row in after] == [row["fold"] for row in before]
    assert read_metrics(folder)["stack"]["cv"]["classes"]["=bored"]["rows"] == 15


def test_every_fold_has_its_share_of_the_rarest_class(run):
    _, folder = run
    keys = [("train", row["id"]) for row in read_csv(folder / "outputs/out_of_fold.csv")]
    table = read_table(folder / "outputs/split/folds.parquet", keys)
    assert np.ptp(np.bincount(table["fold"], table["label"][:, 2])) <= 1


def test_a_class_that_is_too_rare_is_refused_before_any_encoding():
    posts = [*make_posts("multiclass", 90, 0), {"id": "x", "text": "so so", "label": "bored"}]
    with pytest.raises(DeadpanError, match=r'1 training row\(s\) that are "bored"'):
        Detector.fit(posts, task="multiclass", params=make_params("no/such-encoder"))


def test_without_the_flag_the_error_names_it(runs, tmp_path):
    assert "--task multiclass" in refuse(
        "init", tmp_path, "--train", runs["multiclass"] / "train.csv"
    )
    posts = make_posts("multilabel", 300, 0)
    assert "--task multilabel" in refuse(
        "init", tmp_path, "--train", write(tmp_path / "a.csv", posts), *COLUMNS
    )
    with pytest.raises(DeadpanError, match=r"corpus\.task: multiclass"):
        Detector.fit(make_posts("multiclass", 9, 0))


def test_what_has_no_meaning_is_refused_by_name(runs, tmp_path):
    folder = runs["multiclass"]
    given = [folder / "test.csv", "--model", folder / "outputs/detector"]
    for name, command in {
        "deadpan adapt": ["adapt", *given, "-o", tmp_path / "new"],
        "deadpan estimate": ["estimate", *given],
        "--threshold": ["predict", *given, "--threshold", 0],
        "--sentences": ["predict", *given, "--sentences"],
        "--positive": ["evaluate", *given, "--positive", "glad"],
    }.items():
        assert f"`{name}` is for two classes" in refuse(*command)
    for section, values in {
        "augment": {"labels": True},
        "stack": {"threshold": "sarcasm_f1"},
        "predict": {"obey_marks": True},
    }.items():
        with pytest.raises(DeadpanError, match=f"`{section}.{min(values)}` is for two classes"):
            Detector.fit(["a"], ["b"], task="multiclass", params={section: values})
    unknown = write(tmp_path / "a.csv", [{"text": "bak", "label": "bored"}])
    assert '"bored" is none of the classes' in refuse("evaluate", unknown, *given[1:])
    folder = runs["multilabel"]
    given = [folder / "test.csv", "--model", folder / "outputs/detector", *COLUMNS[:4]]
    assert "a column for each label" in refuse("evaluate", *given)


@pytest.mark.parametrize(
    ("task", "text", "flags", "labels"),
    [
        ("multiclass", "text,label\na b,skip\nc d, 2 \ne f,\n", [], ["skip", "2", None]),
        ("multiclass", "text,label_1,label_2,label_3\na b,x,y,x\nc d,x,y,\n", [], ["x", None]),
        (
            "multilabel",
            "text,labels\na b,\"['y', 'x']\"\nc d,y; z\ne f,\n",
            [],
            [["x", "y"], ["y", "z"], []],
        ),
        (
            "multilabel",
            "text,angry,glad,worried\na b,1,no,TRUE\nc d,,,\n",
            COLUMNS,
            [["angry", "worried"], []],
        ),
        ("multilabel", "text,angry,glad,worried\na b,,,\n", COLUMNS, [None]),
    ],
)
def test_labels_are_read_by_name(tmp_path, task, text, flags, labels):
    (tmp_path / "posts.csv").write_text(text)
    lines = succeed("preview", tmp_path / "posts.csv", "--task", task, *flags).splitlines()
    assert [json.loads(line)["label"] for line in lines] == labels


def test_fit_takes_several_labels_as_columns_lists_or_a_table(encoders):
    frame, params = pd.DataFrame(make_posts("multilabel", 60, 0)), make_params(encoders["roberta"])
    del params["heads"]["ngrams"]
    lists = [[name for name in CLASSES if row[name]] for _, row in frame.iterrows()]
    first, *others = (
        Detector.fit(frame, labels, task="multilabel", params=params)
        for labels in (CLASSES, lists, frame[CLASSES])
    )
    assert all((each.classes, each.scores) == (CLASSES, first.scores) for each in others)


def test_the_explorer_scores_as_the_stage_does_and_saves_a_correction(
    run, browser, tmp_path, monkeypatch
):
    task, folder = run
    monkeypatch.setattr(content, "draw_maps", lambda states, *_: states[..., :2].transpose(1, 0, 2))
    with contextlib.chdir(folder):
        succeed("explore", "--word-seconds", 0.01, "-o", tmp_path / "page.html")
    shown = read_content(tmp_path / "page.html")
    wrong = [n for n, row in enumerate(shown["rows"]) if row["label"] != row["verdict"]]
    assert sorted(shown["lists"]["mistakes"]) == wrong
    with visiting(browser) as visit:
        page = visit(tmp_path / "page.html")
        assert f"{read_metrics(folder)['stack']['test']['f1']:.3f}" in page.inner_text(
            "#scores-test"
        )
        assert "sarcas" not in page.inner_text("body").casefold()
        page.click(f"{ROWS} >> nth=0")
        assert "sarcas" not in page.inner_text("body").casefold()
        page.click("#mark-worried")
        (saved,) = read_corrections(
            save(page, "#save-marks", tmp_path / "fixes.csv"), task
        ).values()
    ticked = [name for name in CLASSES if make_posts(task, 1, 0)[0].get(name)]
    assert saved == ("worried" if task == "multiclass" else (*ticked, "worried"))
    model = ["--model", folder / "outputs/detector", "--word-seconds", 0]
    succeed("explore", folder / "test.csv", *model, "-o", tmp_path / "new.html")
    rows = read_content(tmp_path / "new.html")["rows"]
    assert [(r["label"], r["verdict"]) for r in rows] == [
        (r["label"], r["verdict"]) for r in shown["rows"][-80:]
    ]
