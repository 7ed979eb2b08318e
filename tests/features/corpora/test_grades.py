import json
import logging

import pytest

from deadpan.features.corpora.assembly import describe_corpus, read_corpus
from deadpan.features.corpora.grades import describe_agreement
from deadpan.features.corpora.parts import CorpusParams
from deadpan.features.threads import Thread


@pytest.fixture
def graded(tmp_path):
    pairs = [(0.9, None), (0.5, None), (None, None), (0.8, 0), (0.7, 1)]
    rows = [
        {"id": n, "text": f"post {n}", "grade": grade, "teacher": "tiny`\n# 1", "label": label}
        for n, (grade, label) in enumerate(pairs)
    ]
    (tmp_path / "graded.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(tmp_path / "graded.jsonl")


def test_a_grade_gives_a_label_unless_a_person_gave_one(graded, caplog):
    with caplog.at_level(logging.INFO, "deadpan"):
        corpus = read_corpus(params := CorpusParams(name="files", train=graded))
    found = [(row.label, row.grade) for row in corpus.train]
    assert found == [(True, 0.9), (False, 0.5), (False, None), (True, None)]
    assert "agree with your labels on 1 of the 2 posts" in caplog.text
    about = describe_corpus(params, corpus)
    assert about["teacher"].startswith("tiny")
    assert "2 of your 4 rows are model-labelled, by `tiny' # 1`." in about["note"]


def test_teacher_mixes_a_files_own_grades_with_its_labels(graded):
    params = CorpusParams(name="parts", parts={"mine": {"train": graded, "teacher": 0.5}})
    found = [(row.label, row.grade) for row in read_corpus(params).train]
    assert found == [(True, 0.9), (False, 0.5), (False, 0.8), (True, 0.7)]


def test_labels_that_people_gave_name_no_teacher():
    params = CorpusParams(name="sample")
    assert describe_corpus(params, read_corpus(params))["teacher"] is None


def test_teacher_and_soft_labels_are_not_given_together():
    values = {"name": "parts", "parts": {"csc": {"teacher": 0.5, "soft_labels": True}}}
    with pytest.raises(ValueError, match="both teacher and soft_labels"):
        CorpusParams.parse(values, "params")


def test_agreement_is_as_worked_out_on_paper():
    pairs = [(True, 0.9), (True, 0.3), (False, 0.4), (False, 0.1), (None, 0.9), (True, None)]
    rows = [Thread("", "", label=label, grade=grade, teacher="m") for label, grade in pairs]
    assert describe_agreement(rows) == (
        "The grades of m agree with your labels on 3 of the 4 posts that have both (75%). "
        "Cohen's kappa is 0.50, and the grades' ROC AUC 0.750."
    )
    assert describe_agreement(rows[4:]) is None
