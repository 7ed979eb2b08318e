import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import InputTags
from sklearn.utils import estimator_checks as checks
from sklearn.utils.validation import check_array

from deadpan.features.encoding.engine import Engine
from deadpan.pipeline import DetectorClassifier
from helpers import FILLER


@pytest.fixture
def params(encoders):
    return {
        "states": {"tiny": {"encoder": encoders["roberta"]}},
        "heads": {"ngrams": {"kind": "ngrams", "states": "tiny", "bits": 10}},
        "split": {"folds": 3},
        "stack": {"penalties": [1], "features": False},
        "evaluate": {"resamples": 2},
    }


class OnNumbers(DetectorClassifier):
    """Spells rows of numbers as posts, so that the checks which make up numbers can run."""

    def fit(self, X, y):
        return super().fit(self.spell(X), y)

    def predict_proba(self, X):
        return super().predict_proba(self.spell(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags = InputTags()
        return tags

    def spell(self, X):
        # The last words keep rows apart, which would otherwise be dropped as duplicates.
        return [
            " ".join(
                [
                    *(FILLER[(round(2 * x) + 40 * n) % 128] for n, x in enumerate(row)),
                    *np.random.default_rng(int(abs(row.sum()) * 1e9)).choice(FILLER, 2),
                ]
            )
            for row in check_array(X)
        ]


@pytest.mark.parametrize(
    "check",
    [
        "estimator_cloneable",
        "estimator_repr",
        "estimator_tags_renamed",
        "valid_tag_types",
        "mixin_order",
        "no_attributes_set_in_init",
        "parameters_default_constructible",
        "get_params_invariance",
        "set_params",
        "do_not_raise_errors_in_init_or_set_params",
        "estimators_unfitted",
    ],
)
def test_it_passes_scikit_learns_checks_that_need_no_rows(check):
    getattr(checks, f"check_{check}")("DetectorClassifier", DetectorClassifier())


@pytest.mark.parametrize(
    "check",
    [
        "classifiers_classes",
        "classifiers_one_label",
        "classifiers_regression_target",
        "estimators_pickle",
        "estimators_fit_returns_self",
        "estimators_overwrite_params",
        "dict_unchanged",
        "fit_idempotent",
        "fit_check_is_fitted",
        "methods_subset_invariance",
        "methods_sample_order_invariance",
        "supervised_y_2d",
        "supervised_y_no_nan",
        "requires_y_none",
        "pipeline_consistency",
        "classifiers_multilabel_output_format_predict",
        "classifiers_multilabel_output_format_predict_proba",
    ],
)
def test_it_passes_scikit_learns_checks_on_rows_that_are_spelt_as_posts(check, params):
    getattr(checks, f"check_{check}")("DetectorClassifier", OnNumbers(params=params))


def test_a_search_and_a_calibration_encode_no_post_again(params, monkeypatch):
    rng, cues = np.random.default_rng(0), {3: "genius", 10: "thanks", -1: "maybe"}
    y = np.tile(list(cues), 16)
    X = [" ".join([*rng.choice(FILLER, 3), cues[label]]) for label in y]
    fitted = DetectorClassifier(params=params).fit(X, y)
    assert fitted.classes_.tolist() == [-1, 3, 10]
    assert fitted.predict_proba([""]).sum() == pytest.approx(1)
    monkeypatch.setattr(Engine, "encode", None)
    pipeline = make_pipeline(FunctionTransformer(list), DetectorClassifier())
    grid = {"detectorclassifier__params": [params]}
    search = GridSearchCV(
        pipeline, grid, scoring="f1_macro", cv=2, refit=False, error_score="raise"
    )
    assert search.fit(X, y).best_score_ > 0.9
    calibrated = CalibratedClassifierCV(DetectorClassifier(params=params), cv=2).fit(X, y == 3)
    assert calibrated.score(X, y == 3) > 0.9
