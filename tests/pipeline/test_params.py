from pathlib import Path

import pytest

from deadpan.pipeline.params import PRESETS, Params, load_params, read_yaml

RESULTS = Path(__file__).parents[2] / "results"
OPTIONAL = ("clean", "augment", "handcraft", "split", "stack", "evaluate", "compute")


def test_a_section_with_defaults_may_be_absent_or_empty():
    preset = read_yaml(PRESETS / "fast.yaml")
    least = {section: preset[section] for section in ("corpus", "states", "heads")}
    params = Params.parse(least, "absent")
    assert params == Params.parse(least | dict.fromkeys(OPTIONAL), "empty")
    assert (params.split.folds, params.handcraft.keywords) == (5, None)


@pytest.mark.parametrize("path", sorted(RESULTS.glob("*/params.yaml")), ids=lambda p: p.parent.name)
def test_every_results_params_can_be_read(path):
    assert list(load_params(path).heads) == list(read_yaml(path)["heads"])
