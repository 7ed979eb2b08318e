"""Finding an encoder's files, and naming exactly which weights they hold."""

import errno
import glob
import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import DeadpanError, first_line
from ..storage import hash_file

_SMALL_FILES = ["config.json", "tokenizer*", "vocab*", "merges.txt", "*_tokens*.json", "*.model"]
_SMALL_FILES += ["bpe.codes"]
# In order of preference: a Hub repository often holds the same weights several times.
_WEIGHTS = [
    ["model.safetensors", "model.safetensors.index.json"],
    ["pytorch_model.bin", "pytorch_model.bin.index.json"],
]
# The files of RoBERTa-base and RoBERTa-large at these commits, which the shipped detectors read.
# Detectors that are written now record this themselves.
_KNOWN_COMMITS = {
    "e2da8e2f811d1448a5b465c236feacd80ffbac7b": (
        "sha256:8b6b9a2775400e7db3b82982f3ad9422baaac19c778c258cd121db446593a42e"
    ),
    "722cf37b1afa9454edce342e7895e588b6ff1d59": (
        "sha256:fbc6db792a30388f92da9bfdfe7067ae56d22f673bd0d256682c95e8fcdcb6fe"
    ),
}


@dataclass(frozen=True)
class Checkpoint:
    """An encoder on disk; `revision` is a Hub commit, or a hash of a local folder's files."""

    model_id: str
    revision: str
    folder: Path

    @property
    def is_local(self) -> bool:
        """Whether users can change the files in place."""
        return self.revision.startswith("sha256:")

    def read_settings(self, name: str) -> dict[str, Any]:
        """Read one of the folder's JSON objects; a file that it doesn't have is empty."""
        path = self.folder / name
        try:
            return {**json.loads(path.read_bytes())} if path.exists() else {}
        except (ValueError, TypeError, RecursionError):
            raise DeadpanError(
                f'encoder "{self.model_id}" could not be loaded: {path} is not a JSON object.\n'
                "Save or download it again."
            ) from None


def locate(
    model_id: str, revision: str | None = None, *, download: bool = True, weights: bool = True
) -> Checkpoint:
    """Find a local folder or a Hub model, asking the network only for what is not on disk.

    Without `weights`, only the configuration and the tokenizer are downloaded.
    """
    folder = Path(model_id).expanduser()
    if folder.is_dir():
        return _locate_local(model_id, folder, revision)
    if folder.is_absolute() or model_id.startswith(".") or (revision or "").startswith("sha256:"):
        raise DeadpanError(f"encoder folder {model_id} does not exist. Correct the path.")
    folder = _find_downloaded(model_id, revision)
    if not (folder or download):
        raise DeadpanError(f'encoder "{model_id}" is not on this machine.')
    folder = folder or _download(model_id, revision, weights=weights)
    return Checkpoint(model_id, folder.name, folder)


def _locate_local(model_id: str, folder: Path, revision: str | None) -> Checkpoint:
    if not _has_model(folder):
        raise DeadpanError(
            f"encoder folder {model_id} lacks config.json or its weights.\n"
            "Write it with the model's and the tokenizer's save_pretrained."
        )
    found = _hash_folder(folder)
    needed = _KNOWN_COMMITS.get(revision, revision) if revision else found
    if not needed.startswith("sha256:"):
        raise DeadpanError(
            f"encoder folder {model_id} can't be checked against the Hub's revision {revision}.\n"
            "For a detector, run Detector.load(OLD).save(NEW) on a machine where it has predicted: "
            "NEW then knows its encoder's files. In params, remove the revision."
        )
    if found != needed:
        raise DeadpanError(
            f"encoder folder {model_id} holds revision {found}, but {needed} is needed.\n"
            "Restore the folder's files, or train again with the present ones. A Hub encoder's "
            "files must be as `hf download` gives them, and not saved anew by save_pretrained."
        )
    return Checkpoint(model_id, found, folder.resolve())


def hash_commit(model_id: str, commit: str) -> str | None:
    """Give the revision that a plain copy of a Hub encoder has, if this machine can tell."""
    if commit.startswith("sha256:"):
        return None
    if commit in _KNOWN_COMMITS:
        return _KNOWN_COMMITS[commit]
    folder = _find_downloaded(model_id, commit)
    return _hash_folder(folder) if folder else None


