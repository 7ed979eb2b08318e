"""A detector's folder, here or on the Hub: its files, and finding damage. See docs/formats.md."""

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from ...features.encoding.checkpoint import advise_on_download, hash_commit
from ...features.errors import DeadpanError, first_line
from ...features.storage import cache_folder, hash_file, publish
from ..shipped import DEFAULT, SHIPPED
from .manifest import (
    EXPORT,
    EXPORT_FORMAT,
    EXPORT_VERSION,
    FORMAT,
    FORMAT_VERSION,
    REQUIREMENTS,
    Export,
    ExportRecord,
    Manifest,
)
from .migrations import migrate

MANIFEST, CHECKSUMS, CARD = "detector.json", "checksums.json", "README.md"
HUB_PREFIX = "hf://"
"""Only this makes a name the Hub's, so that a mistyped folder is never sent there."""
_NAME = re.compile(
    r"(models/)?(?P<repository>[\w.-]+/[\w.-]+)(@(?P<revision>[\w-]+([./][\w-]+)*))?", re.A
)


class Contents(NamedTuple):
    """A detector's files, in memory."""

    manifest: Manifest
    weights: dict[str, bytes]
    """Each head's safetensors content. An export has only those of its text heads."""
    card: str
    export: Export | None = None


def find_detector(name: str | os.PathLike[str] | None) -> Path:
    """Return the folder that a path, a shipped detector's name or a name on the Hub stands for."""
    if name is None:
        return SHIPPED[DEFAULT]
    if isinstance(name, str) and name.startswith(HUB_PREFIX):
        return _download_detector(name)
    path = Path(os.path.expanduser(name))
    return path if (path / MANIFEST).exists() else SHIPPED.get(str(path), path)


def hash_detector(folder: Path) -> str:
    """Name a detector by its content, wherever it lies: the checksums cover all that decides."""
    _require_manifest(folder)
    return _checksum(CHECKSUMS, read_inside(folder, CHECKSUMS))[:16]


def write_detector(folder: Path, contents: Contents) -> None:
    """Publish a detector, in place of whatever the folder holds."""
    manifest, weights, card, export = contents
    if export:
        raise DeadpanError(f"an export is not saved again. Copy its folder, {export.folder}.")
    nearby, hashes = _list_nearby(manifest, folder.resolve()), _hash_encoders(manifest)
    manifest = manifest.model_copy(update={"nearby": nearby, "encoder_hashes": hashes})
    files = {MANIFEST: manifest.model_dump_json(indent=2).encode() + b"\n"}
    files |= {f"{name}.safetensors": content for name, content in weights.items()}
    checksums = {name: _checksum(name, content) for name, content in files.items()}
    files |= {CHECKSUMS: json.dumps(checksums, indent=2).encode() + b"\n", CARD: card.encode()}
    with publish(folder) as scratch:
        scratch.mkdir()
        for name, content in files.items():
            (scratch / name).write_bytes(content)


def add_checksums(folder: Path) -> None:
    """Make checksums.json cover every file that the folder now holds, but the card."""
    files = sorted(path for path in folder.iterdir() if path.name not in (CHECKSUMS, CARD))
    checksums = {path.name: _hash_path(path) for path in files}
    (folder / CHECKSUMS).write_bytes(json.dumps(checksums, indent=2).encode() + b"\n")


def check_replaceable(folder: Path) -> None:
    """Refuse a folder in which writing a detector would destroy anything but an older one."""
    if not folder.exists():
        return
    if not folder.is_dir() or folder.samefile("."):
        raise DeadpanError(f"{folder} is a file or the current folder. Name a new folder.")
    own: set[str] = set()
    if (folder / MANIFEST).is_file() and (folder / CHECKSUMS).is_file():
        own = {CHECKSUMS, CARD, *_parse(folder / CHECKSUMS, (folder / CHECKSUMS).read_bytes())}
        own |= {REQUIREMENTS} if EXPORT in own else set()
    if others := {path.name for path in folder.iterdir()} - own:
        raise DeadpanError(
            f"{folder} holds {min(others)!r}, which is no part of a detector and would be lost.\n"
            "Name a new or empty folder."
        )


