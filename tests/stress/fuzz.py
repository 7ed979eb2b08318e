"""Feed mutated files and records to the reader, and mutated posts to the cleaner.

    python tests/stress/fuzz.py --seconds 600

Anything but a result or a DeadpanError is a finding, as is a word that cleaning twice changes.
"""

import argparse
import json
import logging
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from deadpan.features import DeadpanError
from deadpan.features.reading.options import Reading
from deadpan.features.reading.reader import open_source, read_rows
from deadpan.features.text.cleaning import Cleaning, clean_text
from deadpan.features.text.handcrafted import compute_features
from deadpan.features.threads import Thread
from deadpan.stages.cli.common.output import format_line
from samples import FORMS, PIECES

BYTES = [*b'\0 " , ; { } [ ] : \\ \xff \xef\xbb\xbf \\ud800 null NaN 1e999 text id []'.split()]
BYTES += [b"\n", b"\r", b"\t", b" ", b"9" * 5000]
FLAGS = [{}] * 12 + [
    *({"format": name} for name in ("json", "jsonl", "table", "text")),
    *({"header_row": row, "text_column": column} for row in (0, 1, 99) for column in ("2", "text")),
    *({"encoding": name} for name in ("utf-16", "ascii", "hex", "idna")),
    *({"quoting": "none"}, {"quoting": "csv"}, {"delimiter": " "}, {"positive": "1"}),
]
FLAGS += [{"label_threshold": 2}, {"records": "data"}, {"parent_column": "id"}]
FLAGS += [{"label_column": "annotations"}, {"group_column": "id", "feature_column": ["text"]}]
FLAGS += [{"conversation_column": ["label"], "turn_column": "id"}, {"grade_column": "label"}]
EXPORTS = Path(__file__).parents[1] / "features" / "reading" / "data" / "exports"
KEYS = ["text", "id", "parent", "parent_id", "replies", "messages", "role", "content", "label"]
KEYS += ["labels", "data", "context", "annotator", "title", "selftext", "value", "status", "1"]
VALUES = [None, "", " ", "a b", "[", "{", "['a' 'b']", "\ud800", 0, 1, 1e300, 10**30, True, [], {}]
STYLES = [
    Cleaning(),
    Cleaning(style="paper"),
    Cleaning(hashtag_marks=False, strip_label_tags=False),
]


def mutate(rng):
    content = rng.choice(list(FORMS.values()))
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(rng.randint(1, 4)):
        start = rng.randint(0, len(content))
        end, other = start + rng.choice([0, 0, 1, 1, 5, 40, 10**6]), rng.randint(0, len(content))
        content[start:end] = rng.choice(
            [b"", rng.choice(BYTES), rng.randbytes(1), content[other : other + 30]]
        )
    return bytes(content)


def read(path, flags):
    try:
        with open_source(path, Reading(**flags)) as source:
            for row in read_rows(source, "optional"):
                format_line(row.fields)
    except DeadpanError:
        pass


def try_reader(rng, folder):
    path, flags = folder / rng.choice(["p.csv", "p.txt", "p.jsonl"]), rng.choice(FLAGS)
    path.write_bytes(content := mutate(rng))
    yield path.name, flags, content[:700]
    read(path, flags)


def make_value(rng, depth=0):
    kind = rng.random() + depth / 5
    if kind < 0.3:
        return {rng.choice(KEYS): make_value(rng, depth + 1) for _ in range(rng.randint(1, 4))}
    if kind < 0.5:
        return [make_value(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    return rng.choice(VALUES)


def reshape(rng, value):
    """Replace, drop and add values anywhere in a record."""
    if rng.random() < 0.04:
        return make_value(rng)
    if isinstance(value, list):
        return [reshape(rng, item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {name: reshape(rng, item) for name, item in value.items() if rng.random() > 0.03}
    return kept | ({rng.choice(KEYS): make_value(rng)} if rng.random() < 0.2 else {})


def try_records(rng, folder):
    export = rng.choice(sorted(EXPORTS.glob("*.json*")))
    text = export.read_text(encoding="utf-8")
    records = map(json.loads, text.splitlines() if export.suffix == ".jsonl" else [text])
    if rng.random() < 0.4:
        records = [{"text": "a"} | {rng.choice(KEYS): make_value(rng)} for _ in range(3)]
    content = "\n".join(json.dumps(reshape(rng, record)) for record in records)
    (path := folder / export.name).write_text(content, encoding="utf-8")
    yield (flags := rng.choice(FLAGS)), content[:700]
    read(path, flags)


def try_cleaner(rng, folder):
    def piece():
        return (
            rng.choice(PIECES)
            if rng.random() < 0.9
            else chr(rng.randrange(rng.choice([128, 0x3000, 0x110000])))
        )

    post, cleaning = "".join(piece() for _ in range(rng.randint(1, 14))), rng.choice(STYLES)
    yield post, cleaning
    once = clean_text(post, cleaning)
    assert re.findall(r"\w+", clean_text(once, cleaning)) == re.findall(r"\w+", once)
    compute_features([Thread("", once, (once,))], ["a b"], Cleaning())


def fuzz(seconds, seed):
    """Return how often each target ran, and one input for each place that failed."""
    rng, runs, findings, deadline = random.Random(seed), Counter(), {}, time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < deadline:
            target, given = rng.choice([try_reader, try_records, try_cleaner]), []
            runs[target.__name__] += 1
            try:
                for item in target(rng, Path(folder)):
                    given.append(item)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                findings.setdefault((place.filename, place.lineno), (repr(error)[:200], given))
    return runs, findings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    logging.disable()
    runs, findings = fuzz(**vars(parser.parse_args()))
    for place, finding in findings.items():
        print(place, ascii(finding))
    print(f"{dict(runs)}: {len(findings)} findings")
    sys.exit(bool(findings))
