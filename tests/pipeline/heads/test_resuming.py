import numpy as np

from deadpan.features.states.arrays import HeldStates
from deadpan.pipeline import HeadOptions
from deadpan.pipeline.heads.folded import Checkpoints
from deadpan.pipeline.heads.folds import Folds
from deadpan.pipeline.heads.inputs import Inputs


def test_a_checkpoint_with_a_zeroed_stretch_is_trained_again(caplog):
    rows = np.arange(6)
    inputs = Inputs(HeldStates({}), np.zeros((6, 1)), list("abcdef"), rows)
    options, folds = HeadOptions(kind="tuned", states="s"), Folds.of(rows > 2, rows, rows % 3)
    checkpoints = Checkpoints(options, inputs, folds, "cpu")

    def recall(value):
        return set(checkpoints.recall(0, lambda: {"weights": np.full(5000, value)})["weights"])

    assert [recall(1), recall(2)] == [{1}, {1}]
    [file] = checkpoints.folder.iterdir()
    content = file.read_bytes()
    file.write_bytes(content[:8192] + bytes(4096) + content[12288:])
    assert [recall(3), recall(4)] == [{3}, {3}]
    assert "is damaged" in caplog.text
