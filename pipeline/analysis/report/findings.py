"""Gathering everything that the page shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ....features.corpora.corpus import Corpus
from ....features.tasks import BINARY, Task
from ....features.threads import Thread, list_classes
from ...metrics.measures import macro_f1
from ...metrics.odds import take_top
from ...metrics.wording import list_caveats, name_rows, tabulate_classes, tabulate_measures
from ...training.data import name_features
from ...training.evaluation import Evaluation
from ...training.stacking import Stacked

_MOST_MISTAKES = 200
_MOST_BINS, _ROWS_A_BIN = 10, 20


class Bin(NamedTuple):
    """Rows with similar probabilities: their mean, and the share that is sarcastic."""

    predicted: float
    observed: float
    n_rows: int


class Mistake(NamedTuple):
    """A thread that was decided wrongly, and in what way."""

    thread: Thread
    kind: str
    probability: float


def bin_probabilities(labels: np.ndarray, probabilities: np.ndarray) -> list[Bin]:
    """Sort the rows by probability, into bins of equal size."""
    n_bins = int(np.clip(len(labels) // _ROWS_A_BIN, 2, _MOST_BINS))
    bins = np.array_split(np.argsort(probabilities, kind="stable"), n_bins)
    return [Bin(probabilities[rows].mean(), labels[rows].mean(), len(rows)) for rows in bins]


def list_mistakes(
    threads: Sequence[Thread],
    labels: np.ndarray,
    decisions: np.ndarray,
    probabilities: np.ndarray,
    task: Task = BINARY,
) -> list[Mistake]:
    """List the wrong decisions whose probability is furthest from the label."""
    gaps = np.where(labels != decisions, np.abs(probabilities - labels), -1)
    gaps, top = gaps.reshape(len(gaps), -1).max(axis=1), take_top(probabilities, probabilities)

    def describe(n: int) -> str:
        if task.is_binary:
            return "Missed" if labels[n] else "False alarm"
        names = (", ".join(list_classes(task.decode(x[n]))) or "none" for x in (labels, decisions))
        return "{} → {}".format(*names)

    order = np.argsort(-gaps, kind="stable")[: min((gaps >= 0).sum(), _MOST_MISTAKES)]
    return [Mistake(threads[n], describe(n), float(top[n])) for n in order]


@dataclass(frozen=True)
class Run:
    """What the stages made of the training and test rows."""

    name: str
    corpus: Corpus
    raw: Sequence[Thread]
    """The same rows as they were typed."""
    evaluation: Evaluation
    learned: Mapping[str, Any]
    """Each head's description."""
    probes: Mapping[str, list[float]]
    stacked: Stacked
    parts: Sequence[Mapping[str, Any]]
    """What `ablate` found."""
    metrics: Mapping[str, Any]
    survey: Mapping[str, Any]
    """What `survey_corpus` found."""


