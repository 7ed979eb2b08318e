"""What the heads that are neural networks share: training, prediction and saving."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from copy import deepcopy
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.adamw import adamw

from ....features.chunks import show_progress
from ....features.encoding.devices import pick_device, seeded
from ..contract import Head, HeadOptions
from ..folds import Folds
from ..inputs import Inputs
from .layers import LayerMix

# Small corpora get smaller batches, or a few epochs would be too few steps to learn from.
_MIN_STEPS, _MIN_BATCH = 24, 4
# The learning rate rises over this share of the steps, and then falls linearly to zero.
_WARM_UP = 0.1
_ADAMW_DEFAULTS: Any = dict(beta1=0.9, beta2=0.999, eps=1e-8, amsgrad=False, maximize=False)


class NeuralOptions(HeadOptions):
    """The params of training."""

    hidden: PositiveInt = 128
    dropout: float = Field(default=0.5, ge=0, lt=1)
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-3
    weight_decay: NonNegativeFloat = 0.3
    # At the other weights' rate, layer weights barely move.
    layer_learning_rate: NonNegativeFloat = 3e-2
    features: bool = True
    patience: PositiveInt | None = None
    delta: NonNegativeFloat = 0
    storage: Literal["float32", "float16"] = "float32"


Options = TypeVar("Options", bound=NeuralOptions)


class NeuralHead(Head[Options]):
    """A head whose network maps `batch`'s tensors and the handcrafted features to log-odds."""

    network_type: ClassVar[type[nn.Module]]
    """Takes the options and the `shape`, and has a `standardizer`."""
    network: Any
    shape: tuple[int, ...]
    learns_soft_labels = True
    max_gradient_norm: ClassVar[float | None] = None

    @abstractmethod
    def measure(self, inputs: Inputs) -> tuple[int, ...]:
        """Return the sizes that `build` needs, before the number of features."""

    @abstractmethod
    def batch(self, inputs: Inputs) -> tuple[np.ndarray | Tensor, ...]:
        """Return the network's arguments for some rows, before the features."""

    def build(self, *shape: int) -> nn.Module:
        """Make an untrained network."""
        return self.network_type(self.options, *shape)

    def standardize(self, inputs: Inputs) -> None:
        """Fit the network's scaler to the training rows."""
        self.network.standardizer.fit(*self.batch(inputs))

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        """Train for every epoch or, given patience, until one training fold stops improving."""
        with seeded(seed, pick_device(self.device)):
            if self.options.patience is None:
                deque(self._train(inputs, rows, seed), maxlen=0)
            else:
                self._stop_early(inputs, rows, seed)
        # Rounded now, so that the saved head is the one that was scored.
        for parameter in self.network.parameters():
            parameter.data = parameter.data.to(getattr(torch, self.options.storage)).float()

    def _stop_early(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        training, watched = next(iter(rows))
        watched = watched[~rows.is_extra[watched]]
        checked, targets = inputs.take(watched), rows.targets[watched]
        best, least, n_waited = {}, math.inf, 0
        for _ in self._train(inputs.take(training), rows.take(training), seed):
            logits = self.logits(checked).astype(float)
            loss = np.mean(np.logaddexp(0, logits) - targets * logits)
            if not best or loss < least - self.options.delta:
                best, least, n_waited = deepcopy(self.network.state_dict()), loss, 0
            elif (n_waited := n_waited + 1) == self.options.patience:
                break
        self.network.load_state_dict(best)

    def _train(self, inputs: Inputs, rows: Folds, seed: int) -> Iterator[None]:
        """Train, and yield after each epoch."""
        options, device = self.options, pick_device(self.device)
        if self.start is None:
            self.shape = (*self.measure(inputs), inputs.features.shape[1] * options.features)
            self.network = self.build(*self.shape)
            self.standardize(inputs)
        else:
            self.restore(self.start)
        self.network.to(device)
        size = min(options.batch_size, max(len(inputs) // _MIN_STEPS, _MIN_BATCH))
        shuffler = np.random.default_rng(seed)
        epochs = [self._draw_batches(rows, size, shuffler) for _ in range(options.epochs)]
        n_steps = sum(len(batches) for batches, _ in epochs)
        optimizers = [_start_adamw(*group) for group in self._group_parameters()]
        schedule = (_scale_learning_rate(step, n_steps) for step in range(n_steps))
        targets, shares, weights = (
            torch.tensor(column, dtype=torch.float32, device=device)
            for column in (rows.targets, rows.weights / rows.weights.mean(), epochs[0][1])
        )
        losses: deque[float] = deque(maxlen=100)
        # Starting from the base rate spares rare classes many steps.
        self.network.register_buffer("prior", torch.logit((targets * shares).mean()))
        with (
            show_progress(options.kind, n_steps, "steps") if self.is_slow else nullcontext() as bar
        ):
            for batches, _ in epochs:
                self.network.train()
                for batch, share in zip(batches, schedule, strict=False):
                    loss = functional.binary_cross_entropy_with_logits(
                        self._forward(inputs.take(batch)), targets[batch], weights[batch]
                    )
                    loss.backward()
                    if self.max_gradient_norm:
                        nn.utils.clip_grad_norm_(self.network.parameters(), self.max_gradient_norm)
                    for take_step in optimizers:
                        take_step(share)
                    self.network.zero_grad()
                    if bar is not None:
                        losses.append(loss.item())
                        bar.set_postfix(loss=f"{np.mean(losses):.3f}", refresh=False)
                        bar.update()
                yield

    def _draw_batches(
        self, rows: Folds, size: int, shuffler: np.random.Generator
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Return an epoch's batches, and each row's weight in the loss."""
        order = shuffler.permutation(len(rows.labels))
        batches = np.array_split(order, math.ceil(len(order) / size))
        return batches, rows.weights / rows.weights.mean()

    def count_parameters(self) -> int:
        return sum(parameter.numel() for parameter in self.network.parameters())

    @torch.no_grad()
    def logits(self, inputs: Inputs) -> np.ndarray:
        """Return each row's log-odds of sarcasm."""
        self.network.eval()
        batches = np.array_split(np.arange(len(inputs)), math.ceil(len(inputs) / 64))
        return torch.cat([self._forward(inputs.take(batch)) for batch in batches]).cpu().numpy()

    def dump(self) -> dict[str, np.ndarray]:
        """Return the network's sizes and weights."""
        weights = {name: array.cpu().numpy() for name, array in self.network.state_dict().items()}
        for name, _ in self.network.named_parameters():
            weights[name] = weights[name].astype(self.options.storage)
        return {"shape": np.array(self.shape), **weights}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Rebuild the network. On the meta device, sizes that a file made up allocate nothing."""
        self.shape = tuple(arrays["shape"].tolist())
        with torch.device("meta"):
            self.network = self.build(*self.shape)
            self.network.register_buffer("prior", torch.zeros(()))
        weights = {n: torch.tensor(array).float() for n, array in arrays.items() if n != "shape"}
        self.network.load_state_dict(weights, assign=True)
        self.network.to(pick_device(self.device))

    def _forward(self, inputs: Inputs) -> Tensor:
        return self._classify(self.batch(inputs), inputs)

    def _classify(self, batch: tuple[np.ndarray | Tensor, ...], inputs: Inputs) -> Tensor:
        prior = self.network.get_buffer("prior")
        arrays = (*batch, inputs.features[:, : self.shape[-1]])
        return self.network(*(torch.as_tensor(a, device=prior.device) for a in arrays)) + prior

    def _group_parameters(self) -> list[tuple[Iterable[Tensor], float, float]]:
        """Give each group of parameters with its learning rate and its weight decay."""
        options = self.options
        mixes = [m.logits for m in self.network.modules() if isinstance(m, LayerMix)]
        others = [p for p in self.network.parameters() if not any(p is mix for mix in mixes)]
        return [
            (others, options.learning_rate, options.weight_decay),
            (mixes, options.layer_learning_rate, 0),
        ]


def _start_adamw(group: Iterable[Tensor], rate: float, decay: float) -> Callable[[float], None]:
    """Return a function that takes one step, at a share of the rate.

    This is torch's AdamW as a function. Its class imports torch's whole compiler, which takes as
    long as training a head on a small corpus.
    """
    parameters = list(group)
    means, squares = ([torch.zeros_like(each) for each in parameters] for _ in range(2))
    counts = [each.new_zeros(()) for each in parameters]

    @torch.no_grad()
    def take_step(share: float) -> None:
        gradients: Any = [each.grad for each in parameters]
        state = parameters, gradients, means, squares, [], counts
        adamw(*state, lr=rate * share, weight_decay=decay, fused=True, **_ADAMW_DEFAULTS)

    return take_step


def _scale_learning_rate(step: int, n_steps: int) -> float:
    rise = (step + 1) / (_WARM_UP * n_steps)
    fall = (1 - step / n_steps) / (1 - _WARM_UP)
    return min(rise, fall, 1)
