"""How far a detector on a CPU is from itself in float32, and from its default export.

    python benchmarks/precision.py small [--posts N]

It judges iSarcasmEval's test tweets, which give the ROC AUC, and fills up with TweetEval's
tweets and SARC's test replies with their posts. Float32 is computed by torch, as in training.
"""

import random
import tempfile
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from deadpan.features.chunks import split_chunks
from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.threads import Thread
from deadpan.pipeline.metrics.odds import to_logits
from deadpan.pipeline.prediction.export import export_detector, load_in_float32
from deadpan.pipeline.prediction.predictor import THREADS_AT_ONCE, Predictor


def predict(predictor: Predictor, posts: Sequence[Thread]) -> np.ndarray:
    """Return probabilities, which rest on no author's mark."""
    chunks = predictor.predict(split_chunks(posts, THREADS_AT_ONCE))
    return np.concatenate([predictions.probabilities for predictions in chunks])


def compare(model: str, n_posts: int) -> None:
    """Hold the detector's probabilities against its export's and against those in float32."""
    labelled = list(CORPORA["isarcasmeval"].read().test[:n_posts])
    others = [*CORPORA["tweeteval-sentiment"].read().threads, *CORPORA["sarc"].read().test]
    posts = labelled + random.Random(0).sample(others, n_posts - len(labelled))
    predictor, labels = Predictor(Path(model), "cpu", {}), [row.label for row in labelled]
    own, threshold = predict(predictor, posts), predictor.manifest.threshold
    print(f"{model}: ROC AUC {roc_auc_score(labels, own[: len(labels)]):.4f}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        export_detector(predictor, folder := Path(scratch), predictor.manifest.export_precision)
        ways = {
            "export": Predictor(folder, "cpu", {}),
            "float32": load_in_float32(predictor.contents),
        }
        for way, other in ways.items():
            found = predict(other, posts)
            gaps, flips = np.abs(found - own), (found >= threshold) != (own >= threshold)
            error = np.abs(to_logits(found) - to_logits(own)).mean() / to_logits(found).std()
            print(
                f"{way}: ROC AUC {roc_auc_score(labels, found[: len(labels)]):.4f}; difference "
                f"{gaps.mean():.2g} on average, and at most {np.sort(gaps)[:-4:-1].round(3)}; "
                f"error {error:.2g} of the log-odds' standard deviation; "
                f"{flips.sum()} of {len(posts)} verdicts differ",
                flush=True,
            )


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("model")
    parser.add_argument("--posts", type=int, default=5000)
    args = parser.parse_args()
    compare(args.model, args.posts)
