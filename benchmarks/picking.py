"""Pick the unlabelled posts that are worth grading: python benchmarks/picking.py OUT.jsonl

Most real posts are plainly sincere, and their grades teach little. So a quick detector, a ridge on
word pairs, learns the grades of the labelled corpora and of `reddit-turns`, and each source's
highest-scoring posts are written out for `deadpan label`.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.corpora.sources.graded import UNLABELLED, add_grades
from deadpan.features.threads import Thread

LEARNED = "figlang-twitter figlang-reddit isarcasmeval csc multipico goemotions reddit-turns"
N_PICKED = {"twitter-turns": 8000, "goemotions-graded": 9000, "wikitalk": 1500}


def read_words(row: Thread) -> str:
    """Drop FigLang's placeholders and the marks of hashtags."""
    return re.sub(r"@USER|<URL>|#", "", row.response)


def main(output: Path) -> None:
    """Write the picked posts as JSON Lines."""
    graded = add_grades(row for name in LEARNED.split() for row in CORPORA[name].read().train)
    graded = [row for row in graded if row.grade is not None]
    words = TfidfVectorizer(
        ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=r"\w+|[^\w\s]"
    )
    model = make_pipeline(words, Ridge(3))
    model.fit([read_words(row) for row in graded], [row.grade for row in graded])
    with output.open("w", encoding="utf-8") as file:
        for name, n_picked in N_PICKED.items():
            rows = [row for row in UNLABELLED[name]() if len(read_words(row).split()) >= 3]
            scores = model.predict([read_words(row) for row in rows])
            for row in (rows[place] for place in np.argsort(-scores)[:n_picked]):
                print(json.dumps({"text": row.response, "context": row.context}), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
