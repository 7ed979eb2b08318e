"""The stack stage: the stacker, its result for every row, and what each of its parts earns."""

from ..features.storage import publish, write_json
from ..features.tables import write_table
from ..pipeline.analysis.ablation import ablate
from ..pipeline.params import Params
from ..pipeline.training.stacking import list_columns, stack
from .workspace import layout
from .workspace.loading import describe_heads, load_heads, load_training_data


def run(params: Params) -> None:
    """Fit the stacker to the heads that the params name."""
    data = load_training_data()
    columns, folds = list_columns(load_heads(data.corpus, params.heads), data), data.folds.own()
    stacker, probabilities, decisions = stack(columns, folds, params.stack, data.task)
    parts = ablate(columns, describe_heads(params.heads), stacker.penalty, folds, params, data.task)
    with publish(layout.STACK) as folder:
        results = {"probability": probabilities, "is_sarcastic": decisions}
        write_table(folder / layout.PROBABILITIES, data.corpus.own().keys, results)
        write_json(folder / layout.ABOUT, stacker.model_dump())
        write_json(folder / layout.PARTS, parts)
