"""The resumable store below DVC: small, checksummed shards of states in the user's cache folder.

A shard is a safetensors file. `keys` names its passages, `sizes` holds each one's number of spans
and of tokens, and the entries `mean/<layer>` and `tokens/<layer>` hold their rows end to end.
An input's key is a hash of its token ids, segments and pooled spans. The device is no part of it.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from ..encoding.state_set import StateSet
from ..encoding.views import Passage
from ..errors import DeadpanError, log, make_printable
from ..storage import PARTIAL, cache_folder, checksum, make_key, publish, read_json, remove

FORMAT_VERSION = 1
SUFFIX = ".safetensors"

# Writing a shard takes seconds, so an older scratch file has no living writer.
_STALE_SECONDS = 3600


class DamagedShardError(Exception):
    """A shard is gone, or differs from what was written."""


def _pack(passages: Sequence[Passage], entries: Mapping[str, np.ndarray]) -> tuple[str, bytes]:
    """Return a shard's file name, which is the hash of its checksums, and its content."""
    keys = np.frombuffer(b"".join(passage.key() for passage in passages), np.uint8)
    arrays = {
        "keys": keys.reshape(len(passages), -1),
        "sizes": np.array([(len(passage.spans), len(passage)) for passage in passages], np.int64),
        **entries,
    }
    checksums = json.dumps({name: checksum(array) for name, array in sorted(arrays.items())})
    return _name(checksums), safetensors.numpy.save(arrays, {"checksums": checksums})


def verify_shard(path: Path, names: Iterable[str] | None = None) -> None:
    """Raise `DamagedShardError` unless the named arrays, by default all, are as written."""
    with _open(path) as (file, checksums):
        if any(checksum(file.get_tensor(name)) != checksums[name] for name in names or checksums):
            raise DamagedShardError(path)


class Location(NamedTuple):
    """A passage's shard, and its first row in the `mean` and in the `tokens` entries."""

    shard: Path
    first_span: int
    first_token: int


class Store:
    """The shards of one encoder revision at one precision that hold all of `entries`."""

    def __init__(self, state_set: StateSet, entries: Sequence[str], code_version: int) -> None:
        self.entries = entries
        about = state_set.model_dump(include={"encoder", "revision", "precision", "storage"})
        # The first version goes unnamed, as it did before there was a second.
        about |= {"code_version": code_version} if code_version > 1 else {}
        identity = dict(about)
        # A local folder is known by its content, so that moving it loses nothing.
        if identity["revision"].startswith("sha256:"):
            identity["encoder"] = ""
        name = make_key(*identity.values())[:24]
        self.folder = cache_folder() / f"v{FORMAT_VERSION}" / name
        self._locations: dict[bytes, Location] = {}
        self._verified: set[Path] = set()
        self._mark_use(json.dumps(about).encode())
        for shard in sorted(self.folder.glob(f"*{SUFFIX}")):
            try:
                self._index(shard)
            except DamagedShardError:
                self._drop(shard)

    def __contains__(self, key: bytes) -> bool:
        """Say whether the passage's states are here and undamaged."""
        while (location := self._locations.get(key)) and location.shard not in self._verified:
            try:
                verify_shard(location.shard, ["keys", "sizes", *self.entries])
                self._verified.add(location.shard)
            except DamagedShardError:
                self._drop(location.shard)
                # In place, since the writing thread may be adding others.
                for other, held in list(self._locations.items()):
                    if held.shard == location.shard:
                        del self._locations[other]
        return location is not None

    def add(self, passages: Sequence[Passage], entries: Mapping[str, np.ndarray]) -> None:
        """Write a shard. Equal names mean equal content, so writers need no lock."""
        name, content = _pack(passages, entries)
        self._write(name, content)
        self._index(self.folder / name)

    def read(self, passages: Sequence[Passage]) -> list[dict[str, np.ndarray]]:
        """Return each passage's entries; a shard that went missing raises `DamagedShardError`."""
        by_shard: dict[Path, list[tuple[int, Location]]] = {}
        for index, passage in enumerate(passages):
            key = passage.key()
            if key not in self:
                raise DamagedShardError(self.folder)
            by_shard.setdefault(self._locations[key].shard, []).append(
                (index, self._locations[key])
            )
        states: list[dict[str, np.ndarray]] = [{} for _ in passages]
        for shard, wanted in by_shard.items():
            with _open(shard) as (file, _):
                for name in self.entries:
                    rows = file.get_slice(name)
                    for index, (_, first_span, first_token) in wanted:
                        start = first_span if name.startswith("mean/") else first_token
                        states[index][name] = rows[start : start + passages[index].n_rows(name)]
        return states

    def require_writable(self) -> None:
        """Refuse to start encoding what could not be kept."""
        if not os.access(self.folder, os.W_OK):
            raise DeadpanError(
                f"the cache lacks some of these rows, and {self.folder} is read-only.\n"
                "Set DEADPAN_CACHE to a folder that you can write to, such as a copy of it."
            )

    def _mark_use(self, about: bytes) -> None:
        """Date the folder for `deadpan cache`. A read-only cache still serves what it holds."""
        path = self.folder / "about.json"
        self.folder.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):
            if not path.is_file() or path.read_bytes() != about:
                self._write(path.name, about)
            os.utime(self.folder)

    def _drop(self, shard: Path) -> None:
        with suppress(OSError):
            discard(shard)

    def _write(self, name: str, content: bytes) -> None:
        with publish(self.folder / name, shared=True) as scratch:
            scratch.write_bytes(content)

    def _index(self, shard: Path) -> None:
        with _open(shard) as (file, checksums):
            if not checksums.keys() >= set(self.entries):
                return
            keys, sizes = file.get_tensor("keys"), file.get_tensor("sizes")
            if (checksum(keys), checksum(sizes)) != (checksums["keys"], checksums["sizes"]):
                raise DamagedShardError(shard)
        for key, starts in zip(keys, (sizes.cumsum(axis=0) - sizes).tolist(), strict=True):
            self._locations.setdefault(key.tobytes(), Location(shard, *starts))


