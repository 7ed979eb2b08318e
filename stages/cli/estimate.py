"""`deadpan estimate`: the share of posts that is sarcastic, for each group and period."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...features.corpora.grades import describe_agreement, label_by_grade, name_teachers
from ...features.errors import DeadpanError, log
from ...features.reading.reader import Row, Source, open_source, read_rows
from ...features.tables import write_csv_rows
from ...features.threads import Thread
from ...pipeline.analysis.summary.answers import (
    AnswerReader,
    Answers,
    gather_answers,
    holds_predictions,
    restore_posts,
)
from ...pipeline.analysis.summary.grouping import ColumnReader
from ...pipeline.analysis.summary.periods import ORDERS, PERIODS, find_date_column
from ...pipeline.analysis.summary.shares import Estimator, Predicted
from ...pipeline.analysis.summary.table import Summary
from ...pipeline.labelling.label_files import read_labels_beside, refuse_predictions
from ...pipeline.labelling.samples import Sampler, tell_label_column
from ...pipeline.metrics.error_rates import list_rates
from .common.flags import FILE_HELP, add_detector_flags, add_reading_flags
from .common.output import KEPT, PART, check_output, open_output, require_finished
from .common.predicting import add_bulk_flags, predict_chunks, prepare_reading

if TYPE_CHECKING:
    from ...pipeline.prediction.manifest import Manifest

_CSV, _JSON, _HTML = ".csv", ".json", ".html"


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", nargs="+", metavar="FILE", help=f"predict's output, or {FILE_HELP}")
    parser.add_argument(
        "--labels", metavar="FILE", help="labels of a random sample of FILE; default: FILE's own"
    )
    parser.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="also estimate for each of its values; repeatable",
    )
    parser.add_argument("--every", choices=PERIODS, help="also estimate for each such period")
    parser.add_argument("--date-column", metavar="COLUMN", help="default: the column of dates")
    parser.add_argument("--date-order", choices=ORDERS, help="how to read 03/04/2026")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="a .html page, a .csv table, or .json"
    )
    add_bulk_flags(parser, "keep verdicts here; run it again to go on after a kill")
    add_detector_flags(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Write the estimates, with what they assume."""
    suffix = _check(args)
    reading, manifest = prepare_reading(args)
    beside = read_labels_beside(args.labels, reading, "required") if args.labels else []
    if args.labels and not beside:
        raise DeadpanError(f"{args.labels} holds no labelled post. Label some, or omit --labels.")
    sampler = Sampler(beside, keeps_posts=suffix == _HTML)
    named = {*args.by, *reading.list_given("label_column"), reading.id_column}
    with open_source(args.file, reading, convert=partial(restore_posts, named=named)) as source:
        groups, periods, answers = _read_posts(args, source, sampler, manifest)
    # Which detector made a file of predictions is unknown, and so is what it learned from.
    detector, usable = None if holds_predictions(source) else manifest, answers.is_usable
    sample = sampler.choose(usable)
    is_told = any((reading.label_column, reading.positive, reading.label_threshold))
    estimator = Estimator(
        _join(answers, [*groups.values(), *periods.values()], sample, detector).take(usable),
        list_rates(detector.scores) if detector else None,
        is_drawn=sampler.is_drawn,
        is_named=tell_label_column(sampler.rows) or is_told,
    )
    summary = Summary(
        estimator,
        answers.probabilities[usable],
        *(_take(columns, usable) for columns in (answers.counted, groups, periods)),
    )
    whole = summary.describe(np.arange(usable.sum()))
    whole = {"posts": whole["posts"], "left_out": int((~usable).sum())} | whole
    whole["warnings"] = [*sampler.warnings, *estimator.warnings, *whole.get("warnings", [])]
    used = [row.thread for row in sample.values() if estimator.has_labels]
    whole |= _credit_teachers(used, [row.thread for row in sampler.rows], detector)
    _report(whole, sampler.unused)
    with open_output(args.output) as file:
        if suffix == _HTML:
            from ...pipeline.analysis.summary.charts import write_summary

            texts = [post.response for post in compress(sampler.posts, usable)]
            file.write(write_summary(summary, whole, texts, Path(source.name).name, args.every))
        elif suffix == _CSV:
            write_csv_rows(file, summary.tabulate())
        else:
            print(json.dumps(summary.break_down(whole), indent=2), file=file)


def _check(args: Namespace) -> str:
    """Refuse flags that make no sense, and give the output's format."""
    suffix = args.output.suffix.lower() if args.output else _JSON
    if args.output and (args.output.is_dir() or suffix not in (_CSV, _JSON, _HTML)):
        raise DeadpanError(f"--output is {args.output}. Name a .html, .csv or .json file.")
    check_output(args.output, [*args.file, *filter(None, [args.labels])])
    require_finished(path for path in map(Path, args.file) if (path / KEPT).is_dir())
    if (args.date_column or args.date_order) and not args.every:
        raise DeadpanError("dates are read only for periods. Add --every day, week or month.")
    return suffix


