"""The flags that choose a detector, and those that say how a file is read."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from ....features.errors import DeadpanError
from ....features.reading.options import Reading
from ....features.threads import TaskName

if TYPE_CHECKING:
    from ....features.tasks import Task
    from ....pipeline.prediction.predictor import Predictor

FILE_HELP = "files of posts or a tool's export, also a folder or an archive; - is standard input"
_LISTS = ("context_column", "conversation_column", "slice_column", "feature_column")
_ONE_OR_MORE = ("text_column", "label_column", "positive")


def add_detector_flags(parser: ArgumentParser) -> None:
    """Declare them."""
    parser.add_argument(
        "--model",
        metavar="NAME",
        help="small, which is the default, large, a detector's folder, or hf://OWNER/NAME@REVISION",
    )
    parser.add_argument("--device", default="auto", help="auto, cpu, cuda or mps")
    parser.add_argument(
        "--encoder",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "DIR"),
        help="read the encoder of the detector's state set NAME from this copy",
    )
    parser.add_argument(
        "--head",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "FILE"),
        help="run this Python file for the detector's head NAME, if that is your own",
    )


def add_threshold_flag(parser: ArgumentParser) -> None:
    """Declare the flag by which a command decides otherwise than the detector."""
    parser.add_argument(
        "--threshold",
        type=_read_probability,
        metavar="P",
        help="call a post sarcastic from this probability; default: the detector's own",
    )


def find_folder(args: Namespace) -> Path:
    """Find the detector's folder, once: a branch on the Hub may move while the command runs."""
    from ....pipeline.prediction.folder import find_detector

    if "detector_folder" not in args:
        args.detector_folder = find_detector(args.model)
    return args.detector_folder


def load_predictor(args: Namespace) -> "Predictor":
    """Load the detector that the flags name."""
    # Imported only now, so that a bad file is refused before torch has loaded.
    from ....pipeline.prediction.predictor import Predictor

    named = _pair_up("--encoder", args.encoder), _pair_up("--head", args.head)
    predictor = Predictor(find_folder(args), args.device, *named, getattr(args, "threshold", None))
    check_flags(args, predictor.manifest.task)
    return predictor


def add_task_flag(parser: ArgumentParser) -> None:
    """Declare the flag that says what a file's labels are."""
    parser.add_argument(
        "--task",
        choices=get_args(TaskName),
        help="multiclass: one of several classes; multilabel: a --label-column for each label",
    )


def check_flags(args: Namespace, task: "Task") -> None:
    """Refuse the command, or a flag of it, that has no meaning for the task."""
    task.refuse([args.command], "deadpan ")
    given = (name for name, value in vars(args).items() if value is not None and value is not False)
    task.refuse((name.replace("_", "-") for name in given), "--")


def _pair_up(flag: str, pairs: list[list[str]]) -> dict[str, str]:
    named: dict[str, str] = {}
    for name, path in pairs:
        if named.setdefault(name, path) != path:
            raise DeadpanError(f"{flag} {name} was given twice, but takes one path. Keep one.")
    return named


def _read_probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text)) <= 1:
            return value
    raise ArgumentTypeError(f"{text!r} is no probability. Give a number from 0 to 1, such as 0.7")


def add_reading_flags(parser: ArgumentParser) -> None:
    """Declare a flag for each field of `Reading`."""
    group = parser.add_argument_group("reading, where a file's content leaves doubt")
    for name, field in Reading.model_fields.items():
        group.add_argument(
            "--" + name.replace("_", "-"),
            action="append" if name in _LISTS + _ONE_OR_MORE else "store",
            metavar=name.split("_")[-1].upper(),
            help=field.description,
        )


def parse_reading(args: Namespace) -> Reading:
    """Collect the reading flags that were given."""
    flags = {name: getattr(args, name) for name in Reading.model_fields}
    flags |= {name: flags[name][0] for name in _ONE_OR_MORE if len(flags[name] or ()) == 1}
    return Reading.parse({n: value for n, value in flags.items() if value is not None}, "the flags")
