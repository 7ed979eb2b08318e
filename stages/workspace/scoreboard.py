"""The pipeline's scores in short: for DVC's tables and plots, and for the terminal."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...features.errors import make_printable
from ...features.storage import publish, read_json, write_json
from ...features.tables import write_csv
from ...features.tasks import Task
from ...features.threads import name_label
from ...pipeline.metrics.wording import (
    align,
    format_score,
    list_caveats,
    name_rows,
    tabulate_classes,
    tabulate_measures,
)
from ...pipeline.prediction.folder import MANIFEST
from ...pipeline.prediction.manifest import write_head_flags
from . import layout

# DVC's own templates can't draw a line for each value of a column.
_LAYER_TEMPLATE = {
    "$schema": "https://vega.github.io/schema/vega-lite/v5.json",
    "data": {"values": "<DVC_METRIC_DATA>"},
    "title": "<DVC_METRIC_TITLE>",
    "width": 400,
    "height": 300,
    "mark": {"type": "line", "point": True},
    "encoding": {
        "x": {"field": "<DVC_METRIC_X>", "type": "quantitative", "title": "layer"},
        "y": {"field": "<DVC_METRIC_Y>", "type": "quantitative", "title": "weight"},
        "color": {"field": "head", "type": "nominal"},
        "strokeDash": {"field": "rev", "type": "nominal"},
    },
}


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
    manifest = layout.DETECTOR / MANIFEST
    flags = write_head_flags(read_json(manifest)["heads"]) if manifest.exists() else ""
    lines += [
        f"\nReport:       {layout.REPORT}",
        f"All scores:   {layout.METRICS}",
        f"Predictions:  {layout.PREDICTIONS}",
        f"Detector:     {layout.DETECTOR}  (deadpan predict --model {layout.DETECTOR}{flags})",
        f"States:       {layout.STATES}  (deadpan inspect)",
    ]
    return make_printable("\n".join(line.rstrip() for line in lines))


def write_plots(
    labels: np.ndarray,
    decisions: np.ndarray,
    probabilities: np.ndarray,
    heads: Mapping[str, Any],
    task: Task,
) -> None:
    """Write the stack's confusion and ROC tables, and the heads' layer weights, for DVC."""
    weights = [
        (name, layer, round(weight, 5))
        for name, about in heads.items()
        for layer, weight in about.get("layer_weights", {}).items()
    ]
    named = ([name_label(task.decode(x), task.names) for x in each] for each in (labels, decisions))
    with publish(layout.PLOTS) as folder:
        write_csv(folder / "confusion.csv", ["actual", "predicted"], zip(*named, strict=True))
        # Several classes are pooled into one curve.
        curve = _trace_roc(labels.ravel(), probabilities.ravel()).round(5).tolist()
        write_csv(folder / "roc.csv", ["false_positive_rate", "true_positive_rate"], curve)
        write_csv(folder / "layer_weights.csv", ["head", "layer", "weight"], weights)
        write_json(folder / "layer_weights.vega.json", _LAYER_TEMPLATE)


def _trace_roc(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Give the share of each label's rows that each threshold flags: (thresholds, 2)."""
    thresholds = np.append(np.inf, np.unique(probabilities)[::-1])
    sides = (np.sort(probabilities[labels == label]) for label in (False, True))
    return np.column_stack([1 - side.searchsorted(thresholds) / len(side) for side in sides])
