"""Score a workspace's detector on its test rows with the hashtag marks taken out.

The detector is not trained again, and only the rows that change are encoded. To train without the
marks too, set clean.hashtag_marks to false.
"""

import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from deadpan.features import open_states
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.encoding.state_set import Compute
from deadpan.features.states.extraction import extract
from deadpan.features.text.cleaning import clean_both
from deadpan.features.text.handcrafted import compute_features
from deadpan.pipeline.metrics.measures import score
from deadpan.pipeline.prediction.predictor import Predictor
from deadpan.pipeline.training.data import list_labels
from deadpan.stages.workspace import layout


def main(scratch: Path) -> None:
    predictor, raw = Predictor(layout.DETECTOR, "auto", {}), Corpus.load(layout.RAW).test
    manifest, states = predictor.manifest, {}
    styled, natural = clean_both(raw, manifest.cleaning.model_copy(update={"hashtag_marks": False}))
    features, responses = (
        compute_features(natural, manifest.keywords, manifest.cleaning),
        [t.response for t in styled],
    )
    with ExitStack() as files:
        for name, state_set in manifest.states.items():
            extract(Corpus([], styled), state_set, Compute(), scratch / f"{name}.h5")
            states[name] = files.enter_context(open_states(scratch / f"{name}.h5"))
        predictions = predictor.predict_states(states, features, responses, np.arange(len(raw)))
    print(score(list_labels(raw), predictions.decisions, predictions.probabilities))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
