"""A linear correction to a detector's log-odds, learned from labels or grades.

    log-odds = slope * the detector's + bias + weights . standardised vector

The prior is centred on the detector as it is: slope 1, bias 0, weights 0. How far the weights may
stray is chosen by Laplace's approximation to the evidence (Rasmussen and Williams, section 3.4).
The vectors may also hold nothing new, and then any weights only add noise. So the correction is
averaged with a mere recalibration, each by its posterior probability from even odds.
"""

from typing import NamedTuple

import numpy as np

from ..heads.folds import Folds
from ..heads.inputs import fit_scaler
from ..metrics.measures import macro_f1
from ..metrics.odds import expit, to_logits
from .thresholds import choose_threshold, decide

_SLOPE_SPREAD, _BIAS_SPREAD = 0.3, 1.5
# The prior spread of the weights' share of the log-odds, if the vectors hold something new.
_FREEDOMS = (1, 1.5, 2, 3, 4)
# A slope near zero or below it would throw away what the detector knows.
_LEAST_SLOPE = 0.1
# The most labels that one grade may count as.
_MOST_WORTH = 3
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


class Fit(NamedTuple):
    """What some rows teach."""

    correction: Correction
    calibration: Correction
    """A slope and a bias alone, which leave the ranking as it is."""
    strength: float
    """The probability that the vectors hold something new, by which the weights are shrunk."""

    def halve(self) -> "Fit":
        """Go halfway back to the calibration."""
        (slope, bias, weights), plain = self.correction, self.calibration
        half = Correction((slope + plain.slope) / 2, (bias + plain.bias) / 2, weights / 2)
        return Fit(half, plain, self.strength / 2)


def fit_correction(logits: np.ndarray, vectors: np.ndarray, targets: np.ndarray) -> Fit:
    """Fit to the detector's log-odds (rows,), its vectors (rows, width) and targets from 0 to 1."""
    center, scale = fit_scaler(vectors)
    scale = scale / vectors.shape[1] ** 0.5
    table = (vectors - center) * scale
    axes = _find_axes(table)
    components = (table @ axes).astype(float)
    none = components[:, :0]
    plain, _ = _find_mode(logits, none, targets)
    freedom, mode, evidence = _choose_freedom(logits, components, targets)
    # Grades scatter so little that their evidence denies gains that are real, so labels testify.
    labels = (targets > 0.5).astype(float)
    if (labels != targets).any():
        *_, evidence = _choose_freedom(logits, components, labels)
    strength = float(expit(np.array(evidence - _find_mode(logits, none, labels)[1])))
    weights = strength * freedom * (axes @ mode[2:]) * scale
    return Fit(
        _assemble(strength * mode[:2] + (1 - strength) * plain, weights, center),
        _assemble(plain, np.zeros_like(weights), center),
        strength,
    )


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


def _choose_freedom(
    logits: np.ndarray, components: np.ndarray, targets: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """Return the freedom with the most evidence, its mode, and its log evidence."""
    fits = [(f, *_find_mode(logits, f * components, targets)) for f in _FREEDOMS]
    return max(fits, key=lambda fit: fit[2])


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
    ranking: np.ndarray
    """Those log-odds without each fold's own slope and bias, which would blur their order."""
    decisions: np.ndarray
    helps: bool


def try_correcting(
    logits: np.ndarray, vectors: np.ndarray, folds: Folds, threshold: float
) -> Trial:
    """Fit a correction. It helps if it lowers the log loss, and keeps the ROC AUC and macro-F1."""
    parts = [training for training, _ in folds] + [slice(None)]
    fits = [fit_correction(logits[rows], vectors[rows], folds.targets[rows]) for rows in parts]
    trial = _judge(fits, logits, vectors, folds, threshold)
    if trial.helps or (folds.targets == folds.labels).all():
        return trial
    # A grade counts as several labels, so weights that rank better may still overshoot.
    return _judge([fit.halve() for fit in fits], logits, vectors, folds, threshold)


def _judge(
    fits: list[Fit], logits: np.ndarray, vectors: np.ndarray, folds: Folds, threshold: float
) -> Trial:
    """Score each fold's fit on the rows that it held out. The last fit is to all rows."""
    from sklearn.metrics import roc_auc_score

    labels, targets, cut = folds.labels, folds.targets, float(to_logits(np.array(threshold)))
    crossed, ranking, cuts = np.empty((3, len(labels)))
    center = vectors.mean(axis=0)
    for (found, calibration, _), (_, rows) in zip(fits[:-1], folds, strict=True):
        crossed[rows] = found.apply(logits[rows], vectors[rows])
        ranking[rows] = logits[rows] + (vectors[rows] - center) @ found.weights / found.slope
        cuts[rows] = calibration.slope * cut + calibration.bias
    correction, calibration, strength = fits[-1]
    # The old threshold, recalibrated, stays unless one chosen on these rows decides better.
    decisions, chosen = crossed >= cuts, float(expit(calibration.slope * cut + calibration.bias))
    anew = decide(folds, expit(crossed))
    if macro_f1(labels, anew) > macro_f1(labels, decisions):
        decisions, chosen = anew, choose_threshold(labels, expit(crossed))
    helps = (
        measure_log_loss(crossed, targets) < measure_log_loss(logits, targets)
        and roc_auc_score(labels, ranking) >= roc_auc_score(labels, logits) - AUC_TOLERANCE
        and macro_f1(labels, decisions) >= macro_f1(labels, logits >= cut) - F1_TOLERANCE
    )
    return Trial(strength, correction, chosen, crossed, ranking, decisions, bool(helps))
