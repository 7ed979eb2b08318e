"""Folders, archives and compression: from a path to the files in it."""

import shutil
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from itertools import count, islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

import regex

from ..errors import DeadpanError
from .file import MAGIC, File, find_suffix
from .limits import MAX_FILES, MAX_PACKING, check_growth
from .messages import Messages, parsing, quote_names
from .options import Reading

STDIN = "-"
_BLOCK = 1 << 20
_DATA_SUFFIXES = frozenset(
    ("", ".csv", ".tsv", ".tab", ".psv", ".txt", ".json", ".jsonl", ".ndjson", ".js", ".xml")
) | {".xlsx", ".parquet", ".arrow", ".feather", ".zip", ".tar", ".tgz"}
_NOTES = ("readme", "license", "licence", "changelog", "citation")
# A tool's folder or archive is told by one file's name. Only some of its files hold posts.
_LAYOUTS = (
    ("a Twitter archive", r"tweets?(?:-part\d+)?\.js", r"(?:note-)?tweets?(?:-part\d+)?\.js"),
    ("Reddit's own data export", r"comment_votes\.csv", r"comments\.csv"),
    ("a Mastodon archive", r"outbox\.json", r"outbox\.json"),
    ("a Slack export", r"(?:channels|users)\.json", r"\d{4}-\d\d-\d\d\.json"),
    ("a ConvoKit corpus", r"utterances\.jsonl?", r"utterances\.jsonl?"),
    ("a Stack Exchange dump", r"PostHistory\.xml", r"(?:Posts|Comments)\.xml"),
    ("a Hugging Face dataset", r"state\.json", r"(?!cache-)[^/]*\.arrow"),
)
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
# These are read by seeking, so they can't be unpacked on the way.
_NOT_STREAMS = (*MAGIC, *_ZIP, b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")
_DOCUMENTS = {"word/document.xml": "a Word document", "content.xml": "an OpenDocument file"}


class Unpacker:
    """Finds files, copying some to a temporary folder that lasts as long as `stack`."""

    def __init__(self, reading: Reading, messages: Messages, stack: ExitStack) -> None:
        self._reading, self._messages, self._stack = reading, messages, stack
        self._numbers = count()
        # Counted from the outermost file, since growth multiplies when archives hold archives.
        self._outermost, self._n_packed, self._n_unpacked = "", 0, 0

    def open(self, given: str | Path) -> Iterator[File]:
        """Yield a file, the files in a folder or an archive, or standard input for `-`."""
        path, name = Path(given), "standard input" if given == STDIN else str(given)
        if given != STDIN and not path.exists():
            raise DeadpanError(f"{name} does not exist. Give the path of a file of posts.")
        if given != STDIN and path.is_dir():
            members = islice(_list_folder(path, {*path.resolve().parents}), MAX_FILES + 1)
            for member in self._choose(name, list(members)):
                yield from self._unpack(str(path / member), path / member, 0, is_member=True)
            return
        if given == STDIN or not path.is_file():
            # A pipe can be read only once.
            with ExitStack() as stack:
                pipe = sys.stdin.buffer if given == STDIN else stack.enter_context(path.open("rb"))
                with (path := self._make_path()).open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
        yield from self._unpack(name, path, 0, is_member=False)

    def _unpack(self, name: str, path: Path, depth: int, *, is_member: bool) -> Iterator[File]:
        file = File(name, path, self._reading, self._messages, is_member)
        if depth == 0:
            self._outermost, self._n_packed, self._n_unpacked = name, path.stat().st_size, 0
        if depth > MAX_PACKING:
            raise DeadpanError(
                f"{name} is packed past the limit of {MAX_PACKING} archives within each other.\n"
                "If you trust it, unpack it yourself."
            )
        head = file.head(262)
        is_tar = head[257:] == b"ustar" and b"\0" in head
        with path.open("rb") as raw:
            is_packed = raw.peek().startswith(MAGIC)
        if is_packed and (depth or is_tar or head.startswith(_NOT_STREAMS)):
            with file.open() as stream:
                unpacked = self._copy(stream)
            yield from self._unpack(name, unpacked, depth + 1, is_member=is_member)
            return
        if head.startswith(_ZIP):
            with parsing(name, "xlsx workbook or zip archive"), zipfile.ZipFile(path) as archive:
                members = self._extract_zip(name, archive)
        elif is_tar:
            with parsing(name, "tar archive"), tarfile.open(path, "r:") as archive:
                members = self._extract_tar(name, archive)
        else:
            members = None
        if members is None:
            yield file
        for member, copy in (members or {}).items():
            yield from self._unpack(f"{name}/{member}", copy, depth + 1, is_member=True)

    def _extract_zip(self, name: str, archive: zipfile.ZipFile) -> dict[str, Path] | None:
        """Extract an archive's files of posts; None for a workbook, which is one itself."""
        sizes = {info.filename: info.file_size for info in archive.infolist() if not info.is_dir()}
        if any(member.startswith("xl/") for member in sizes):
            return None
        for member, kind in _DOCUMENTS.items():
            if member in sizes:
                raise DeadpanError(f"{name} is {kind}. Save the posts as CSV or xlsx.")
        return self._extract(name, sizes, archive.open)

    def _extract_tar(self, name: str, archive: tarfile.TarFile) -> dict[str, Path]:
        files = islice((member for member in archive if member.isfile()), MAX_FILES + 1)
        members = {member.name: member for member in files}
        sizes = {member: about.size for member, about in members.items()}
        return self._extract(name, sizes, lambda member: archive.extractfile(members[member]))

    def _extract(
        self, name: str, sizes: dict[str, int], open_member: Callable[[str], Any]
    ) -> dict[str, Path]:
        chosen = self._choose(name, list(sizes))
        check_growth(self._outermost, self._n_packed, sum(sizes[member] for member in chosen))
        return {member: self._copy(open_member(member)) for member in chosen}

    def _copy(self, packed: IO[bytes]) -> Path:
        """Unpack under a name of ours, so that a member's own can't lead out of the folder."""
        with packed, (path := self._make_path()).open("wb") as copy:
            for block in iter(partial(packed.read, _BLOCK), b""):
                self._n_unpacked += copy.write(block)
                check_growth(self._outermost, self._n_packed, self._n_unpacked)
        return path

    def _choose(self, name: str, members: list[str]) -> list[str]:
        """Choose the members that may hold posts, in order of name."""
        if len(members) > MAX_FILES:
            raise DeadpanError(
                f"{name} holds more than the limit of {MAX_FILES:,} files.\n"
                "Name the files or the folder that you want."
            )
        members = sorted(member for member in members if not _is_hidden(member))
        for layout, sign, posts in _LAYOUTS:
            if _select(members, sign) and (chosen := _select(members, posts)):
                self._messages.tell(
                    f"layout {name}",
                    f"{name}: {layout}, so {len(chosen):,} of its {len(members):,} files are "
                    f"read: {quote_names(chosen[:3])}{', ...' * (len(chosen) > 3)}.",
                )
                return chosen
        chosen = members if len(members) == 1 else list(filter(_may_hold_posts, members))
        if not chosen:
            raise DeadpanError(
                f"{name} holds no file of posts. Its files are {quote_names(members)}.\n"
                "Give the path of a file of posts."
            )
        if others := sorted({*members} - {*chosen}):
            self._messages.tell(
                f"others {name}",
                f"{name}: {len(others):,} file(s) of other kinds are skipped: "
                f"{quote_names(others)}.",
            )
        return chosen

    @cached_property
    def _folder(self) -> Path:
        return Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="deadpan-")))

    def _make_path(self) -> Path:
        return self._folder / str(next(self._numbers))


def _list_folder(folder: Path, seen: set[Path], inner: str = "") -> Iterator[str]:
    """List the files below a folder, following links to any folder that isn't yet `seen`."""
    seen.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.is_file() or not path.exists():
            yield inner + path.name
        elif path.is_dir() and not _is_hidden(path.name) and path.resolve() not in seen:
            yield from _list_folder(path, seen, f"{inner}{path.name}/")


def _select(members: list[str], pattern: str) -> list[str]:
    return list(filter(regex.compile(rf"(?:^|/)(?:{pattern})$").search, members))


def _is_hidden(member: str) -> bool:
    parts = PurePosixPath(member).parts
    return any(part != ".." and part.startswith((".", "__MACOSX", "~$")) for part in parts)


def _may_hold_posts(member: str) -> bool:
    name = PurePosixPath(member).name.lower()
    return find_suffix(name) in _DATA_SUFFIXES and not name.startswith(_NOTES)
