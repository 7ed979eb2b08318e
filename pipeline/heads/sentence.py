"""What the heads that read one fixed vector a thread share."""

from abc import abstractmethod
from typing import TypeVar

import numpy as np
from pydantic import Field, PositiveFloat

from ...features.errors import log
from .contract import ArrayHead, HeadOptions, Options
from .folds import Folds
from .inputs import Inputs, average_layers, fit_scaler


class SentenceHead(ArrayHead[Options]):
    """A head over the sentence state: the plain mean of all layers' standardised token means."""

    def fit_sentences(self, inputs: Inputs) -> np.ndarray:
        """Fit the scaler to the training rows, and return their sentence states."""
        center, scale = fit_scaler(inputs.means(self.options.sides))
        self.arrays = {"center": center, "scale": scale}
        return self.sentences(inputs)

    def sentences(self, inputs: Inputs) -> np.ndarray:
        """Return (rows, width)."""
        means = inputs.means(self.options.sides)
        return average_layers(means, self.arrays["center"], self.arrays["scale"])


class KernelOptions(HeadOptions):
    """The kernel is exp(-sharpness * d² / the mean d² between training rows)."""

    sharpness: PositiveFloat = 1
    # Memory grows with its square: a kernel of this many rows takes 1.2 GB.
    max_rows: int = Field(default=10_000, ge=100)


Kernel = TypeVar("Kernel", bound=KernelOptions)


class KernelHead(SentenceHead[Kernel]):
    """log-odds = sum over kept rows i of weights[i] * kernel(sentence state, support[i]) + bias."""

    @abstractmethod
    def solve(self, kernel: np.ndarray, rows: Folds) -> tuple[np.ndarray, float]:
        """Return a weight for each row, and the bias."""

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        if len(inputs) > (most := self.options.max_rows):
            log.warning(
                f"{self.options.kind} learns from {most:,} of this fold's {len(inputs):,} rows. "
                "Raise its max_rows to use more."
            )
            # Evenly spaced within each fold and label, so that a rare label stays in every fold.
            order = np.lexsort((rows.labels, rows.folds))
            chosen = order[np.linspace(0, len(order) - 1, most).astype(int)]
            inputs, rows = inputs.take(chosen), rows.take(chosen)
        # Rounded as they will be stored.
        support = self.fit_sentences(inputs).astype(np.float16).astype(np.float32)
        spread = 2 * support.var(axis=0).sum() or 1
        self.arrays["gamma"] = np.array([self.options.sharpness / spread], np.float32)
        weights, bias = self.solve(self.compare(support, support), rows)
        self.arrays["support"] = support[weights != 0].astype(np.float16)
        self.arrays |= {"weights": weights[weights != 0], "bias": np.array([bias])}

    def compare(self, sentences: np.ndarray, support: np.ndarray) -> np.ndarray:
        """Return the kernel, (sentences, support)."""
        kernel = sentences @ support.T
        kernel -= np.square(sentences).sum(axis=1)[:, None] / 2
        kernel -= np.square(support).sum(axis=1) / 2
        kernel *= 2 * self.arrays["gamma"]
        return np.exp(kernel, out=kernel)

    def logits(self, inputs: Inputs) -> np.ndarray:
        support, sentences = self.arrays["support"].astype(np.float32), self.sentences(inputs)
        blocks = np.array_split(sentences, len(sentences) // 1024 + 1)
        sums = [self.compare(block, support) @ self.arrays["weights"] for block in blocks]
        return np.concatenate(sums) + self.arrays["bias"]


def fit_platt(scores: np.ndarray, rows: Folds) -> tuple[float, float]:
    """Return slope and bias, from scores that were made without each row's own label."""
    from sklearn.linear_model import LogisticRegression

    places, rows = rows.as_hard()
    platt = LogisticRegression(C=100).fit(scores[places, None], rows.labels, rows.weights)
    if (slope := platt.coef_.item()) > 0:
        return slope, np.ravel(platt.intercept_).item()
    # With no signal, left-out scores run against the labels; don't learn from that.
    return 0.0, float(np.log(rows.weights[rows.labels].sum() / rows.weights[~rows.labels].sum()))
