"""`deadpan explore`: one page for looking at a workspace's rows, or at a file's posts."""

import hashlib
import math
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...features.errors import DeadpanError, log
from ...features.reading.options import Reading
from ...features.reading.reader import STDIN, Row, open_source, read_rows
from ...features.storage import format_size
from ...pipeline.fingerprints import is_own_kind
from ...pipeline.labelling.explorer.posts import Origin, Posts, add_labels, read_marks_time
from ...pipeline.labelling.label_files import (
    has_answer,
    is_saved_by_deadpan,
    read_labels_beside,
    refuse_predictions,
)
from ...pipeline.prediction.folder import Contents, hash_detector
from ..workspace import layout
from ..workspace.layout import open_workspace, read_format
from .common.flags import (
    FILE_HELP,
    add_detector_flags,
    add_reading_flags,
    find_folder,
    load_predictor,
    parse_reading,
)
from .common.output import check_output, open_output
from .common.predicting import prepare_reading

if TYPE_CHECKING:
    from ...pipeline.prediction.predictor import Predictor

_LABELS, _ADAPTED = "labels.jsonl", "adapted"
LOADING = ("encoder", "head")
PAGE_FLAGS = ("output", "max_rows", "word_seconds")
_DEFAULTS = {"device": "auto", "max_rows": 10_000, "word_seconds": 20}
_PAGE = "explorer.html"
_Opened = Iterator[tuple[Posts, Callable[[], "Predictor"]]]
"""The posts, and a way to load their detector, which only the words' weights need."""


def spell_flags(args: Namespace, names: Iterable[str]) -> str:
    """Write the named flags as they were given, for a shell, each after a space."""
    words = []
    for name in names:
        if (given := getattr(args, name)) is None or given == _DEFAULTS.get(name):
            continue
        for value in given if isinstance(given, list) else [given]:
            values = value if isinstance(value, list) else [str(value)]
            flag = "--" + name.replace("_", "-")
            words += [f"{flag}={values[0]}"] if values[0].startswith("-") else [flag, *values]
    return "".join(f" {shlex.quote(word)}" for word in words)


