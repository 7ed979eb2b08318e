"""`deadpan cache`: sizes, verification and pruning."""

import math
from argparse import ArgumentParser, Namespace

from ...features.errors import DeadpanError
from ...features.states.store import list_entries, remove_leftovers, training_folder, verify
from ...features.storage import cache_folder, format_size, remove
from ...pipeline.prediction.onnx.model_cache import measure_models, prune_models


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("action", nargs="?", choices=("list", "verify", "prune"), default="list")
    parser.add_argument("--encoder", metavar="ID", help="only this encoder's states")
    parser.add_argument(
        "--older-than", type=float, metavar="DAYS", help="only states unused as long"
    )
    parser.add_argument("--all", action="store_true", help="prune every state and model")


def run(args: Namespace) -> None:
    """List, verify or prune the chosen entries."""
    entries = [
        entry
        for entry in list_entries()
        if args.encoder in (None, entry.about.get("encoder"))
        and (args.older_than is None or entry.idle_days >= args.older_than)
    ]
    if args.encoder and not entries and args.older_than is None:
        raise DeadpanError(f'the cache has nothing of "{args.encoder}". `deadpan cache` lists it.')
    n_bytes = sum(entry.n_bytes for entry in entries)
    if args.action == "list":
        for entry in entries:
            about = {"encoder": "?", "revision": "?", "precision": "?"} | entry.about
            print(
                f"{format_size(entry.n_bytes):>9}  {len(entry.shards):>5} shards  "
                f"{about['encoder']}  {about['revision'][:15]}  {about['precision']}  "
                f"used {entry.idle_days:.0f} days ago"
            )
        if n_models := measure_models():
            print(f"{format_size(n_models):>9}  of the models that detectors predict with")
        print(f"{format_size(n_bytes + n_models):>9}  in {cache_folder()}")
    elif args.action == "verify":
        n_damaged, n_shards = sum(map(verify, entries)), sum(len(e.shards) for e in entries)
        if n_damaged:
            raise DeadpanError(
                f"{n_damaged} of {n_shards} shards were damaged, and are removed.\n"
                "The next extraction that needs their rows encodes them again."
            )
        print(f"All {n_shards} shards are intact.")
    elif args.all or args.encoder or args.older_than is not None:
        for entry in entries:
            remove(entry.folder)
        if args.all:
            remove(training_folder())
        days = math.inf if args.encoder else args.older_than or 0
        models = format_size(prune_models(days, with_outputs=True))
        print(f"Removed {format_size(n_bytes)} of states, and {models} of models and outputs.")
    else:
        n_left = sum(map(remove_leftovers, entries)) + prune_models(math.inf, with_outputs=False)
        print(
            f"Removed {format_size(n_left)} that killed runs left. To "
            "remove states too, choose them with --encoder, --older-than or --all."
        )
