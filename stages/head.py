"""The head stage: one head, fitted on every fold."""

from ..features.states.hdf5 import open_states
from ..features.storage import publish, write_json
from ..features.tables import write_table
from ..pipeline.heads.contract import parse_head
from ..pipeline.params import Params
from ..pipeline.training.head_fitting import fit_head
from .workspace import layout
from .workspace.loading import load_training_data


def run(params: Params, name: str) -> None:
    """Fit the head, and write its weights and its probabilities."""
    options = parse_head(params.heads[name], params.states, f"params.yaml, heads.{name}")
    training_data = load_training_data()
    with open_states(layout.STATES / f"{options.states}.h5") as states:
        head = fit_head(options, states, training_data, params, may_fork=True)
    with publish(layout.HEADS / name) as folder:
        keys = training_data.corpus.own().keys
        write_table(folder / layout.PROBABILITIES, keys, {"probability": head.probabilities})
        (folder / layout.WEIGHTS).write_bytes(head.weights)
        write_json(folder / layout.ABOUT, head.about)
