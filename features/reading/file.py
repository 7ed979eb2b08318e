"""One file's bytes, unpacked as they are read if it is compressed, and its text."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, Any, BinaryIO

from ..errors import DeadpanError
from ..patterns import lazy_regex
from .limits import MAX_ROW_BYTES, check_growth, refuse_row
from .messages import Messages, parsing
from .options import Reading

# Pushshift packs its dumps with `zstd --long=31`.
_WINDOW = 1 << 31
# Four bytes can unpack to 128 kB, so this many unpack to 32 MB at most.
_STEP = 1 << 10
_PACKED = lazy_regex(r"(?:\.(?:gz|zst|zstd|bz2|xz))++$")
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "euc_jp", "gb18030", "big5", "cp949"),
)
_BLOCK = 1 << 16
BOM = "\ufeff"


class _Frames(io.RawIOBase):
    """Reads zstd frame by frame. The library's own stream takes a cut-off file for a whole one."""

    def __init__(self, packed: IO[bytes]) -> None:
        import zstandard

        self._packed = packed
        self._decompressor = zstandard.ZstdDecompressor(max_window_size=_WINDOW)
        self._frame = self._decompressor.decompressobj()
        self._ready = memoryview(b"")

    def readinto(self, buffer: Any) -> int:
        while not self._ready:
            block = self._frame.unused_data or self._packed.read(_STEP)
            if not block:
                if self._frame.eof:
                    return 0
                raise EOFError("it ends too soon")
            if self._frame.eof:
                self._frame = self._decompressor.decompressobj()
            self._ready = memoryview(self._frame.decompress(block))
        n_bytes = min(len(buffer), len(self._ready))
        buffer[:n_bytes], self._ready = self._ready[:n_bytes], self._ready[n_bytes:]
        return n_bytes


_CODECS: dict[tuple[bytes, ...], tuple[str, Callable[[IO[bytes]], Any]]] = {
    (b"\x1f\x8b",): ("gzip", gzip.open),
    # pzstd starts with a frame to be skipped.
    (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"): ("zstd", _Frames),
    (b"\xfd7zXZ",): ("xz", lzma.open),
    tuple(b"BZh%d1AY" % level for level in range(1, 10)): ("bzip2", bz2.open),
}
MAGIC = tuple(magic for magics in _CODECS for magic in magics)


class Unpacked(io.RawIOBase):
    """The bytes of a file that starts with `MAGIC`, refused if they are damaged or too many."""

    def __init__(self, name: str, packed: io.BufferedReader) -> None:
        self._kind, unpack = next(c for m, c in _CODECS.items() if packed.peek().startswith(m))
        self._name, self._packed, self._stream, self._n_bytes = name, packed, unpack(packed), 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with parsing(self._name, f"{self._kind} file", is_packed=True):
            n_bytes = self._stream.readinto(buffer)
        self._n_bytes += n_bytes
        check_growth(self._name, self._packed.tell(), self._n_bytes)
        return n_bytes


def find_suffix(name: str) -> str:
    """Return a name's extension in lower case, looking past `.gz` and the like."""
    return PurePath(_PACKED.sub("", name.lower())).suffix


@dataclass
class File:
    """A user's file: `name` for messages, and `path` to its bytes, which may be compressed."""

    name: str
    path: Path
    reading: Reading
    messages: Messages
    is_member: bool = False
    """Whether it was found in a folder or an archive, and not named by the user."""

    @property
    def suffix(self) -> str:
        """Return the extension."""
        return find_suffix(self.name)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """Open the bytes, unpacking them as they are read."""
        with self.path.open("rb") as raw:
            is_packed = raw.peek().startswith(MAGIC)
            yield io.BufferedReader(Unpacked(self.name, raw), _BLOCK) if is_packed else raw

    def head(self, n_bytes: int) -> bytes:
        """Return the first bytes."""
        with self.open() as stream:
            return stream.read(n_bytes)

    def where(self, line: int) -> str:
        """Name a line for an error."""
        return f"{self.name}, line {line}"

    @contextmanager
    def text(self) -> Iterator[io.TextIOWrapper]:
        """Open as text, with every kind of line ending read as a newline."""
        try:
            with self.open() as stream:
                yield io.TextIOWrapper(stream, self.encoding)
        except UnicodeError as error:
            start = getattr(error, "start", 0)
            before = getattr(error, "object", b"")[max(start - 40, 0) : start + 1]
            raise DeadpanError(
                f"{self.name} is not valid {self.encoding}, at the end of {before!r}.",
                "Repair it there, or name the file's encoding with {encoding}.",
            ) from None

    @cached_property
    def start(self) -> str:
        """The beginning of the text, which tells its format."""
        with self.text() as text:
            return text.read(4096).removeprefix(BOM)

    def lines(self, limit: int = MAX_ROW_BYTES) -> Iterator[str]:
        """Yield the lines with their newlines, never holding more than `limit` characters."""
        with self.text() as file:
            for number, line in enumerate(iter(lambda: file.readline(limit + 2), ""), 1):
                if len(line) > limit + 1:
                    raise refuse_row(self.where(number))
                yield line.removeprefix(BOM) if number == 1 else line

    @cached_property
    def encoding(self) -> str:
        """The named encoding, else the one that chardet finds where the file leaves ASCII."""
        if named := self.reading.encoding:
            try:
                "".encode(named)
            except (LookupError, ValueError):
                remedy = "Give {encoding} a name such as utf-8 or cp1252."
                raise DeadpanError(f'the encoding "{named}" is unknown.', remedy) from None
            return named
        import chardet

        with self.open() as stream:
            blocks = iter(partial(stream.read, _BLOCK), b"")
            sample = next((block for block in blocks if not block.isascii()), b"")
            sample = sample + next(blocks, b"") or self.head(_BLOCK)
        found = chardet.detect(sample, include_encodings=_ENCODINGS, compat_names=False)
        encoding = (found["encoding"] or "ascii").replace("ascii", "utf-8")
        if encoding not in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
            self.messages.warn(
                f"encoding {encoding}",
                f"{self.name} is read as {encoding}, which is a guess: check its accents.",
                "Name another with {encoding}, or look for damage with {encoding=utf-8}.",
            )
        return encoding
