"""Looking after the cache folder: sizes, verification and pruning."""

import re
import time
from dataclasses import dataclass
from pathlib import Path

from ..errors import make_printable
from ..storage import PARTIAL, cache_folder, read_json, remove
from .store import FORMAT_VERSION, SUFFIX, DamagedShardError, discard, verify_shard

# Writing a shard takes seconds, so an older scratch file has no living writer.
_STALE_SECONDS = 3600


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
