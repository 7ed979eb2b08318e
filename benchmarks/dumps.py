"""Processor time and peak memory for reading a compressed dump of comments in reply trees.

    python benchmarks/dumps.py 100000 1000000

The comments are made up, shuffled so that parents may come late, and packed as Pushshift packs
them. Each size is read in a process of its own, which checks every row's context. Then one long
chain of replies is timed against as many replies to separate posts.
"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import zstandard

from deadpan.features.reading.options import Reading
from deadpan.features.reading.reader import open_source, read_rows
from measure import MAXRSS_TO_MB, describe_machine

TREE = 50
"""Comments a tree. Within one, comment n replies to comment (n - 1) // 2."""
STRIDE = 7919
"""A prime, so that stepping by it visits every comment once."""
WORDS = "oh great the train is late again love it really thanks so much what a day it’s 🙄"


def write_dump(path: Path, n_rows: int) -> None:
    rng = random.Random(0)
    bodies = [json.dumps(" ".join(rng.choices(WORDS.split(), k=40)))[1:] for _ in range(10_000)]
    settings = zstandard.ZstdCompressionParameters.from_level(1, window_log=31)
    packer = zstandard.ZstdCompressor(compression_params=settings)
    with packer.stream_writer(path.open("wb")) as dump:
        for step in range(n_rows):
            tree, place = divmod(number := step * STRIDE % n_rows, TREE)
            parent = f"t1_k{tree * TREE + (place - 1) // 2:06x}" if place else f"t3_z{tree:05x}"
            line = (
                f'{{"author": "user{number % 9973}", "author_flair_text": null, '
                f'"body": "{number} {bodies[number % len(bodies)]}, "controversiality": 0, '
                f'"created_utc": {1_700_000_000 + number}, "id": "k{number:06x}", '
                f'"link_id": "t3_z{tree:05x}", "name": "t1_k{number:06x}", '
                f'"parent_id": "{parent}", "score": 4, "subreddit": "trams", '
                '"subreddit_id": "t5_9zz01"}\n'
            )
            dump.write(line.encode())


def read_dump(path: Path) -> None:
    began, n_rows, n_turns = time.process_time(), 0, 0
    with open_source(path, Reading()) as source:
        for row in read_rows(source, "ignored"):
            tree, place = divmod(int(row.thread.id[1:], 16), TREE)
            for turn in reversed(row.thread.context):
                place = (place - 1) // 2
                assert turn.startswith(f"{tree * TREE + place} "), row
            assert place == 0, row
            n_rows, n_turns = n_rows + 1, n_turns + len(row.thread.context)
    seconds = time.process_time() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_TO_MB
    print(f"{n_rows:,} rows, {n_turns:,} turns: {seconds:.1f} processor seconds, {peak:.0f} MB")


def time_chains(path: Path, n_rows: int) -> None:
    for kind, step in (("in one chain", 1), ("in pairs", 2)):
        rows = [
            {
                "id": f"k{n}",
                "parent_id": f"k{n - 1}" if (n + 1) % step == 0 else None,
                "text": WORDS,
            }
            for n in range(n_rows)
        ]
        random.Random(0).shuffle(rows)
        path.write_text("\n".join(map(json.dumps, rows)))
        began = time.process_time()
        with open_source(path, Reading()) as source:
            n_turns = sum(len(row.thread.context) for row in read_rows(source, "ignored"))
        seconds = time.process_time() - began
        print(f"{n_rows:,} rows {kind}, {n_turns:,} turns: {seconds:.2f} processor seconds")


def main(sizes: list[int]) -> None:
    print(describe_machine(), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "RC.zst")
        for n_rows in sizes:
            # A child's peak starts from its parent's size, so the parent does neither.
            subprocess.run([sys.executable, __file__, "write", path, str(n_rows)], check=True)
            subprocess.run([sys.executable, __file__, "read", path], check=True)
        for n_rows in (5_000, 20_000):
            time_chains(Path(folder) / "chain.jsonl", n_rows)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", path, n_rows]:
            write_dump(Path(path), int(n_rows))
        case ["read", path]:
            read_dump(Path(path))
        case sizes:
            main([int(size) for size in sizes] or [100_000, 1_000_000])
