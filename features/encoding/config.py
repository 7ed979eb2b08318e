"""An encoder's configuration. Importing transformers takes seconds, so plain ones do without."""

from types import SimpleNamespace
from typing import Any

from ..errors import DeadpanError
from .checkpoint import Checkpoint
from .pretrained import count_stacked_weights, load_pretrained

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
    return count_stacked_weights(config) / config.num_hidden_layers


def can_pack(config: Any) -> bool:
    """Say whether the packed pass computes what transformers does for the configuration."""
    if config.model_type == "albert":
        is_known = config.num_hidden_groups == config.inner_group_num == 1
    else:
        is_decoder = getattr(config, "is_decoder", False)
        is_known = config.model_type in ("bert", *ROBERTAS) and not is_decoder
    return is_known and getattr(config, "position_embedding_type", "absolute") == "absolute"
