"""The states file: every layer of one encoder for a corpus, in HDF5. See docs/formats.md."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import h5py
import numpy as np

from ..corpora.corpus import Corpus
from ..errors import DeadpanError, first_line
from ..storage import checksum, publish
from ..tables import match_rows
from .arrays import HeldStates, StatesSource

FORMAT, FORMAT_VERSION = "deadpan-states", 1
_CHUNK_BYTES = 1 << 17


def write_states(
    path: Path,
    about: Mapping[str, Any],
    keys: Sequence[tuple[str, str]],
    blocks: Iterable[HeldStates],
) -> None:
    """Publish a states file from each row's (split, id) and the rows' states, block by block."""
    attributes = {"format": FORMAT, "format_version": FORMAT_VERSION, **about}
    # Through a Python file, a full disk is an ordinary error; HDF5's own driver can crash on it.
    with (
        publish(path) as scratch,
        scratch.open("w+b") as raw,
        h5py.File(raw, "w", libver=("v110", "v110"), rdcc_nbytes=0) as file,
    ):
        file.attrs.update(attributes, checksum=_checksum(attributes))
        for name, column in zip(("splits", "ids"), zip(*keys, strict=True), strict=True):
            texts = [text.encode() for text in column]
            _append(file, name, np.array(texts, h5py.string_dtype("utf-8", max(map(len, texts)))))
        lengths: dict[str, list[np.ndarray]] = {}
        for block in blocks:
            for name, array in block.arrays.items():
                if name.endswith("/lengths"):
                    lengths.setdefault(name.replace("lengths", "offsets"), []).append(array)
                else:
                    _append(file, name, array)
        for name, parts in lengths.items():
            _append(file, name, np.concatenate([[0], *parts]).cumsum())


def _append(file: h5py.File, name: str, array: np.ndarray) -> None:
    row = array.shape[1:]
    if name not in file:
        n_rows = _CHUNK_BYTES // (array.itemsize * math.prod(row))
        chunks = (min(max(n_rows, 1), 256), *row)
        file.create_dataset(
            name, (0, *row), array.dtype, maxshape=(None, *row), chunks=chunks, fletcher32=True
        )
    dataset: Any = file[name]
    start = len(dataset)
    dataset.resize(start + len(array), axis=0)
    dataset[start:] = array


def _checksum(attributes: Mapping[str, Any]) -> str:
    # HDF5 checksums its own structure and, here, the arrays, but not text attributes.
    return checksum(json.dumps(attributes, sort_keys=True).encode())


class States(StatesSource):
    """An open states file. Arrays are read, and their checksums verified, when asked for."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        if not self.path.is_file():
            raise DeadpanError(f"{self.path} does not exist. `dvc repro` makes the states files.")
        with self._reading():
            self._file: Any = h5py.File(self.path, "r")
            self.about = {
                name: value.item() if isinstance(value, np.generic) else value
                for name, value in self._file.attrs.items()
            }
            self._check_format()
            self.shapes: dict[str, tuple[int, ...]] = dict(self._walk(self._file, depth=0))
            """The shape of every dataset."""
            self.ids: list[str] = self._file["ids"].asstr()[:].tolist()
            self.splits: list[str] = self._file["splits"].asstr()[:].tolist()

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, name: str, rows: slice = slice(None)) -> np.ndarray:
        if not self._file:
            raise DeadpanError(f"{self.path} is closed. Read it inside the `with` block.")
        if name not in self.shapes:
            raise DeadpanError(
                f"{self.path} has no {name}, only {', '.join(self.shapes)}.\n"
                "The state set's view and token_layers decide what it holds."
            )
        with self._reading():
            return self._file[name][rows]

    def _check_format(self) -> None:
        if self.about.get("format") != FORMAT:
            raise ValueError("it is not marked as a states file")
        if self.about["format_version"] > FORMAT_VERSION:
            raise DeadpanError(
                f"{self.path} has format version {self.about['format_version']}, but this deadpan "
                f"reads up to {FORMAT_VERSION}. Upgrade deadpan."
            )
        if self.about.pop("checksum") != _checksum(self.about):
            raise ValueError("its attributes were altered")

    def _walk(self, group: Any, depth: int) -> Iterator[tuple[str, tuple[int, ...]]]:
        """List the datasets, refusing all that would read another file or load a plugin."""
        for name in group:
            if depth > 2 or not isinstance(group.get(name, getlink=True), h5py.HardLink):
                raise ValueError(f"{name} is a link")
            item = group[name]
            if isinstance(item, h5py.Group):
                yield from self._walk(item, depth + 1)
                continue
            plist = item.id.get_create_plist()
            filters = {plist.get_filter(n)[0] for n in range(plist.get_nfilters())}
            if item.external or item.is_virtual or max(filters, default=0) >= 256:
                raise ValueError(f"{name} depends on something outside the file")
            yield item.name[1:], item.shape

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (DeadpanError, PermissionError):
            raise
        except (OSError, KeyError, ValueError, TypeError, RuntimeError, AttributeError) as error:
            raise DeadpanError(
                f"{self.path} is damaged or unsafe: {first_line(error)}.\nWrite it again with "
                f"`dvc repro --force --single-item extract@{self.path.stem}`, which encodes only "
                "what the cache lacks."
            ) from None


def open_states(path: str | os.PathLike[str]) -> States:
    """Open a states file for reading; close it, or use it in a `with` block."""
    return States(path)


def list_keys(states: States) -> list[tuple[str, str]]:
    """List each row's split and id."""
    return list(zip(states.splits, states.ids, strict=True))


def find_places(states: States, corpus: Corpus) -> np.ndarray:
    """Return where each of the corpus's rows is in states that were made from its texts."""
    places = match_rows(list_keys(states), corpus.keys, states.path)
    if states.about["texts"] != corpus.checksum():
        raise DeadpanError(
            f"{states.path} was made from other texts than the cleaned threads.\n"
            "Run `dvc repro` to bring it up to date."
        )
    return places
