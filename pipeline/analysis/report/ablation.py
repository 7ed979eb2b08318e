"""What the stack loses without each of its parts, and what leaving it out saves."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ...metrics.measures import Estimate
from ...metrics.significance import Paired
from ...params import StackParams
from ...training.evaluation import Evaluation
from ...training.stacking import Columns, stack


class Ablation(NamedTuple):
    """`flop` is the encoding of a thread that the part reads, and `loss` is in macro-F1."""

    name: str
    loss: Estimate
    n_parameters: int
    flop: int
    is_encoder_shared: bool


def ablate(
    columns: Columns, heads: Mapping[str, Any], evaluation: Evaluation, params: StackParams
) -> list[Ablation]:
    """Refit the stacker to the training rows without each head, encoder and the features.

    A part that holds every head can't go, and is not tried.
    """
    folds, readers = evaluation.folds, {}
    for name, about in heads.items():
        # A head that reads only text has no sides.
        if about["options"]["sides"]:
            readers.setdefault(about["options"]["states"], set()).add(name)
    parts = {f"head {name}": {name} for name in heads if len(heads) > 1}
    if len(readers) > 1:
        parts |= {f"every head on {key}": names for key, names in readers.items() if len(names) > 1}

    def decide(dropped: set[str]) -> np.ndarray:
        kept = {name: c[: len(folds.labels)] for name, c in columns.items() if name not in dropped}
        return stack(kept, folds, params, evaluation.task).decisions[None]

    def measure(dropped: set[str]) -> Estimate:
        pair = Paired(folds.labels, whole, decide(dropped), folds.groups)
        return pair.estimate(evaluation.n_resamples, evaluation.seed)[1]

    whole, found = decide(set()), []
    for part, names in parts.items():
        about = heads[min(names)]
        sharers = readers[about["options"]["states"]] if about["options"]["sides"] else set()
        loss = measure({f"head:{name}" for name in names})
        n_parameters = sum(heads[name]["parameters"] for name in names)
        flop = about["encoder_flop"] * bool(sharers)
        found.append(Ablation(part, loss, n_parameters, flop, names < sharers))
    if params.method == "logistic" and params.features:
        features = {name for name in columns if name.startswith("feature:")}
        found.append(Ablation("the stacker's features", measure(features), len(features), 0, False))
    return sorted(found, key=lambda part: -part.loss.value)
