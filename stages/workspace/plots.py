"""The tables behind `dvc plots show`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from ...features.storage import publish, write_json
from ...features.tables import write_csv
from ...features.tasks import Task
from ...features.threads import name_label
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


def write_plots(
    labels: np.ndarray,
    decisions: np.ndarray,
    probabilities: np.ndarray,
    heads: Mapping[str, Any],
    task: Task,
) -> None:
    """Write the stack's confusion and ROC tables, and the heads' layer weights."""
    weights = [
        (name, layer, round(weight, 5))
        for name, about in heads.items()
        for layer, weight in about.get("layer_weights", {}).items()
    ]
    named = ([name_label(task.decode(x), task.names) for x in each] for each in (labels, decisions))
    with publish(layout.PLOTS) as folder:
        write_csv(folder / "confusion.csv", ["actual", "predicted"], zip(*named, strict=True))
        # Several classes are pooled into one curve.
        rates = roc_curve(labels.ravel(), probabilities.ravel())[:2]
        curve = np.column_stack(rates).round(5).tolist()
        write_csv(folder / "roc.csv", ["false_positive_rate", "true_positive_rate"], curve)
        write_csv(folder / "layer_weights.csv", ["head", "layer", "weight"], weights)
        write_json(folder / "layer_weights.vega.json", _LAYER_TEMPLATE)
