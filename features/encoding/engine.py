"""A frozen encoder at work: passages in, every layer's states out."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..chunks import map_ahead, split_chunks
from ..errors import DeadpanError, is_out_of_memory, log
from ..threads import Thread
from .checkpoint import list_weights, locate
from .devices import is_int8_faster, pick_device, pick_precision, reuse_freed_memory
from .forward.int8 import quantize
from .forward.onednn import (
    Prepacked,
    has_onednn,
    is_onednn_faster,
    limit_kernel_cache,
    reroute_linears,
)
from .forward.packed import PackedPass, map_halves
from .forward.padded import PaddedPass
from .forward.weights import Weights
from .pretrained import can_pack, count_layer_weights, holding, is_decoder, load_config, load_model
from .state_set import Compute, StateSet
from .tokenizer import Tokenizer, load_tokenizer
from .views import Framer, Passage

# Raise one when that pass starts to give other states for the same tokens, beyond rounding. The
# store then encodes its rows anew, and keeps the other passes'.
_CODE_VERSIONS = {"packed": 1, "padded": 1, "int8": 1}
# Batches that fit a CPU's caches beat larger ones; a GPU needs large ones to be busy.
_BATCH_TOKENS = {"cpu": 1536, "mps": 4096, "cuda": 32768}
# These number their positions from 2, so that 514 positions hold 512 tokens.
_OFFSET_POSITIONS = ("roberta", "camembert", "mpnet", "longformer")


class Engine:
    """Encodes for one state set. The tokenizer and the weights load at first use.

    With `any_int8`, the precision `fastest` is int8 wherever that runs, even if it is slower.
    """

    def __init__(self, state_set: StateSet, compute: Compute, any_int8: bool = False) -> None:
        self.checkpoint = locate(state_set.encoder, state_set.revision, weights=False)
        self.config = load_config(self.checkpoint)
        self.device = pick_device(compute.device)
        self.batch_tokens = compute.batch_tokens or _BATCH_TOKENS.get(self.device.type, 4096)
        self.width: int = self.config.hidden_size
        depth: int = self.config.num_hidden_layers
        self.n_layers = depth if state_set.layers is None else state_set.layers
        if self.n_layers > depth:
            raise DeadpanError(
                f'layers is {self.n_layers}, but "{state_set.encoder}" has {depth}. Lower it.'
            )
        if max(state_set.token_layers, default=0) > self.n_layers:
            raise DeadpanError(
                f'token_layers is {list(state_set.token_layers)}, but "{state_set.encoder}" stops '
                f"at layer {self.n_layers}. Use layers from 0 to {self.n_layers}."
            )
        has_int8 = can_pack(self.config) and has_onednn(self.device)
        if state_set.precision == "int8" and not has_int8:
            raise DeadpanError(
                f'int8 runs BERT, RoBERTa and ALBERT on an x86 CPU, but "{state_set.encoder}" is '
                f"{self.config.model_type} on {self.device}.\nUse another precision."
            )
        resolved = {"revision": self.checkpoint.revision, "layers": self.n_layers}
        if self.checkpoint.is_local:
            resolved["encoder"] = str(self.checkpoint.folder)
        has_int8 = has_int8 and (any_int8 or is_int8_faster())
        resolved["precision"] = pick_precision(state_set.precision, self.device, has_int8=has_int8)
        self.state_set = state_set.model_copy(update=resolved)
        """The state set with nothing left to defaults."""
        way = "packed" if can_pack(self.config) else "padded"
        self.code_version = _CODE_VERSIONS["int8" if resolved["precision"] == "int8" else way]
        """The version of the code that computes the states."""
        pinned = self.state_set.model_copy(update={"precision": state_set.precision})
        self._asked = pinned, compute, any_int8
        if not list_weights(self.checkpoint.folder):
            # The long download comes after everything that may refuse the state set.
            _ = self.framer
            self.checkpoint = locate(state_set.encoder, self.checkpoint.revision)

    def __reduce__(self) -> tuple[Any, ...]:
        # Loaded weights can't be copied, and a copy may run on other hardware.
        return Engine, self._asked

    @property
    def entries(self) -> list[str]:
        """Name the arrays that `encode` returns."""
        means = [f"mean/{layer}" for layer in range(self.n_layers + 1)]
        return means + [f"tokens/{layer}" for layer in self.state_set.token_layers]

    @cached_property
    def weights_per_layer(self) -> int:
        """The weights by which a layer multiplies each token, at two operations each."""
        return round(count_layer_weights(self.config))

    @cached_property
    def framer(self) -> Framer:
        """The tokenizer, bound to the number of tokens that this encoder can read."""
        tokenizer = load_tokenizer(self.checkpoint, self.config, self.state_set.get_framing())
        limits = [self.state_set.max_tokens, tokenizer.max_length]
        n_positions = getattr(self.config, "max_position_embeddings", None) or -1
        if n_positions > 0:
            is_offset = any(name in self.config.model_type for name in _OFFSET_POSITIONS)
            limits.append(n_positions - 2 * is_offset)
        how = {"uses_types": self._uses_types(tokenizer), "uses_lines": self._uses_lines()}
        return Framer(tokenizer, min(limits), self.state_set.prompt, **how)

    def _uses_lines(self) -> bool:
        """Before framing 3, a decoder was framed as an encoder is."""
        # Asked first, since it needs no import of transformers.
        if self.state_set.get_framing() < 3 or can_pack(self.config):
            return False
        return is_decoder(self.config)

    def _uses_types(self, tokenizer: Tokenizer) -> bool:
        """Framing 1 asked the tokenizer, but ALBERT's and XLNet's don't own to their segments."""
        n_types = getattr(self.config, "type_vocab_size", None)
        if self.state_set.get_framing() == 1:
            return tokenizer.lists_types
        if n_types:
            return n_types > 1
        return tokenizer.lists_types or self.config.model_type == "xlnet"

    @cached_property
    def forward(self) -> Callable[[Sequence[Passage]], Iterator[Tensor]]:
        """The model, as a function that yields each layer's unpadded (tokens, width)."""
        is_int8 = self.state_set.precision == "int8"
        dtype = torch.float32 if is_int8 else getattr(torch, self.state_set.precision)
        suits_onednn = dtype == torch.float32 and is_onednn_faster(self.device)
        limit_kernel_cache()
        reuse_freed_memory()
        if not can_pack(self.config):
            model = load_model(self.checkpoint, self.config.model_type, dtype).to(self.device)
            if suits_onednn:
                reroute_linears(model)
            return PaddedPass(model, self.n_layers)
        weights = Weights(self.checkpoint, self.config, dtype, self.device)
        if suits_onednn and not is_int8:
            return PackedPass(weights, self.n_layers, lambda block: block.convert(Prepacked))
        packed = PackedPass(weights, self.n_layers)
        if is_int8:
            quantize(packed, self.framer.tokenizer)
        return packed

    def frame(self, threads: Sequence[Thread]) -> list[tuple[Passage, ...]]:
        """Turn each thread into the passages of the state set's view."""
        return list(self.framer.frame_threads(threads, self.state_set.view, self.state_set.turns))

    def frame_ahead(
        self, threads: Sequence[Thread], size: int
    ) -> Iterator[list[tuple[Passage, ...]]]:
        """Frame `size` threads at a time, working on the next while the caller encodes."""
        # Loaded here, so that the second thread doesn't import while this one does.
        _ = self.framer
        return map_ahead(self.frame, split_chunks(threads, size))

    def encode(self, batch: Sequence[Passage]) -> dict[str, np.ndarray]:
        """Return `mean/<layer>` (spans, width) and `tokens/<layer>` (tokens, width), rounded."""
        n_tokens = sum(len(passage) for passage in batch)
        if len(batch) == 1 or n_tokens <= self.batch_tokens:
            try:
                return self._encode_whole(batch)
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if len(batch) == 1:
                    raise DeadpanError(
                        f'{self.device} has too little memory for "{self.state_set.encoder}" on '
                        f"{n_tokens} tokens.\nLower max_tokens, or use another device."
                    ) from None
                self.batch_tokens = n_tokens // 2
                log.warning(f"out of memory: going on with {self.batch_tokens} tokens a batch.")
        middle = len(batch) // 2
        return join_entries([self.encode(batch[:middle]), self.encode(batch[middle:])])

    def report_cuts(self) -> None:
        """Warn of the responses that were too long since the last report."""
        if self.framer.n_cut:
            log.warning(
                f"{self.framer.n_cut} response(s) are longer than the {self.framer.window} tokens "
                f'that "{self.state_set.encoder}" reads, and lose their end.'
            )
            self.framer.n_cut = 0

    def _encode_whole(self, batch: Sequence[Passage]) -> dict[str, np.ndarray]:
        with holding(self.checkpoint):
            forward = self.forward
        if self.device.type == "cpu" and isinstance(forward, PackedPass):
            return join_entries(map_halves(lambda half: self._pool(forward(half), half), batch))
        return self._pool(forward(batch), batch)

    @torch.inference_mode()
    def _pool(self, layers: Iterator[Tensor], batch: Sequence[Passage]) -> dict[str, np.ndarray]:
        bounds = np.cumsum([0, *(length for passage in batch for length in passage.spans)])
        starts = torch.from_numpy(bounds[:-1]).to(self.device)
        every = torch.arange(int(bounds[-1]), device=self.device)
        storage, kept = getattr(torch, self.state_set.storage), {}
        for layer, states in enumerate(layers):
            # Long float16 sums overflow.
            means = functional.embedding_bag(every, states.float(), starts, mode="mean")
            kept[f"mean/{layer}"] = means.to(storage)
            if layer in self.state_set.token_layers:
                kept[f"tokens/{layer}"] = states.to(storage)
        if not torch.stack([states.isfinite().all() for states in kept.values()]).all():
            raise DeadpanError(
                f'"{self.state_set.encoder}" gave states that are NaN or infinite when computed in '
                f"{self.state_set.precision} and kept in {self.state_set.storage}.\nSet precision "
                "and storage to float32 for it. If they are already, its weights are damaged."
            )
        return {name: states.cpu().numpy() for name, states in kept.items()}


def join_entries(parts: Sequence[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Lay several batches' entries end to end."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
