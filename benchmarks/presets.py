"""The README's table: each detector's speed, and sentence-transformers on the same rows.

    presets.py speed DETECTOR...     threads a second from raw text, and download sizes
    presets.py baseline              in a workspace: its scores, made as a head's are

Speed is measured on FigLang Twitter's first test threads, after a warm-up.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.pipeline import make_pipeline

from deadpan.features.corpora.corpus import Corpus
from deadpan.features.corpora.sources.figlang import fetch_file
from deadpan.features.encoding.checkpoint import list_model_files, locate
from deadpan.features.reading.options import Reading
from deadpan.features.reading.reader import read_threads
from deadpan.features.tables import read_table
from deadpan.features.text.cleaning import Cleaning, clean_text
from deadpan.pipeline import Detector
from deadpan.pipeline.prediction.folder import read_detector
from deadpan.pipeline.training.evaluation import Evaluation
from deadpan.stages.workspace import layout
from deadpan.stages.workspace.loading import load_folds
from measure import describe_machine

SENTENCE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"


def load_sentence_model() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(SENTENCE_MODEL)


def count_megabytes(encoders: set[str]) -> float:
    files = [file for name in encoders for file in list_model_files(locate(name).folder)]
    return sum(file.stat().st_size for file in files) / 1e6


def measure_speed(detectors: list[Path], n_threads: int) -> None:
    threads = read_threads(fetch_file("twitter", "testing"), Reading(), "required")
    posts = [{"text": thread.response, "context": thread.context} for thread in threads]

    def show(name: str, predict: Callable[[list[Any]], Any], encoders: set[str]) -> None:
        predict(posts[-2:])
        began = time.perf_counter()
        predict(posts[:n_threads])
        speed = n_threads / (time.perf_counter() - began)
        print(f"{name}: {speed:.2f} threads/s, {count_megabytes(encoders):.0f} MB", flush=True)

    def clean(posts: list[Any]) -> list[str]:
        return [clean_text(post["text"], Cleaning()) for post in posts]

    print(describe_machine())
    words = TfidfVectorizer(token_pattern=r"\w+|[^\w\s]", ngram_range=(1, 2), sublinear_tf=True)
    tfidf = make_pipeline(words, LogisticRegression())
    # Only its speed is of interest here.
    tfidf.fit(clean(posts), [thread.label for thread in threads])
    show("TF-IDF", lambda posts: tfidf.predict(clean(posts)), set())
    model = load_sentence_model()
    show(SENTENCE_MODEL, lambda posts: model.encode(clean(posts)), {SENTENCE_MODEL})
    for folder in detectors:
        encoders = {state_set.encoder for state_set in read_detector(folder)[0].states.values()}
        show(str(folder), Detector.load(folder).predict, encoders)


def score_sentence_model() -> None:
    corpus = Corpus.load(layout.THREADS)
    folds, corpus, n_train = load_folds(corpus).own(), corpus.own(), len(corpus.train)
    vectors = load_sentence_model().encode([row.response for row in corpus.threads])
    logits, splits = np.zeros(len(vectors)), list(folds)
    for training, held_out in splits:
        model = LogisticRegressionCV(
            Cs=[0.3, 1, 3, 10], cv=list(folds.take(training)), scoring="neg_log_loss"
        ).fit(vectors[training], folds.labels[training])
        logits[held_out] = model.decision_function(vectors[held_out])
        logits[n_train:] += model.decision_function(vectors[n_train:]) / len(splits)
    test = read_table(layout.TEST_LABELS, corpus.keys[n_train:])
    evaluation = Evaluation(folds, test["label"], {"test": test["is_labelled"]}, 2000, 0)
    for rows, scores in evaluation.score(expit(logits)).items():
        print(f"{SENTENCE_MODEL}, {rows}:", *(scores[name] for name in ("f1", "f1_low", "f1_high")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=("speed", "baseline"))
    parser.add_argument("detectors", nargs="*", type=Path)
    parser.add_argument("--threads", type=int, default=100)
    args = parser.parse_args()
    if args.action == "speed":
        measure_speed(args.detectors, args.threads)
    else:
        score_sentence_model()
