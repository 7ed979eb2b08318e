"""What the report says of the corpus itself, whatever the heads are."""

from typing import Any

import numpy as np

from ...features.corpora.corpus import Corpus
from ...features.text.handcrafted import COLUMNS
from ..scoring.evaluation import Evaluation


def survey_corpus(corpus: Corpus, features: np.ndarray, evaluation: Evaluation) -> dict[str, Any]:
    """Find the shift, the words that give labels away and the best rule, as values for JSON."""
    # These import scikit-learn and SciPy, which nothing else in the report needs.
    from .shift import measure_shift
    from .shortcut import find_shortcut
    from .words import MIN_RATIO, MIN_ROWS, find_giveaways, index_words

    # The user's own numbers are no cues that a row has or lacks, so they have no rate.
    cues, folds = features[:, : len(COLUMNS)], evaluation.folds
    words = index_words([row.response for row in corpus.threads])
    tested = np.flatnonzero(evaluation.test_sets.get("test", []))
    giveaways = find_giveaways(
        words, folds.labels, tested + len(corpus.train), evaluation.test_labels[tested]
    )
    return {
        "shift": measure_shift(corpus, cues, words)._asdict() if corpus.test else None,
        "giveaways": [_make_plain(word) for word in giveaways],
        "giveaway_limits": [MIN_ROWS, MIN_RATIO],
        "shortcut": _make_plain(find_shortcut(corpus.threads, cues, words, folds)),
    }


def _make_plain(record: Any) -> dict[str, Any]:
    return {
        name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for name, value in record._asdict().items()
    }
