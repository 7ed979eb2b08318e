"""Extraction speed against transformers, sentence-transformers and the matrix-product ceiling.

Each rival lives in a process of its own, so that its memory is its own. They take turns on the same
texts and layers, tokenising included, with no cache. The first pass also tries each batch size, and
speeds are medians of the later rounds, at the best one.
"""

import argparse
import multiprocessing
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from deadpan.features.corpora.sources.figlang import fetch_file
from deadpan.features.encoding.checkpoint import locate
from deadpan.features.encoding.devices import pick_device
from deadpan.features.encoding.forward.onednn import Prepacked, has_onednn
from deadpan.features.encoding.pretrained import count_layer_weights, load_config
from deadpan.features.encoding.tokenizer import load_tokenizer
from deadpan.features.reading.options import Reading
from deadpan.features.reading.reader import read_threads
from measure import default_environment, describe_machine

# The libraries are asked to download nothing and to report to nobody.
_QUIET = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
_QUIET |= {"TRANSFORMERS_VERBOSITY": "error"}


class Run(NamedTuple):
    """One pass of one rival."""

    seconds: float
    size: int
    peak_mb: float
    states: np.ndarray


class Process:
    """A rival of rivals.py, loaded and waiting."""

    def __init__(self, *loading: Any) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        with theirs:
            command = [sys.executable, Path(__file__).with_name("rivals.py"), str(theirs.fileno())]
            environment = default_environment() | _QUIET
            subprocess.Popen(command, pass_fds=[theirs.fileno()], env=environment, stdout=2)
        self.pipe.send(loading)
        self.pipe.recv()

    def run(self, texts: list[str], size: int, *, is_wall: bool) -> Run:
        self.pipe.send((texts, size))
        (wall, used), peak, shape, content = self.pipe.recv()
        states = np.frombuffer(content, np.float32).reshape(shape)
        return Run(wall if is_wall else used, size, peak, states)


def measure_ceiling(device: torch.device, width: int, clock: Any) -> float:
    """Return the best FLOP/s that a bare matrix product sustains, over several shapes."""
    is_gpu, best = device.type == "cuda", 0.0
    n_rows = 32768 if is_gpu else 2048
    for inner, outer in ((width, 4 * width), (4 * width, width), (2048, 2048)):
        dtype = torch.float16 if is_gpu else torch.float32
        a, b, out = (
            torch.randn(shape, device=device, dtype=dtype)
            for shape in ((n_rows, inner), (inner, outer), (n_rows, outer))
        )
        products = [partial(torch.mm, a, b, out=out)]
        if has_onednn(device):
            products.append(partial(Prepacked(nn.Linear(inner, outer).requires_grad_(False)), a))
        for multiply in products:
            for n_products in (1, 200 if is_gpu else 8):
                began = clock()
                for _ in range(n_products):
                    out = multiply()
                out[0, 0].item()
                speed = 2 * n_rows * inner * outer * n_products / (clock() - began)
            best = max(best, speed)
    return best


def compare(states: np.ndarray, exact: np.ndarray) -> tuple[float, float]:
    """Return the worst layer's relative error, and its mean cosine after centring."""
    states, exact = states.astype(float), exact[:, -states.shape[1] :].astype(float)
    error = np.linalg.norm(states - exact, axis=(0, 2)) / np.linalg.norm(exact, axis=(0, 2))
    a, b = states - exact.mean(axis=0), exact - exact.mean(axis=0)
    cosines = (a * b).sum(axis=2) / np.linalg.norm(a, axis=2) / np.linalg.norm(b, axis=2)
    return error.max(), cosines.mean(axis=0).min()


def list_rivals(args: argparse.Namespace, is_gpu: bool) -> dict[str, tuple[Any, ...]]:
    """Give each rival's batch sizes, loader and precision. The first is the reference."""
    dtype, sizes = ("float16", (64, 128, 256, 512)) if is_gpu else ("float32", (8, 16, 32))
    precisions = args.precision or [dtype] + ["int8"] * (not is_gpu)
    rivals: dict[str, Any] = {"transformers, file order": ((32,), "transformers")}
    if not args.brief:
        rivals["sentence-transformers, defaults"] = (32,), "sentence_transformers", "float32"
        rivals[f"sentence-transformers, {dtype}"] = sizes, "sentence_transformers", dtype
    for precision in precisions:
        rivals[f"deadpan, {precision}"] = (0,), "deadpan", precision
    return rivals


def main(args: argparse.Namespace) -> None:
    device, checkpoint = pick_device(args.device), locate(args.model)
    config, is_gpu = load_config(checkpoint), device.type == "cuda"
    threads = read_threads(args.file or fetch_file("reddit", "training"), Reading(), "ignored")
    distinct = list(dict.fromkeys(thread.response for thread in threads))
    texts = distinct[:: max(len(distinct) // args.texts, 1)][: args.texts]
    tokenizer = load_tokenizer(checkpoint, config)
    n_tokens = sum(min(len(tokenizer.wrap(text).ids), tokenizer.max_length) for text in texts)
    width, layers = config.hidden_size, args.layers or config.num_hidden_layers
    token_flop = 2 * layers * count_layer_weights(config)
    job = str(checkpoint.folder), layers, str(device)
    rivals, is_wall = list_rivals(args, is_gpu), not args.processor_time
    processes = {name: Process(job, *how) for name, (_, *how) in rivals.items()}
    tried = {
        name: [process.run(texts, size, is_wall=is_wall) for size in rivals[name][0]]
        for name, process in processes.items()
    }
    reference = next(iter(tried))
    exact = tried[reference][0].states
    runs: dict[str, list[Run]] = {n: [] for n in rivals if not (args.brief and n == reference)}
    ceilings = []
    for _ in range(args.rounds):
        for name, results in runs.items():
            size = min(tried[name], key=lambda run: run.seconds).size
            results.append(processes[name].run(texts, size, is_wall=is_wall))
        clock = time.perf_counter if is_wall else time.process_time
        ceilings.append(measure_ceiling(device, width, clock))
    for process in processes.values():
        process.pipe.send(None)
    ceiling = statistics.median(ceilings)
    print(torch.cuda.get_device_name(device) if is_gpu else describe_machine())
    print(f"{args.model}, {layers} layers: {len(texts)} texts, {n_tokens} tokens")
    print(f"ceiling: {ceiling / 1e9:.0f} GFLOP/s, {ceiling / token_flop:.0f} tokens a second\n")
    print("| | Batch | Tokens/s | Range | First pass | Of ceiling | Peak MB | Error | Cosine |")
    print("| --- " * 9 + "|")
    for name, results in runs.items():
        speeds, last = [n_tokens / run.seconds for run in results], results[-1]
        speed, (error, cosine) = statistics.median(speeds), compare(last.states, exact)
        print(
            f"| {name} | {last.size or ''} | {speed:.0f} | {min(speeds):.0f}-{max(speeds):.0f} "
            f"| {n_tokens / tried[name][0].seconds:.0f} | {speed * token_flop / ceiling:.0%} "
            f"| {last.peak_mb:.0f} | {error:.1e} | {cosine:.4f} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="FacebookAI/roberta-base")
    parser.add_argument("--layers", type=int, help="every rival's depth; default: all")
    parser.add_argument("--file", type=Path, help="posts; default: FigLang's Reddit responses")
    parser.add_argument("--texts", type=int, default=266)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--precision", nargs="+", help="the precisions to time")
    parser.add_argument("--brief", action="store_true", help="time only deadpan")
    parser.add_argument(
        "--processor-time", action="store_true", help="for a busy machine; pin the run to one core"
    )
    main(parser.parse_args())
