"""`deadpan evaluate`: a detector's scores on labelled posts."""

import json
from argparse import ArgumentParser, Namespace
from itertools import compress
from typing import Any

import numpy as np

from ...features.corpora.corrections import is_picked
from ...features.corpora.grades import describe_agreement, name_teachers, settle_labels
from ...features.corpora.groups import group_threads
from ...features.errors import DeadpanError, log
from ...features.reading.reader import Row
from ...features.threads import Thread
from ...pipeline.labelling.label_files import read_labels
from ...pipeline.metrics.measures import find_slices, score
from ...pipeline.metrics.wording import list_caveats
from ...pipeline.prediction.manifest import Manifest, find_learned
from ...pipeline.training.splits.mixing import list_grades
from .common.flags import FILE_HELP, add_detector_flags, add_reading_flags, add_threshold_flag
from .common.predicting import predict_chunks, prepare_reading

# From this share of training rows with a context, a detector is taken to rely on one.
_MOSTLY = 0.9


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("file", nargs="+", metavar="FILE", help=FILE_HELP)
    parser.add_argument(
        "--all-posts",
        action="store_true",
        help="also score empty and foreign posts, and those that the detector learned from",
    )
    add_threshold_flag(parser)
    add_detector_flags(parser)
    add_reading_flags(parser)


def run(args: Namespace) -> None:
    """Print the scores as JSON."""
    reading, manifest = prepare_reading(args)
    rows, name = read_labels(args.file, reading, "required")
    if not rows:
        raise DeadpanError(f"{name} holds no rows. Give a file of labelled posts.")
    if agreement := describe_agreement([row.thread for row in rows]):
        log.info(agreement)
    threads = settle_labels(row.thread for row in rows)
    slices, labels = find_slices(threads), manifest.task.encode(row.label for row in threads)
    if _relies_on_context(manifest) and not any(any(thread.context) for thread in threads):
        log.warning(
            "the detector learned from posts with their context, and these have none, so it may "
            "score lower. If the file holds earlier turns, name them with --context-column."
        )
    predicted = predict_chunks(args, rows, len(rows))
    chunks = [(v.decisions, v.probabilities, v.is_usable) for _, v in predicted]
    decisions, probabilities, is_usable = map(np.concatenate, zip(*chunks, strict=True))
    is_scored, left_out = _leave_out(find_learned(manifest, threads), is_usable, args.all_posts)
    results = labels, decisions, probabilities
    groups = group_threads(threads, {""} if reading.group_column else ()).numbers
    grades = list_grades(threads)

    def score_rows(kept: np.ndarray) -> dict[str, Any]:
        kept = kept & is_scored
        columns = (column[kept] for column in results)
        return score(*columns, groups=groups[kept], soft_labels=grades[kept], task=manifest.task)

    scores = score_rows(is_scored) | left_out | _note_teachers(list(compress(threads, is_scored)))
    scores |= _note_picked(list(compress(rows, is_scored)))
    for caveat in list_caveats([scores]):
        log.warning(caveat.lstrip("* "))
    if slices:
        scores["slices"] = {
            column: {v: score_rows(kept) for v, kept in masks.items() if is_scored[kept].any()}
            for column, masks in slices.items()
        }
    print(json.dumps(scores, indent=2))


def _leave_out(
    is_learned: np.ndarray, is_usable: np.ndarray, scores_all: bool
) -> tuple[np.ndarray, dict[str, int]]:
    """Mark the posts to score, and count the others by the reason."""
    n_learned, n_unusable = int((is_learned & is_usable).sum()), int((~is_usable).sum())
    if scores_all:
        if is_learned.any():
            log.warning(f"the detector learned from {is_learned.sum():,} of these posts.")
        return np.ones(len(is_usable), bool), {}
    reasons = [f"the detector learned from {n_learned:,}"] * bool(n_learned)
    reasons += [f"{n_unusable:,} are empty or in a language that it lacks"] * bool(n_unusable)
    summary = f"of the {len(is_usable):,} posts, {' and '.join(reasons)}"
    if not (is_scored := is_usable & ~is_learned).any():
        raise DeadpanError(
            f"{summary}, so none is left to score.\nGive other posts, or pass --all-posts."
        )
    if reasons:
        log.warning(f"{summary}. Those are left out, unless you pass --all-posts.")
    counts = {"left_out_learned": n_learned, "left_out_unusable": n_unusable}
    return is_scored, {name: count for name, count in counts.items() if count}


def _note_teachers(threads: list[Thread]) -> dict[str, Any]:
    """Keep scores against a model's grades from passing for scores against the truth."""
    if not (teachers := name_teachers(threads)):
        return {}
    n_graded = sum(row.teacher is not None for row in threads)
    log.warning(
        f"{n_graded:,} of the {len(threads):,} posts are model-labelled, by {teachers}, so the "
        "scores measure agreement with that model and not with people."
    )
    return {"model_labelled_rows": n_graded, "teacher": teachers}


def _note_picked(rows: list[Row]) -> dict[str, int]:
    """Keep scores on chosen posts from passing for scores on a fair sample."""
    if not (n_picked := sum(map(is_picked, rows))):
        return {}
    log.warning(
        f"{n_picked:,} of the {len(rows):,} posts were picked or browsed, so the scores don't "
        'hold for posts at large. For fair scores, keep the rows whose `drawn` is "random".'
    )
    return {"picked_rows": n_picked}


def _relies_on_context(manifest: Manifest) -> bool:
    is_read = any(state_set.view != "response" for state_set in manifest.states.values())
    return is_read and (manifest.context_share is None or manifest.context_share >= _MOSTLY)
