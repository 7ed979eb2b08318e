"""A new detector from an old one, and the user's labels or a teacher's grades."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from ...features.chunks import show_progress, split_chunks
from ...features.corpora.grades import describe_agreement, name_teachers, settle_labels
from ...features.corpora.groups import group_threads
from ...features.errors import DeadpanError, log
from ...features.threads import Thread
from ..heads.folds import Folds, make_folds
from ..metrics.error_rates import list_rates, measure_rates
from ..metrics.measures import score
from ..metrics.odds import expit
from ..metrics.wording import align, format_score
from ..prediction.folder import Contents
from ..prediction.manifest import Adaptation, Manifest, Start, find_learned, hash_posts
from ..prediction.predictor import THREADS_AT_ONCE, Predictor
from .correction import (
    AUC_TOLERANCE,
    F1_TOLERANCE,
    Correction,
    Trial,
    measure_log_loss,
    try_correcting,
)

_FEWEST_OF_A_LABEL, _N_FOLDS = 3, 5
_OLD_CARD = "What follows describes the detector that it started from.\n\n"


def adapt_detector(
    predictor: Predictor, threads: Sequence[Thread], picked: Sequence[Thread] = ()
) -> Contents:
    """Correct a detector by threads with a label or a grade, of which `picked` are not random.

    The new detector's `scores` hold the old one's as `before`.
    """
    predictor.refuse_export("adapting")
    predictor = _choose_start(predictor, threads)
    old, left_out = predictor.manifest, {}
    threads = _leave_out_known(old, threads, left_out)
    # Checked once before anything is encoded.
    _assign_folds(threads, left_out)
    logits, unadapted, vectors, is_usable = _predict(predictor, threads)
    left_out["are empty or in another language"] = int((~is_usable).sum())
    threads = list(compress(threads, is_usable))
    logits, unadapted, vectors = logits[is_usable], unadapted[is_usable], vectors[is_usable]
    folds = _assign_folds(threads, left_out)
    if any(left_out.values()):
        log.warning(f"left out: {_list_left_out(left_out)}.")
    trial = try_correcting(logits, vectors, folds, old.stacker.threshold)
    not_random = set(map(_list_turns, picked))
    is_random = np.array([_list_turns(row) not in not_random for row in threads])
    scores = _score(trial, logits, folds, old.stacker.threshold) | _describe_source(threads)
    scores["picked_rows"] = int((~is_random).sum())
    slope = trial.correction.slope if trial.helps else 1
    decisions = trial.decisions if trial.helps else expit(logits) >= old.stacker.threshold
    own = measure_rates(folds.labels[is_random], decisions[is_random], slope * unadapted[is_random])
    # A changed detector no longer errs as the old one did.
    rates = [own] if own else [] if trial.helps else list_rates(old.scores)
    scores["error_rates"] = [each._asdict() for each in rates]
    if not trial.helps:
        log.warning("the labels did not help in cross-validation, so it predicts as before.")
        return predictor.contents._replace(manifest=old.model_copy(update={"scores": scores}))
    manifest = correct_manifest(old, trial.correction, trial.threshold, hash_posts(old, threads))
    teachers = dict.fromkeys(filter(None, [scores.get("teacher"), old.teacher]))
    card = f"# An adapted detector\n\n{_indent(compare_scores(scores))}\n\n{_OLD_CARD}"
    return Contents(
        manifest.model_copy(update={"scores": scores, "teacher": ", ".join(teachers) or None}),
        predictor.contents.weights,
        card + predictor.contents.card,
    )


def correct_manifest(
    old: Manifest, correction: Correction, threshold: float, learned: Sequence[str] = ()
) -> Manifest:
    """Fold a correction into the stacker, and into any earlier adaptation."""
    slope, bias, weights = correction
    terms = {
        name: term.model_copy(update={"weight": slope * term.weight})
        for name, term in old.stacker.terms.items()
    }
    stacker = old.stacker.model_copy(update={"base": slope * old.stacker.base, "terms": terms})
    long_posts = old.judging.long_posts and old.judging.long_posts.scale(slope)
    judging = old.judging.model_copy(update={"long_posts": long_posts})
    start = Start(**{name: getattr(old, name) for name in Start.model_fields})
    added = set(learned)
    if earlier := old.adaptation:
        bias += slope * earlier.bias
        weights = weights + slope * np.array(earlier.weights)
        start, added = earlier.start, added.union(earlier.learned)
    adaptation = Adaptation(
        bias=bias, weights=tuple(weights.tolist()), learned=tuple(sorted(added)), start=start
    )
    every = tuple(sorted(added.union(old.learned)))
    parts = {"stacker": stacker, "judging": judging, "adaptation": adaptation, "learned": every}
    return old.model_copy(update=parts).move_threshold(threshold)


def _choose_start(predictor: Predictor, threads: Sequence[Thread]) -> Predictor:
    """Undo earlier adapting if most of its posts are here again, so that all can be scored."""
    old, earlier = predictor.manifest, predictor.manifest.adaptation
    if earlier is None:
        return predictor
    if earlier.start is None:
        log.warning(
            "an earlier release adapted this detector, and kept no record of the posts. If they "
            "are among these, the scores are too high: adapt the original detector instead."
        )
        return predictor
    missing = set(earlier.learned).difference(hash_posts(old, threads))
    if 2 * len(missing) > len(earlier.learned):
        return predictor
    forgotten = f" The other {len(missing):,} are forgotten." if missing else ""
    log.info(
        f"The detector was adapted to {len(earlier.learned) - len(missing):,} of these posts, so "
        f"this starts again from the detector as it was before any adapting.{forgotten}"
    )
    learned = tuple(sorted(set(old.learned).difference(earlier.learned)))
    manifest = old.model_copy(update=dict(earlier.start) | {"adaptation": None, "learned": learned})
    card = predictor.contents.card.rpartition(_OLD_CARD)[2]
    return Predictor(Contents(manifest, predictor.contents.weights, card), predictor.device, {})


def _leave_out_known(
    manifest: Manifest, threads: Sequence[Thread], left_out: dict[str, int]
) -> list[Thread]:
    """Merge a post's copies, and keep it unless the detector has learned from it."""
    distinct: dict[tuple[str, ...], Thread] = {}
    for row in threads:
        # A post may have its label in one file and its grade in another. Later ones count.
        held = distinct.get(_list_turns(row), row)
        labelled, graded = held if row.label is None else row, held if row.grade is None else row
        distinct[_list_turns(row)] = replace(labelled, grade=graded.grade, teacher=graded.teacher)
    is_learned = find_learned(manifest, list(distinct.values()))
    left_out["are duplicates"] = len(threads) - len(distinct)
    left_out["are posts that the detector has already learned from"] = int(is_learned.sum())
    return list(compress(distinct.values(), ~is_learned))


