"""The only place that loads through transformers: from disk, and without running remote code."""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from ..errors import DeadpanError, first_line
from .checkpoint import Checkpoint
from .memory import needing_memory

# Their files may hold the encoder half alone.
_T5S = ("t5", "mt5", "umt5")


def load_model(checkpoint: Checkpoint, model_type: str, dtype: Any) -> Any:
    """Load an encoder's frozen weights; of an encoder-decoder model, the encoder half."""
    auto_class = "AutoModelForTextEncoding" if model_type in _T5S else "AutoModel"
    model, report = load_pretrained(auto_class, checkpoint, output_loading_info=True, dtype=dtype)
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise refuse_missing(checkpoint, missing[0])
    if model.config.is_encoder_decoder:
        model = model.get_encoder()
    if model_type == "xlnet":
        # Its attention's weights are made in float32, whatever was asked for.
        model = model.to(dtype)
    if checkpoint.is_local:
        # A mapped tensor would follow a change to its file.
        for tensor in (*model.parameters(), *model.buffers()):
            tensor.data = tensor.data.clone()
    return model.eval().requires_grad_(False)


def count_stacked_weights(config: Any) -> int:
    """Count the weights of the matrices in an encoder's numbered layers, without loading any."""
    import torch
    from transformers import AutoModel

    with torch.device("meta"):
        model: Any = AutoModel.from_config(config, trust_remote_code=False)
    weights = (model.get_encoder() if config.is_encoder_decoder else model).named_parameters()
    return sum(w.numel() for name, w in weights if w.dim() > 1 and re.search(r"\.\d+\.", name))


def is_decoder(config: Any) -> bool:
    """Say whether each token sees only those before it. Few configurations state that."""
    from transformers.models.auto import modeling_auto as auto

    kind = config.model_type
    if config.is_encoder_decoder or getattr(config, "use_bidirectional_attention", False):
        return False
    if kind in auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES or kind in ("xlnet", "bert-generation"):
        return bool(getattr(config, "is_decoder", False))
    return kind in auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES


def refuse_missing(checkpoint: Checkpoint, name: str) -> DeadpanError:
    """Describe an encoder whose files lack a weight."""
    return DeadpanError(
        f'encoder "{checkpoint.model_id}" lacks weights, such as {name}, which would be random.\n'
        "Save or download the model again."
    )


def load_pretrained(auto_class: str, checkpoint: Checkpoint, **options: Any) -> Any:
    """Load through one of transformers' auto classes, quietly."""
    # Otherwise loading .bin weights asks the Hub to convert them.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    import transformers
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        with loading(checkpoint):
            return getattr(transformers, auto_class).from_pretrained(
                checkpoint.folder, local_files_only=True, trust_remote_code=False, **options
            )
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def holding(checkpoint: Checkpoint) -> AbstractContextManager[None]:
    """Name the encoder if there is no room for its weights."""
    return needing_memory(
        f'load "{checkpoint.model_id}"', "Free some, or use another device or a smaller encoder."
    )


@contextmanager
def loading(checkpoint: Checkpoint) -> Iterator[None]:
    """Name the encoder and the remedy in any error of reading its files."""
    try:
        with holding(checkpoint):
            yield
    except DeadpanError:
        raise
    # Damaged files surface as whatever the parser that met them raises.
    except Exception as error:
        raise DeadpanError(
            f'encoder "{checkpoint.model_id}" could not be loaded from {checkpoint.folder}: '
            f"{first_line(error)}\nSave or download it again. Its architecture must be part of "
            "transformers: deadpan never runs a model's own code."
        ) from None
