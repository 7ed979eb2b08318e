"""The shipped detectors as users call them.

    python benchmarks/shipped.py speed small-1 small large    threads a second, start-up, memory
    python benchmarks/shipped.py typing small large           the behavioural set, retyped
    python benchmarks/shipped.py test small                   ROC AUC on two corpora's test rows
    python benchmarks/shipped.py chain small                  one chain of replies against many

Times are the processor's, so set OMP_NUM_THREADS=1.
"""

import json
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.training.splits.mixing import type_carelessly
from measure import Cost, describe_machine, measure

N_THREADS, N_ROUNDS, N_REPLIES = 100, 3, 5000
TYPINGS: dict[str, Callable[[str], str]] = {
    "as written": str,
    "in capitals": str.upper,
    "no capitals or punctuation": type_carelessly,
}


def list_posts(rows: Sequence[Thread], retype: Callable[[str], str] = str) -> list[dict[str, Any]]:
    """Give threads as `Detector` takes them."""
    return [{"text": retype(r.response), "context": list(map(retype, r.context))} for r in rows]


def predict_cold(*arguments: str | Path) -> tuple[float, Cost]:
    """Run `deadpan predict` in a new process, and return its processor seconds and its cost."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = measure([Path(sys.executable).with_name("deadpan"), "predict", *arguments], Path())
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]), cost


def time_detectors(names: Sequence[str]) -> None:
    """Let the detectors take turns on FigLang Twitter's test threads, and then start each cold."""
    print(describe_machine(), "OMP_NUM_THREADS =", os.environ.get("OMP_NUM_THREADS"))
    posts = list_posts(CORPORA["figlang-twitter"].read().test[::18][:N_THREADS])
    detectors, speeds = {name: Detector.load(name) for name in names}, {}
    for detector in detectors.values():
        detector.predict("A #firstpost loads the encoder and the word counts.")
    for _ in range(N_ROUNDS):
        for name, detector in detectors.items():
            began = time.process_time()
            detector.predict(posts)
            speeds.setdefault(name, []).append(N_THREADS / (time.process_time() - began))
    for name in names:
        runs = [predict_cold("--model", name, "--text", "Oh good.") for _ in range(N_ROUNDS)]
        print(
            f"{name}: {median(speeds[name]):.2f} threads/s {np.round(speeds[name], 2)}; cold "
            f"{median(s for s, _ in runs):.1f} s, {max(cost.peak_mb for _, cost in runs):.0f} MB"
        )


def score(name: str, title: str, rows: Sequence[Thread], retype: Callable[[str], str]) -> None:
    """Print the ROC AUC, and the shares of each label that are flagged."""
    detector, labels = Detector.load(name), np.array([row.label for row in rows])
    found = detector.predict_proba(list_posts(rows, retype))
    is_flagged = found >= detector.threshold
    print(
        f"{name}, {title}: ROC AUC {roc_auc_score(labels, found):.3f}; finds "
        f"{is_flagged[labels].mean():.0%}, and flags {is_flagged[~labels].mean():.0%} of the rest",
        flush=True,
    )


def time_chain(name: str) -> None:
    """Predict short replies that form one chain, and the same ones with their parents quoted."""
    for title in ("separate", "one chain"):
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            for n in range(1, N_REPLIES + 1):
                link = {"context": f"No {n - 1}"} if title == "separate" else {"parent_id": n - 1}
                print(json.dumps({"id": n, "text": f"No {n}", **link}), file=file)
            file.flush()
            print(f"{title}: {predict_cold(file.name, '--model', name)[0]:.1f} s", flush=True)


if __name__ == "__main__":
    action, *names = sys.argv[1:]
    if action == "speed":
        time_detectors(names)
    for name in names:
        if action == "typing":
            for title, retype in TYPINGS.items():
                score(name, title, CORPORA["contrast"].read().test, retype)
        elif action == "test":
            for corpus in ("isarcasmeval", "figlang-twitter"):
                score(name, corpus, CORPORA[corpus].read().test, str)
        elif action == "chain":
            time_chain(name)