def _hash_folder(folder: Path) -> str:
    listing = "".join(f"{path.name} {hash_file(path)}\n" for path in list_model_files(folder))
    return "sha256:" + hashlib.sha256(listing.encode()).hexdigest()


def _find_downloaded(model_id: str, revision: str | None) -> Path | None:
    """Look in the Hub's cache, by its documented layout: the client is slow to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE) / "--".join(["models", *model_id.split("/")])
    commit = revision or "main"
    if os.path.isfile(reference := repository / "refs" / commit):
        commit = reference.read_text().strip()
    folder = repository / "snapshots" / commit
    is_there = folder.name == commit and os.path.isdir(folder)
    return folder if is_there and _has_model(folder) and _has_vocabulary(folder) else None


def _download(model_id: str, revision: str | None, *, weights: bool) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import GatedRepoError

    def fetch(patterns: list[str], revision: str | None) -> Path:
        return Path(snapshot_download(model_id, revision=revision, allow_patterns=patterns))

    def fetch_weights(folder: Path) -> bool:
        for whole, index in _WEIGHTS:
            if _has_model(fetch([whole, index], folder.name)):
                return True
            parts = [glob.escape(name) for name in _list_parts(folder / index)]
            if parts and _has_model(fetch(parts, folder.name)):
                return True
        return False

    try:
        # Weights come last, so that a folder which has them is complete.
        folder = fetch(_SMALL_FILES, revision)
        if (folder / "config.json").is_file() and (not weights or fetch_weights(folder)):
            return folder
        reason, fix = "it has no config.json or no PyTorch weights", "Check its id and revision."
    except GatedRepoError:
        raise DeadpanError(
            f'encoder "{model_id}" is gated.\nAsk for access at https://huggingface.co/{model_id}, '
            "then log in with `hf auth login` or set HF_TOKEN."
        ) from None
    # The client raises its own, its HTTP library's and the operating system's errors.
    except Exception as error:
        reason, fix = first_line(error), advise_on_download(error)
    raise DeadpanError(
        f'encoder "{model_id}" is not a local folder and could not be downloaded: {reason}\n'
        f"{fix} Or give the path of a folder that holds it. For a detector, that is "
        "--encoder NAME DIR."
    )


def advise_on_download(error: Exception) -> str:
    """Tell a fault of this machine's folders from one of the name or the network."""
    if isinstance(error, OSError) and (error.filename or error.errno == errno.ENOSPC):
        return "Set HF_HOME and DEADPAN_CACHE to folders that you can write to, and that have room."
    return "Check its name, its revision and the network."


def _has_model(folder: Path) -> bool:
    return (folder / "config.json").is_file() and bool(list_weights(folder))


def _has_vocabulary(folder: Path) -> bool:
    return any(any(folder.glob(pattern)) for pattern in ("tokenizer.json", "vocab*", "*.model"))


def list_weights(folder: Path) -> list[Path]:
    """List a folder's weight files, or none unless all are there."""
    for whole, index in _WEIGHTS:
        if (folder / whole).is_file():
            return [folder / whole]
        parts = [folder / name for name in _list_parts(folder / index)]
        if parts and all(part.is_file() for part in parts):
            return parts
    return []


def _list_parts(index: Path) -> list[str]:
    """Name the files that an index, if there is one, spreads the weights over."""
    if not index.is_file():
        return []
    try:
        names = set(json.loads(index.read_bytes())["weight_map"].values())
        if not any(Path(name).is_absolute() or ".." in Path(name).parts for name in names):
            return sorted(names)
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        pass
    raise DeadpanError(
        f"{index} does not list the weights' files in its folder.\n"
        "Remove it, and save or download the model again."
    )


def list_model_files(folder: Path) -> list[Path]:
    """List the files of a folder that decide an encoder's states."""
    small = {path for pattern in _SMALL_FILES for path in folder.glob(pattern) if path.is_file()}
    return sorted(small) + list_weights(folder)
