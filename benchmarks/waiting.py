"""What users wait for, beside an older installation: one post, the edit loop, and a busy machine.

    python benchmarks/waiting.py OLD/.venv --cold --busy --loop sample

The installations take turns, and each runs with its own defaults for threads. Download the
encoders and the corpus first.

To time only the edit on a large corpus, prepare with `--keep FOLDER --max-tokens 8 --edits 0`, on
a busy machine if need be, and then run the same without `--edits 0`. The head that is edited
reads each layer's mean, so its work is the same however few tokens were encoded.
"""

import argparse
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ruamel.yaml import YAML

from measure import Cost, describe_machine, measure

_POST = "Oh good, another Monday #blessed #bestdayever"
_SAMPLE = Path(__file__).parents[1] / "features" / "corpora" / "data" / "sample" / "train.tsv"
Programs = dict[str, Path]
"""Each installation's bin folder, the older first."""


def time_cold(programs: Programs, scratch: Path, args: argparse.Namespace) -> None:
    """Time one post from a new process, against importing torch."""
    commands: dict[str, list[str | Path]] = {"import torch": [sys.executable, "-c", "import torch"]}
    for name, folder in programs.items():
        commands[name] = [*_predict(folder, name, args), "--text", _POST]
    # The first round only fills the system's file cache.
    rounds = [[measure(c, scratch) for c in commands.values()] for _ in range(args.rounds + 1)][1:]
    costs = dict(zip(commands, zip(*rounds, strict=True), strict=True))
    torch = _median(costs["import torch"])
    print("\n| One post | Seconds | Times `import torch` | Peak MB |\n" + "| --- " * 4 + "|")
    for name, runs in costs.items():
        peak = max(run.peak_mb for run in runs)
        print(f"| {name} | {_median(runs):.2f} | {_median(runs) / torch:.2f} | {peak:.0f} |")


def time_busy(programs: Programs, scratch: Path, args: argparse.Namespace) -> None:
    """Time one prediction of a file alone, and two at once."""
    posts = scratch / "posts.tsv"
    posts.write_bytes(b"".join(_SAMPLE.read_bytes().splitlines(True)[: args.posts + 1]))
    print("\n| Runs at once | One, s | Two, s | Ratio |\n" + "| --- " * 4 + "|")
    for name, folder in programs.items():
        command = [*_predict(folder, name, args), posts]
        one, began = measure(command, scratch).seconds, time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(measure, [command] * 2, [scratch] * 2))
        two = time.perf_counter() - began
        print(f"| {name} | {one:.1f} | {two:.1f} | {two / one:.2f} |", flush=True)


def time_loop(programs: Programs, root: Path, corpus: str, args: argparse.Namespace) -> None:
    """Time `dvc repro` with the preset fast: the first run, and after a head's param changes."""
    homes = {name: root / corpus / name for name in programs}
    caches = {name: home / "cache" for name, home in homes.items()}
    if args.max_tokens:
        print(f"\nBoth encode {args.max_tokens} tokens a thread, into one cache.")
        homes = {name: root / f"{corpus}-{args.max_tokens}" / name for name in programs}
        caches = dict.fromkeys(programs, root / "cache")
    print(f"\n| {corpus} | Older, s | This, s | Times as quick |\n" + "| --- " * 4 + "|")

    def run(name: str, *command: str) -> Cost:
        path = f"{programs[name]}{os.pathsep}{os.environ['PATH']}"
        variables = [f"PATH={path}", f"DEADPAN_CACHE={caches[name]}"]
        return measure(["env", *variables, *command], homes[name] / "workspace")

    def report(title: str, costs: list[list[Cost]]) -> None:
        older, this = map(_median, zip(*costs, strict=True))
        print(f"| {title} | {older:.1f} | {this:.1f} | {older / this:.2f} |", flush=True)

    def prepare(name: str) -> Cost:
        if not (homes[name] / "workspace").exists():
            (homes[name] / "workspace").mkdir(parents=True)
            run(name, "deadpan", "init", ".", "--corpus", corpus, "--preset", "fast")
            if args.max_tokens:
                _set_param(homes[name], "states", "roberta-base", "max_tokens", args.max_tokens)
        return run(name, "dvc", "repro")

    is_fresh = not any(home.exists() for home in homes.values())
    costs = [[prepare(name) for name in programs]]
    if is_fresh and not args.max_tokens:
        for _ in range(args.rounds - 1):
            for home in homes.values():
                shutil.rmtree(home)
            costs.append([prepare(name) for name in programs])
        report("first run", costs)
    for head, param in (edit.split(".") for edit in args.edit):
        costs = []
        for _ in range(args.edits):
            # A value that no earlier run had, or DVC would restore that run.
            value = random.uniform(0.3, 0.31)
            for home in homes.values():
                _set_param(home, "heads", head, param, value)
            costs.append([run(name, "dvc", "repro") for name in programs])
        if costs:
            report(f"{head}.{param} changed", costs)


def _set_param(home: Path, section: str, name: str, param: str, value: float) -> None:
    yaml, path = YAML(), home / "workspace" / "params.yaml"
    values = yaml.load(path)
    values[section][name][param] = value
    yaml.dump(values, path)


def _predict(folder: Path, name: str, args: argparse.Namespace) -> list[str | Path]:
    model = ["--model", args.model.absolute()] if args.model and name == "this" else []
    return [folder / "deadpan", "predict", *model]


def _median(costs: list[Cost] | tuple[Cost, ...]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def main(args: argparse.Namespace, scratch: Path) -> None:
    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.pop(name, None)
    programs = {"older": args.older.absolute() / "bin", "this": Path(sys.executable).parent}
    print(describe_machine())
    if args.cold:
        time_cold(programs, scratch, args)
    if args.busy:
        time_busy(programs, scratch, args)
    for corpus in args.loop:
        time_loop(programs, (args.keep or scratch).absolute(), corpus, args)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("older", type=Path, help="the older installation's virtual environment")
    parser.add_argument("--cold", action="store_true", help="one post, against importing torch")
    parser.add_argument("--rounds", type=int, default=3, help="for --cold, and first runs")
    parser.add_argument("--busy", action="store_true", help="two predictions at once, against one")
    parser.add_argument("--posts", type=int, default=150, help="for --busy")
    parser.add_argument("--model", type=Path, help="this installation's detector; default: shipped")
    parser.add_argument("--loop", nargs="+", default=[], metavar="CORPUS", help="`dvc repro`")
    parser.add_argument("--edit", nargs="+", default=["roberta-base.dropout"], metavar="HEAD.PARAM")
    parser.add_argument("--edits", type=int, default=1, help="how often each is changed")
    parser.add_argument("--keep", type=Path, help="keeps the workspaces, for a later run's edits")
    parser.add_argument("--max-tokens", type=int, help="encodes so few, and times only edits")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