def discard(shard: Path) -> None:
    """Remove a damaged shard, so that its passages are encoded again."""
    if shard.exists():
        log.warning(f"{shard} is damaged. It is removed, and its rows are encoded again.")
        shard.unlink(missing_ok=True)


@contextmanager
def _open(shard: Path) -> Iterator[tuple[Any, dict[str, str]]]:
    try:
        with safe_open(shard, "np") as file:
            checksums = file.metadata()["checksums"]
            if shard.name != _name(checksums):
                raise DamagedShardError(shard)
            yield file, json.loads(checksums)
    except (SafetensorError, FileNotFoundError, ValueError, KeyError, TypeError) as error:
        raise DamagedShardError(shard) from error


def _name(checksums: str) -> str:
    return checksum(checksums.encode()) + SUFFIX


@dataclass(frozen=True)
class CachedEncoder:
    """One encoder revision's shards at one precision."""

    folder: Path
    about: dict[str, str]
    shards: list[Path]
    n_bytes: int
    idle_days: float


def training_folder() -> Path:
    """Return where slow heads keep their finished folds until they are whole."""
    return cache_folder() / "training"


def list_entries() -> list[CachedEncoder]:
    """Describe what the cache holds. Anything that deadpan didn't write there is left out."""
    entries = []
    for folder in sorted((cache_folder() / f"v{FORMAT_VERSION}").glob("*/")):
        if not re.fullmatch(r"[0-9a-f]{24}", folder.name) or folder.is_symlink():
            continue
        about = _read_about(folder / "about.json")
        files = {path: path.stat() for path in folder.glob(f"*{SUFFIX}")}
        idle_days = (time.time() - folder.stat().st_mtime) / 86400
        n_bytes = sum(status.st_size for status in files.values())
        entries.append(CachedEncoder(folder, about, sorted(files), n_bytes, idle_days))
    return entries


def _read_about(path: Path) -> dict[str, str]:
    """A damaged description costs an entry its name, and the next run writes it again."""
    try:
        return {name: make_printable(str(value)) for name, value in read_json(path).items()}
    except (OSError, ValueError, AttributeError, RecursionError):
        return {}


def verify(entry: CachedEncoder) -> int:
    """Remove an entry's damaged shards, and count them."""
    n_damaged = 0
    for shard in entry.shards:
        try:
            verify_shard(shard)
        except DamagedShardError:
            discard(shard)
            n_damaged += 1
    return n_damaged


def remove_leftovers(entry: CachedEncoder) -> int:
    """Remove the scratch files of killed runs, and return their size."""
    n_bytes = 0
    for path in entry.folder.glob(f".*{PARTIAL}"):
        if time.time() - path.stat().st_mtime > _STALE_SECONDS:
            n_bytes += path.stat().st_size
            remove(path)
    return n_bytes
