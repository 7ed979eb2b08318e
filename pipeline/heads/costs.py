"""What encoding costs, by arithmetic, so that the figure is the same on every machine."""

import numpy as np

from ...features.corpora.corpus import EXTRA
from ...features.states.hdf5 import States

# States record their width alone, so a layer is taken to hold 12 × width² weights, as BERT's does.
_SQUARES = 12


def count_flop(states: States, n_own_layers: int = 0) -> int:
    """Estimate the operations that encode a thread: two for each token and weight."""
    sides = [name.removesuffix("/mean") for name in states.shapes if name.endswith("/mean")]
    _, n_states, width = states.shapes[f"{sides[0]}/mean"]
    is_own = np.array(states.splits) != EXTRA
    n_tokens = sum(np.diff(states.offsets(side))[is_own].mean() for side in sides)
    return round(2 * _SQUARES * width**2 * (n_states - 1 + n_own_layers) * n_tokens)


def correct_flop(flop: int, width: int, n_weights: float) -> int:
    """Turn an estimate of `count_flop` into the figure for layers of `n_weights` weights."""
    return round(flop * n_weights / (_SQUARES * width**2))
