"""A support vector machine on the sentence state."""

import numpy as np
from pydantic import PositiveFloat

from ..folds import Folds
from ..sentence import KernelHead, KernelOptions, fit_platt


class Options(KernelOptions):
    """`penalty` is 1 / C."""

    penalty: PositiveFloat = 1


class SVMHead(KernelHead[Options]):
    """Margins become log-odds by Platt scaling across the training part's own folds."""

    options_type = Options

    def solve(self, kernel: np.ndarray, rows: Folds) -> tuple[np.ndarray, float]:
        margins = np.zeros(len(kernel))
        for training, held_out in rows:
            weights, bias = self._separate(kernel, rows, training)
            margins[held_out] = kernel[held_out] @ weights + bias
        slope, shift = fit_platt(margins[~rows.is_extra], rows.own())
        weights, bias = self._separate(kernel, rows, np.arange(len(kernel)))
        return slope * weights, slope * bias + shift

    def _separate(
        self, kernel: np.ndarray, rows: Folds, training: np.ndarray
    ) -> tuple[np.ndarray, float]:
        from sklearn.svm import SVC

        svm = SVC(C=1 / self.options.penalty, kernel="precomputed")
        svm.fit(kernel[np.ix_(training, training)], rows.labels[training], rows.weights[training])
        weights = np.zeros(len(kernel))
        weights[training[svm.support_]] = np.ravel(np.asarray(svm.dual_coef_))
        return weights, svm.intercept_.item()


HEAD = SVMHead
