"""An encoder's configuration, and the only place that loads through transformers.

Importing transformers takes seconds, so plain configurations do without. It loads from disk alone,
and never runs remote code.
"""

import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from types import SimpleNamespace
from typing import Any

from ..errors import DeadpanError, first_line, needing_memory
from .checkpoint import Checkpoint

ROBERTAS = ("roberta", "xlm-roberta", "camembert")
_SIZES = ("hidden_size", "num_hidden_layers", "vocab_size")
# A file that states all of these leaves nothing to transformers' defaults.
_STATED = {
    **dict.fromkeys(_SIZES, int),
    **dict.fromkeys(("num_attention_heads", "intermediate_size", "type_vocab_size"), int),
    **dict.fromkeys(("max_position_embeddings", "pad_token_id"), int),
    **{"model_type": str, "hidden_act": str, "layer_norm_eps": float},
}
_ALBERT_STATED = dict.fromkeys(("embedding_size", "num_hidden_groups", "inner_group_num"), int)
# Their files may hold the encoder half alone.
_T5S = ("t5", "mt5", "umt5")


def load_config(checkpoint: Checkpoint) -> Any:
    """Load an encoder's configuration, with transformers' names for its attributes."""
    values = checkpoint.read_settings("config.json")
    needed = _STATED | (_ALBERT_STATED if values.get("model_type") == "albert" else {})
    is_whole = all(type(values.get(name)) is kind for name, kind in needed.items())
    if is_whole and can_pack(plain := SimpleNamespace(**values)):
        return plain
    config = load_pretrained("AutoConfig", checkpoint)
    if not all(hasattr(config, name) for name in _SIZES):
        raise DeadpanError(
            f'"{checkpoint.model_id}" is a {config.model_type} model, not a stack of layers over '
            "text.\nName a text encoder, such as FacebookAI/roberta-base."
        )
    return config


def count_layer_weights(config: Any) -> float:
    """Count the weights by which one layer multiplies a token, at two operations each."""
    if can_pack(config):
        return config.hidden_size * (4 * config.hidden_size + 2 * config.intermediate_size)
    return _count_stacked_weights(config) / config.num_hidden_layers


def can_pack(config: Any) -> bool:
    """Say whether the packed pass computes what transformers does for the configuration."""
    if config.model_type == "albert":
        is_known = config.num_hidden_groups == config.inner_group_num == 1
    else:
        is_decoder = getattr(config, "is_decoder", False)
        is_known = config.model_type in ("bert", *ROBERTAS) and not is_decoder
    return is_known and getattr(config, "position_embedding_type", "absolute") == "absolute"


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


def _count_stacked_weights(config: Any) -> int:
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
