"""The link stage: a fingerprint of all that each stage uses and dvc.yaml can't name.

That is installed code, files that a param may or may not name, and params that may be left out.
It runs on every `dvc repro`, so it imports nothing heavy. A stage reruns when its file changes.
"""

import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from operator import getitem
from pathlib import Path

from ..features.errors import log
from ..features.storage import publish, write_text
from ..pipeline.fingerprints import find_kind, is_own_kind, list_installed_files
from ..pipeline.params import Params
from .workspace import layout
from .workspace.memo import Hashes, stamp_files
from .workspace.own_files import change_paths, list_opened_files

# The params that each stage reads; `compute` reruns nothing. dvc.yaml can't name one that may be
# left out. And DVC records params when a stage ends, by which time the user may have changed them.
READS = {
    "fetch": ["corpus", "augment.corpus"],
    "clean": ["clean", "corpus", "augment.labels", "split.seed"],
    "split": ["split", "corpus", "augment.corpus_weight"],
    "handcraft": ["handcraft", "clean.language"],
    "extract": ["states.{name}"],
    "probe": ["states", "corpus.task"],
    "baseline": [],
    "head": ["heads.{name}", "states.{states}", "seed"],
    "stack": ["heads", "stack", "corpus.task", "evaluate", "seed"],
    "evaluate": [
        "corpus",
        "clean",
        "handcraft",
        "states",
        "heads",
        "stack",
        "evaluate",
        "predict",
        "sentiment",
        "seed",
    ],
}


def run(params: Params) -> None:
    """Write every stage's fingerprint."""
    hashes, members = Hashes(), list_members(params)
    with publish(layout.FINGERPRINTS) as scratch:
        for stage in READS:
            for name in members.get(stage, [""]):
                path = scratch / _place(stage, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(_describe(params, stage, name, hashes).encode())
    hashes.save()


@contextmanager
def watch(params: Params, stage: str, name: str) -> Iterator[None]:
    """Keep a running stage's fingerprint true, since DVC records it only when the stage ends."""
    path = layout.FINGERPRINTS / _place(stage, name)

    def look() -> tuple[str, str]:
        stamp = stamp_files(list_opened_files(params, stage, name).values())
        return stamp, _describe(params, stage, name, Hashes())

    # The link stage may have run before an edit, or not at all.
    stamp, description = look()
    if path.is_file() and path.read_bytes() != description.encode():
        write_text(path, description)
    yield
    if look() != (stamp, description):
        # No later fingerprint equals this, so DVC neither skips the stage nor restores this run.
        write_text(path, json.dumps({"changed_while_running": uuid.uuid4().hex}))
        log.warning("a file that this stage uses changed while it ran. Run `dvc repro` again.")


def list_members(params: Params) -> dict[str, list[str]]:
    """Name the state sets and the heads, under the stage that runs once for each."""
    return {"extract": list(params.states), "head": list(params.heads)}


def _describe(params: Params, stage: str, name: str, hashes: Hashes) -> str:
    files = list_opened_files(params, stage, name)
    head = params.heads[name] if stage == "head" else {}
    kinds = [find_kind(head["kind"])] if head else []
    if is_own_kind(head.get("kind")):
        # It is among the files, and may build on any of deadpan's code.
        kinds = [file for file in list_installed_files() if file.suffix == ".py"]
    # A file counts by its name and content, wherever it lies.
    values = change_paths(params, lambda path: Path(path).name)
    reads = [param.format(name=name, states=head.get("states")) for param in READS[stage]]
    content = {
        "code": hashes.hash_code(f"stages.{stage}", *kinds),
        "params": {param: reduce(getitem, param.split("."), values) for param in reads},
        "files": {label: hashes.hash_file(file) for label, file in files.items()},
    }
    return json.dumps(content, indent=2) + "\n"


def _place(stage: str, name: str) -> str:
    return f"{stage}/{name}.json" if name else f"{stage}.json"
