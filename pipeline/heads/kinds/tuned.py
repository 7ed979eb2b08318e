"""A trainable copy of the encoder's next layers, on one layer's cached token states."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from ....features.encoding.checkpoint import locate
from ....features.encoding.devices import (
    pick_device,
    pick_training_precision,
    reuse_freed_memory,
    seeded,
)
from ....features.encoding.forward.onednn import has_onednn, limit_kernel_cache
from ....features.encoding.forward.packed import Block, attend_by_length
from ....features.encoding.forward.weights import load_blocks, load_tunable_config
from ....features.encoding.state_set import StateSet
from ....features.errors import DeadpanError
from ...shipped import SHIPPED
from ..contract import SCORED_TOKENS
from ..folds import Folds
from ..inputs import Inputs
from ..nn.frozen_int8 import FrozenInt8
from ..nn.neural import NeuralHead
from ..nn.tokens import AttentionNetwork, MeanNetwork, SidesNetwork, average_spans, sample_rows
from ..nn.tuning import (
    BlockChange,
    LinearChange,
    average_weights,
    check_start,
    load_start,
    shrink_changes,
)
from . import bilstm, nextvlad

_POOLINGS = {
    "mean": MeanNetwork,
    "sides": SidesNetwork,
    "attention": AttentionNetwork,
    "bilstm": bilstm.Network,
    "nextvlad": nextvlad.Network,
}
_SCALER_ROWS, _TOKENS_AT_ONCE = 96, 1536
# Every fold's model starts from the same pretrained layers.
_share_blocks = lru_cache(maxsize=1)(load_blocks)


class Options(nextvlad.Options):
    """`depth` layers after `layer` are tuned: in full, or through adapters of a `rank`."""

    depth: PositiveInt = 3
    rank: PositiveInt | None = 8
    pooling: Literal["mean", "sides", "attention", "bilstm", "nextvlad"] = "mean"
    merge: Literal["average", "factors", "refit", "none"] = "average"
    precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    predicts_in_int8: bool = False
    tuning_rate: PositiveFloat | None = None
    learning_rate: PositiveFloat = 5e-4
    weight_decay: NonNegativeFloat = 0.01
    epochs: PositiveInt = 2
    start: str | None = None
    shared_epochs: NonNegativeInt = 0
    shared_weight: NonNegativeFloat = 1
    retain: float = Field(default=1, gt=0, le=1)
    batch_size: PositiveInt = 16
    storage: Literal["float32", "float16"] = "float16"
    passage: tuple[str, ...] = ()
    """The sides that the layers read together, which the state set decides."""

    @property
    def n_own_layers(self) -> int:
        return self.depth

    @property
    def units(self) -> int | None:
        """The BiLSTM's size, by the name that the kind `bilstm` gives it."""
        return self.bilstm

    @property
    def shared_start(self) -> Self | None:
        update = {"epochs": self.shared_epochs, "patience": None, "retain": 1}
        return self.model_copy(update=update) if self.shared_epochs else None

    def bind(self, state_set: StateSet) -> Self:
        """Default to pooling the response, and to a rate that suits the way of tuning."""
        if len(state_set.passages) > 1:
            raise DeadpanError(
                f'tuned layers read one passage, but the {state_set.view} view of "{self.states}" '
                "has two. Use the joint or the response view."
            )
        if self.pooling == "bilstm" and not self.bilstm:
            raise DeadpanError("the pooling bilstm needs a number of units. Add bilstm: 128.")
        if self.predicts_in_int8 and not self.rank:
            raise DeadpanError("predicts_in_int8 is for adapters. Remove it, or give a rank.")
        rate = self.tuning_rate or (1e-3 if self.rank else 5e-5)
        update = {"passage": state_set.sides, "tuning_rate": rate}
        bound = super().bind(state_set).model_copy(update=update)
        if self.start is None:
            return bound
        if not self.rank:
            raise DeadpanError("start gives adapters, so rank can't be null. Remove one of them.")
        # A bare name moves on to newer detectors, so the numbered one is recorded.
        numbered = SHIPPED[self.start].name if self.start in SHIPPED else self.start
        return bound.model_copy(update={"start": numbered})

    def check_trainable(self, state_set: StateSet, device: str) -> None:
        assert self.layer is not None
        if self.start:
            check_start(self.start, self.model_dump(mode="json") | {"encoder": state_set.encoder})
        self.pick_precision(pick_device(device))
        checkpoint = locate(state_set.encoder, state_set.revision, weights=False)
        load_tunable_config(checkpoint, self.layer + self.depth)

    def pick_precision(self, device: torch.device) -> str:
        """Name the precision to train in."""
        has_int8 = bool(self.rank) and has_onednn(device)
        if self.precision == "int8" and not has_int8:
            raise DeadpanError(
                "a tuned head trains in int8 only with adapters, on an x86 CPU.\n"
                "Set its precision to auto."
            )
        return pick_training_precision(self.precision, device, has_int8=has_int8)


