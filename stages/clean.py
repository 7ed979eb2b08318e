"""The clean stage: cleaned text without labels, and the labels apart."""

from dataclasses import replace

import numpy as np

from ..features.corpora.corpus import Corpus
from ..features.corpora.grades import drop_grade
from ..features.errors import log
from ..features.storage import write_json
from ..features.tables import write_table
from ..pipeline.params import Params
from ..pipeline.training.data import list_labels
from ..pipeline.training.selection import clean_corpus, refill
from ..pipeline.training.splits.assignment import undo_corrections
from ..pipeline.training.splits.mixing import list_grades
from .workspace import layout
from .workspace.loading import load_task


def run(params: Params) -> None:
    """Clean, hold out test rows if there are none, and drop duplicate training rows."""
    cleaned, choice = clean_corpus(Corpus.load(layout.RAW), params)
    rows, report = cleaned.natural, choice.duplicates
    for path, corpus in ((layout.THREADS, cleaned.styled), (layout.NATURAL, cleaned.natural)):
        # Without labels, so that nothing up to the stack can see or rerun for a test label.
        unlabelled = refill(corpus, [replace(drop_grade(t), label=None) for t in corpus.threads])
        replace(unlabelled, corrections={}).save(path)
    learned, tested = rows.without_test(), Corpus([], rows.test)
    answers = list_labels(learned.threads, task := load_task())
    labels = {
        "label": answers,
        "grade": list_grades(learned.threads),
        "uncorrected": undo_corrections(learned, answers, task),
    }
    write_table(layout.TRAIN_LABELS, learned.keys, labels)
    test_labels = {
        "label": list_labels(rows.test, task),
        "grade": list_grades(rows.test),
        "is_labelled": np.array([row.label is not None for row in rows.test], bool),
        "is_corrected": np.array([key in rows.corrections for key in tested.keys], bool),
    }
    write_table(layout.TEST_LABELS, tested.keys, test_labels)
    write_json(layout.CLEAN_REPORT, report)
    log.info(
        f"{len(rows.train)} training and {len(rows.test)} test rows. "
        f"{len(report['removed'])} duplicates removed, "
        f"{len(report['conflicting_labels'])} with conflicting labels kept, "
        f"{len(report['test_responses_in_train'])} test responses also in training: "
        f"see {layout.CLEAN_REPORT}."
    )