def describe_file_page(args: Namespace, detector: Contents, hints: Sequence[str]) -> Origin:
    """Name the detector, and write the commands of the next round."""
    is_saved = bool(args.labels) and is_saved_by_deadpan(args.labels)
    files, labels = shlex.join(args.file), shlex.quote(args.labels if is_saved else _LABELS)
    model, loading = spell_flags(args, ["model"]), spell_flags(args, ["device", *LOADING])
    reading, page = spell_flags(args, Reading.model_fields), spell_flags(args, PAGE_FLAGS)
    both = f"{files} --labels {labels}"
    commands = {
        "To adapt the detector": f"deadpan adapt {labels}{model}{loading} --output {_ADAPTED}",
        "To estimate the share": f"deadpan estimate {both}{model}{loading}{reading}",
        "For the next round": f"deadpan explore {both} --model {_ADAPTED}{loading}{reading}{page}",
    }
    if not (manifest := detector.manifest).task.is_binary:
        commands = {"To score the detector": f"deadpan evaluate {labels}{model}{loading}"}
    digest = hash_detector(find_folder(args))
    name = f"the detector {args.model}" if args.model else "the default detector"
    teacher = (
        f", which rests on grades model-labelled by {manifest.teacher}" if manifest.teacher else ""
    )
    paths = b"\0".join(bytes(Path(file).resolve()) for file in args.file)
    return Origin(
        key=hashlib.sha256(paths).hexdigest()[:16],
        made_by=f"Judged by {name} ({digest}){teacher}.",
        folder="the folder where you ran deadpan explore",
        commands=commands,
        words_command=f"deadpan predict {files} --words{model}{loading}{reading}",
        marks_file=args.labels if is_saved else None,
        marks_time=read_marks_time(args.labels),
        hints=hints,
    )


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "file", nargs="*", metavar="FILE", help=f"new posts, in place of the workspace: {FILE_HELP}"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=f"default: {layout.OUTPUTS / _PAGE}, or {_PAGE} for new posts",
    )
    parser.add_argument(
        "--labels", metavar="FILE", help="labels of the new posts, such as an earlier page saved"
    )
    parser.add_argument(
        "--max-rows",
        type=int,
        default=10_000,
        metavar="N",
        help="of more rows than this, show a random sample (default: %(default)s)",
    )
    parser.add_argument(
        "--word-seconds",
        type=float,
        default=20,
        metavar="S",
        help="the time for weighing words; 0 weighs none (default: %(default)s)",
    )
    add_detector_flags(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Write the page."""
    output = args.output or (Path(_PAGE) if args.file else layout.OUTPUTS / _PAGE)
    _check(args, output)
    opened = _open_file(args) if args.file else _open_workspace(args)
    # Opened first, so that a place that can't be written is known before the work.
    with open_output(output) as file, opened as (posts, load):
        from ...pipeline.labelling.explorer.content import gather_content
        from ...pipeline.labelling.explorer.page import write_explorer

        content = gather_content(
            posts, load, max_rows=args.max_rows, word_seconds=args.word_seconds
        )
        file.write(page := write_explorer(content))
    if content["nSampled"] < content["nRows"]:
        log.info(
            f"the page shows a random {content['nSampled']:,} of the {content['nRows']:,} rows. "
            "For more, raise --max-rows."
        )
    log.info(f"wrote {output}, {format_size(len(page))}. Open it in a browser.")


def _check(args: Namespace, output: Path) -> None:
    if args.max_rows < 1:
        raise DeadpanError(f"--max-rows is {args.max_rows}. Give 1 or more.")
    if not 0 <= args.word_seconds < math.inf:
        raise DeadpanError(f"--word-seconds is {args.word_seconds}. Give seconds, from 0.")
    if output.is_dir() or output.suffix.lower() not in (".html", ".htm"):
        raise DeadpanError(f"--output is {output}. Name an .html file.")
    check_output(output, args.file)
    if args.file:
        return
    if args.model or args.labels or parse_reading(args) != Reading():
        raise DeadpanError(
            "--model, --labels and the reading flags go with a file of new posts. Give one, or "
            "leave them out to explore the workspace."
        )
    if read_format(Path()):
        open_workspace()
    if not all(
        path.exists() for path in (layout.METRICS, layout.PROBES, layout.STACK, layout.REPORT)
    ):
        raise DeadpanError(
            "there is no finished run here. Run `dvc repro` in a workspace first,\n"
            "or give a file of new posts: deadpan explore FILE"
        )


def _read_posts(args: Namespace) -> tuple[list[Row], list[Row], list[str]]:
    """Give the posts, the rows of --labels, and why the posts' own labels went unread."""
    reading, hints = prepare_reading(args)[0], []
    saved = read_labels_beside(args.labels, reading, "optional") if args.labels else []
    features = dict.fromkeys([*(reading.feature_column or ()), *(args.feature_column or ())])
    reading = reading.model_copy(update={"feature_column": tuple(features) or None})
    with open_source(args.file, reading) as source:
        try:
            rows = list(read_rows(source, "optional"))
            refuse_predictions(rows, source)
        except DeadpanError as error:
            if reading.label_column or reading.positive is not None or reading.grade_column:
                raise
            # A fault that is not in the labels is raised again here.
            rows = list(read_rows(source, "ignored"))
            hints.append(f"The file's labels are not shown. {' '.join(str(error).splitlines())}")
            log.warning(hints[-1])
    if not rows:
        raise DeadpanError(f"there is no post in {', '.join(args.file)}. Give a file of posts.")
    return rows, saved, hints


@contextmanager
def _open_file(args: Namespace) -> _Opened:
    rows, saved, hints = _read_posts(args)
    # Imported only now, so that bad input is refused before torch has loaded.
    from ...pipeline.labelling.explorer.new_posts import predict_posts

    predictor, threads = load_predictor(args), [row.thread for row in rows]
    title = ", ".join("standard input" if n == STDIN else Path(n).name for n in args.file)
    origin = describe_file_page(args, predictor.contents, hints)
    with predict_posts(title, origin, threads, predictor, args.max_rows) as posts:
        yield add_labels(posts, list(filter(has_answer, rows)), saved), lambda: predictor


@contextmanager
def _open_workspace(args: Namespace) -> _Opened:
    from ...pipeline.prediction.predictor import Predictor
    from ..workspace.explored_run import open_workspace_posts

    # The params name these files, so they are the user's to run.
    kinds = {name: head.get("kind") for name, head in open_workspace().heads.items()}
    heads = {name: str(kind) for name, kind in kinds.items() if is_own_kind(kind)} | dict(args.head)
    args.head = [list(pair) for pair in heads.items()]
    again = "deadpan explore" + spell_flags(args, ["device", *LOADING, *PAGE_FLAGS])
    with open_workspace_posts(again, spell_flags(args, LOADING)) as posts:
        yield posts, partial(Predictor, layout.DETECTOR, args.device, dict(args.encoder), heads)
