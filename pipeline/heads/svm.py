"""A support vector machine on the sentence state."""

import numpy as np
from pydantic import PositiveFloat

from ..calibration import fit_platt
from ..folds import Folds
from ..inputs import Inputs
from ..kernels import KernelHead, KernelOptions


class Options(KernelOptions):
    """`penalty` is 1 / C."""

    penalty: PositiveFloat = 1


class SVMHead(KernelHead[Options]):
    """Margins become log-odds by Platt scaling across the training part's own folds."""

    options_type = Options

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        support = self.fit_support(inputs)
        kernel, margins = self.compare(support, support), np.zeros(len(support))
        for training, held_out in rows:
            kept, weights, bias = self._solve(kernel, rows, training)
            margins[held_out] = kernel[np.ix_(held_out, kept)] @ weights + bias
        slope, shift = fit_platt(margins[~rows.is_extra], rows.own())
        kept, weights, bias = self._solve(kernel, rows, np.arange(len(support)))
        self.keep(support[kept], slope * weights, slope * bias + shift)

    def _solve(
        self, kernel: np.ndarray, rows: Folds, training: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        from sklearn.svm import SVC

        svm = SVC(C=1 / self.options.penalty, kernel="precomputed")
        svm.fit(kernel[np.ix_(training, training)], rows.labels[training], rows.weights[training])
        return training[svm.support_], np.ravel(np.asarray(svm.dual_coef_)), svm.intercept_.item()


HEAD = SVMHead