def gather_findings(run: Run) -> dict[str, Any]:
    """Return the page's values by name."""
    corpus, evaluation, task = run.corpus, run.evaluation, run.evaluation.task
    rows, labels = evaluation.choose_plotted()
    decisions, probabilities = run.stacked.decisions[rows], run.stacked.probabilities[rows]
    threads, names = run.raw, name_features(corpus)
    sets = [(name_rows(key), scores) for key, scores in run.metrics["stack"].items()]
    by_slice = {
        column: [
            (f"{value or '(empty)'}: {name_rows(key)}", scores)
            for value, splits in values.items()
            for key, scores in splits.items()
        ]
        for column, values in run.metrics.get("slices", {}).items()
    }
    shown = "test" if rows[0] else "cv"
    findings = {
        "task": task,
        "run_name": run.name,
        "metrics": run.metrics,
        "sets": sets,
        "by_slice": by_slice,
        "caveats": list_caveats(scores for _, scores in chain(sets, *by_slice.values())),
        "shown": shown,
        "n_mistakes": (labels != decisions).reshape(len(rows), -1).any(axis=1).sum(),
        "threshold": run.stacked.stacker.threshold,
        "published": list_published(run.metrics["corpus"]["name"]),
        # Rounded as they are shown, so that no interval that seems to reach 0 is called clear.
        "parts": [{**p, "loss": {k: round(v, 3) for k, v in p["loss"].items()}} for p in run.parts],
        "encoders": _describe_encoders(run),
        **run.survey,
        "mistakes": list_mistakes(
            [threads[n] for n in rows], labels, decisions, probabilities, task
        ),
    }
    if not task.is_binary:
        by_class = tabulate_classes(run.metrics["stack"][shown], "class")
        return findings | {"by_class": by_class, "tabulate_measures": tabulate_measures}
    shortcut = run.survey["shortcut"]
    return findings | {
        "confusion": np.bincount(2 * labels + decisions, minlength=4).reshape(2, 2).tolist(),
        "bins": bin_probabilities(labels, probabilities),
        "importances": _list_importances(run, names),
        "shortcut_f1": macro_f1(labels, np.array(shortcut["decisions"])[rows]),
        "slices": _slice_by_shortcut(shortcut, rows, labels, decisions),
    }


def _describe_encoders(run: Run) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "probes": list(enumerate(scores)),
            "weights": {
                head: [(int(layer), weight) for layer, weight in about["layer_weights"].items()]
                for head, about in run.learned.items()
                if about["options"]["states"] == name and "layer_weights" in about
            },
        }
        for name, scores in run.probes.items()
    ]


def _list_importances(run: Run, names: tuple[str, ...]) -> dict[str, Any]:
    terms = run.stacked.stacker.terms
    weights = {name: terms[f"feature:{name}"].weight for name in names}
    gains = {name: a["importances"] for name, a in run.learned.items() if "importances" in a}
    return {"weights": sorted(weights.items(), key=lambda item: -abs(item[1])), "gains": gains}


def _slice_by_shortcut(
    shortcut: Mapping[str, Any], rows: np.ndarray, labels: np.ndarray, decisions: np.ndarray
) -> list[dict[str, Any]]:
    has_cue = np.array(shortcut["has_cue"])[rows]
    is_right = (has_cue == shortcut["means_sarcasm"]) == labels
    slices = {
        "all": np.ones(len(rows), bool),
        "with the cue": has_cue,
        "without the cue": ~has_cue,
        "where the rule is right": is_right,
        "where the rule is wrong": ~is_right,
    }
    return [
        {
            "name": name,
            "n_rows": kept.sum(),
            "share": labels[kept].mean(),
            "accuracy": (labels == decisions)[kept].mean(),
            "f1": macro_f1(labels[kept], decisions[kept]) if np.ptp(labels[kept] * 1) else None,
        }
        for name, kept in slices.items()
        if kept.any()
    ]


class Published(NamedTuple):
    """A system's score on the rows that deadpan's metrics call `rows`."""

    name: str
    rows: str
    f1: float
    measure: str = "f1"


# Test scores from the proceedings of the FigLang 2020 shared task.
_BY_SITE = {
    "twitter": {
        "Lee et al., fine-tuned, with unpublished data": 0.931,
        "Dong et al., fine-tuned": 0.790,
        "Gregory et al., five frozen encoders": 0.756,
        "Gregory et al., frozen RoBERTa": 0.733,
    },
    "reddit": {"Dong et al., fine-tuned": 0.750},
}


def list_published(corpus: str) -> list[Published]:
    """List the scores that a corpus's own can be compared with."""
    if corpus == "isarcasmeval":
        return [Published("the best system of SemEval 2022's task", "test", 0.605, "sarcasm_f1")]
    return [
        Published(name, f"test_{site}" if corpus == "figlang-both" else "test", f1)
        for site, scores in _BY_SITE.items()
        if corpus in (f"figlang-{site}", "figlang-both")
        for name, f1 in scores.items()
    ]
