"""The clean stage: cleaned text without labels, and the labels apart."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..features.audit import warn_of_label_tags, warn_of_odd_posts
from ..features.augmentation import shorten_threads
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


class Cleaned(NamedTuple):
    """The same rows as the encoders read them, and with their case and punctuation."""

    styled: Corpus
    natural: Corpus


def run(params: Params) -> None:
    """Clean, hold out test rows if there are none, and drop duplicate training rows."""
    rows, report = choose_rows(Corpus.load(layout.RAW), params)
    cleaned = clean_rows(rows, params)
    warn_of_odd_posts(rows.own().threads, cleaned.styled.own().threads)
    for path, corpus in ((layout.THREADS, cleaned.styled), (layout.NATURAL, cleaned.natural)):
        # Without labels, so that nothing up to the stack can see or rerun for a test label.
        _refill(corpus, [replace(row, label=None) for row in corpus.threads]).save(path)
    learned, tested = cleaned.natural.without_test(), Corpus([], rows.test)
    write_table(layout.TRAIN_LABELS, learned.keys, {"label": list_labels(learned.threads)})
    is_labelled = np.array([row.label is not None for row in rows.test])
    write_table(
        layout.TEST_LABELS,
        tested.keys,
        {"label": list_labels(rows.test), "is_labelled": is_labelled},
    )
    write_json(layout.CLEAN_REPORT, report)
    log.info(
        f"{len(rows.train)} training and {len(rows.test)} test rows. "
        f"{len(report['removed'])} duplicates removed, "
        f"{len(report['conflicting_labels'])} with conflicting labels kept, "
        f"{len(report['test_responses_in_train'])} test responses also in training: "
        f"see {layout.CLEAN_REPORT}."
    )


def choose_rows(raw: Corpus, params: Params) -> tuple[Corpus, dict[str, Any]]:
    """Return the raw rows to train and test on, and the report of duplicates."""
    rows = raw.own().threads
    natural = clean_both(rows, params.clean.model_copy(update={"style": "natural"}))[1]
    warn_of_label_tags(raw.without_test().threads, params.clean)
    is_test = np.arange(len(rows)) >= len(raw.train)
    if not raw.test:
        share, seed = params.corpus.holdout, params.seed
        is_test = hold_out(list_labels(rows), group_threads(natural), share, seed)
    kept, report = drop_duplicates(_divide(natural, is_test))
    ids, both = {row.id for row in kept.train}, _divide(rows, is_test)
    return Corpus([row for row in both.train if row.id in ids], both.test, raw.extra), report


def clean_rows(rows: Corpus, params: Params) -> Cleaned:
    """Clean the chosen rows, with their shortened threads if those are asked for."""
    if params.augment.labels:
        rows = replace(rows, extra=rows.extra + shorten_threads(rows.train))
    return Cleaned(*(_refill(rows, threads) for threads in clean_both(rows.threads, params.clean)))


def list_labels(threads: list[Thread]) -> np.ndarray:
    """Mark the sarcastic rows."""
    return np.array([bool(row.label) for row in threads], bool)


def _divide(threads: list[Thread], is_test: np.ndarray) -> Corpus:
    return Corpus(*([threads[n] for n in np.flatnonzero(mask)] for mask in (~is_test, is_test)))


def _refill(corpus: Corpus, threads: list[Thread]) -> Corpus:
    n_train, n_own = len(corpus.train), len(corpus.train) + len(corpus.test)
    return Corpus(threads[:n_train], threads[n_train:n_own], threads[n_own:])
