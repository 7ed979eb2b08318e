"""`deadpan preview`: a file's threads as they are read."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...features.chunks import split_chunks
from ...features.reading.reader import open_source, read_rows
from ...features.text.cleaning import Cleaning, clean_both, warn_of_odd_posts
from ...features.text.handcrafted import COLUMNS, DEFAULT_KEYWORDS, compute_features, read_keywords
from ...features.threads import name_label
from ..workspace.layout import open_workspace, read_format
from .common.flags import FILE_HELP, add_reading_flags, add_task_flag, parse_reading
from .common.output import format_line


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", nargs="+", metavar="FILE", help=FILE_HELP)
    parser.add_argument("--features", action="store_true", help="add cleaned text and features")
    add_task_flag(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Print JSON Lines. In a workspace, cleaning and keywords are the workspace's."""
    cleaning, keywords = Cleaning(), DEFAULT_KEYWORDS
    if args.features and read_format(Path()):
        params = open_workspace()
        cleaning, keywords = params.clean, params.handcraft.keywords or DEFAULT_KEYWORDS
    with open_source(args.file, parse_reading(args).for_task(args.task or "binary")) as source:
        source.is_explained = True
        for raw in split_chunks((row.thread for row in read_rows(source, "optional")), 2048):
            styled, natural = clean_both(raw, cleaning)
            warn_of_odd_posts(raw, styled)
            features = (
                compute_features(natural, read_keywords(keywords), cleaning)
                if args.features
                else []
            )
            for n, thread in enumerate(raw):
                row = {"id": thread.id, "response": thread.response, "context": thread.context}
                row["label"] = name_label(thread.label)
                if thread.grade is not None:
                    row["grade"] = thread.grade
                if args.features:
                    row |= {
                        "clean_response": styled[n].response,
                        "clean_context": styled[n].context,
                    }
                    row["features"] = dict(zip(COLUMNS, map(int, features[n]), strict=True))
                sys.stdout.write(format_line(row))
