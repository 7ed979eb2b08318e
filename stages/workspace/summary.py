"""The pipeline's scores in short: for DVC's tables, and for the terminal."""

from collections.abc import Mapping
from typing import Any

from ...features.errors import make_printable
from ...features.tasks import Task
from ...pipeline.metrics.wording import (
    align,
    format_score,
    list_caveats,
    name_rows,
    tabulate_classes,
    tabulate_measures,
)
from . import layout


def summarize(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Keep few enough figures for `dvc metrics show`, which gives each a column."""

    def pick(scores: Mapping[str, Any], *names: str) -> dict[str, float]:
        return {
            f"{rows}_{n}": scores[rows][n]
            for rows in ("cv", "test")
            if rows in scores
            for n in names
            if n in scores[rows]
        }

    return {
        "stack": pick(metrics["stack"], "f1", "precision", "recall", "mean_roc_auc"),
        **{
            group: {name: pick(scores, "f1") for name, scores in metrics[group].items()}
            for group in ("heads", "baselines")
        },
    }


def format_scores(metrics: Mapping[str, Any]) -> str:
    """Lay out every system's macro-F1 and the stack's other measures, and name the outputs."""
    systems = {
        **{f"baseline {name}": scores for name, scores in metrics["baselines"].items()},
        **{f"head {name}": scores for name, scores in metrics["heads"].items()},
        "stack": metrics["stack"],
    }
    corpus, stack = metrics["corpus"], metrics["stack"]
    wholes = [rows for rows in ("cv", "test") if rows in stack]
    table = [["", *map(name_rows, wholes)]]
    table += [[name, *(format_score(s[rows]) for rows in wholes)] for name, s in systems.items()]
    sets = {name_rows(rows): scores for rows, scores in stack.items()}
    lines = [
        f"Macro-F1 with 95% intervals on {corpus['name']} "
        f"({corpus['train_rows']} training rows, {corpus['test_rows']} test rows)\n",
        align(table),
        "\n" + align(tabulate_measures(sets, "The stack", Task.read(corpus))),
        *("\n" + align(t) for t in tabulate_classes(stack[wholes[-1]], name_rows(wholes[-1]))),
        *(f"\n{note}" for note in list_caveats(stack.values())),
    ]
    if "test" not in stack and corpus["test_rows"]:
        lines.append("\nThe test rows have no labels, so they are predicted but not scored.")
    if corpus["note"]:
        lines.append(f"\n{corpus['note']}")
    lines += [
        f"\nReport:       {layout.REPORT}",
        f"All scores:   {layout.METRICS}",
        f"Predictions:  {layout.PREDICTIONS}",
        f"Detector:     {layout.DETECTOR}  (deadpan predict --model {layout.DETECTOR})",
        f"States:       {layout.STATES}  (deadpan inspect)",
    ]
    return make_printable("\n".join(line.rstrip() for line in lines))
