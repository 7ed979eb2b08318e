"""Every way of predicting, beside the peers, with one thread and with every core.

    python benchmarks/speed.py OUT.csv [--detectors small large] [--peers PEER...] [--growth]

Run it on an idle machine. Each system has a process of its own, and a new cache. The posts are
TweetEval's tweets, and comments from Wikipedia's talk pages, cut into posts of 150 words. A peer's
error is its log-odds' mean distance from those in float32, as a share of their standard deviation.
`--growth` also gives the command up to ten times the posts, and compares its time and memory.
"""

import asyncio
import json
import os
import random
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import aiohttp
import numpy as np
from onnx import TensorProto

from deadpan.features.chunks import split_chunks
from deadpan.features.corpora.catalogue import CORPORA
from deadpan.features.tables import write_csv
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.prediction.onnx.graph import Graph
from measure import default_environment, describe_machine, measure, time_posts

DEADPAN = Path(sys.executable).with_name("deadpan")
PEERS = ("float32", "bfloat16", "stock-int8")
N_TWEETS, N_LONG, N_ALONE, N_WORDS, N_CLIENTS, N_STARTS = 400, 30, 100, 10, 16, 5
Posts = dict[str, list[str]]
Figure = tuple[str, float, str]
"""A path, its figure and the unit."""


def draw_posts(times: int = 1) -> Posts:
    tweets = [row.response for row in CORPORA["tweeteval-sentiment"].read().threads]
    talk = (word for row in CORPORA["wikitalk"].read().threads for word in row.response.split())
    long = [" ".join(words) for words in split_chunks(talk, 150)]
    random.Random(0).shuffle(tweets)
    return {"tweets": tweets[: N_TWEETS * times], "long": long[: N_LONG * times]}


def time_python(model: str, posts: Posts) -> dict[str, float]:
    """Give each path's posts a second, warm, and the products' operations a second on tweets."""
    detector, tweets = Detector.load(model), posts["tweets"]
    predict = detector.predict_rows
    speeds = {
        "tweets": time_posts(predict, tweets),
        "long posts": time_posts(predict, posts["long"]),
        "one tweet a call": time_posts(lambda p: [predict([t]) for t in p], tweets[:N_ALONE]),
    }
    if Path(model).exists():
        return speeds
    return speeds | {
        "tweets with sentiment": time_posts(partial(predict, sentiment=True), tweets),
        "tweets with sentences": time_posts(partial(predict, sentences=True), tweets[:N_ALONE]),
        "tweets with words": time_posts(partial(predict, words=True), tweets[:N_WORDS]),
        "notes": time_posts(detector.notes, tweets),
    }


def count_operations(model: str, tweets: list[str]) -> float:
    """Count those of the layers' products, for a tweet."""
    predictor = Detector.load(model)._predictor
    (engine,), (head,) = predictor.original.engines.values(), predictor.manifest.heads.values()
    rows = engine.frame(predictor.clean([Thread("", text) for text in tweets])[0])
    n_tokens = np.mean([len(passage) for (passage,) in rows])
    return 2 * n_tokens * engine.weights_per_layer * (engine.n_layers + head["depth"])


def time_bare_product(folder: Path, n_threads: int) -> float:
    """Give the ceiling: the operations a second of one int8 product of RoBERTa's size."""
    import onnxruntime

    draw = partial(np.random.default_rng(0).integers, 0, 63)
    with (folder / "weights").open("wb") as file:
        graph = Graph(file)
        states = graph.add_input("states", TensorProto.UINT8, 384, 768)
        product = graph.MatMulInteger(states, draw((768, 3072), np.int8))
        graph.add_output("first", graph.Cast(graph.Gather(product, 0), to=TensorProto.FLOAT), 3072)
    (folder / "product.onnx").write_bytes(graph.dump())
    options, inputs = onnxruntime.SessionOptions(), {"states": draw((384, 768), np.uint8)}
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "product.onnx", options)
    speed = time_posts(lambda runs: [session.run(None, inputs) for _ in runs], [""] * 100)
    return speed * 2 * 384 * 768 * 3072 * n_threads


@contextmanager
def serve(model: str) -> Iterator[str]:
    """Start the server, and yield its address."""
    command = [DEADPAN, "serve", "--model", model, "--port", "0"]
    how: Any = {"stderr": subprocess.PIPE, "text": True, "env": default_environment()}
    with subprocess.Popen(command, **how) as server:
        try:
            while " is ready at " not in (line := server.stderr.readline()):
                if not line:
                    raise SystemExit("the server did not start")
            yield line.split()[-1]
        finally:
            server.terminate()


async def ask(url: str, n_clients: int, posts: list[str]) -> None:
    """Send each post in a request of its own."""
    left = iter(posts)

    async def keep_asking(session: aiohttp.ClientSession) -> None:
        for post in left:
            async with session.post("/predict", json={"posts": [post]}) as reply:
                await reply.json()

    async with aiohttp.ClientSession(url, raise_for_status=True) as session:
        await asyncio.gather(*(keep_asking(session) for _ in range(n_clients)))


