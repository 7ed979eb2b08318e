"""A linear correction to a detector's log-odds, learned from labels or grades.

    log-odds = slope * the detector's + bias + weights . standardised vector

The prior is centred on the detector as it is: slope 1, bias 0, weights 0. How far the weights may
stray is chosen by Laplace's approximation to the evidence (Rasmussen and Williams, section 3.4),
so labels that hold nothing new change the ranking little. Cross-validation then decides how much of
the correction a detector takes.
"""

from typing import NamedTuple

import numpy as np

from ..heads.folds import Folds
from ..heads.inputs import fit_scaler
from ..metrics.odds import expit, to_logits
from ..metrics.scores import macro_f1
from .thresholds import choose_threshold, decide

_SLOPE_SPREAD, _BIAS_SPREAD = 0.3, 1.5
# The prior spread of the weights' share of the log-odds. None is 0: grades scatter so little that
# the evidence would choose it even where they teach much. Cross-validation can still refuse them.
_FREEDOMS = (1, 1.5, 2, 3, 4)
# A slope near zero or below it would throw away what the detector knows.
_LEAST_SLOPE = 0.1
# The most labels that one grade may count as.
_MOST_WORTH = 3
# The shares of the weights that are tried, in turn. At 0 only the probabilities are recalibrated.
_STRENGTHS = (1, 0.5, 0)
# Scores on a hundred posts are noisier than this, and a stricter test refuses many real gains.
AUC_TOLERANCE, F1_TOLERANCE = 0.01, 0.03


