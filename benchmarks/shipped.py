"""The shipped detectors' speed, start-up time and memory.

    OMP_NUM_THREADS=1 python benchmarks/shipped.py small large

Times are the processor's, so they hold on a busy machine too.
"""

import os
import resource
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.pipeline import Detector
from measure import Cost, describe_machine, measure

N_POSTS, N_ROUNDS = 100, 3


def predict_cold(*arguments: str | Path) -> tuple[float, Cost]:
    """Run `deadpan predict` in a new process, and return its processor seconds and its cost."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = measure([Path(sys.executable).with_name("deadpan"), "predict", *arguments], Path())
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]), cost


def time_detectors(names: Sequence[str]) -> None:
    """Let the detectors take turns on FigLang Twitter's test posts, and then start each cold."""
    print(describe_machine(), "OMP_NUM_THREADS =", os.environ.get("OMP_NUM_THREADS"))
    rows = CORPORA["figlang-twitter"].read().test[::18][:N_POSTS]
    posts = [{"text": row.response, "context": row.context} for row in rows]
    detectors, speeds = {name: Detector.load(name) for name in names}, {}
    for detector in detectors.values():
        detector.predict("A #firstpost loads the encoder and the word counts.")
    for _ in range(N_ROUNDS):
        for name, detector in detectors.items():
            began = time.process_time()
            detector.predict(posts)
            speeds.setdefault(name, []).append(N_POSTS / (time.process_time() - began))
    for name in names:
        runs = [predict_cold("--model", name, "--text", "Oh good.") for _ in range(N_ROUNDS)]
        print(
            f"{name}: {median(speeds[name]):.2f} posts/s {np.round(speeds[name], 2)}; cold "
            f"{median(s for s, _ in runs):.1f} s, {max(cost.peak_mb for _, cost in runs):.0f} MB"
        )


if __name__ == "__main__":
    time_detectors(sys.argv[1:])