def _read_posts(
    args: Namespace, source: Source, sampler: Sampler, manifest: "Manifest"
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], Answers]:
    """Give the groups, the periods and the answers. Bad cells are found before any encoding."""
    no_rows = DeadpanError(f"{source.name} holds no rows. Give a file of posts.")
    if not source.parts:
        raise no_rows
    names = (*source.reading.list_given("slice_column"), *args.by)
    groups = {name: ColumnReader(source, name) for name in names}
    dated = args.every and (args.date_column or find_date_column(source))
    dates = ColumnReader(source, dated, has_dates=True) if dated else None
    answers = AnswerReader(manifest.label_names) if holds_predictions(source) else None
    if answers:
        # Parts may also be named one by one, or be copied without the folder's hidden files.
        paths = (Path(part.name) for part in source.parts)
        require_finished(path.parent for path in paths if path.match(f"{PART}.*") and path.exists())
    readers, n_rows = [*groups.values(), sampler, *filter(None, [dates, answers])], 0
    wanted = "ignored" if args.labels else "optional"
    for row in read_rows(source, wanted):
        n_rows += 1
        for reader in readers:
            reader.add(row)
    if not n_rows:
        raise no_rows
    if not args.labels:
        refuse_predictions(sampler.rows, source)
    periods = {"period": dates.as_periods(args.every, args.date_order)} if dates else {}
    if answers:
        log.info(f"{source.name} holds predictions, so no detector is run.")
        found = answers.finish()
    else:
        chunks = predict_chunks(args, read_rows(source, wanted), n_rows, obeys_marks=True)
        found = gather_answers(
            (each for _, each in chunks), manifest.stacker.threshold, manifest.sentiment
        )
    return {name: reader.as_groups() for name, reader in groups.items()}, periods, found


def _take(columns: Mapping[str, np.ndarray], posts: np.ndarray) -> dict[str, np.ndarray]:
    return {name: column[posts] for name, column in columns.items()}


def _join(
    answers: Answers,
    columns: Sequence[np.ndarray],
    sample: Mapping[int, Row],
    detector: "Manifest | None",
) -> Predicted:
    """Set beside each post's scores its label, its text's number, and whether it was learned."""
    from ...pipeline.prediction.manifest import find_learned

    n_posts, threads = len(answers.probabilities), [row.thread for row in sample.values()]
    labels, texts = np.full(n_posts, np.nan), np.zeros(n_posts, int)
    firsts: dict[tuple[str, ...], int] = {}
    for place, thread in zip(sample, threads, strict=True):
        labels[place] = bool(label_by_grade(thread).label)
        texts[place] = firsts.setdefault((*thread.context, thread.response), place)
    is_learned = np.zeros(n_posts, bool)
    is_learned[list(sample)] = find_learned(detector, threads) if detector else True
    codes = [np.unique(column, return_inverse=True)[1] for column in columns]
    strata = np.reshape(codes, (len(columns), n_posts)).T
    scores = answers.probabilities, answers.is_flagged_unmarked, answers.unadapted
    return Predicted(*scores, strata, labels, texts, is_learned)


def _credit_teachers(
    sample: Sequence[Thread], answered: Sequence[Thread], detector: "Manifest | None"
) -> dict[str, Any]:
    """Name the model whose grades stand in for labels: the sample's, or else the detector's."""
    agreement = describe_agreement(answered)
    whose, teacher = "sample", name_teachers(row for row in sample if row.label is None)
    if detector and not sample:
        scores = detector.scores or {}
        # Error rates may rest on grades even where adapting changed nothing.
        whose, teacher = "detector", scores.get("teacher") or detector.teacher
        agreement = agreement or scores.get("teacher_agreement")
    caveat = teacher and f"The {whose} rests on grades that are model-labelled, by {teacher}."
    found = {"teacher": teacher, "grades": " ".join(filter(None, [caveat, agreement]))}
    return {name: value for name, value in found.items() if value}


def _report(whole: Mapping[str, Any], unused: Mapping[str, int]) -> None:
    if whole["left_out"]:
        log.info(f"{whole['left_out']:,} post(s) are empty or foreign, and are left out.")
    for reason, count in unused.items():
        log.info(f"{count:,} label(s) or grade(s) are not used: they {reason}.")
    if "grades" in whole:
        log.info(whole["grades"])
    for warning in whole["warnings"]:
        log.warning(warning)
