from dataclasses import replace

import numpy as np
import pytest

from deadpan.features.corpora.corpus import Corpus
from deadpan.pipeline.params import PRESETS, Params, read_yaml
from deadpan.pipeline.training.order import prepare
from deadpan.pipeline.training.splits.mixing import type_carelessly
from helpers import make_threads


def make_training_data(parts, train, test=()):
    parts = {key: {"train": f"{key}.csv", **part} for key, part in parts.items()}
    values = read_yaml(PRESETS / "fast.yaml") | {"handcraft": None}
    values["corpus"] = {"name": "parts", "holdout": 0, "parts": parts}
    return prepare(Corpus(train, list(test)), Params.parse(values, "params")).training_data


def make_part(key, n_rows, seed, **changes):
    rows = make_threads(n_rows, seed)
    return [replace(row, id=f"{key}:{row.id}", corpus=key, context=(), **changes) for row in rows]


def test_a_teachers_grade_moves_the_target_and_leaves_the_label():
    train = make_part("a", 40, 0, grade=0.4) + make_part("b", 20, 1)
    folds = make_training_data({"a": {"teacher": 0.25}, "b": {"teacher": 1}}, train).folds
    labels = np.array([row.label for row in train])
    assert folds.labels.tolist() == labels.tolist()
    assert folds.targets[:40] == pytest.approx(np.where(labels[:40], 0.85, 0.1))
    assert folds.targets[40:].tolist() == labels[40:].tolist()


def test_an_extra_part_is_learned_by_every_fold_unless_it_shares_a_text():
    own, extra, test = make_part("a", 40, 0), make_part("b", 20, 1), make_part("a", 3, 2)
    extra[0] = replace(extra[0], context=(own[5].response,))
    extra[1] = replace(extra[1], context=(test[0].response,))
    training_data = make_training_data(
        {"a": {}, "b": {"extra": True, "weight": 0.5}}, own + extra, test
    )
    folds = training_data.folds
    assert [row.id for row in training_data.corpus.extra] == [
        r.id for r in extra if r is not extra[1]
    ]
    assert folds.is_extra.tolist() == [False] * 40 + [True] * 19
    assert folds.folds[40:].tolist() == [folds.folds[5]] + [-1] * 18
    assert folds.weights[40:].tolist() == [0.5] * 19


def test_some_part_must_be_scored():
    with pytest.raises(ValueError, match="every part has always: true or extra: true"):
        make_training_data({"a": {"always": True}, "b": {"extra": True}}, [])


@pytest.mark.parametrize(
    ("part", "head", "stacker", "scored"),
    [
        ({}, "grade", "grade", "grade"),
        ({"soft_labels": False}, "label", "label", "grade"),
        ({"teacher": 1}, "grade", "label", "label"),
        ({"train": None, "name": "csc"}, "label", "label", "grade"),
        ({"train": None, "name": "csc", "soft_labels": True}, "grade", "grade", "grade"),
    ],
)
def test_a_parts_params_say_who_learns_its_grades(part, head, stacker, scored):
    train = make_part("a", 40, 0, grade=0.25)
    folds = make_training_data({"a": part}, train).folds
    columns = {"grade": [0.25] * 40, "label": [row.label for row in train]}
    assert folds.targets.tolist() == columns[head]
    assert folds.stacker_targets.tolist() == columns[stacker]
    assert folds.soft_labels.tolist() == columns[scored]


def test_a_correction_and_a_shortened_thread_lose_the_rows_grade():
    train = [replace(row, grade=0.4) for row in make_threads(40)]
    values = read_yaml(PRESETS / "fast.yaml") | {"handcraft": None, "augment": {"labels": True}}
    values["corpus"] = {"name": "files", "train": "posts.csv", "holdout": 0}
    corpus = Corpus(train, [], corrections={("train", train[0].id): not train[0].label})
    folds = prepare(corpus, Params.parse(values, "params")).training_data.folds
    assert folds.targets == pytest.approx([float(not train[0].label)] + [0.4] * 39 + [0] * 40)


def test_corrections_move_no_row_to_another_fold_or_half():
    train = make_threads(120)
    values = read_yaml(PRESETS / "fast.yaml") | {"handcraft": None, "split": {"halves": True}}
    values["corpus"] = {"name": "files", "train": "posts.csv", "holdout": 0}
    fixes = {("train", row.id): not row.label for row in train[:5]}
    before, after = (
        prepare(Corpus(train, [], corrections=c), Params.parse(values, "p")).training_data.folds
        for c in ({}, fixes)
    )
    assert np.flatnonzero(before.labels != after.labels).tolist() == [0, 1, 2, 3, 4]
    assert after.folds.tolist() == before.folds.tolist()
    assert (after.kept_back > 0).tolist() == (before.kept_back > 0).tolist()


def test_careless_retypes_a_share_of_one_parts_training_rows():
    def shout(rows):
        return [replace(row, response=f"Oh, {row.response} Yes!") for row in rows]

    train = shout(make_part("a", 200, 0) + make_part("b", 40, 1))
    corpus = make_training_data(
        {"a": {"careless": 0.3}, "b": {}}, train, shout(make_part("a", 9, 2))
    )
    retyped = [row for row in corpus.corpus.threads if row.response.startswith("oh ")]
    assert 40 < len(retyped) < 80
    assert {row.id.split("-")[0] for row in retyped} == {"a:0"}
    assert not any(mark in row.response for row in retyped for mark in ",.!")


def test_careless_typing_keeps_numbers_apostrophes_and_a_post_of_marks_alone():
    assert type_carelessly('Wow... It\'s a "mere" 3.5 KM, OK?!') == "wow it's a mere 3.5 km ok"
    assert type_carelessly("?!") == "?!"
