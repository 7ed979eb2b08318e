"""`deadpan export`: a detector that needs no torch and no network."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...features.errors import log
from ...features.storage import format_size
from .common.flags import add_detector_flags, find_folder, load_predictor


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("folder", type=Path, metavar="DIR", help="the export's folder")
    parser.add_argument(
        "--precision",
        choices=("float32", "int8"),
        help="default: what the detector itself runs in; int8 is smaller and quicker",
    )
    add_detector_flags(parser)


def run(args: Namespace) -> None:
    """Export, and say how close the export is to the original."""
    from ...pipeline.prediction.export import export_detector
    from ...pipeline.prediction.folder import read_detector
    from ...pipeline.prediction.onnx import check_exportable

    # Before loading, which would ask for the files of heads that no export can carry.
    check_exportable(read_detector(find_folder(args)).manifest)
    # Resolved, so that a link goes on pointing at the export.
    folder = args.folder.resolve()
    predictor = load_predictor(args)
    precision = args.precision or predictor.manifest.export_precision
    n_posts, difference = export_detector(predictor, folder, precision)
    size = format_size(sum(path.stat().st_size for path in folder.iterdir()))
    log.info(
        f"Wrote {size} in {precision}. On {n_posts} sample posts, its probabilities differ "
        f"from the original's in float32 by {difference.mean:.2g} on average and "
        f"{difference.largest:.2g} at most."
    )
    log.info(f"Use it with: deadpan predict FILE --model {shlex.quote(str(args.folder))}")
