from dataclasses import replace

import numpy as np
import pytest

from deadpan.features.corpora.corpus import Corpus
from deadpan.pipeline.recipe import PRESETS, Params, read_yaml
from deadpan.pipeline.training.order import prepare
from helpers import make_threads


def make_material(parts, train, test=()):
    parts = {key: {"train": f"{key}.csv", **part} for key, part in parts.items()}
    values = read_yaml(PRESETS / "fast.yaml") | {"handcraft": None}
    values["corpus"] = {"name": "parts", "holdout": 0, "parts": parts}
    return prepare(Corpus(train, list(test)), Params.parse(values, "params")).material


def make_part(key, n_rows, seed, **changes):
    rows = make_threads(n_rows, seed)
    return [replace(row, id=f"{key}:{row.id}", corpus=key, context=(), **changes) for row in rows]


def test_a_teachers_grade_moves_the_target_and_leaves_the_label():
    train = make_part("a", 40, 0, grade=0.4) + make_part("b", 20, 1)
    folds = make_material({"a": {"teacher": 0.25}, "b": {"teacher": 1}}, train).folds
    labels = np.array([row.label for row in train])
    assert folds.labels.tolist() == labels.tolist()
    assert folds.targets[:40] == pytest.approx(np.where(labels[:40], 0.85, 0.1))
    assert folds.targets[40:].tolist() == labels[40:].tolist()


def test_an_extra_part_is_learned_by_every_fold_unless_it_shares_a_text():
    own, extra, test = make_part("a", 40, 0), make_part("b", 20, 1), make_part("a", 3, 2)
    extra[0] = replace(extra[0], context=(own[5].response,))
    extra[1] = replace(extra[1], context=(test[0].response,))
    material = make_material({"a": {}, "b": {"extra": True, "weight": 0.5}}, own + extra, test)
    folds = material.folds
    assert [row.id for row in material.corpus.extra] == [r.id for r in extra if r is not extra[1]]
    assert folds.is_extra.tolist() == [False] * 40 + [True] * 19
    assert folds.folds[40:].tolist() == [folds.folds[5]] + [-1] * 18
    assert folds.weights[40:].tolist() == [0.5] * 19


def test_some_part_must_be_scored():
    with pytest.raises(ValueError, match="every part has always: true or extra: true"):
        make_material({"a": {"always": True}, "b": {"extra": True}}, [])
