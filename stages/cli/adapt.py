"""`deadpan adapt`: a new detector from an old one, and posts with labels or grades."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...features.corpora.corrections import is_picked
from ...features.errors import DeadpanError, log, make_printable
from ...pipeline.labelling.label_files import read_labels
from .common.flags import FILE_HELP, add_detector_flags, add_reading_flags, load_predictor
from .common.predicting import prepare_reading


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", nargs="+", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", required=True, help="the new detector's folder"
    )
    add_detector_flags(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Adapt, write the folder, and print the scores before and after."""
    from ...pipeline.prediction.folder import check_replaceable, write_detector
    from ...pipeline.prediction.manifest import write_head_flags
    from ...pipeline.training.adapting import adapt_detector, compare_scores

    check_replaceable(args.output)
    rows, name = read_labels(args.file, prepare_reading(args)[0], "optional")
    if not rows:
        raise DeadpanError(
            f"{name} has no labels. Name their column with --label-column or --grade-column."
        )
    picked = [row.thread for row in rows if is_picked(row)]
    contents = adapt_detector(load_predictor(args), [row.thread for row in rows], picked)
    # Resolved, so that a link goes on pointing at the detector.
    write_detector(args.output.resolve(), contents)
    print(make_printable(compare_scores(contents.manifest.scores or {})))
    flags = f"--model {shlex.quote(str(args.output))}{write_head_flags(contents.manifest.heads)}"
    log.info(f"Use it with: deadpan predict FILE {flags}")
