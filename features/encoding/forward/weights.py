"""The parts of BERT, RoBERTa and ALBERT, each read from the weight files when it is asked for."""

import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn import functional

from ...errors import DeadpanError
from ..checkpoint import Checkpoint, list_weights, locate
from ..pretrained import ROBERTAS, can_pack, load_config, loading, refuse_missing
from .block import Block, Gelu, Product

_BERT = ("attention.self", "attention.output.dense", "attention.output.LayerNorm")
_BERT += ("intermediate.dense", "output.dense", "output.LayerNorm")
_ALBERT = ("attention", "attention.dense", "attention.LayerNorm")
_ALBERT += ("ffn", "ffn_output", "full_layer_layer_norm")
_OLD_ENDINGS = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}


@dataclass(frozen=True)
class Embeddings:
    """The three tables, their norm, and ALBERT's product that widens the result."""

    words: Tensor
    kinds: Tensor
    positions: Tensor
    norm: nn.LayerNorm
    widen: nn.Linear | None

    def __call__(self, ids: Tensor, types: Tensor, places: Tensor) -> Tensor:
        """Ids, segment types and places, each (tokens,) -> (tokens, width)."""
        states = functional.embedding(ids, self.words).add_(functional.embedding(types, self.kinds))
        states = self.norm(states.add_(functional.embedding(places, self.positions)))
        return self.widen(states) if self.widen else states


class Weights:
    """An encoder's weight files. They are mapped, so what is never used is never read."""

    def __init__(
        self, checkpoint: Checkpoint, config: Any, dtype: torch.dtype, device: torch.device
    ) -> None:
        self.checkpoint, self.config, self.dtype, self.device = checkpoint, config, dtype, device
        self._unpickled: dict[Path, dict[str, Tensor]] = {}
        self._readers: dict[str, Callable[[], Tensor]] = {}

    def read_embeddings(self) -> Embeddings:
        """Read what makes layer 0."""
        config, is_albert = self.config, self.config.model_type == "albert"
        width = config.embedding_size if is_albert else config.hidden_size
        first = config.pad_token_id + 1 if config.model_type in ROBERTAS else 0
        sizes = {"word": config.vocab_size, "token_type": config.type_vocab_size}
        sizes["position"] = config.max_position_embeddings
        with self._open():
            words, kinds, positions = (
                self._read(f"embeddings.{name}_embeddings.weight", size, width)
                for name, size in sizes.items()
            )
            norm, widen = self._read_norm("embeddings.LayerNorm", width), None
            if is_albert:
                name = "encoder.embedding_hidden_mapping_in"
                widen = self._read_linear([name], width, config.hidden_size)
        return Embeddings(words, kinds, positions[first:], norm, widen)

    def read_blocks(
        self, layers: range, convert: Callable[[Block], Block] = lambda block: block
    ) -> list[Block]:
        """Read the layers, converting each before the next is read. ALBERT's are all one."""
        if self.config.model_type != "albert":
            return [convert(self._read_block(f"encoder.layer.{n}", _BERT)) for n in layers]
        shared = "encoder.albert_layer_groups.0.albert_layers.0"
        return [convert(self._read_block(shared, _ALBERT))] * len(layers)

    def _read_block(self, layer: str, parts: tuple[str, ...]) -> Block:
        attention, merge, attention_norm, expand, shrink, norm = (f"{layer}.{p}" for p in parts)
        width, inner = self.config.hidden_size, self.config.intermediate_size
        qkv = [f"{attention}.{part}" for part in ("query", "key", "value")]
        with self._open():
            return Block(
                qkv=self._read_linear(qkv, width, width),
                merge=self._read_linear([merge], width, width),
                attention_norm=self._read_norm(attention_norm, width),
                expand=self._read_linear([expand], width, inner),
                activate=_pick_activation(self.config.hidden_act),
                shrink=self._read_linear([shrink], inner, width),
                output_norm=self._read_norm(norm, width),
            )

    def _read_linear(self, names: list[str], n_in: int, n_out: int) -> nn.Linear:
        """Make one product of the named ones, with their outputs side by side."""
        weights = [self._read(f"{name}.weight", n_out, n_in) for name in names]
        bias = torch.cat([self._read(f"{name}.bias", n_out) for name in names])
        linear = nn.Linear(n_in, len(bias), device="meta")
        linear.weight = _freeze(torch.cat(weights) if len(names) > 1 else weights[0])
        linear.bias = _freeze(bias)
        return linear

    def _read_norm(self, name: str, width: int) -> nn.LayerNorm:
        norm = nn.LayerNorm(width, self.config.layer_norm_eps, device="meta")
        # Copied, since a view would keep the whole layer's pages in memory.
        norm.weight = _freeze(self._read(f"{name}.weight", width).clone())
        norm.bias = _freeze(self._read(f"{name}.bias", width).clone())
        return norm

    def _read(self, name: str, *shape: int) -> Tensor:
        if name not in self._readers:
            raise refuse_missing(self.checkpoint, name)
        tensor = self._readers[name]()
        if tensor.shape != shape or not tensor.is_floating_point():
            found = f"{tensor.dtype} {tuple(tensor.shape)}"
            raise ValueError(f"{name} is {found}, but config.json implies floats of shape {shape}")
        # A mapped tensor would follow a change to its file.
        return tensor.to(self.device, self.dtype, copy=self.checkpoint.is_local)

    @contextmanager
    def _open(self) -> Iterator[None]:
        """Map the files anew, so that a part's pages are given back when it is dropped."""
        with ExitStack() as stack, loading(self.checkpoint):
            stack.callback(self._readers.clear)
            for path in list_weights(self.checkpoint.folder):
                if path.suffix == ".safetensors":
                    file = stack.enter_context(safe_open(path, "pt"))
                    names, read = file.keys(), file.get_tensor
                else:
                    names = self._unpickle(path)
                    read = names.__getitem__
                self._readers.update({self._rename(name): partial(read, name) for name in names})
            yield

    def _unpickle(self, path: Path) -> dict[str, Tensor]:
        if zipfile.is_zipfile(path):
            return torch.load(path, "cpu", weights_only=True, mmap=True)
        # torch's oldest format can't be mapped, so it is read whole, and only once.
        if path not in self._unpickled:
            self._unpickled[path] = torch.load(path, "cpu", weights_only=True)
        return self._unpickled[path]

    def _rename(self, name: str) -> str:
        """Undo the prefix of a model saved with a task's head, and TensorFlow's names."""
        for old, new in _OLD_ENDINGS.items():
            name = name.replace(old, new)
        model_type = self.config.model_type
        return name.removeprefix("roberta." if model_type in ROBERTAS else f"{model_type}.")