class Network(nn.Module):
    """The changes to the layers, and the pooling after them."""

    def __init__(
        self, options: Options, width: int, inner: int, rank: int, n_features: int
    ) -> None:
        super().__init__()
        self.changes = nn.ModuleList(
            BlockChange(width, inner, rank, for_int8=options.predicts_in_int8)
            for _ in range(options.depth)
        )
        self.top: Any = _POOLINGS[options.pooling](options, width, n_features)

    def forward(self, tokens: Tensor, lengths: Tensor, features: Tensor) -> Tensor:
        """The last layer's (tokens, width), (rows,), (rows, features) -> log-odds (rows,)."""
        return self.top(tokens, lengths, features)


class TunedHead(NeuralHead[Options]):
    """Folds' models run in the training precision; the one that they become runs in float32.

    With `predicts_in_int8`, that one runs in int8 wherever the frozen layers below it did.
    """

    options_type = Options
    is_slow, max_gradient_norm = True, 5.0
    _is_fold_model = False
    _changed: tuple[list[Block], int] | None = None

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        self._is_fold_model = True
        limit_kernel_cache()
        reuse_freed_memory()
        if self.start is not None:
            shares = np.where(rows.folds < 0, self.options.shared_weight, 1)
            rows = replace(rows, weights=rows.weights * shares)
        elif self.options.start:
            with seeded(0):
                self.start = load_start(self.options.start, self.options.depth)
        super().fit(inputs, rows, seed)
        for module in self.network.modules():
            if isinstance(module, LinearChange):
                module.finish()
        shrink_changes(self.network.changes, self.options.retain)

    @classmethod
    def join(cls, models: Sequence[Self], refit: Callable[[], Self]) -> list[Self]:
        """Make one model of the folds', so that a post takes one pass."""
        first = models[0]
        if first.options.merge == "none":
            return [first._settle(model.dump()) for model in models]
        if first.options.merge == "refit":
            arrays = refit().dump()
        else:
            width, inner, rank, n_features = first.shape
            is_exact = first.options.merge == "average"
            average = average_weights([model.network for model in models], is_exact=is_exact)
            arrays = {name: weights.cpu().numpy() for name, weights in average.items()}
            rank *= len(models) if is_exact else 1
            arrays["shape"] = np.array([width, inner, rank, n_features])
        return [first._settle(arrays)]

    def _settle(self, arrays: dict[str, np.ndarray]) -> Self:
        """Make a model for prediction, rounded as it will be stored."""
        settled = type(self)(self.options, self.device)
        settled.restore(arrays)
        settled.restore(settled.dump())
        return settled

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().restore(arrays)
        self._changed = None

    def measure(self, inputs: Inputs) -> tuple[int, ...]:
        expand: Any = self._load_layers(inputs)[0][0].expand
        return expand.in_features, expand.out_features, self.options.rank or 0

    def build(self, *shape: int) -> Network:
        # Weights can be averaged only if all started alike.
        with seeded(0):
            return Network(self.options, *shape)

    def standardize(self, inputs: Inputs) -> None:
        self.network.to(pick_device(self.device))
        sample = sample_rows(inputs, _SCALER_ROWS)
        with torch.no_grad():
            states, counts = self.batch(sample)
            if self.options.pooling == "sides":
                states = average_spans(states, torch.as_tensor(counts, device=states.device))
            self.network.top.standardizer.fit(states.cpu().numpy())

    def batch(self, inputs: Inputs) -> tuple[Tensor, np.ndarray]:
        """Run the layers; return the last one's states of the pooled sides, and their counts."""
        options = self.options
        assert options.layer is not None
        blocks, n_heads = self._change_layers(inputs)
        counts = np.column_stack([inputs.lengths([side]) for side in options.passage])
        tokens = torch.from_numpy(inputs.stream_tokens(options.layer, options.passage))
        states = tokens.to(pick_device(self.device), self._pick_dtype())
        attend = attend_by_length(counts.sum(axis=1).tolist(), n_heads)
        for block in blocks:
            # On a CPU, attention in bfloat16 compiles a kernel for every length that it meets.
            states = block(states, lambda qkv: attend(qkv.float()).to(qkv.dtype))
        is_pooled = [side in options.sides for side in options.passage]
        tokens = states[np.repeat(np.tile(is_pooled, len(inputs)), counts.ravel())].float()
        counts = counts[:, is_pooled]
        return tokens, counts if options.pooling == "sides" else counts.sum(axis=1)

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.predict_in_full(inputs)[0]

    @torch.no_grad()
    def predict_in_full(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Run rows of like length together; a row's vector is the last layer's token mean."""
        self.network.eval()
        lengths = inputs.lengths(self.options.passage)
        logits = np.zeros(len(inputs), np.float32)
        vectors = np.zeros((len(inputs), self.shape[0]), np.float32)
        is_mean = self.options.pooling == "mean"
        scores = np.zeros((len(inputs), SCORED_TOKENS * is_mean), np.float32)
        order = np.argsort(lengths, kind="stable")
        cuts = np.flatnonzero(np.diff(lengths[order].cumsum() // _TOKENS_AT_ONCE)) + 1
        for batch in np.split(order, cuts):
            rows = inputs.take(batch)
            tokens, counts = self.batch(rows)
            logits[batch] = self._classify((tokens, counts), rows).cpu().numpy()
            counts = counts.reshape(len(batch), -1).sum(axis=1)
            sums = np.add.reduceat(tokens.cpu().numpy(), counts.cumsum() - counts)
            vectors[batch] = sums / counts[:, None]
            if is_mean:
                each = self.network.top.score_tokens(tokens).cpu().split(counts.tolist())
                for row, own in zip(batch, each, strict=True):
                    scores[row, : len(own)] = own[:SCORED_TOKENS]
        return logits, vectors, scores

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_changed": None}

    def _draw_batches(self, rows: Folds, size: int, shuffler: np.random.Generator) -> Any:
        """Visit each row as often as its weight says, so that a light row costs little time."""
        order = shuffler.permutation(len(rows.labels))
        visits = np.diff(np.floor(rows.weights[order].cumsum() + 0.5), prepend=0).astype(int)
        order = shuffler.permutation(np.repeat(order, visits))
        return np.array_split(order, -(-len(order) // size)), np.ones(len(rows.labels))

    def _group_parameters(self) -> list[tuple[Iterable[Tensor], float, float]]:
        options, network = self.options, self.network
        assert options.tuning_rate is not None
        return [
            (network.changes.parameters(), options.tuning_rate, options.weight_decay),
            (network.top.parameters(), options.learning_rate, options.weight_decay),
        ]

    def _pick_precision(self) -> str:
        device = pick_device(self.device)
        return self.options.pick_precision(device) if self._is_fold_model else "float32"

    def _pick_dtype(self) -> torch.dtype:
        return torch.bfloat16 if self._pick_precision() == "bfloat16" else torch.float32

    def _load_layers(self, inputs: Inputs) -> tuple[list[Block], int]:
        assert self.options.layer is not None
        layers = range(self.options.layer, self.options.layer + self.options.depth)
        about, load = inputs.states.about, _share_blocks if self._is_fold_model else load_blocks
        how = self._pick_dtype(), pick_device(self.device)
        return load(about["encoder"], about["revision"], layers, *how)

    def _change_layers(self, inputs: Inputs) -> tuple[list[Block], int]:
        if self._changed:
            return self._changed
        blocks, n_heads = self._load_layers(inputs)
        changes: Any = self.network.changes
        if self._pick_precision() == "int8":
            blocks = [block.convert(FrozenInt8) for block in blocks]
        if self._is_fold_model:
            self._changed = [c.attach(b) for c, b in zip(changes, blocks, strict=True)], n_heads
        else:
            # A layer at a time, so that its pretrained weights are freed.
            in_int8 = inputs.states.about["precision"] == "int8" and has_onednn(
                pick_device(self.device)
            )
            self._changed = [c.merge_into(blocks.pop(0), in_int8=in_int8) for c in changes], n_heads
        return self._changed


HEAD = TunedHead
