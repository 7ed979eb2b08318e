"""Hashes and results that are remembered for as long as what they came from stays the same."""

import contextlib
import hashlib
import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ...features.files import hash_file, read_json, write_json
from ...pipeline.fingerprints import fingerprint, list_own_files

# DVC's scratch folder belongs to one machine, and is never committed.
_FILE = Path(".dvc") / "tmp" / "deadpan-hashes.json"
_RESULTS = _FILE.with_name("deadpan-results.json")
_LIBRARIES = ("numpy", "regex", "scikit-learn", "scipy")
# Some disks keep times to two seconds, so a younger file could change again and look the same.
SETTLED_SECONDS = 2


class Memo:
    """What earlier runs worked out, each under the sizes and times of the files that it read."""

    def __init__(self, file: Path = _FILE) -> None:
        self._file = file
        self._known: dict[str, str] = {}
        self._used: dict[str, str] = {}
        # Without it, or if it is damaged, everything is hashed again.
        with contextlib.suppress(OSError, ValueError, TypeError):
            self._known = dict(read_json(file))

    def recall(self, question: str, stamp: str | None, work_out: Callable[[], str]) -> str:
        """Answer a question about the files that `stamp_files` gave this stamp."""
        if stamp is None:
            return work_out()
        key = hashlib.sha256(f"{question} {stamp}".encode()).hexdigest()
        self._used[key] = self._used.get(key) or self._known.get(key) or work_out()
        return self._used[key]

    def hash_file(self, path: Path) -> str:
        """Return a file's SHA-256."""
        return self.recall("content", stamp_files([path]), lambda: hash_file(path))

    def save(self) -> None:
        """Keep the answers that this run used, and forget the others."""
        if self._used != self._known and self._file.parents[1].is_dir():
            write_json(self._file, self._used)


class Results:
    """What a stage worked out from the same files and params, with the same code and libraries."""

    def __init__(self, stage: str, files: Iterable[Path], params: str) -> None:
        from importlib.metadata import version

        # The link stage has usually asked the same.
        installation = stamp_files(list_own_files())
        code = Memo().recall(stage, installation, lambda: fingerprint(f"stages.{stage}"))
        self._stamp = repr([code, params, *map(hash_file, files), *map(version, _LIBRARIES)])
        self._memo = Memo(_RESULTS)

    def recall(self, question: str, work_out: Callable[[], Any]) -> Any:
        """Return the answer as JSON holds it. The question names any further input."""
        return json.loads(self._memo.recall(question, self._stamp, lambda: json.dumps(work_out())))

    def save(self) -> None:
        """Keep the answers that this run used."""
        self._memo.save()


def stamp_files(files: Iterable[Path]) -> str | None:
    """Sum up what any change to the files would alter, unless one has only just changed."""
    stats = [(file.name, file.stat()) for file in files]
    if any(time.time() - stat.st_ctime < SETTLED_SECONDS for _, stat in stats):
        return None
    marks = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats]
    return hashlib.sha256(repr(sorted(marks)).encode()).hexdigest()
