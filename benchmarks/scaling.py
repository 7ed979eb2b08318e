"""Each stage's time and memory from 7,000 to 70,000 threads, and prediction's memory to 100,000.

The threads are made up, the encoder is tiny and the heads are small, so that what shows is how the
code around them grows.
"""

import os
import tempfile
from pathlib import Path

import measure as benchmark  # isort: skip
import helpers


def main(root: Path) -> None:
    encoder, costs = helpers.make_encoder("roberta", root / "encoder"), []
    for n_threads in (7_000, 70_000):
        os.environ["DEADPAN_CACHE"] = str(root / f"cache-{n_threads}")
        train, test = (
            helpers.make_threads(n_threads * 5 // 7),
            helpers.make_threads(n_threads * 2 // 7, 1),
        )
        folder = helpers.make_workspace(
            root / str(n_threads), encoder, train, test, ["mix", "vlad", "trees"]
        )
        with helpers.edit_params(folder) as params:
            params["split"]["folds"] = 5
            params["heads"]["mix"]["epochs"] = params["heads"]["vlad"]["epochs"] = 1
        stages = helpers.list_stages(folder)
        costs.append({s: benchmark.measure(["deadpan", "stage", *s], folder) for s in stages})
    print(benchmark.describe_machine())
    print("| Stage | Seconds | Growth | Peak MB | Growth |\n" + "| --- " * 5 + "|")
    for stage, small in costs[0].items():
        large = costs[1][stage]
        print(
            f"| {' '.join(stage)} | {small.seconds:.1f} to {large.seconds:.1f} "
            f"| {large.seconds / small.seconds:.1f}× | {small.peak_mb:.0f} to {large.peak_mb:.0f} "
            f"| {large.peak_mb / small.peak_mb:.2f}× |",
            flush=True,
        )
    for n_rows in (10_000, 100_000):
        posts = helpers.write_posts(root / "posts.csv", helpers.make_threads(n_rows, 2))
        cost = benchmark.measure(
            ["deadpan", "predict", posts, "--model", "outputs/detector"], root / "7000"
        )
        print(f"predict, {n_rows} rows: {cost.seconds:.0f} s, {cost.peak_mb:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
