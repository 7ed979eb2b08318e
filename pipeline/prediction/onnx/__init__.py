"""A detector as an ONNX model, which this package writes, caches and runs: what it can carry."""

from typing import Any

from ....features.encoding.pretrained import can_pack
from ....features.errors import DeadpanError
from ..manifest import Manifest

TEXT_KINDS = ("ngrams",)
"""These need NumPy alone, so they run as they are, beside the model."""
KINDS = ("attention_pool", "layer_weights", *TEXT_KINDS, "ridge", "tuned")
POOLINGS = ("mean", "sides", "attention")


class NotExportableError(DeadpanError):
    """The detector is sound, but only torch can run it."""


def check_exportable(manifest: Manifest) -> None:
    """Refuse what an export can't carry, before anything is loaded."""
    refused = []
    for name, head in manifest.heads.items():
        if head.get("kind") not in KINDS:
            refused.append(f'"{name}" ({head.get("kind")})')
        elif head["kind"] == "tuned" and (pooling := head.get("pooling", "mean")) not in POOLINGS:
            refused.append(f'"{name}" (tuned, with {pooling} pooling)')
    if refused:
        raise NotExportableError(
            f"an export can't carry the head(s) {', '.join(refused)}.\nTrain without them. It "
            f"carries {', '.join(KINDS)}, and the poolings {', '.join(POOLINGS)}."
        )
    if len(manifest.states) > 1:
        raise NotExportableError(
            "an export carries one encoder, but the detector has the state sets "
            f"{', '.join(manifest.states)}.\nTrain with one of them."
        )
    for name, state_set in manifest.states.items():
        if state_set.view not in ("joint", "response"):
            raise NotExportableError(
                f'an export can\'t carry the {state_set.view} view of "{name}".\n'
                "Train with the joint or the response view."
            )


def check_encoder(encoder: str, config: Any) -> None:
    """Refuse an encoder whose layers can't be written."""
    if not (can_pack(config) and config.hidden_act in ("gelu", "gelu_new")):
        raise NotExportableError(
            "an export carries BERT, RoBERTa and ALBERT with their usual layers, but "
            f'"{encoder}" is another {config.model_type} model.\nTrain with one of those.'
        )
