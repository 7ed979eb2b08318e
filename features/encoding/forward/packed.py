"""A forward pass without padding for BERT, RoBERTa and ALBERT.

transformers runs these models unpadded only through the flash-attn package, and returns every
layer at once. This pass lays a batch's tokens end to end, and yields each layer as it is made.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import groupby
from threading import Barrier
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..views import Passage
from .block import Attention, Block
from .weights import Weights

Result = TypeVar("Result")
# Below this, a half's matrix products lose more than it gains.
_FEWEST_TOKENS = 512


class PackedPass:
    """The first `n_layers` layers of an encoder, on tokens laid end to end."""

    def __init__(
        self,
        weights: Weights,
        n_layers: int,
        convert: Callable[[Block], Block] = lambda block: block,
    ) -> None:
        self.device, self.n_heads = weights.device, weights.config.num_attention_heads
        self.embed = weights.read_embeddings()
        self.blocks = weights.read_blocks(range(n_layers), convert)
        head_width = weights.config.hidden_size // self.n_heads
        self.has_flash = has_flash(self.device, weights.dtype, head_width)

    def __call__(self, batch: Sequence[Passage]) -> Iterator[Tensor]:
        """Yield (tokens, width) for the embeddings and then each layer."""
        lengths = [len(passage) for passage in batch]
        places = np.concatenate([np.arange(n) for n in lengths])
        tokens = np.vstack([np.concatenate([p.tokens for p in batch], axis=1), places])
        states = self.embed(*torch.from_numpy(tokens).to(self.device))
        attend = (
            self._attend_flash(lengths)
            if self.has_flash
            else attend_by_length(lengths, self.n_heads)
        )
        yield states
        for block in self.blocks:
            states = block(states, attend)
            yield states

    def _attend_flash(self, lengths: list[int]) -> Attention:
        # This imports torch's compiler, which takes as long again as torch itself.
        from torch.nn.attention.varlen import varlen_attn

        bounds = torch.tensor(np.cumsum([0, *lengths]), dtype=torch.int32, device=self.device)
        longest = max(lengths)

        def attend(qkv: Tensor) -> Tensor:
            query, key, value = qkv.view(len(qkv), 3, self.n_heads, -1).unbind(1)
            mixed: Any = varlen_attn(query, key, value, bounds, bounds, longest, longest)
            return mixed.flatten(1)

        return attend


def has_flash(device: torch.device, dtype: torch.dtype, head_width: int) -> bool:
    """Ask torch whether its flash kernel takes such heads: some builds, as for Windows, lack it."""
    if device.type != "cuda" or not torch.backends.cuda.is_flash_attention_available():
        return False
    is_ampere = torch.cuda.get_device_capability(device) >= (8, 0)
    return is_ampere and dtype != torch.float32 and head_width % 8 == 0


def attend_by_length(lengths: list[int], n_heads: int) -> Attention:
    """Make the attention for rows of these lengths, laid end to end."""
    # Neighbours of one length form a rectangle, which needs neither padding nor a mask.
    runs = [(len(list(run)), length) for length, run in groupby(lengths)]

    def attend(qkv: Tensor) -> Tensor:
        mixed = []
        for (count, length), part in zip(runs, qkv.split([c * n for c, n in runs]), strict=True):
            heads = part.view(count, length, 3, n_heads, -1).permute(2, 0, 3, 1, 4)
            out = functional.scaled_dot_product_attention(heads[0], heads[1], heads[2])
            mixed.append(out.transpose(1, 2).reshape(count * length, -1))
        return torch.cat(mixed) if len(mixed) > 1 else mixed[0]

    return attend


def map_halves(
    work: Callable[[Sequence[Passage]], Result], batch: Sequence[Passage]
) -> list[Result]:
    """Work on a large batch's halves side by side, each on half of torch's threads.

    Sleeping threads must be woken for every small operation that they share, and halves share none.
    The cut ignores the number of threads, so results do too.
    """
    ends = np.cumsum([len(passage) for passage in batch])
    if len(batch) < 2 or ends[-1] < _FEWEST_TOKENS:
        return [work(batch)]
    cut = 1 + int(np.abs(ends[:-1] - ends[-1] / 2).argmin())
    halves, n_threads = (batch[:cut], batch[cut:]), torch.get_num_threads()
    if n_threads % 2:
        return list(map(work, halves))
    return list(_start_pair(n_threads, os.getpid()).map(work, halves))


@cache
def _start_pair(n_threads: int, _process: int) -> ThreadPoolExecutor:
    """Start two threads that each use half of `n_threads`. A forked process needs its own."""
    pair, both = ThreadPoolExecutor(2), Barrier(2)

    def limit(_: int) -> None:
        # A thread's first call sets its count to the default, so it must come before ours.
        torch.get_num_threads()
        torch.set_num_threads(n_threads // 2)
        both.wait()

    list(pair.map(limit, range(2)))
    # Those calls also changed the default for threads that start later.
    torch.set_num_threads(n_threads)
    return pair
