"""Reading threads from a file, a folder, an archive, standard input or Python objects."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..threads import Thread
from .conversations.file_posts import FilePosts
from .conversations.source import Labels, Row, Source, read_rows
from .file import File
from .formats.detection import open_content
from .messages import Messages, NoPostsError, as_advice, quote_names, without_flags
from .names import has_text_column, split_words
from .objects import open_objects, read_plainly
from .options import Reading
from .records import Content, Record
from .roles.choice import refuse_text
from .site_formats.entries import match_site_format
from .unpacking import STDIN, Unpacker

Files = str | Path | Sequence[str | Path]


@contextmanager
def open_source(
    files: Files,
    reading: Reading,
    messages: Messages | None = None,
    convert: Callable[[Content], Content] = lambda content: content,
) -> Iterator[Source]:
    """Open files, folders and archives as one corpus; `-` is standard input.

    `convert` may change each file's records before their columns get roles.
    """
    given = [files] if isinstance(files, str | Path) else list(files)
    name = "standard input" if given[0] == STDIN else str(given[0])
    name += f" and {len(given) - 1:,} more" if len(given) > 1 else ""
    messages = messages or Messages()
    with ExitStack() as stack:
        unpacker = Unpacker(reading, messages, stack)
        opened = [file for path in given for file in unpacker.open(path)]
        parts = _make_parts(name, opened, reading, messages, convert)
        yield Source(name, parts, reading, messages, stack)


def _make_parts(
    name: str,
    files: list[File],
    reading: Reading,
    messages: Messages,
    convert: Callable[[Content], Content],
) -> list[FilePosts]:
    """Survey each file, skipping those of a folder that hold something other than posts."""

    def names_posts(header: list[str]) -> bool:
        return has_text_column(header, reading) or bool(match_site_format(dict.fromkeys(header)))

    parts: list[tuple[File, FilePosts]] = []
    skipped: list[str] = []
    errors: list[NoPostsError] = []
    for number, file in enumerate(files):
        try:
            content = convert(open_content(file, names_posts))
            content = _keep_loaded(content) if len(files) == 1 else content
            part = FilePosts(content, number, reading, messages)
            if file.is_member and len(files) > 1:
                _refuse_bare_labels(part)
            parts.append((file, part))
        except NoPostsError as error:
            if not file.is_member:
                raise
            skipped.append(file.name)
            errors.append(error)
    if any(part.content.shape != "lines" and not part.is_empty for _, part in parts):
        # Beside files of records, plain text is notes.
        skipped += [f.name for f, part in parts if f.is_member and part.content.shape == "lines"]
    elif errors:
        raise errors[0]
    if skipped:
        messages.warn(
            "skipped files",
            f"{name}: {len(skipped):,} file(s) hold no posts, and are skipped: "
            f"{quote_names([file.removeprefix(name + os.sep) for file in skipped])}.",
        )
    left_out = set(skipped)
    filled = [p for file, p in parts if file.name not in left_out and not p.is_empty]
    if filled and not any(part.roles.text or part.site_format.is_opening_row for part in filled):
        raise refuse_text(filled[0].columns)
    own = [part for part in filled if not part.site_format.is_supplement]
    supplements = [part for part in filled if part.site_format.is_supplement]
    whole_texts = [part.read_text(post) for part in supplements for post in part.find_posts()]
    for part in own:
        part.whole_texts = whole_texts
    return own or supplements


def _refuse_bare_labels(part: FilePosts) -> None:
    """Go by a file's name, since labels such as "comment" and "question" pass for a table."""
    is_named = not {"label", "labels"}.isdisjoint(split_words(Path(part.name).name))
    if is_named and sum(map(bool, part.columns.samples.values())) == 1:
        raise NoPostsError(
            f"{part.name} holds labels, which are no posts.",
            "Put each label beside its post, in one table, or name only the file of posts.",
        )


def _keep_loaded(content: Content) -> Content:
    """Load a document once, and not for every pass."""
    if content.shape != "document":
        return content
    return replace(content, read=cache(lambda: list(content.read())))


def read_threads(files: Files, reading: Reading, labels: Labels) -> list[Thread]:
    """Read a whole corpus."""
    return read_named_threads(files, reading, labels)[0]


def read_named_threads(
    files: Files, reading: Reading, labels: Labels
) -> tuple[list[Thread], tuple[str, ...] | None]:
    """Read a whole corpus, and its own names for (not sarcastic, sarcastic).

    It has such names if `positive` is given, and each class is spelt in one way. If any row has a
    label, those that annotators skipped are left out.
    """
    threads, skipped, names = [], set(), defaultdict(set)
    with open_source(files, reading) as source:
        for number, row in enumerate(read_rows(source, labels)):
            threads.append(row.thread)
            names[row.thread.label].add(row.label_name)
            if row.is_skipped:
                skipped.add(number)
    if skipped and any(t.label is not None or t.grade is not None for t in threads):
        threads = [thread for number, thread in enumerate(threads) if number not in skipped]
    if reading.positive is None or len(names[False]) != 1 or len(names[True]) != 1:
        return threads, None
    return threads, (names[False].pop(), names[True].pop())


def read_records(path: Path, column: str) -> Iterator[Record]:
    """Yield the records of a file that holds no posts. Its header is the row that has `column`."""
    reading = Reading(text_column=column)
    with ExitStack() as stack:
        for file in Unpacker(reading, Messages(), stack).open(path):
            content = open_content(file, lambda header: has_text_column(header, reading))
            yield from content.read()


def read_objects(
    items: Any, reading: Reading | None = None, labels: Labels = "ignored"
) -> list[Thread]:
    """Read strings, dicts or a table's rows, one thread each, or the file at a Path.

    Messages advise no flags, which a program can't pass.
    """
    return [row.thread for row in read_object_rows(items, reading, labels)]


def read_object_rows(items: Any, reading: Reading | None, labels: Labels) -> Iterator[Row]:
    """Read as `read_objects` does, with the other columns of the posts that have any."""
    reading, messages = reading or Reading(id_column=""), Messages(as_advice)
    with without_flags(), ExitStack() as stack:
        if isinstance(items, os.PathLike):
            source = stack.enter_context(open_source(Path(items), reading, messages))
            yield from read_rows(source, labels)
            return
        content = open_objects(items)
        if labels == "ignored" and (rows := read_plainly(content, reading)) is not None:
            yield from rows
            return
        part = FilePosts(content, 0, reading, messages)
        if part.is_empty:
            return
        if not part.roles.text and not part.site_format.is_opening_row:
            raise refuse_text(part.columns)
        yield from read_rows(Source(part.name, [part], reading, messages, stack), labels)
