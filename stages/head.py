"""The head stage: one head, fitted on every fold."""

from ..features.files import publish, write_json
from ..features.states.hdf5 import open_states
from ..features.tables import write_table
from ..pipeline.heads.contract import parse_head
from ..pipeline.heads.side_by_side import allow_forking
from ..pipeline.recipe import Params
from ..pipeline.training.heads import fit_head
from .workspace import layout
from .workspace.loading import load_material


def run(params: Params, name: str) -> None:
    """Fit the head, and write its weights and its probabilities."""
    options = parse_head(params.heads[name], params.states, f"params.yaml, heads.{name}")
    material = load_material()
    with open_states(layout.STATES / f"{options.states}.h5") as states, allow_forking():
        head = fit_head(options, states, material, params)
    with publish(layout.HEADS / name) as folder:
        keys = material.corpus.own().keys
        write_table(folder / layout.PROBABILITIES, keys, {"probability": head.probabilities})
        (folder / layout.WEIGHTS).write_bytes(head.weights)
        write_json(folder / layout.ABOUT, head.about)