def read_detector(folder: Path) -> Contents:
    """Read and verify a detector of this format or an older one."""
    _require_manifest(folder)
    content = read_inside(folder, MANIFEST)
    values = _parse(folder / MANIFEST, content)
    version = _check_format(folder / MANIFEST, values, FORMAT, FORMAT_VERSION)
    checksums = _parse(folder / CHECKSUMS, read_inside(folder, CHECKSUMS))

    def verify(name: str, content: bytes) -> bytes:
        if checksums.get(name) != _checksum(name, content):
            raise refuse_damage(folder / name, f"it does not match {CHECKSUMS}")
        return content

    verify(MANIFEST, content)
    try:
        values = migrate(values)
    except (KeyError, TypeError, AttributeError) as error:
        reason = f"it is not what format version {version} held ({first_line(error)})"
        raise refuse_damage(folder / MANIFEST, reason) from None
    manifest = Manifest.parse(values, str(folder / MANIFEST))
    export = read_export(folder, manifest) if EXPORT in checksums else None
    heads = export.record.text_heads if export else manifest.heads
    files = {name: f"{name}.safetensors" for name in heads}
    weights = {name: verify(file, read_inside(folder, file)) for name, file in files.items()}
    # The card is the user's to edit or remove.
    card = read_inside(folder, CARD) if (folder / CARD).is_file() else b""
    return Contents(_find_nearby(manifest, folder), weights, card.decode(errors="replace"), export)


def verify_content(export: Export, name: str, content: bytes) -> None:
    """Refuse the content of one of an export's files, unless it is as it was written."""
    if _checksum(name, content) != export.checksums.get(name):
        raise refuse_damage(export.folder / name, f"it does not match {CHECKSUMS}")


def read_export(folder: Path, manifest: Manifest) -> Export:
    """Read the record of a detector's ONNX model."""
    checksums = _parse(folder / CHECKSUMS, read_inside(folder, CHECKSUMS))
    path, content = folder / EXPORT, read_inside(folder, EXPORT)
    _check_format(path, values := _parse(path, content), EXPORT_FORMAT, EXPORT_VERSION)
    if checksums.get(EXPORT) != _checksum(EXPORT, content):
        raise refuse_damage(path, f"it does not match {CHECKSUMS}")
    record = ExportRecord.parse(values, str(path))
    views = [state_set.view for state_set in manifest.states.values()]
    if views not in (["joint"], ["response"]) or not set(record.text_heads) <= set(manifest.heads):
        raise refuse_damage(path, f"it belongs to another {MANIFEST}")
    return Export(folder.absolute(), record, checksums)


def _check_format(path: Path, values: dict[str, Any], name: str, newest: int) -> int:
    version, what = values.get("format_version"), "a detector" if name == FORMAT else "an export"
    if values.get("format") != name or type(version) is not int:
        raise refuse_damage(path, f"it is not marked as {what}")
    if version > newest:
        raise DeadpanError(
            f"{path} has format version {version}, but this deadpan reads up to {newest}. "
            "Upgrade deadpan."
        )
    return version


def refuse_damage(path: Path, reason: str) -> DeadpanError:
    """Describe a damaged file of a detector."""
    is_export = path.name == EXPORT or path.with_name(EXPORT).exists()
    command = "deadpan export" if is_export else "dvc repro --force --single-item evaluate"
    return DeadpanError(
        f"{path} is damaged: {reason}.\nCopy the detector again from where it was made, or "
        f"rebuild it there with `{command}`."
    )


def _require_manifest(folder: Path) -> None:
    if not (folder / MANIFEST).exists():
        reason = f"it has no {MANIFEST}" if folder.exists() else "there is no such folder"
        raise DeadpanError(
            f"{folder} is not a detector: {reason}.\n"
            "Give the folder that `dvc repro` wrote, outputs/detector, or a whole copy of it. "
            f"Or name a detector that comes with deadpan ({', '.join(SHIPPED)}), "
            "or one on the Hub, as hf://OWNER/NAME@REVISION."
        )


