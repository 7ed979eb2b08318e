"""The probe stage: how much each layer of each state set knows."""

from ..features.corpora.corpus import Corpus
from ..features.states.hdf5 import find_places, open_states
from ..features.storage import write_json
from ..pipeline.analysis.baselines import probe_layer
from ..pipeline.params import Params
from .workspace import layout
from .workspace.loading import load_folds, load_task


def run(params: Params) -> None:
    """Write each layer's cross-validated macro-F1."""
    corpus, scores = Corpus.load(layout.THREADS), {}
    folds, task = load_folds(corpus).own(), load_task()
    for name, state_set in params.states.items():
        with open_states(layout.STATES / f"{name}.h5") as states:
            rows = find_places(states, corpus)[: len(corpus.train)]
            means = states.mean("context" if state_set.view == "context" else "response")
        layers = range(means.shape[1])
        scores[name] = [round(probe_layer(means[rows, n], folds, task), 4) for n in layers]
    write_json(layout.PROBES, scores)
