"""A Gaussian process classifier on the sentence state, by the Laplace approximation."""

import numpy as np
from pydantic import PositiveFloat
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from ...features.errors import DeadpanError
from ..folds import Folds
from ..inputs import Inputs
from ..kernels import KernelHead, KernelOptions

_MAX_STEPS, _TOLERANCE = 50, 1e-3


class Options(KernelOptions):
    """`variance` is the prior's, in squared log-odds."""

    variance: PositiveFloat = 10


class GaussianProcessHead(KernelHead[Options]):
    """Gives the latent function's posterior mode.

    scikit-learn's classifier takes no row weights, and factorises the kernel at every step.
    """

    options_type = Options

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        """Take Newton steps, as in algorithm 3.1 of Rasmussen and Williams."""
        support, variance = self.fit_support(inputs), self.options.variance
        kernel = self.compare(support, support).astype(float)
        kernel *= variance
        prior = np.log(rows.weights[rows.labels].sum() / rows.weights[~rows.labels].sum())
        latent = weights = np.zeros(len(support))
        for _ in range(_MAX_STEPS):
            chances = expit(latent + prior)
            curvature = rows.weights * chances * (1 - chances)
            target = curvature * latent + rows.weights * (rows.labels - chances)
            weights = _solve(kernel, np.sqrt(curvature), target)
            latent, before = kernel @ weights, latent
            if np.abs(latent - before).max() < _TOLERANCE:
                self.keep(support, variance * weights, prior)
                return
        raise DeadpanError(f"gaussian_process did not converge with variance {variance}. Lower it.")


def _solve(kernel: np.ndarray, root: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Solve (I + root² kernel) x = target, through a system that is well conditioned."""

    def apply(vector: np.ndarray) -> np.ndarray:
        return vector + root * (kernel @ (root * vector))

    system = LinearOperator(kernel.shape, apply, dtype=float)  # pyright: ignore[reportCallIssue]
    return target - root * cg(system, root * (kernel @ target), rtol=1e-7)[0]


HEAD = GaussianProcessHead