def _list_turns(thread: Thread) -> tuple[str, ...]:
    return (*thread.context, thread.response)


def _list_left_out(left_out: Mapping[str, int]) -> str:
    return ", and ".join(f"{count:,} that {why}" for why, count in left_out.items() if count)


def _assign_folds(threads: Sequence[Thread], left_out: Mapping[str, int]) -> Folds:
    """Assign the rows to folds. A person's label beats a model's grade as a row's target."""
    threads = settle_labels(threads)
    labels = np.array([row.label for row in threads], bool)
    groups = group_threads(threads, set()).numbers if threads else labels
    fewest = min(len(np.unique(groups[labels == label])) for label in (False, True))
    if fewest < _FEWEST_OF_A_LABEL:
        others = f" Left out: {_list_left_out(left_out)}." if any(left_out.values()) else ""
        raise DeadpanError(
            f"{labels.sum()} of the {len(labels)} posts are sarcastic, but adapting needs each "
            f"label in {_FEWEST_OF_A_LABEL} conversations or more, and near duplicates count as "
            f"one.{others}\nLabel more posts."
        )
    targets = [row.label if row.grade is None else row.grade for row in threads]
    folds = make_folds(labels, groups, min(fewest, _N_FOLDS), 0)
    return replace(folds, targets=np.array(targets, float))


