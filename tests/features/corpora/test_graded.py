from deadpan.features.corpora.sources import graded
from deadpan.features.threads import Thread


def test_a_graded_corpus_takes_its_labels_from_the_grades_alone(monkeypatch):
    rows = [Thread(text, text, label=False) for text in ("high", "low", "ungraded")]
    grades = {graded.hash_post(rows[0]): 8 / 9, graded.hash_post(rows[1]): 4 / 9}
    monkeypatch.setattr(graded, "_read_grades", lambda: grades)
    found = graded.label_by_teacher(rows)
    assert [(row.id, row.label) for row in found] == [("high", True), ("low", False)]
