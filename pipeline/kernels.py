"""What the heads that compare a thread with training threads share."""

from typing import Generic, TypeVar

import numpy as np
from pydantic import PositiveFloat

from ..features.errors import DeadpanError
from .head import HeadOptions
from .inputs import Inputs
from .sentence import SentenceHead

# Memory grows with the square of the rows: a kernel of this many takes 1.8 GB.
_MAX_ROWS = 15_000


class KernelOptions(HeadOptions):
    """The kernel is exp(-sharpness * d² / the mean d² between training rows)."""

    sharpness: PositiveFloat = 1


Options = TypeVar("Options", bound=KernelOptions)


class KernelHead(SentenceHead[Options], Generic[Options]):
    """log-odds = sum over kept rows i of weights[i] * kernel(sentence state, support[i]) + bias."""

    def fit_support(self, inputs: Inputs) -> np.ndarray:
        """Fit the scaler and the kernel's width, and return the sentence states as stored."""
        if len(inputs) > _MAX_ROWS:
            raise DeadpanError(
                f"{self.options.kind} compares all pairs of rows, and takes at most {_MAX_ROWS:,} "
                f"a fold, not {len(inputs):,}.\nUse layer_weights or ridge on a corpus this large."
            )
        support = self.fit_sentences(inputs).astype(np.float16).astype(np.float32)
        spread = 2 * support.var(axis=0).sum() or 1
        self.arrays["gamma"] = np.array([self.options.sharpness / spread], np.float32)
        return support

    def compare(self, sentences: np.ndarray, support: np.ndarray) -> np.ndarray:
        """Return the kernel, (sentences, support)."""
        kernel = sentences @ support.T
        kernel -= np.square(sentences).sum(axis=1)[:, None] / 2
        kernel -= np.square(support).sum(axis=1) / 2
        kernel *= 2 * self.arrays["gamma"]
        return np.exp(kernel, out=kernel)

    def keep(self, support: np.ndarray, weights: np.ndarray, bias: float) -> None:
        """Store the fitted model."""
        self.arrays["support"] = support.astype(np.float16)
        self.arrays |= {"weights": weights.astype(float), "bias": np.array([bias])}

    def logits(self, inputs: Inputs) -> np.ndarray:
        support, sentences = self.arrays["support"].astype(np.float32), self.sentences(inputs)
        blocks = np.array_split(sentences, len(sentences) // 1024 + 1)
        sums = [self.compare(block, support) @ self.arrays["weights"] for block in blocks]
        return np.concatenate(sums) + self.arrays["bias"]
