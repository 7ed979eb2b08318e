"""What an export costs: its size, its distance from the original, its memory and its speed.

    python benchmarks/exporting.py accuracy small DIR [--posts N] [--corpus C] [--ways WAY...]
    python benchmarks/exporting.py speed small DIR [--posts N]

Exports are made in DIR, and used again if they are there. `.ci/check-install` measures the size of
an export's environment.
"""

import os
import resource
import sys
import time
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
import tokenizers
from sklearn.metrics import roc_auc_score

from deadpan.features.chunks import split_chunks
from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.encoding.views import Passage
from deadpan.features.threads import Thread
from deadpan.pipeline.metrics.odds import expit
from deadpan.pipeline.prediction.onnx.export import export_detector, load_in_float32
from deadpan.pipeline.prediction.predictor import THREADS_AT_ONCE, Predictor
from measure import describe_machine, measure

WAYS = {
    "original": "the original in float32",
    "shipped": "the original as it runs here",
    "float32": "a float32 export",
    "int8": "an int8 export",
    "uncleaned": "its logits, on raw text",
}
N_STARTS, N_ROUNDS = 5, 2


def list_posts(corpus: str, n_posts: int) -> list[Thread]:
    """Draw test rows, of which as many as there are, up to a half, are sarcastic."""
    rows = CORPORA[corpus].read().test
    rows = [rows[n] for n in np.random.default_rng(0).permutation(len(rows))]
    sarcastic = [row for row in rows if row.label][: n_posts // 2]
    return sarcastic + [row for row in rows if not row.label][: n_posts - len(sarcastic)]


def find_export(model: str, root: Path, precision: str) -> Path:
    """Export unless that was done before, and print the folder's size."""
    folder = root.resolve() / f"{Path(model).name}-{precision}"
    if not folder.exists():
        export_detector(Predictor(Path(model), "cpu", {}), folder, precision)
    print(f"{folder.name}: {sum(path.stat().st_size for path in folder.iterdir()) / 1e6:.0f} MB")
    return folder


def predict(predictor: Predictor, posts: Sequence[Thread]) -> np.ndarray:
    """Return probabilities, which rest on no author's mark."""
    chunks = predictor.predict(split_chunks(posts, THREADS_AT_ONCE))
    return np.concatenate([predictions.probabilities for predictions in chunks])


def predict_uncleaned(folder: Path, posts: Sequence[Thread]) -> np.ndarray:
    """Use tokenizer.json and the output `logits` alone, as another language would."""
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    rows = tokenizer.encode_batch(
        [(post.context[-1], post.response) if post.context else post.response for post in posts]
    )
    framed = {"": [(Passage(np.array([row.ids, row.type_ids]), (len(row),)),) for row in rows]}
    logits = Predictor(folder, "cpu", {}).runner.run_model(framed, {}, ["logits"])["logits"]
    return expit(logits[:, 1])


def compare(model: str, root: Path, posts: Sequence[Thread], ways: Sequence[str]) -> None:
    """Score each way, and hold its probabilities against the first's."""
    original, found = Predictor(Path(model), "cpu", {}), {}
    labels, threshold = [post.label for post in posts], original.manifest.stacker.threshold
    for way in ways:
        if way == "uncleaned":
            found[way] = predict_uncleaned(find_export(model, root, "int8"), posts)
        elif way in ("float32", "int8"):
            found[way] = predict(Predictor(find_export(model, root, way), "cpu", {}), posts)
        else:
            predictor = load_in_float32(original.contents) if way == "original" else original
            found[way] = predict(predictor, posts)
        first = found[ways[0]]
        gaps, flips = np.abs(found[way] - first), (found[way] >= threshold) != (first >= threshold)
        print(
            f"{WAYS[way]}: ROC AUC {roc_auc_score(labels, found[way]):.4f}, difference "
            f"{gaps.mean():.2g} on average and {gaps.max():.2g} at most, "
            f"{flips.sum()} of {len(posts)} labels changed",
            flush=True,
        )


def time_export(model: str, root: Path, posts: Sequence[Thread]) -> None:
    """Let an int8 export and torch take turns: from a cold start, and then in bulk."""
    print(describe_machine(), "OMP_NUM_THREADS =", os.environ.get("OMP_NUM_THREADS"))
    folder = find_export(model, root, "int8")
    predict = [Path(sys.executable).with_name("deadpan"), "predict", "--model", folder]
    commands = {
        "import torch": [sys.executable, "-c", "import torch"],
        "a cold prediction": [*predict, "--text", "Oh good, another meeting."],
    }
    starts: dict[str, list[tuple[float, float, float]]] = {name: [] for name in commands}
    for _ in range(N_STARTS):
        for name, command in commands.items():
            before, cost = _count_seconds(), measure(command, root)
            starts[name].append((cost.seconds, _count_seconds() - before, cost.peak_mb))
    for name, costs in starts.items():
        wall, busy, peak = map(median, zip(*costs, strict=True))
        print(f"{name}: {wall:.2f} s, {busy:.2f} s of the processor's, {peak:.0f} MB")

    predictors = {
        "torch": Predictor(Path(model), "cpu", {}),
        "export": Predictor(folder, "cpu", {}),
    }
    rounds: dict[str, list[tuple[float, float]]] = {name: [] for name in predictors}
    for predictor in predictors.values():
        predict(predictor, [Thread("", "A #firstpost loads the model and the word counts.")])
    for _ in range(N_ROUNDS):
        for name, predictor in predictors.items():
            wall, busy = time.perf_counter(), time.process_time()
            predict(predictor, posts)
            rounds[name].append((time.perf_counter() - wall, time.process_time() - busy))
    speeds = {name: len(posts) / np.min(times, axis=0) for name, times in rounds.items()}
    for name, speed in speeds.items():
        shares = speed / speeds["torch"]
        print(
            f"{name} in bulk: {speed[0]:.1f} posts a second ({shares[0]:.0%}), "
            f"{speed[1]:.1f} a second of the processor's ({shares[1]:.0%})"
        )


def _count_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("what", choices=("accuracy", "speed"))
    parser.add_argument("model")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--corpus", default="isarcasmeval")
    parser.add_argument("--posts", type=int, default=1000)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=list(WAYS))
    args = parser.parse_args()
    chosen = list_posts(args.corpus, args.posts)
    if args.what == "accuracy":
        compare(args.model, args.folder, chosen, args.ways)
    else:
        time_export(args.model, args.folder, chosen)
