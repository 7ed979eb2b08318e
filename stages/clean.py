"""The clean stage: cleaned text without labels, and the labels apart."""

from dataclasses import replace

import numpy as np

from ..features.audit import warn_of_label_tags, warn_of_odd_posts
from ..features.cleaning import clean_both
from ..features.corpus import Corpus
from ..features.duplicates import drop_duplicates, group_threads
from ..features.errors import log
from ..features.files import write_json
from ..features.tables import write_table
from ..features.threads import Thread
from ..pipeline.folds import hold_out
from . import layout
from .params import Params


def run(params: Params) -> None:
    """Clean, hold out test rows if there are none, and drop duplicate training rows."""
    raw = Corpus.load(layout.RAW)
    styled, natural = clean_both(raw.threads, params.clean)
    warn_of_odd_posts(raw.threads, styled)
    warn_of_label_tags(raw.train, params.clean)
    is_test = np.arange(len(natural)) >= len(raw.train)
    if not raw.test:
        labels = np.array([row.label for row in natural])
        is_test = hold_out(labels, group_threads(natural), params.corpus.holdout, params.seed)
    corpus, report = drop_duplicates(_divide(natural, is_test))
    removed = {row["id"] for row in report["removed"]}
    for path, threads in ((layout.THREADS, styled), (layout.NATURAL, natural)):
        # Without labels, so that nothing up to the stack can see or rerun for a test label.
        both = _divide([replace(row, label=None) for row in threads], is_test)
        Corpus([row for row in both.train if row.id not in removed], both.test).save(path)
    n_train = len(corpus.train)
    columns = {
        "label": np.array([bool(row.label) for row in corpus.threads]),
        "is_labelled": np.array([row.label is not None for row in corpus.threads]),
    }
    write_table(layout.TRAIN_LABELS, corpus.keys[:n_train], {"label": columns["label"][:n_train]})
    write_table(
        layout.TEST_LABELS, corpus.keys[n_train:], {n: c[n_train:] for n, c in columns.items()}
    )
    write_json(layout.CLEAN_REPORT, report)
    log.info(
        f"{n_train} training and {len(corpus.test)} test rows. {len(removed)} duplicates removed, "
        f"{len(report['conflicting_labels'])} with conflicting labels kept, "
        f"{len(report['test_responses_in_train'])} test responses also in training: "
        f"see {layout.CLEAN_REPORT}."
    )


def _divide(threads: list[Thread], is_test: np.ndarray) -> Corpus:
    return Corpus(*([threads[n] for n in np.flatnonzero(mask)] for mask in (~is_test, is_test)))
