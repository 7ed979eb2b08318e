"""Fetching a public corpus's files, which are verified and never bundled, and reading tables."""

import csv
import http.client
import os
import shutil
import urllib.request
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import DeadpanError, first_line
from ...storage import cache_folder, hash_file, publish

HOST = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Repository:
    """A commit on GitHub, and the SHA-256 of each file that is read from it."""

    folder: str
    """Its name in a folder that holds several corpora."""
    commit: str
    """owner/name/hash"""
    checksums: Mapping[str, str]

    def fetch(self, name: str) -> Path:
        """Return a verified file from `DEADPAN_CORPUS_DIR`, else the cache, else downloaded."""
        address, checksum = f"{HOST}/{self.commit}/{name}", self.checksums[name]
        if given := os.environ.get("DEADPAN_CORPUS_DIR"):
            root = Path(given).expanduser()
            path = root / name if (root / name).is_file() else root / self.folder / name
            if not path.is_file() or hash_file(path) != checksum:
                problem = "has the wrong SHA-256" if path.is_file() else "does not exist"
                raise DeadpanError(
                    f"{path} {problem}.\nPut {address} there, or correct DEADPAN_CORPUS_DIR."
                )
            return path
        path = cache_folder() / "corpora" / name
        if not path.is_file() or hash_file(path) != checksum:
            with publish(path, shared=True) as scratch:
                if reason := _download(address, checksum, scratch):
                    raise DeadpanError(
                        f"could not download {address}: {reason}.\nGet the file another way, and "
                        f"set DEADPAN_CORPUS_DIR to a folder that holds {self.folder}/{name}."
                    )
        return path


def read_csv(path: Path, **dialect: Any) -> Iterator[dict[str, str]]:
    """Yield the rows of a table whose layout is known."""
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file, **dialect)


def _download(address: str, checksum: str, path: Path) -> str | None:
    """Return what went wrong, if anything did."""
    try:
        with urllib.request.urlopen(address, timeout=30) as reply, path.open("wb") as file:
            shutil.copyfileobj(reply, file)
    except (OSError, http.client.HTTPException) as error:
        return first_line(error)
    return None if hash_file(path) == checksum else "its SHA-256 is wrong"