def _freeze(tensor: Tensor) -> nn.Parameter:
    return nn.Parameter(tensor, requires_grad=False)


def _pick_activation(name: str) -> Product:
    if approximation := {"gelu": "none", "gelu_new": "tanh"}.get(name):
        return Gelu(approximation)
    from transformers.activations import ACT2FN

    return ACT2FN[name]


def load_blocks(
    encoder: str, revision: str, layers: range, dtype: torch.dtype, device: torch.device
) -> tuple[list[Block], int]:
    """Load the layers that read the states numbered in `layers`, and count their attention heads.

    Each product is a frozen `nn.Linear`, and each norm an `nn.LayerNorm`.
    """
    checkpoint = locate(encoder, revision)
    config = load_tunable_config(checkpoint, layers.stop)
    blocks = Weights(checkpoint, config, dtype, device).read_blocks(layers)
    return blocks, config.num_attention_heads


def load_tunable_config(checkpoint: Checkpoint, last_layer: int) -> Any:
    """Load an encoder's configuration, unless its layers up to the last can't be tuned."""
    encoder, config = checkpoint.model_id, load_config(checkpoint)
    if not can_pack(config):
        raise DeadpanError(
            f'layers of BERT, RoBERTa and ALBERT can be tuned, but "{encoder}" is '
            f"{config.model_type}.\nUse another encoder, or another kind of head."
        )
    if last_layer > config.num_hidden_layers:
        raise DeadpanError(
            f'the head would tune up to layer {last_layer}, but "{encoder}" has '
            f"{config.num_hidden_layers}.\nLower the head's depth."
        )
    return config
