"""`deadpan estimate`: the share of posts that is sarcastic, with an interval."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from ...features.corpora.drawn import RANDOM, is_picked, read_drawn
from ...features.corpora.grades import describe_agreement, label_by_grade, name_teachers
from ...features.errors import DeadpanError, log
from ...features.reading.reader import Row, open_source, read_rows
from ...features.threads import Thread
from ...pipeline.analysis.shares import Predicted, estimate_share
from ...pipeline.labelling.label_files import has_answer, read_labels_beside, refuse_predictions
from ...pipeline.metrics.error_rates import list_rates
from .common.flags import FILE_HELP, add_detector_flags, add_reading_flags
from .common.predicting import add_bulk_flags, predict_chunks, prepare_reading

if TYPE_CHECKING:
    from ...pipeline.prediction.manifest import Manifest

_MAX_VALUES, _ROWS_CHECKED = 1000, 1000


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", nargs="+", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--labels", metavar="FILE", help="a labelled random sample; default: FILE's labelled rows"
    )
    parser.add_argument("--by", metavar="COLUMN", help="also estimate for each of its values")
    add_bulk_flags(parser, "keep verdicts here; run it again to go on after a kill")
    add_detector_flags(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Print the estimates as JSON, with what they assume."""
    reading, manifest = prepare_reading(args)
    if args.by:
        columns = (*(reading.slice_column or ()), args.by)
        reading = reading.model_copy(update={"slice_column": columns})
    apart = read_labels_beside(args.labels, reading, "required") if args.labels else []
    if args.labels and not apart:
        raise DeadpanError(f"{args.labels} holds no labelled post. Label some, or omit --labels.")
    wanted = "ignored" if apart else "optional"
    with open_source(args.file, reading) as posts:
        survey = _survey(apart, read_rows(posts, wanted))
        if reading.label_column is None:
            refuse_predictions(survey.first_answered, posts.name)
        if survey.n_rows == len(apart):
            raise DeadpanError(f"{posts.name} holds no rows. Give a file of posts.")
        chunks = [
            (
                v.probabilities,
                v.is_sarcastic,
                sum(share for name, share in v.contributions.items() if name != "adaptation"),
                v.is_usable,
            )
            for _, v in predict_chunks(args, chain(apart, read_rows(posts, wanted)), survey.n_rows)
        ]
    probabilities, is_flagged, unadapted, is_usable = map(np.concatenate, zip(*chunks, strict=True))
    is_post = np.arange(survey.n_rows) >= len(apart)
    sample = _choose_sample(survey, is_usable)
    labels, texts, is_learned = _spread(sample, survey.n_rows, manifest)
    rows = Predicted(
        probabilities, is_flagged, unadapted, is_post & is_usable, labels, texts, is_learned
    )
    slices = {
        column: {value: np.array(places) for value, places in sorted(values.items())}
        for column, values in survey.slices.items()
    }
    known = list_rates(manifest.scores) if manifest.scores else None
    result = estimate_share(rows, known, slices)
    result = {"posts": result["posts"], "left_out": int((is_post & ~is_usable).sum())} | result
    result |= _credit_teachers(list(sample.values()), survey.graded_and_labelled, manifest)
    if survey.n_picked and not sample:
        result["warnings"].insert(0, "no labelled post was drawn at random, so none is used.")
    _report(result, survey.n_picked + len(survey.random) - len(sample), len(sample))
    print(json.dumps(result, indent=2))


@dataclass
class _Survey:
    """What one pass over the rows tells, before any is encoded. Rows go by their places."""

    n_rows: int = 0
    n_picked: int = 0
    random: dict[int, Thread] = field(default_factory=dict)
    """The rows with a label or a grade that are not known to be picked."""
    drawn: set[int] = field(default_factory=set)
    """Those of them that are known to be drawn at random."""
    graded_and_labelled: list[Thread] = field(default_factory=list)
    first_answered: list[Row] = field(default_factory=list)
    slices: dict[str, dict[str, list[int]]] = field(default_factory=dict)

    def add_to_slices(self, place: int, cells: Iterable[tuple[str, str]]) -> None:
        for column, value in cells:
            self.slices.setdefault(column, {}).setdefault(value, []).append(place)
            if len(self.slices[column]) > _MAX_VALUES:
                raise DeadpanError(
                    f'the column "{column}" has over {_MAX_VALUES:,} values, and each would get '
                    "an estimate.\nMerge rare ones, or name another column with --by."
                )