class Correction(NamedTuple):
    """`weights` apply to vectors as they come, since standardising is folded into them."""

    slope: float
    bias: float
    weights: np.ndarray

    def apply(self, logits: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """Return the corrected log-odds."""
        return self.slope * logits + self.bias + vectors @ self.weights

    def mix(self, other: "Correction", share: float) -> "Correction":
        """Go `share` of the way towards another correction."""
        return Correction(
            self.slope + share * (other.slope - self.slope),
            self.bias + share * (other.bias - self.bias),
            self.weights + share * (other.weights - self.weights),
        )


def fit_calibration(logits: np.ndarray, targets: np.ndarray, width: int) -> Correction:
    """Fit the slope and the bias alone, which leaves the ranking as it is."""
    mode, _ = _find_mode(logits, np.zeros((len(logits), 0)), targets)
    return _assemble(mode, np.zeros(width), np.zeros(width))


def fit_correction(logits: np.ndarray, vectors: np.ndarray, targets: np.ndarray) -> Correction:
    """Fit to the detector's log-odds (rows,), its vectors (rows, width) and targets from 0 to 1."""
    center, scale = fit_scaler(vectors)
    scale = scale / vectors.shape[1] ** 0.5
    table = (vectors - center) * scale
    axes = _find_axes(table)
    components = (table @ axes).astype(float)
    fits = {f: _find_mode(logits, f * components, targets) for f in _FREEDOMS}
    freedom = max(fits, key=lambda f: fits[f][1])
    mode = fits[freedom][0]
    return _assemble(mode, freedom * (axes @ mode[2:]) * scale, center)


def measure_log_loss(logits: np.ndarray, targets: np.ndarray) -> float:
    """Return the mean cross-entropy of log-odds against targets from 0 to 1."""
    return float((np.logaddexp(0, logits) - targets * logits).mean())


def _assemble(mode: np.ndarray, weights: np.ndarray, center: np.ndarray) -> Correction:
    slope = max(1 + _SLOPE_SPREAD * float(mode[0]), _LEAST_SLOPE)
    return Correction(slope, float(_BIAS_SPREAD * mode[1] - center @ weights), weights)


def _find_axes(table: np.ndarray) -> np.ndarray:
    """Return the principal axes, (width, rank), from the smaller of the two Gram matrices."""
    from scipy.linalg import eigh

    is_wide = len(table) < table.shape[1]
    variances, axes = eigh(table @ table.T if is_wide else table.T @ table, driver="evd")
    is_kept = variances > 1e-5 * variances[-1]
    axes, lengths = axes[:, is_kept], np.sqrt(variances[is_kept])
    return table.T @ (axes / lengths) if is_wide else axes


def _find_mode(
    logits: np.ndarray, components: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return the mode of (slope, bias, weights) in prior spreads, and the log evidence.

    Principal components are orthogonal, so the Hessian is nearly diagonal. Its diagonal serves to
    precondition the search and to give the determinant, and time grows linearly with the rows.
    """
    from scipy.optimize import minimize

    own = [_SLOPE_SPREAD * logits, np.full(len(logits), _BIAS_SPREAD)]
    table, worth = np.column_stack([*own, components]), _count_as_labels(targets)

    def find_hessian(chances: np.ndarray) -> np.ndarray:
        return 1 + worth * np.einsum("r,rc,rc->c", chances * (1 - chances), table, table)

    units = find_hessian(np.full(len(logits), 0.5)) ** -0.5

    def measure(point: np.ndarray) -> tuple[float, np.ndarray]:
        mode = point * units
        corrected = logits + table @ mode
        loss = worth * len(logits) * measure_log_loss(corrected, targets) + mode @ mode / 2
        return float(loss), (worth * (expit(corrected) - targets) @ table + mode) * units

    best = minimize(measure, np.zeros(len(units)), jac=True, method="L-BFGS-B", tol=1e-7)
    mode = best.x * units
    return mode, float(-best.fun - np.log(find_hessian(expit(logits + table @ mode))).sum() / 2)


def _count_as_labels(targets: np.ndarray) -> float:
    """Grades scatter less than labels of 0 and 1, so each says more: a quasi-likelihood."""
    share, variance = float(targets.mean()), float(targets.var())
    return float(np.clip(share * (1 - share) / max(variance, 1e-9), 1, _MOST_WORTH))


class Trial(NamedTuple):
    """A correction fitted to all rows, with its out-of-fold log-odds and decisions."""

    strength: float
    correction: Correction
    threshold: float
    logits: np.ndarray
    decisions: np.ndarray
    helps: bool


def try_correcting(
    logits: np.ndarray, vectors: np.ndarray, folds: Folds, threshold: float
) -> Trial:
    """Find the strongest correction that lowers the log loss and keeps the ROC AUC and macro-F1.

    If there is none, the whole correction is returned, as one that doesn't help.
    """
    from sklearn.metrics import roc_auc_score

    labels, targets, cut = folds.labels, folds.targets, float(to_logits(np.array(threshold)))

    def fit(rows: np.ndarray | slice) -> tuple[Correction, Correction]:
        calibration = fit_calibration(logits[rows], targets[rows], vectors.shape[1])
        return calibration, fit_correction(logits[rows], vectors[rows], targets[rows])

    fitted = [(*fit(training), held_out) for training, held_out in folds]
    calibration, whole = fit(slice(None))

    least_auc = roc_auc_score(labels, logits) - AUC_TOLERANCE

    def attempt(strength: float) -> Trial:
        crossed, cuts = np.empty(len(labels)), np.empty(len(labels))
        for weak, strong, rows in fitted:
            crossed[rows] = weak.mix(strong, strength).apply(logits[rows], vectors[rows])
            cuts[rows] = weak.slope * cut + weak.bias
        # The old threshold, recalibrated, stays unless one chosen on these rows decides better.
        decisions, chosen = (
            crossed >= cuts,
            float(expit(calibration.slope * cut + calibration.bias)),
        )
        anew = decide(folds, expit(crossed))
        if macro_f1(labels, anew) > macro_f1(labels, decisions):
            decisions, chosen = anew, choose_threshold(labels, expit(crossed))
        helps = (
            measure_log_loss(crossed, targets) < measure_log_loss(logits, targets)
            and (not strength or roc_auc_score(labels, crossed) >= least_auc)
            and macro_f1(labels, decisions) >= macro_f1(labels, logits >= cut) - F1_TOLERANCE
        )
        correction = calibration.mix(whole, strength)
        return Trial(strength, correction, chosen, crossed, decisions, bool(helps))

    return next((t for t in map(attempt, _STRENGTHS) if t.helps), None) or attempt(1)