def _predict(predictor: Predictor, threads: Sequence[Thread]) -> list[np.ndarray]:
    """Give the log-odds, those without any adaptation's share, the vectors, and the usable rows."""
    chunks = []
    with show_progress("adapt", len(threads), "posts") as bar:
        for predictions in predictor.predict(
            split_chunks(threads, THREADS_AT_ONCE), with_vectors=True
        ):
            logits = sum(predictions.contributions.values())
            unadapted = logits - predictions.contributions.get("adaptation", 0)
            chunks.append((logits, unadapted, predictions.vectors, predictions.is_usable))
            bar.update(len(predictions.probabilities))
    return [np.concatenate(column) for column in zip(*chunks, strict=True)]


def _score(trial: Trial, logits: np.ndarray, folds: Folds, threshold: float) -> dict[str, Any]:
    """Put the scores of what is kept on top, and the others under `before` and `after`."""

    def measure(found: np.ndarray, decisions: np.ndarray) -> dict[str, Any]:
        loss = round(measure_log_loss(found, folds.targets), 4)
        return score(folds.labels, decisions, expit(found), groups=folds.groups) | {
            "log_loss": loss
        }

    before = measure(logits, expit(logits) >= threshold)
    after = measure(trial.logits, trial.decisions)
    ranked = measure(trial.ranking, trial.decisions)
    after |= {name: value for name, value in ranked.items() if "_auc" in name}
    if not trial.helps:
        return before | {"before": before, "after": after, "adapted": False}
    return after | {"before": before, "adapted": True, "strength": round(trial.strength, 4)}


def _describe_source(threads: Sequence[Thread]) -> dict[str, Any]:
    graded = [row for row in threads if row.label is None]
    found = {
        "graded_rows": len(graded),
        "teacher": name_teachers(graded),
        "teacher_agreement": describe_agreement(threads),
    }
    return {name: value for name, value in found.items() if value}


def _indent(text: str) -> str:
    """Make a block of Markdown code, which no teacher's name can close."""
    return "\n".join(f"    {line}".rstrip() for line in text.splitlines())


def compare_scores(scores: Mapping[str, Any]) -> str:
    """Say what was kept and why, and lay out the scores before and after adapting."""
    notes = [
        "A correction is kept if, in cross-validation, it lowers the log loss and costs at most\n"
        f"{AUC_TOLERANCE} of ROC AUC and {F1_TOLERANCE} of macro-F1.",
        f"This one is kept at {scores['strength']:.0%} of its full strength. The less certain its "
        "gain, the more it is shrunk."
        if scores["adapted"]
        else "This one failed that test, so the detector predicts as before.",
    ]
    if n_graded := scores.get("graded_rows"):
        notes.append(f"{n_graded:,} posts have only a grade, and count as sarcastic above 0.5.")
    if teacher := scores.get("teacher"):
        notes.append(f"The grades are model-labelled, by {teacher}, and may be wrong.")
    if agreement := scores.get("teacher_agreement"):
        notes.append(agreement)
    if n_picked := scores.get("picked_rows"):
        notes.append(f"{n_picked:,} posts were picked, so these scores don't hold for all posts.")
    rows = {"before": scores["before"], "after, cross-validated": scores.get("after", scores)}
    if "few_rows" in scores:
        notes.append("Scores with a * rest on too few posts of a label to rely on.")
    table = [
        [name, f"{s['log_loss']:.3f}", format_score(s, "roc_auc"), format_score(s, "f1")]
        for name, s in rows.items()
    ]
    title = f"\nOn {scores['rows']:,} posts, with 95% intervals:"
    return "\n".join([*notes, title, align([["", "log loss", "ROC AUC", "macro-F1"], *table])])
