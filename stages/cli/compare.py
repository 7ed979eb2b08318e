"""`deadpan compare`: finished runs side by side, with paired tests."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ...features.corpora.assembly import find_task, read_corpus
from ...features.corpora.catalogue import CORPORA
from ...features.corpora.parts import CorpusParams
from ...features.errors import DeadpanError
from ...features.reading.options import Reading
from ...features.tables import guard_cell
from ...pipeline.analysis.comparing.figures import MEASURES
from ...pipeline.analysis.comparing.runs import compare_runs
from ...pipeline.analysis.comparing.truth import Truth
from ...pipeline.analysis.comparing.typesetting import format_text
from ..workspace.finished import list_run_files, load_run
from .common.flags import add_reading_flags, add_task_flag, parse_reading
from .common.output import add_output_flag, check_table_files, write_table_files

_MAX_RESAMPLES = 100_000


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="RUN",
        help="a workspace, a stored run's folder or a file of predictions; the first is the "
        "reference. NAME=RUN names it, and runs under one name are the seeds of one system",
    )
    parser.add_argument(
        "--labels",
        metavar="SOURCE",
        help="the test rows, if every RUN is a file: a corpus's name, a run's folder, or a "
        "labelled file, to which the reading flags apply",
    )
    parser.add_argument("--measure", choices=MEASURES, default="f1", help="default: macro-F1")
    parser.add_argument(
        "--resamples",
        type=int,
        default=2000,
        metavar="N",
        help="bootstrap resamples and permutations; default: 2000",
    )
    add_output_flag(parser)
    add_task_flag(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Print the table, and write it to each `--output`."""
    if not 1 <= args.resamples <= _MAX_RESAMPLES:
        raise DeadpanError(f"--resamples is {args.resamples}. Give 1 to {_MAX_RESAMPLES:,}.")
    paths, outputs = _name_systems(args.runs), args.output or []
    given = [path for seeds in paths.values() for path in seeds]
    given += [Path(args.labels)] if args.labels else []
    check_table_files(outputs, [file for path in given for file in list_run_files(path)])
    truth = _read_labels(args.labels, parse_reading(args), args.task or "binary")
    systems = {name: [load_run(path) for path in seeds] for name, seeds in paths.items()}
    truth = truth or next((r.truth for seeds in systems.values() for r in seeds if r.truth), None)
    if truth is None:
        raise DeadpanError(
            "every run is a file of predictions, so none has the true labels.\n"
            "Give --labels a labelled file, a corpus's name or a workspace."
        )
    rows, table = compare_runs(systems, truth, args.measure, args.resamples)
    write_table_files(outputs, rows, [table])
    print(format_text([table]))


def _name_systems(arguments: Sequence[str]) -> dict[str, list[Path]]:
    """Gather the runs by name. An unnamed one goes by its last part, or else its whole path."""
    runs = [_split_name(argument) for argument in arguments]
    for place, count in Counter(path.resolve() for _, path in runs).items():
        if count > 1:
            raise DeadpanError(f"{place} is given {count} times. Give each run once.")
    short = {p: p.resolve().name if p.is_dir() else p.stem for name, p in runs if not name}
    counts = Counter([*short.values(), *(name for name, _ in runs)])
    systems: dict[str, list[Path]] = {}
    for name, path in runs:
        name = name or (short[path] if counts[short[path]] == 1 else str(path))
        systems.setdefault(name, []).append(path)
    if len(systems) < 2:
        raise DeadpanError("there is only one system. Give another run to compare it with.")
    return systems


def _split_name(argument: str) -> tuple[str, Path]:
    """Split NAME=RUN where a path follows, since both may hold an `=` themselves."""
    for start in [0, *(n + 1 for n, character in enumerate(argument[:-1]) if character == "=")]:
        if (path := Path(argument[start:]).expanduser()).exists():
            return argument[: max(start - 1, 0)], path
    raise DeadpanError(
        f"{argument} does not exist.\nGive a workspace, a stored run's folder or a file of "
        "predictions, alone or as NAME=RUN."
    )


def _read_labels(source: str | None, reading: Reading, task: str) -> Truth | None:
    is_file = bool(source and Path(source).is_file())
    if reading != Reading() and not is_file:
        raise DeadpanError("the reading flags are for a file in --labels. Give one, or drop them.")
    if source is None:
        return None
    if Path(source).is_dir():
        return load_run(Path(source)).truth
    if not is_file and source not in CORPORA:
        raise DeadpanError(
            f"--labels is {source}, which does not exist.\n"
            f"Give a labelled file, a run's folder or one of {', '.join(CORPORA)}."
        )
    values = {"name": "files", "train": source, "reading": reading} if is_file else {"name": source}
    values["task"] = task if is_file else CORPORA[source].task.kind
    corpus = read_corpus(params := CorpusParams.parse(values, "--labels"))
    if not (corpus.test or is_file):
        raise DeadpanError(
            f"{source} has no test rows of its own.\nGive --labels the run that held some out."
        )
    rows = {guard_cell(row.id): row for row in corpus.test or corpus.train}
    named = params.model_copy(update={"label_names": corpus.label_names})
    return Truth(source, rows, params, find_task(named, corpus))
