"""The stack stage: the stacker, and its result for every training and test row."""

from ..features.storage import publish, write_json
from ..features.tables import write_table
from ..pipeline.params import Params
from ..pipeline.training.stacking import stack_heads
from .workspace import layout
from .workspace.loading import load_heads, load_training_data


def run(params: Params) -> None:
    """Fit the stacker to the heads that the params name."""
    training_data = load_training_data()
    stacked = stack_heads(load_heads(training_data.corpus, params.heads), training_data, params)
    with publish(layout.STACK) as folder:
        results = {"probability": stacked.probabilities, "is_sarcastic": stacked.decisions}
        write_table(folder / layout.PROBABILITIES, training_data.corpus.own().keys, results)
        write_json(folder / layout.ABOUT, stacked.stacker.model_dump())