def _hash_encoders(manifest: Manifest) -> dict[str, str]:
    found = {
        name: manifest.encoder_hashes.get(name) or hash_commit(s.encoder, s.revision or "")
        for name, s in manifest.states.items()
    }
    return {name: digest for name, digest in found.items() if digest}


def _list_nearby(manifest: Manifest, folder: Path) -> dict[str, str]:
    return {
        name: Path(os.path.relpath(state_set.encoder, folder)).as_posix()
        for name, state_set in manifest.states.items()
        # A Hub id has no anchor, and on Windows no relative path leads to another drive.
        if Path(state_set.encoder).anchor == folder.anchor
    }


def _find_nearby(manifest: Manifest, folder: Path) -> Manifest:
    moved = {
        name: str(folder / path)
        for name, state_set in manifest.states.items()
        if (path := manifest.nearby.get(name))
        and not Path(state_set.encoder).is_dir()
        and (folder / path).is_dir()
    }
    return manifest.move_encoders(moved)


def _checksum(name: str, content: bytes) -> str:
    # Git on Windows may change a text file's line endings.
    return hashlib.sha256(
        content.replace(b"\r\n", b"\n") if name.endswith(".json") else content
    ).hexdigest()


def _hash_path(path: Path) -> str:
    return _checksum(path.name, path.read_bytes()) if path.suffix == ".json" else hash_file(path)


def read_inside(folder: Path, name: str) -> bytes:
    """Read one of a detector's files, but follow no link out of its folder."""
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise DeadpanError(
            f"{path} is a link to outside the detector's folder, and is not followed.\n"
            "If you trust it, copy the folder with `cp -rL`."
        )
    if not path.is_file():
        raise refuse_damage(path, "it is missing")
    return path.read_bytes()


def _parse(path: Path, content: bytes) -> dict[str, Any]:
    try:
        values = json.loads(content)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise refuse_damage(path, "it is not a JSON object")
    return values


def _download_detector(name: str) -> Path:
    """Return the repository's folder in the cache. A commit that is there needs nothing else."""
    if not (parts := _NAME.fullmatch(name.removeprefix(HUB_PREFIX))):
        raise DeadpanError(f"{name} is not a name on the Hub. Write hf://OWNER/NAME@REVISION.")
    repository, revision = parts["repository"], parts["revision"]
    if re.fullmatch("[0-9a-f]{40}", revision or "") and _is_whole(kept := _find_kept(revision)):
        return kept
    marks = [MANIFEST, CHECKSUMS]
    # These come first, since a repository of another kind may be very large.
    folder = _download(repository, revision, allow_patterns=marks)
    if missing := [mark for mark in marks if not (folder / mark).is_file()]:
        raise DeadpanError(
            f"hf://{repository} is not a detector: it has no {missing[0]}.\n"
            "Upload the files of a detector's folder to the top of the repository."
        )
    # By its commit, in case a branch has just moved. The Hub's own cache consists of links, which
    # neither a detector's reader nor ONNX Runtime follows.
    return _download(repository, folder.name, local_dir=_find_kept(folder.name))


def _find_kept(commit: str) -> Path:
    return cache_folder() / "detectors" / commit


def _is_whole(folder: Path) -> bool:
    """A download may have stopped between two files."""
    path = folder / CHECKSUMS
    return path.is_file() and all((folder / n).is_file() for n in _parse(path, path.read_bytes()))


def _download(repository: str, revision: str | None, **how: Any) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import RepositoryNotFoundError, RevisionNotFoundError

    try:
        return Path(snapshot_download(repository, revision=revision, **how))
    except RevisionNotFoundError:
        reason, fix = f"it has no revision {revision}", "Name a commit, a tag or a branch."
    except RepositoryNotFoundError:
        reason = "the Hub has no such repository, or does not show it to you"
        fix = "Check the name. If it is private, log in with `hf auth login` or set HF_TOKEN."
    # The client raises its own, its HTTP library's and the operating system's errors.
    except Exception as error:
        reason = first_line(error).rstrip(".")
        fix = f"{advise_on_download(error)} Or give the path of a copy of the detector."
    raise DeadpanError(f"hf://{repository} could not be downloaded: {reason}.\n{fix}")
