"""`deadpan inspect`: what a workspace has cached, or everything about one row."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from ...features.corpora.corpus import Corpus, Key
from ...features.encoding.checkpoint import locate
from ...features.encoding.pretrained import load_config
from ...features.encoding.tokenizer import load_tokenizer
from ...features.errors import DeadpanError, log, make_printable
from ...features.states.hdf5 import States, list_keys, open_states
from ...features.storage import format_size
from ...features.tables import read_table
from ...features.threads import Thread, name_label
from ..workspace import layout
from ..workspace.loading import load_task


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("id", nargs="?", metavar="ID", help="a row's id")


def run(args: Namespace) -> None:
    """Describe the workspace in the current folder."""
    if not layout.THREADS.is_file():
        raise DeadpanError(f"there is no {layout.THREADS} here. Run `dvc repro` in a workspace.")
    corpus, paths = Corpus.load(layout.THREADS), sorted(layout.STATES.glob("*.h5"))
    if args.id is not None:
        _show_rows(args.id, corpus, paths)
        return
    print(f"{layout.THREADS}: {len(corpus.train)} training rows, {len(corpus.test)} test rows")
    print(f"  ids such as {corpus.train[0].id!r} and {corpus.test[0].id!r}")
    if layout.FEATURES.is_file():
        columns = read_table(layout.FEATURES, corpus.keys)
        print(f"{layout.FEATURES}: {len(corpus.keys)} rows, {len(columns)} features")
    for path in paths:
        with open_states(path) as states:
            about = states.about
            print(f"{path}: {format_size(path.stat().st_size)}")
            print(f"  {about['encoder']} at {about['revision']}")
            print(
                "  "
                + ", ".join(f"{n} {about[n]}" for n in ("view", "turns", "precision", "storage"))
            )
            for name, shape in states.shapes.items():
                print(f"  {name:<22}{shape}")


def _show_rows(row_id: str, corpus: Corpus, paths: list[Path]) -> None:
    raw = Corpus.load(layout.RAW)
    originals = dict(zip(raw.keys, raw.threads, strict=True))
    places = [place for place, key in enumerate(corpus.own().keys) if key[1] == row_id]
    if not places:
        if ("train", row_id) in originals:
            raise DeadpanError(
                f"row {row_id!r} was removed as a duplicate: see {layout.CLEAN_REPORT}."
            )
        raise DeadpanError(f"no row has the id {row_id!r}. Try one such as {corpus.train[0].id!r}.")
    for place in places:
        key = corpus.keys[place]
        # A held-out row came from the training file.
        original = originals.get(key) or originals["train", row_id]
        label = make_printable(str(name_label(original.label, load_task().names)))
        print(f"{key[0]} row {row_id!r}, label {label}")
        _show_thread("raw", original)
        _show_thread("cleaned", corpus.threads[place])
        if layout.FEATURES.is_file():
            columns = read_table(layout.FEATURES, corpus.keys)
            print("features\n  " + "\n  ".join(f"{n}: {c[place]:.0f}" for n, c in columns.items()))
        for path in paths:
            with open_states(path) as states:
                _show_states(states, key)


def _show_thread(title: str, thread: Thread) -> None:
    # repr keeps a post's control characters from reaching the terminal.
    turns = "".join(f"\n  context:  {turn!r}" for turn in thread.context)
    print(f"{title}{turns}\n  response: {thread.response!r}")


def _show_states(states: States, key: Key) -> None:
    keys = list_keys(states)
    if key not in keys:
        print(f"{states.path} lacks this row: it is from an earlier run")
        return
    row = keys.index(key)
    print(states.path)
    try:
        checkpoint = locate(states.about["encoder"], states.about["revision"], download=False)
        spell = load_tokenizer(checkpoint, load_config(checkpoint)).convert_ids_to_tokens
    except DeadpanError as error:
        log.warning(f"tokens are shown as ids, because {error}")
        spell = list
    for side in (name.split("/")[0] for name in states.shapes if name.endswith("/mean")):
        start, end = states.offsets(side)[row : row + 2]
        norms = np.linalg.norm(states.mean(side, slice(row, row + 1))[0].astype(float), axis=1)
        print(f"  {side} tokens: {spell(states.token_ids(side)[start:end].tolist())}")
        print(f"  {side} norms by layer: {' '.join(f'{norm:.1f}' for norm in norms)}")
