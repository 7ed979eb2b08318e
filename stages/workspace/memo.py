"""Answers that a workspace remembers for as long as what they came from stays the same."""

import json
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ...features.storage import hash_file, make_key, read_entry, write_entry
from ...pipeline.fingerprints import fingerprint, list_installed_files

# DVC's scratch folder belongs to one machine, and is never committed.
_FOLDER = Path(".dvc") / "tmp"
_LIBRARIES = ("numpy", "regex", "scikit-learn", "scipy")
# Some disks keep times to two seconds, so a younger file could change again and look the same.
SETTLED_SECONDS = 2


class Memo:
    """JSON answers from earlier runs. `basis` is what all of them depend on."""

    def __init__(self, name: str, basis: Any = None) -> None:
        self._file, self._basis = _FOLDER / f"deadpan-{name}", basis
        self._known: dict[str, str] = json.loads(read_entry(self._file) or "{}")
        self._used: dict[str, str] = {}

    def recall(self, question: Any, compute: Callable[[], Any]) -> Any:
        """Return the answer as JSON holds it. The question names any input beyond the basis."""
        key = make_key(self._basis, question)
        self._used[key] = self._used.get(key) or self._known.get(key) or json.dumps(compute())
        return json.loads(self._used[key])

    def save(self) -> None:
        """Keep the answers that this run used, and forget the others."""
        if self._used != self._known and _FOLDER.parent.is_dir():
            write_entry(self._file, json.dumps(self._used).encode())


class Hashes(Memo):
    """Hashes, which are computed again only when their files have been touched."""

    def __init__(self) -> None:
        super().__init__("hashes")
        self._installation = _stamp_if_settled(list_installed_files())

    def hash_file(self, path: Path) -> str:
        """Return a file's SHA-256."""
        stamp = _stamp_if_settled([path])
        return self.recall(stamp, lambda: hash_file(path)) if stamp else hash_file(path)

    def hash_code(self, *starts: Path | str) -> str:
        """Return the fingerprint of some of deadpan's modules."""
        if not self._installation:
            return fingerprint(*starts)
        return self.recall([self._installation, *map(str, starts)], lambda: fingerprint(*starts))


class Results(Memo):
    """What a stage worked out from the same files and params, with the same code and libraries."""

    def __init__(self, stage: str, files: Iterable[Path], params: str) -> None:
        from importlib.metadata import version

        code = Hashes().hash_code(f"stages.{stage}")
        basis = [code, params, *map(hash_file, files), *map(version, _LIBRARIES)]
        super().__init__("results", basis)


def stamp_files(files: Iterable[Path]) -> str:
    """Hash the sizes and times of some files, which any change to them alters."""
    stats = [(file.name, file.stat()) for file in files]
    return make_key(
        [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats]
    )


def _stamp_if_settled(files: list[Path]) -> str | None:
    is_settled = all(time.time() - file.stat().st_ctime >= SETTLED_SECONDS for file in files)
    return stamp_files(files) if is_settled else None
