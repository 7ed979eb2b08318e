"""`deadpan label`: a language model's grade for each post."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ...features.chunks import show_progress
from ...features.corpora.corrections import (
    PICKED,
    RANDOM,
    SAMPLE,
    hash_sample,
    read_drawn,
    read_sample,
)
from ...features.corpora.grades import describe_agreement
from ...features.errors import DeadpanError, log
from ...features.reading.options import Reading
from ...features.reading.reader import Row, Source, open_source, read_rows
from ...features.threads import Thread, name_label
from ...pipeline.labelling.label_files import refuse_predictions
from ...pipeline.labelling.teacher.bookkeeping import open_answers
from ...pipeline.labelling.teacher.choosing import draw_posts, pick_posts
from ...pipeline.labelling.teacher.prompting import MAX_POST, write_instructions
from .common.flags import (
    FILE_HELP,
    add_detector_flags,
    add_reading_flags,
    load_predictor,
    parse_reading,
)
from .common.output import check_output, format_line, open_output
from .common.predicting import prepare_reading

_Draw = dict[str, str | None]
_N_FIRST = 1000
# A name without a suffix, such as /dev/stdout, promises no other format.
_SUFFIXES = (".jsonl", ".ndjson", "")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    add = parser.add_argument
    add("file", nargs="+", metavar="FILE", help=FILE_HELP)
    add("--url", required=True, help="an OpenAI-compatible server, as http://localhost:8080/v1")
    add("--teacher", required=True, metavar="MODEL", help="the model's name on that server")
    add("-o", "--output", type=Path, metavar="FILE", help="a .jsonl file")
    add("--dry-run", action="store_true", help="say what would be sent where, and send nothing")

    def add_number(flag: str, least: int, default: int | None, text: str) -> None:
        text += "" if default is None else f"; default: {default}"
        add(flag, type=_read_number(least), default=default, metavar="N", help=text)

    add("--instructions", type=Path, metavar="FILE", help="your own account of the grades 0 to 9")
    add_number("--turns", 0, 3, "show the teacher up to this many turns before a post")
    add_number("--max-posts", 1, None, "grade only this many posts")
    add(
        "--pick",
        choices=("random", "unsure"),
        help="which: a random sample, the default, or those that the detector is unsure of",
    )
    add_number("--seed", 0, 0, "of the random sample")
    add(
        "--key-variable",
        metavar="NAME",
        help="the environment variable that holds the server's key; default: OPENAI_API_KEY "
        "for OpenAI's own address, and no key for any other",
    )
    add_number("--parallel", 1, 8, "requests at a time")
    add_number("--max-tokens", 1, 4096, "the longest answer, with any thinking before it")
    add_number("--timeout", 1, 120, "seconds to wait for an answer")
    add_number("--retries", 0, 4, "further tries of a request that fails")
    add_detector_flags(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Ask about every post that has no kept answer, then write all the posts with their grades."""
    from ...pipeline.labelling.teacher.asking import Asking, report_answers
    from ...pipeline.labelling.teacher.client import Teacher

    _check(args)
    teacher = Teacher(
        args.url,
        args.teacher,
        write_instructions(_read_instructions(args.instructions)),
        key_variable=args.key_variable,
        max_tokens=args.max_tokens,
        timeout=args.timeout,
        n_retries=args.retries,
    )
    with closing(teacher), open_answers() as kept:
        # The whole file is read first, so that a bad row costs nothing.
        reading = _choose_reading(args)
        with open_source(args.file, reading) as source:
            posts = _choose_posts(args, source)
        if not posts:
            raise DeadpanError(f"{source.name} holds no posts to grade. Give a file of posts.")
        asking = Asking(teacher, kept, [thread for thread, _ in posts], args.turns)
        log.info(
            f"{len(asking.questions):,} post(s) {'would' if args.dry_run else 'will'} go to "
            f"{teacher.describe()}. Of the {len(posts):,} in all, {asking.n_known:,} have a kept "
            "answer."
        )
        if n_long := sum(len(thread.response) > MAX_POST for thread, _ in posts):
            log.warning(f"{n_long:,} post(s) are graded by their first {MAX_POST:,} characters.")
        if args.dry_run:
            return
        # Opened first, so that an output which can't be written costs nothing.
        with open_output(args.output) as file:
            answers = asking.ask_all(args.parallel)
            report_answers(answers, args.teacher)
            graded = [
                (replace(thread, grade=answer.grade, teacher=args.teacher), draw)
                for (thread, draw), answer in zip(posts, answers, strict=True)
            ]
            if agreement := describe_agreement([thread for thread, _ in graded]):
                log.info(agreement)
            file.writelines(map(format_line, _list_records(graded, reading)))