def time_server(model: str, tweets: list[str]) -> Iterator[Figure]:
    with serve(model) as url:
        for n_clients, posts in ((1, tweets[:N_ALONE]), (N_CLIENTS, tweets)):
            speed = time_posts(lambda part, n=n_clients: asyncio.run(ask(url, n, part)), posts)
            yield f"server, {n_clients} client(s)", speed, "posts/s"


def time_command(model: str, name: str, posts: list[str], folder: Path) -> Iterator[Figure]:
    (folder / "posts.jsonl").write_text("".join(json.dumps({"text": t}) + "\n" for t in posts))
    flags = ["--words"] * name.endswith("words")
    cost = measure([DEADPAN, "predict", "posts.jsonl", "--model", model, *flags], folder)
    yield f"command, {len(posts)} {name}", len(posts) / cost.seconds, "posts/s"
    yield f"command, {len(posts)} {name}", cost.peak_mb, "MB"


def time_start(name: str, command: list[Any], n_starts: int = N_STARTS) -> Iterator[Figure]:
    costs = [measure(command, Path()) for _ in range(n_starts)]
    yield name, median(cost.seconds for cost in costs), "s"
    yield name, max(cost.peak_mb for cost in costs), "MB"


def run_apart(script: str, *arguments: Any) -> Any:
    command = [sys.executable, Path(__file__).with_name(script), *arguments]
    return json.loads(subprocess.check_output(command, env=default_environment()))


def time_detector(model: str, folder: Path, posts: Posts, n_threads: int) -> Iterator[Figure]:
    cold = [DEADPAN, "predict", "--model", model, "--text", "Oh good, another meeting."]
    if not (export := folder / model).exists():
        yield from time_start("first use", cold, 1)
        measure([DEADPAN, "export", export, "--model", model], folder)
    yield from time_start("cold start", cold)
    speeds = run_apart("speed.py", folder, "--python", model)
    yield from ((path, speed, "posts/s") for path, speed in speeds.items())
    operations = speeds["tweets"] * count_operations(model, posts["tweets"])
    yield "tweets", operations / time_bare_product(folder, n_threads), "of the int8 ceiling"
    for path, speed in run_apart("speed.py", folder, "--python", export).items():
        yield f"export, {path}", speed, "posts/s"
    yield from time_command(model, "tweets", posts["tweets"], folder)
    yield from time_server(model, posts["tweets"])


def time_growth(model: str, folder: Path) -> Iterator[Figure]:
    for times in (1, 10):
        posts = draw_posts(times)
        yield from time_command(model, "tweets", posts["tweets"], folder)
        yield from time_command(model, "long posts", posts["long"], folder)
        yield from time_command(model, "with words", posts["tweets"][: N_WORDS * times], folder)


def time_peers(peers: list[str], folder: Path) -> Iterator[tuple[str, Figure]]:
    found = {peer: run_apart("peers.py", peer, folder) for peer in peers}
    for peer, figures in found.items():
        yield from ((peer, (path, speed, "posts/s")) for path, speed in figures["speeds"].items())
        exact = np.array(found[peers[0]]["odds"])
        yield peer, ("tweets", np.abs(figures["odds"] - exact).mean() / exact.std(), "error")


def time_all(args: Any, folder: Path) -> Iterator[tuple[str, int, Figure]]:
    (folder / "posts.json").write_text(json.dumps(posts := draw_posts()))
    os.environ |= {"DEADPAN_CACHE": str(folder / "cache"), "ORT_DISABLE_TELEMETRY": "1"}
    for n_threads in dict.fromkeys([n_cores := os.cpu_count() or 1, 1]):
        os.environ["OMP_NUM_THREADS"] = str(n_threads)
        for figure in time_start("import torch", [sys.executable, "-c", "import torch"]):
            yield "torch", n_threads, figure
        for model in args.detectors:
            for figure in time_detector(model, folder, posts, n_threads):
                yield model, n_threads, figure
        if n_threads == n_cores:
            yield from ((peer, n_threads, f) for peer, f in time_peers(args.peers, folder))
            for model in args.detectors[: args.growth]:
                yield from ((model, n_threads, f) for f in time_growth(model, folder))


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("output", type=Path)
    parser.add_argument("--detectors", nargs="*", default=["small", "large"])
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--growth", action="store_true", help="of the first detector")
    parser.add_argument("--python", metavar="MODEL", help="the part that runs in its own process")
    args = parser.parse_args()
    if args.python:
        given = json.loads((args.output / "posts.json").read_text())
        sys.exit(print(json.dumps(time_python(args.python, given))))
    print(describe_machine())
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for system, n_threads, (path, figure, unit) in time_all(args, Path(scratch)):
            rows.append([system, n_threads, path, float(f"{figure:.3g}"), unit])
            print(*rows[-1], sep="\t", flush=True)
    write_csv(args.output, ["system", "threads", "path", "figure", "unit"], rows)
