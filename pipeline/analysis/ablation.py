"""What the stack loses without each of its parts, and what leaving it out saves."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...features.tasks import BINARY, Task
from ..heads.folds import Folds
from ..metrics.significance import Paired
from ..params import Params
from ..training.stacking import Columns, stack


def ablate(
    columns: Columns,
    heads: Mapping[str, Any],
    penalty: float,
    folds: Folds,
    params: Params,
    task: Task = BINARY,
) -> list[dict[str, Any]]:
    """Refit the stacker to the training rows without each head, encoder and the features.

    A part's `loss` is in macro-F1, and its `flop` is the encoding of a thread that it reads. A
    part that holds every head can't go, and is not tried.
    """
    # The stacker's own penalty, rather than a new search for every part.
    how, readers = params.stack.model_copy(update={"penalties": (penalty,)}), {}
    for name, about in heads.items():
        # A head that reads only text has no sides.
        if about["options"]["sides"]:
            readers.setdefault(about["options"]["states"], set()).add(name)
    parts = {f"head {name}": {name} for name in heads if len(heads) > 1}
    if len(readers) > 1:
        parts |= {f"every head on {key}": names for key, names in readers.items() if len(names) > 1}

    def decide(dropped: set[str]) -> np.ndarray:
        kept = {name: c[: len(folds.labels)] for name, c in columns.items() if name not in dropped}
        return stack(kept, folds, how, task).decisions[None]

    def measure(
        name: str, dropped: set[str], n_parameters: int, flop: int = 0, is_shared: bool = False
    ) -> dict[str, Any]:
        pair = Paired(folds.labels, whole, decide(dropped), folds.groups)
        loss = pair.estimate(params.evaluate.resamples, params.seed)[1]
        costs = {"n_parameters": n_parameters, "flop": flop, "is_encoder_shared": is_shared}
        return {"name": name, "loss": loss._asdict(), **costs}

    whole, found = decide(set()), []
    for part, names in parts.items():
        about = heads[min(names)]
        sharers = readers[about["options"]["states"]] if about["options"]["sides"] else set()
        n_parameters = sum(heads[name]["parameters"] for name in names)
        flop = about["encoder_flop"] * bool(sharers)
        dropped = {f"head:{name}" for name in names}
        found.append(measure(part, dropped, n_parameters, flop, names < sharers))
    if how.method == "logistic" and how.features:
        features = {name for name in columns if name.startswith("feature:")}
        found.append(measure("the stacker's features", features, len(features)))
    return sorted(found, key=lambda part: -part["loss"]["value"])
