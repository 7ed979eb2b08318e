"""Boosted trees on the sentence state and the handcrafted features."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from ....features.text.handcrafted import COLUMNS
from ..contract import HeadOptions
from ..folds import Folds
from ..inputs import Inputs
from ..sentence import SentenceHead

# On macOS torch and XGBoost each bring an OpenMP runtime. They get on only if torch's loads first
# and XGBoost keeps to one thread.
if _IS_MAC := sys.platform == "darwin":
    import torch  # noqa: F401
import xgboost

_THREADS: dict[str, Any] = {"nthread": 1} if _IS_MAC else {}


class Options(HeadOptions):
    """A fixed number of trees, so that a reloaded model predicts as the trained one did."""

    trees: PositiveInt = 300
    depth: PositiveInt = 4
    learning_rate: PositiveFloat = 0.05
    row_share: float = Field(default=0.8, gt=0, le=1)
    column_share: float = Field(default=0.2, gt=0, le=1)


class XGBoostHead(SentenceHead[Options]):
    """Reports each handcrafted feature's share of the trees' total gain."""

    options_type = Options
    learns_soft_labels = True
    booster: xgboost.Booster

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        options, columns = self.options, np.hstack([inputs.features, self.fit_sentences(inputs)])
        settings = {
            "objective": "binary:logistic",
            "max_depth": options.depth,
            "eta": options.learning_rate,
            "subsample": options.row_share,
            "colsample_bytree": options.column_share,
            "max_bin": 32,
            "seed": seed,
        }
        table = xgboost.DMatrix(columns, rows.targets, weight=rows.weights, **_THREADS)
        self.booster = xgboost.train(settings | _THREADS, table, options.trees)
        self.arrays["trees"] = np.frombuffer(self.booster.save_raw("json"), np.uint8)

    def logits(self, inputs: Inputs) -> np.ndarray:
        columns = np.hstack([inputs.features, self.sentences(inputs)])
        return self.booster.inplace_predict(columns, predict_type="margin")

    def count_parameters(self) -> int:
        """Count the trees' splits and leaves."""
        return sum(tree.count("\n") for tree in self.booster.get_dump())

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        super().restore(arrays)
        # Given the model, the constructor would load it on every thread.
        self.booster = xgboost.Booster(_THREADS)
        self.booster.load_model(bytearray(arrays["trees"]))

    def describe(self) -> dict[str, dict[str, float]]:
        gains = np.zeros(self.booster.num_features())
        for name, gain in self.booster.get_score(importance_type="total_gain").items():
            gains[int(name[1:])] = gain
        shares = (gains / (gains.sum() or 1)).tolist()
        named = dict(zip(COLUMNS, shares, strict=False))
        n_features = len(shares) - self.arrays["center"].shape[-1]
        if own := shares[len(COLUMNS) : n_features]:
            named["own_features"] = sum(own)
        return {"importances": {**named, "sentence_state": sum(shares[n_features:])}}


HEAD = XGBoostHead
