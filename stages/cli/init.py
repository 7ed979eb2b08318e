"""`deadpan init`: a DVC workspace for a user's own posts."""

import os
import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, get_args

from ...features.corpora.assembly import find_task, read_corpus
from ...features.corpora.catalogue import CORPORA
from ...features.corpora.grades import name_teachers
from ...features.corpora.parts import NamedCorpus
from ...features.errors import DeadpanError, log, make_printable
from ...features.reading.values import are_usual_labels
from ...features.storage import write_text
from ...features.tasks import BINARY, Task
from ...features.text.handcrafted import DEFAULT_KEYWORDS
from ...pipeline.params import PARAMS, PRESETS, Params, drop_context, drop_parts, list_presets
from ..workspace.editing import format_yaml, load_for_editing
from ..workspace.layout import OUTPUTS, STAGES, TEMPLATE
from ..workspace.own_files import refer
from ..workspace.repository import ignore_posts, make_repository
from .common.flags import add_reading_flags, add_task_flag, parse_reading


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or existing folder")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--train", type=Path, metavar="FILE", help="labelled posts")
    source.add_argument("--corpus", help=", ".join(get_args(NamedCorpus)))
    parser.add_argument("--test", type=Path, metavar="FILE", help="posts to score or only to label")
    parser.add_argument(
        "--preset", choices=list_presets(), default="default", help="encoders and heads"
    )
    add_task_flag(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Check the posts, then write the stages, the params and the keyword list."""
    folder: Path = args.folder
    names = [STAGES.name, "dvc.lock", PARAMS.name, "keywords.txt", OUTPUTS.name]
    if taken := [name for name in names if os.path.lexists(folder / name)]:
        raise DeadpanError(
            f"{folder} already has {', '.join(taken)}, and init overwrites nothing.\n"
            "Choose another folder. To change a workspace, edit its params.yaml; "
            "to bring an old one up to date, run `deadpan upgrade` in it."
        )
    values = load_for_editing(PRESETS / f"{args.preset}.yaml")
    # `dvc exp run -S` changes only a param that is written down.
    values["split"].insert(0, "seed", 0, "draws the test rows and the folds")
    if args.train or args.corpus:
        drop_parts(values)
        values["corpus"]["name"] = args.corpus or "files"
    elif "parts" not in values["corpus"]:
        raise DeadpanError(
            "there is nothing to train on. Give labelled posts with --train, or name a --corpus."
        )
    files = {name: file for name in ("train", "test") if (file := getattr(args, name))}
    added: dict[str, Any] = {name: _refer(file, folder) for name, file in files.items()}
    reading = parse_reading(args)
    own = reading.group_column, reading.fold_column, reading.slice_column, reading.feature_column
    if (any(own) or reading.grade_column) and not args.train:
        raise DeadpanError("a named corpus has no columns of yours. Give your file with --train.")
    task = CORPORA[args.corpus].task if args.corpus in CORPORA else BINARY
    if args.corpus and args.task not in (None, task.kind):
        raise DeadpanError(f"the corpus {args.corpus} is not {args.task}. Leave out --task.")
    if (kind := args.task or task.kind) != "binary":
        added["task"] = kind
    if flags := reading.model_dump(mode="json", exclude_none=True):
        added["reading"] = flags
    # After `name`: at the end, they would follow the section's blank line.
    for place, (name, value) in enumerate(added.items(), 1):
        values["corpus"].insert(place, name, value)
    params = Params.parse(values, "the flags")
    if files:
        paths: dict[str, Any] = {name: str(file) for name, file in files.items()}
        corpus = read_corpus(params.corpus.model_copy(update=paths))
        task = find_task(params.corpus, corpus)
        if corpus.label_names and not are_usual_labels(*corpus.label_names):
            values["corpus"].insert(len(added) + 1, "label_names", list(corpus.label_names or ()))
            task = Task("binary", corpus.label_names)
        sides = task.list_sides(task.encode(row.label for row in corpus.train))
        counts = [f"{rows.sum()} of them {name}" for name, rows in sides[: task.n_questions]]
        log.info(
            make_printable(f"{args.train}: {len(corpus.train)} posts, {', '.join(counts[:20])}.")
        )
        if teachers := name_teachers(corpus.train):
            log.info(f"Its grades are model-labelled, by {teachers}. The scores will say so.")
        has_context = any(turn for row in corpus.train for turn in row.context)
        if not has_context and drop_context(values):
            log.info("The posts have no context, so every encoder reads the response alone.")
    elif args.corpus in CORPORA and not CORPORA[args.corpus].has_context:
        drop_context(values)
    values["clean"]["strip_label_tags"] &= task.mentions_sarcasm
    folder.mkdir(parents=True, exist_ok=True)
    make_repository(folder)
    ignore_posts(folder, params.corpus.list_files().values())
    write_text(folder / "keywords.txt", DEFAULT_KEYWORDS.read_text(encoding="utf-8"))
    write_text(folder / PARAMS, format_yaml(values))
    write_text(folder / STAGES, TEMPLATE.read_text(encoding="utf-8"))
    print(f"The workspace is ready. Next:\n  cd {shlex.quote(str(folder))}\n  dvc repro")


def _refer(file: Path, folder: Path) -> str:
    if not (file.is_file() or file.is_dir()):
        raise DeadpanError(f"{file} is not a file or folder. Give the path of your posts.")
    if folder.resolve().is_relative_to(file.resolve()):
        raise DeadpanError(
            f"{folder} lies in {file}, so its outputs would be taken for posts.\n"
            "Make the workspace outside that folder."
        )
    return refer(file, folder)
