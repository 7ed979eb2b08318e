import pytest

from deadpan.pipeline import Detector
from helpers import make_encoder, make_threads, succeed

TUNED = {"depth": 1, "epochs": 1, "precision": "float32", "tuning_rate": 0.01}
TUNED |= {"learning_rate": 0.02, "batch_size": 32}


@pytest.fixture(scope="session")
def fit(tmp_path_factory):
    """Train a preset's own heads, or others, on a tiny encoder; return the detector's folder."""

    def fit(preset, encoder, state_set, heads=None, **params):
        folder = tmp_path_factory.mktemp(preset)
        name = "roberta-large" if "large" in preset else "roberta-base"
        posts = [{"text": t.response, "context": t.context} for t in make_threads(48)]
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("DEADPAN_CACHE", str(folder / "cache"))
            params |= {"states": {name: {"encoder": str(encoder), **state_set}}}
            params |= {"split": {"folds": 3}, "evaluate": {"resamples": 10}}
            if heads:
                params["heads"] = {
                    n: (TUNED if n.startswith("tuned") else {}) | head | {"states": name}
                    for n, head in heads.items()
                }
            labels = [t.label for t in make_threads(48)]
            Detector.fit(posts, labels, preset=preset, params=params).save(folder / "detector")
        return folder / "detector"

    return fit


@pytest.fixture(scope="session")
def large(fit, tmp_path_factory):
    """A detector shaped as `large` is: a prompt, sides pooled apart, and a rule for long posts."""
    encoder = make_encoder("roberta", tmp_path_factory.mktemp("masked"), mask="<unk>")
    states = {"layers": 1, "token_layers": [1], "prompt": "a b {mask}.", "max_tokens": 40}
    rules = {"long_posts": {"offset": 0, "penalty": 0.3}, "obey_marks": True}
    return fit("tuned-large", encoder, states, {"tuned": {"start": None}}, predict=rules)


@pytest.fixture(scope="session")
def fast(fit, encoders):
    """A detector that reads the handcrafted features, and has a head of n-grams."""
    return fit("fast", encoders["roberta"], {"layers": 2, "token_layers": [2]})


@pytest.fixture(scope="session")
def exports(large, fast, tmp_path_factory):
    """The export of `large` in each precision, and that of `fast`. Copy one before changing it."""
    folders = {name: tmp_path_factory.mktemp(name) for name in ("float32", "int8", "fast")}
    for precision in ("float32", "int8"):
        succeed("export", folders[precision], "--model", large, "--precision", precision)
    succeed("export", folders["fast"], "--model", fast)
    return folders
