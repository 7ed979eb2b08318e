"""The manual's links, its flags, and the examples of the pages that have no test of their own."""

import contextlib
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from pages import copy_detector
from ruamel.yaml import YAML

from deadpan.features.text.cleaning import Cleaning, clean_text
from deadpan.pipeline.params import PRESETS, Params, read_yaml
from deadpan.pipeline.shipped import DEFAULT, SHIPPED
from deadpan.stages.cli import COMMANDS, build_parser
from helpers import (
    SARCASTIC,
    edit_params,
    find_blocks,
    list_commands,
    make_encoder,
    make_threads,
    read_csv,
    run_stages,
    succeed,
    write_posts,
)
from hub import Hub
from stand_in import StandIn, complete

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
THREADS = make_threads(48, seed=1)


def list_anchors(path):
    titles = re.findall(r"(?m)^#+ (.+)", path.read_text("utf-8"))
    return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_every_link_leads_somewhere():
    broken = []
    for page, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", text):
            path = page.parent / name if name else page
            if not path.exists() or (anchor and anchor not in list_anchors(path)):
                broken.append((page.name, name, anchor))
    assert broken == []


def test_every_command_and_flag_is_named():
    manual = " ".join(" ".join(PAGES.values()).split())
    parsers = build_parser(list(COMMANDS))._actions[-1].choices
    flags = {flag for p in parsers.values() for a in p._actions[1:] for flag in a.option_strings}
    assert flags - set(re.findall(r"-[\w-]+", manual)) == set()
    assert [name for name in COMMANDS if f"deadpan {name}" not in manual] == []


def test_posts_are_cleaned_as_the_table_shows():
    section = PAGES[ROOT / "docs/reading.md"].partition("## Cleaning")[2]
    before, after = zip(*re.findall(r"\| `(.+)` \| `(.+)` \|", section), strict=True)
    assert tuple(clean_text(text, Cleaning()) for text in before) == after


def test_the_example_of_parts_is_valid():
    section = YAML(typ="safe").load(find_blocks("docs/corpora.md", "yaml")[0])
    params = Params.parse(read_yaml(PRESETS / "fast.yaml") | section, "the example")
    assert params.corpus.list_distilled() == ["large"]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A workspace of the preset `fast` with a tiny encoder. Its detector stands in for small."""
    root = tmp_path_factory.mktemp("manual")
    with pytest.MonkeyPatch.context() as patch, Hub(root / "hf", patch) as hub:
        patch.setenv("DEADPAN_CACHE", str(root / "cache"))
        hub.commit("FacebookAI/roberta-base", make_encoder("roberta", root / "tiny", n_layers=6))
        train = write_posts(root / "train.csv", make_threads(60))
        succeed("init", root / "work", "--train", train, "--preset", "fast")
        with edit_params(root / "work") as params:
            params["split"]["folds"], params["evaluate"]["resamples"] = 3, 20
        outputs = run_stages(root / "work")
        patch.setitem(SHIPPED, DEFAULT, copy_detector(outputs / "detector", root / "small"))
        with contextlib.chdir(root / "work"):
            yield root / "work"


def run_examples(page, url=""):
    script = "".join(find_blocks(f"docs/{page}.md", "sh"))
    for command in list_commands(script.replace("http://localhost:8080/v1", url)):
        succeed(*command)


@pytest.fixture
def _files(home):
    posts = pd.DataFrame(
        {"text": t.response, "product": "ab"[n % 2], "date": f"{2 + n // 4} March 2026"}
        for n, t in enumerate(THREADS)
    )
    labelled = posts.assign(label=[int(t.label) for t in THREADS])
    for name in ("posts", "reviews"):
        posts.to_csv(home / f"{name}.csv", index=False)
    for name in ("labelled", "checked"):
        labelled.to_csv(home / f"{name}.csv", index=False)
    labelled[["text", "label"]].to_json(home / "labels.jsonl", orient="records", lines=True)


@pytest.mark.usefixtures("_files")
def test_predicting_and_summing_up():
    run_examples("predicting")
    run_examples("estimating")
    assert "<svg" in Path("summary.html").read_text("utf-8")
    rows = read_csv("summary.csv")
    assert [(row["product"], row["method"]) for row in rows] == [("a", "labels"), ("b", "labels")]


@pytest.mark.usefixtures("_files")
def test_adapting_to_labels_and_to_a_teachers_grades():
    with StandIn() as server:
        server.answer = lambda request: request.reply(
            complete("9" if set(SARCASTIC) & set(request.post.split()) else "0")
        )
        run_examples("adapting", server.url)
    assert "MODEL" in Path("mine/README.md").read_text("utf-8")


@pytest.mark.usefixtures("_files")
def test_a_round_of_labelling(monkeypatch):
    # Laying out maps is slow, and has its own tests.
    monkeypatch.setattr("deadpan.pipeline.labelling.explorer.maps._MIN_POSTS", 1000)
    for command in list_commands("".join(find_blocks("docs/explorer.md", "sh"))):
        succeed(*command, *["--word-seconds", "0"] * (command[0] == "explore"))
    for page in ("explorer.html", "outputs/explorer.html"):
        assert Path(page).stat().st_size


def test_a_study_of_ones_own(home):
    (home / "studies").mkdir()
    (home / "studies/depth.yaml").write_text(find_blocks("docs/studies.md", "yaml")[0])
    run_examples("studies")
    assert len(read_csv("outputs/studies/depth.csv")) == 4
    assert "two" in Path("depth.md").read_text("utf-8")


def test_the_cache_and_a_file_of_labels(tmp_path):
    run_examples("formats")
    (tmp_path / "labels.jsonl").write_text(find_blocks("docs/formats.md", "json")[0])
    assert json.loads(succeed("preview", tmp_path / "labels.jsonl"))["label"] == "SARCASM"


def test_workspaces_for_several_classes_and_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(
        {"text": t.response, "kind": "abc"[n % 3], "rude": n % 2, "funny": int(t.label)}
        for n, t in enumerate(THREADS)
    ).to_csv("kinds.csv", index=False)
    for command in list_commands(find_blocks("docs/extending.md", "sh")[0]):
        succeed(*command)
    tasks = [read_yaml(Path(name, "params.yaml"))["corpus"]["task"] for name in ("kinds", "tags")]
    assert tasks == ["multiclass", "multilabel"]


@pytest.mark.usefixtures("home")
def test_the_python_page():
    names = {"texts": [t.response for t in THREADS], "labels": [t.label for t in THREADS]}
    exec("".join(find_blocks("docs/python.md", "python")), names)
    assert [len(row["sentences"]) for row in names["rows"]] == [1, 1]
    assert names["scores"].mean() > 0.6
    assert names["table"] == pytest.approx(names["means"][:, 6], abs=1e-4)
