"""Storing files and folders so that they are whole or absent, and the keys and checks of caches."""

import glob
import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from .errors import DeadpanError, log

if TYPE_CHECKING:
    import numpy as np

PARTIAL = ".partial"
_FORMAT = "deadpan-cache-entry 1"


def cache_folder() -> Path:
    """Return the folder that holds the stores and downloaded corpora."""
    return Path(os.environ.get("DEADPAN_CACHE") or platformdirs.user_cache_dir("deadpan"))


@contextmanager
def publish(path: Path, *, shared: bool = False) -> Iterator[Path]:
    """Yield a scratch path to write a file or folder at, and move it to `path` once complete.

    Readers that hold the old file open keep the old content. What a killed writer left is
    removed, unless the path is `shared` with writers that may still be at work.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    if not shared:
        for stale in path.parent.glob(f".{glob.escape(path.name)}.*{PARTIAL}"):
            remove(stale)
    scratch = path.with_name(f".{path.name}.{uuid.uuid4().hex[:12]}{PARTIAL}")
    try:
        yield scratch
        for written in scratch.rglob("*") if scratch.is_dir() else [scratch]:
            if written.is_file() and not written.is_symlink():
                with written.open("r+b") as file:
                    os.fsync(file.fileno())
        if path.is_dir() and scratch.is_dir():
            # Renamed first, because a half-deleted folder could pass for a whole one.
            _swap_folder(scratch, path)
        else:
            os.replace(scratch, path)
    finally:
        remove(scratch)


def _swap_folder(new: Path, path: Path) -> None:
    old = new.with_suffix(f".old{PARTIAL}")
    os.replace(path, old)
    os.replace(new, path)
    remove(old)


def remove(path: Path) -> None:
    """Delete a file or folder if it exists."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Publish a UTF-8 text file, in which a post's lone surrogate is written as its escape."""
    with publish(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def write_json(path: Path, content: Any) -> None:
    """Publish a JSON file; NaN and infinity raise."""
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    """Read a JSON file that deadpan wrote."""
    return json.loads(path.read_text(encoding="utf-8"))


def hash_file(path: Path) -> str:
    """Return a file's SHA-256 in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_space(needs: dict[Path, int]) -> None:
    """Refuse to start unless each folder's disk has room for all that will be written to it."""
    by_disk: dict[int, list[Path]] = {}
    for folder in needs:
        folder.mkdir(parents=True, exist_ok=True)
        by_disk.setdefault(folder.stat().st_dev, []).append(folder)
    for folders in by_disk.values():
        needed, free = sum(needs[f] for f in folders), shutil.disk_usage(folders[0]).free
        if needed > free:
            raise DeadpanError(
                f"extraction needs {format_size(needed)} in {' and '.join(map(str, folders))}, "
                f"but only {format_size(free)} is free.\nFree some space (`deadpan cache prune`), "
                "move the cache with DEADPAN_CACHE, or keep fewer token_layers."
            )


def format_size(n_bytes: float) -> str:
    """Write a byte count as people read it."""
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if n_bytes >= size:
            return f"{n_bytes / size:.1f} {unit}"
    return f"{n_bytes:.0f} B"


def checksum(content: "bytes | np.ndarray") -> str:
    """Hash bytes, or an array together with its type and shape."""
    if isinstance(content, bytes):
        return hashlib.sha256(content).hexdigest()[:32]
    digest = hashlib.sha256(f"{content.dtype.str}{content.shape}".encode())
    digest.update(content.ravel().view("uint8").data)
    return digest.hexdigest()[:32]


def make_key(*values: Any) -> str:
    """Hash everything that decides a result: JSON values, which may hold bytes and arrays."""
    return checksum(json.dumps(values, sort_keys=True, default=checksum).encode())


def write_entry(path: Path, content: bytes) -> None:
    """Publish content below a line with its checksum. Other runs may write the same entry."""
    with publish(path, shared=True) as scratch:
        scratch.write_bytes(_make_header(content) + b"\n" + content)


def read_entry(path: Path) -> bytes | None:
    """Return what `write_entry` wrote, or None if it is missing or damaged."""
    try:
        header, _, content = path.read_bytes().partition(b"\n")
    except (FileNotFoundError, NotADirectoryError):
        return None
    if header != _make_header(content):
        log.warning(f"{path} is damaged, so what it held is computed again.")
        return None
    return content


def _make_header(content: bytes) -> bytes:
    return f"{_FORMAT} {checksum(content)}".encode()
