import json

import numpy as np
import pandas as pd
import pytest

from deadpan.features import DeadpanError
from deadpan.pipeline import Detector
from deadpan.pipeline.prediction.folder import read_detector, write_detector
from helpers import read_csv, succeed

SPANISH = "Qué maravilla, otra vez sin internet. Durante toda la mañana no funciona."
UNUSABLE = ["", "[deleted]", "https://example.org/a", "N/A", " null ", SPANISH]
POSTS = [
    {"id": f"p{n}", "text": text, "label": "mine"}
    for n, text in enumerate([*UNUSABLE, "Pan great genius. Bak sorry.", "None"])
]


@pytest.fixture(scope="module")
def english(workspace, tmp_path_factory):
    contents = read_detector(workspace / "outputs/detector")
    manifest = contents.manifest.model_copy(update={"languages": ("en",)})
    folder = tmp_path_factory.mktemp("english") / "detector"
    write_detector(folder, contents._replace(manifest=manifest))
    return folder


@pytest.fixture
def posts(tmp_path):
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, POSTS)))
    return tmp_path / "posts.jsonl"


def test_python_gives_the_rows_of_the_command(english, posts):
    printed = succeed("predict", posts, "--model", english, "--words", "--sentences", "--explain")
    rows = Detector.load(english).predict_rows(POSTS, words=True, sentences=True, explain=True)
    assert [json.dumps(row, ensure_ascii=False) for row in rows] == printed.splitlines()
    for row in rows[: len(UNUSABLE)]:
        assert row["label"] is row["probability"] is row["probability_without_context"] is None
        assert (row["words"], row["sentences"]) == ([], [])
        assert set(row["explanation"].values()) == {None}
    assert [word for word, _ in rows[-2]["words"]] == POSTS[-2]["text"].split()
    assert (len(rows[-2]["sentences"]), rows[-2]["input_label"]) == (2, "mine")


def test_empty_and_foreign_posts_have_no_verdict_in_python(english):
    detector, lacking = Detector.load(english), [True] * len(UNUSABLE) + [False] * 2
    assert [label is None for label in detector.predict(POSTS)] == lacking
    assert np.isnan(detector.predict_proba(POSTS)).tolist() == lacking
    assert [np.isnan(sum(row.values())) for row in detector.explain(POSTS)] == lacking


def test_they_are_blank_in_a_table_also_when_a_run_is_resumed(english, posts, tmp_path):
    flags = ["--model", english, "--explain", "--output-format", "csv", "--parts", tmp_path / "out"]
    for _ in range(2):
        succeed("predict", posts, *flags)
        rows = read_csv(tmp_path / "out/part-000000.csv")
        filled = [
            [bool(row[k]) for k in ("label", "probability", "explanation:base")] for row in rows
        ]
        assert filled == [[False] * 3] * len(UNUSABLE) + [[True] * 3] * 2


def test_a_row_of_a_frame_is_one_post_and_a_column_is_many(english):
    detector = Detector.load(english)
    columns = {"author": ["ann", "bo"], "text": ["great genius", "bak sorry"]}
    frame = pd.DataFrame(columns, index=["a", "b"])
    first, second = detector.predict_proba(frame)
    rows = frame.loc["a"], frame.reset_index(drop=True).iloc[0], next(frame.itertuples())
    for row in (*rows, frame.to_records()[0]):
        assert detector.predict_proba(row) == pytest.approx([first], abs=1e-3)
    for many in (frame["text"], [row for _, row in frame.iterrows()]):
        assert detector.predict_proba(many) == pytest.approx([first, second], abs=1e-3)
    unknown = frame.rename(columns={"text": "x"})
    with pytest.raises(DeadpanError, match="a row or a column"):
        detector.predict(unknown.loc["a"])
    with pytest.raises(DeadpanError, match="text"):
        detector.predict(unknown.reset_index(drop=True).iloc[0])
