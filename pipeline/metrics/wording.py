"""Scores as people read them, alike in the terminal, the card and the report."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from ...features.tasks import BINARY, Task
from .measures import FEW, SOFT_MEASURES

Scores = Mapping[str, Any]
MEASURES = {
    "f1": "macro-F1",
    "sarcasm_f1": "sarcasm F1",
    "roc_auc": "ROC AUC",
    "flagged": "flagged",
}
_OF_CLASSES = {"f1": "F1", "precision": "precision", "recall": "recall", "roc_auc": "ROC AUC"}


def name_rows(key: str) -> str:
    """Spell out a key of the metrics, such as `cv` or `test_reddit`."""
    split, _, part = key.partition("_")
    return ", ".join(filter(None, ["cross-validated" if split == "cv" else split, part]))


def has_one_label(scores: Scores) -> bool:
    """Say whether the scored rows all had one label, so that only the share flagged has meaning."""
    return scores.get("sarcastic_rows") in (0, scores["rows"])


def mark(scores: Scores) -> str:
    """Give the signs that `list_caveats` explains."""
    return "*" * ("few_rows" in scores) + "+" * ("corrected_labels" in scores)


def format_score(scores: Scores, name: str = "f1") -> str:
    """Write a figure with its interval and its marks, or nothing where it has no meaning."""
    if name not in scores or (has_one_label(scores) and name not in ("flagged", *SOFT_MEASURES)):
        return ""
    low, high = scores[f"{name}_low"], scores[f"{name}_high"]
    return f"{scores[name]:.3f} ({low:.3f}-{high:.3f}){mark(scores)}"


def list_caveats(sets: Iterable[Scores]) -> list[str]:
    """Explain the marks that these scores have, and give their mean over the corpora."""
    sets, notes = list(sets), []
    if any("few_rows" in scores for scores in sets):
        notes.append(f"* From fewer than {FEW} independent rows of a class: too few to rely on.")
    if n_corrected := max(scores.get("corrected_labels", 0) for scores in sets):
        notes.append(
            f"+ On test labels of which {n_corrected} were corrected: don't compare with scores "
            "on the original labels."
        )
    means = (scores["mean_roc_auc"] for scores in sets if "mean_roc_auc" in scores)
    return notes + [f"The corpora's mean cross-validated ROC AUC is {mean:.3f}." for mean in means]


def tabulate_measures(
    sets: Mapping[str, Scores], title: str, task: Task = BINARY, quote: Callable[[str], str] = str
) -> list[list[str]]:
    """Make a header, and a line of the main measures for each set of rows."""
    is_soft = any(scores.keys() & SOFT_MEASURES.keys() for scores in sets.values())
    measures = MEASURES | SOFT_MEASURES if is_soft else MEASURES
    if not task.is_binary:
        measures = {"f1": "macro-F1", "precision": "mean precision", "recall": "mean recall"}
    elif task.names:
        measures = measures | {"sarcasm_f1": f"F1 of {quote(task.names[1])}"}
    return _tabulate(sets, title, measures)


def tabulate_classes(
    scores: Scores, title: str, quote: Callable[[str], str] = str
) -> list[list[list[str]]]:
    """Make a table of each class's scores and one of the confusion, unless the task is binary."""
    if "classes" not in scores:
        return []
    classes, confusion = {quote(n): s for n, s in scores["classes"].items()}, scores["confusion"]
    header = [f"called {name}" for name in classes]
    if isinstance(confusion[0][0], list):
        header = ["rightly not given", "wrongly given", "missed", "found"]
        confusion = [absent + present for absent, present in confusion]
    counts = [[name, *map(str, line)] for name, line in zip(classes, confusion, strict=True)]
    return [_tabulate(classes, title, _OF_CLASSES), [[title, *header], *counts]]


def _tabulate(sets: Mapping[str, Scores], title: str, measures: dict[str, str]) -> list[list[str]]:
    lines = [
        [name, str(scores["rows"]), *(format_score(scores, measure) for measure in measures)]
        for name, scores in sets.items()
    ]
    return [[title, "rows", *measures.values()], *lines]


def align(table: Sequence[Sequence[str]]) -> str:
    """Lay out a table for a terminal."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)