def _survey(apart: Sequence[Row], posts: Iterable[Row]) -> _Survey:
    """Go through the sample from another file, then the posts."""
    survey, unsliced = _Survey(), {}
    for place, row in enumerate(chain(apart, posts)):
        thread, survey.n_rows = row.thread, place + 1
        survey.add_to_slices(place, thread.slices)
        # Saved labels lack the posts' other columns, so they take their slices from the posts.
        turns = thread.context, thread.response
        if place < len(apart) and not thread.slices:
            unsliced.setdefault(turns, []).append(place)
        elif thread.slices:
            for labelled in unsliced.pop(turns, ()):
                survey.add_to_slices(labelled, thread.slices)
        if not has_answer(row):
            continue
        if place >= len(apart) and len(survey.first_answered) < _ROWS_CHECKED:
            survey.first_answered.append(row)
        if thread.teacher and thread.label is not None:
            survey.graded_and_labelled.append(thread)
        if is_picked(row):
            survey.n_picked += 1
        else:
            survey.random[place] = thread
        if read_drawn(row) == RANDOM:
            survey.drawn.add(place)
    return survey


def _choose_sample(survey: _Survey, is_usable: np.ndarray) -> dict[int, Thread]:
    """Prefer people's labels to grades, and a known random draw to labels of unknown origin."""
    usable = {place: row for place, row in survey.random.items() if is_usable[place]}
    best = {place: row for place, row in usable.items() if row.label is not None} or usable
    return {place: row for place, row in best.items() if place in survey.drawn} or best


def _spread(sample: Mapping[int, Thread], n_rows: int, manifest: "Manifest") -> list[np.ndarray]:
    """Give every row's label, its text's number, and whether it was learned from."""
    from ...pipeline.prediction.learned import find_learned

    labels, texts, is_learned = (
        np.full(n_rows, np.nan),
        np.zeros(n_rows, int),
        np.zeros(n_rows, bool),
    )
    firsts: dict[tuple[str, ...], int] = {}
    for place, row in sample.items():
        labels[place] = bool(label_by_grade(row).label)
        texts[place] = firsts.setdefault((*row.context, row.response), place)
    is_learned[list(sample)] = find_learned(manifest, list(sample.values()))
    return [labels, texts, is_learned]


def _credit_teachers(
    sample: Sequence[Thread], both: Sequence[Thread], manifest: "Manifest"
) -> dict[str, Any]:
    """Name the model whose grades stand in for labels: the sample's, or else the detector's."""
    agreement = describe_agreement(both)
    whose, teacher = "sample", name_teachers(row for row in sample if row.label is None)
    if not sample:
        scores = manifest.scores or {}
        # Error rates may rest on grades even where adapting changed nothing.
        whose, teacher = "detector", scores.get("teacher") or manifest.teacher
        agreement = agreement or scores.get("teacher_agreement")
    caveat = teacher and f"The {whose} rests on grades that are model-labelled, by {teacher}."
    found = {"teacher": teacher, "grades": " ".join(filter(None, [caveat, agreement]))}
    return {name: value for name, value in found.items() if value}


def _report(result: Mapping[str, Any], n_unused: int, n_sampled: int) -> None:
    counts = {
        "post(s) are empty or in another language, and are left out": result["left_out"],
        "label(s) or grade(s) are not of the random sample, and are not used": n_unused,
        "label(s) repeat a post, and add no precision": result["labelled"]
        and n_sampled - result["labelled"],
    }
    for what, count in counts.items():
        if count:
            log.info(f"{count:,} {what}.")
    if "grades" in result:
        log.info(result["grades"])
    for warning in result["warnings"]:
        log.warning(warning)
