"""A Gaussian process classifier on the sentence state, by the Laplace approximation."""

import numpy as np
from pydantic import PositiveFloat
from scipy.sparse.linalg import LinearOperator, cg
from scipy.special import expit

from ....features.errors import DeadpanError
from ..folds import Folds
from ..sentence import KernelHead, KernelOptions

_MAX_STEPS, _TOLERANCE = 50, 1e-3


class Options(KernelOptions):
    """`variance` is the prior's, in squared log-odds."""

    variance: PositiveFloat = 10


class GaussianProcessHead(KernelHead[Options]):
    """Gives the latent function's posterior mode.

    scikit-learn's classifier takes no row weights, and factorises the kernel at every step.
    """

    options_type = Options
    learns_soft_labels = True

    def solve(self, kernel: np.ndarray, rows: Folds) -> tuple[np.ndarray, float]:
        """Take Newton steps, as in algorithm 3.1 of Rasmussen and Williams."""
        kernel, variance = kernel.astype(float), self.options.variance
        kernel *= variance
        prior = np.log((rows.weights @ rows.targets) / (rows.weights @ (1 - rows.targets)))
        latent = np.zeros(len(kernel))
        for _ in range(_MAX_STEPS):
            chances = expit(latent + prior)
            curvature = rows.weights * chances * (1 - chances)
            target = curvature * latent + rows.weights * (rows.targets - chances)
            weights = _solve(kernel, np.sqrt(curvature), target)
            latent, before = kernel @ weights, latent
            if np.abs(latent - before).max() < _TOLERANCE:
                return variance * weights, float(prior)
        raise DeadpanError(f"gaussian_process did not converge with variance {variance}. Lower it.")


def _solve(kernel: np.ndarray, root: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Solve (I + root² kernel) x = target, through a system that is well conditioned."""

    def apply(vector: np.ndarray) -> np.ndarray:
        return vector + root * (kernel @ (root * vector))

    system = LinearOperator(kernel.shape, apply, dtype=float)  # pyright: ignore[reportCallIssue]
    return target - root * cg(system, root * (kernel @ target), rtol=1e-7)[0]


HEAD = GaussianProcessHead