def _check(args: Namespace) -> None:
    if args.output and (args.output.suffix.lower() not in _SUFFIXES or args.output.is_dir()):
        raise DeadpanError(
            f"--output is {args.output}, but grades are written only as JSON Lines, which keeps "
            "every post's text as it is.\nName a .jsonl file."
        )
    check_output(args.output, [*args.file, *filter(None, [args.instructions])])
    if not args.teacher.strip():
        raise DeadpanError("--teacher is empty. Give the model's name, which every grade carries.")
    if args.pick and not args.max_posts:
        raise DeadpanError("--pick says which posts --max-posts keeps. Give that too.")
    if args.model and args.pick != "unsure":
        raise DeadpanError(
            "--model names the detector for --pick unsure.\nName the language model with --teacher."
        )


def _read_instructions(path: Path | None) -> str | None:
    try:
        text = path.read_text(encoding="utf-8-sig") if path else None
    except UnicodeDecodeError:
        raise DeadpanError(f"{path} is not UTF-8 text. Save it as such.") from None
    if text is not None and not text.strip():
        raise DeadpanError(f"{path} is empty. Say in it what the grades from 0 to 9 mean.")
    return text


def _choose_reading(args: Namespace) -> Reading:
    """To pick posts, read what the detector needs as well as what the flags name."""
    if args.pick != "unsure":
        return parse_reading(args)
    reading = prepare_reading(args)[0]
    features = dict.fromkeys([*(reading.feature_column or ()), *(args.feature_column or ())])
    return reading.model_copy(update={"feature_column": tuple(features) or None})


def _choose_posts(args: Namespace, source: Source) -> list[tuple[Thread, _Draw]]:
    """Give each post to grade, and how it was drawn. A draw from picked posts is not random."""
    rows = read_rows(source, "optional")
    first = list(islice(rows, _N_FIRST))
    refuse_predictions(first, source)
    rows = chain(first, rows)
    if args.pick == "unsure":
        threads = _read_again(source, sum(1 for _ in rows))
        picked = pick_posts(threads, args.max_posts, load_predictor(args))
        return [(thread, {"drawn": PICKED, SAMPLE: None}) for thread in picked]
    this_file = hash_sample(row.thread for row in rows)
    rows = read_rows(source, "optional")
    chosen = draw_posts(rows, args.max_posts, args.seed) if args.max_posts else rows
    return [(row.thread, _describe_draw(row, this_file)) for row in chosen]


def _describe_draw(row: Row, this_file: str) -> _Draw:
    if drawn := read_drawn(row):
        return {"drawn": drawn, SAMPLE: read_sample(row)}
    # How the user chose the posts that they labelled is unknown, so `estimate` must check those.
    return {"drawn": RANDOM, SAMPLE: this_file if row.thread.label is None else None}


def _read_again(source: Source, n_posts: int) -> Iterator[Thread]:
    with show_progress("pick", n_posts, "posts") as bar:
        for row in read_rows(source, "optional"):
            bar.update()
            yield row.thread


def _list_records(posts: list[tuple[Thread, _Draw]], reading: Reading) -> Iterator[dict[str, Any]]:
    """Keep the columns that flags named too, for training to read by the same flags."""
    has_labels = any(thread.label is not None for thread, _ in posts)
    for thread, draw in posts:
        record = {"id": thread.id, "text": thread.response, "context": thread.context}
        record |= {"grade": thread.grade and round(thread.grade, 6), "teacher": thread.teacher}
        record |= draw | ({"label": name_label(thread.label)} if has_labels else {})
        named = {reading.group_column: thread.group, reading.fold_column: thread.fold}
        own = (*named.items(), *thread.slices, *thread.features)
        yield record | {name: cell for name, cell in own if name and name not in record}


def _read_number(least: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"{text!r} is not a whole number of at least {least}")
        return int(text)

    return read
