"""Make the detector `small-2` from `small-1`: python benchmarks/derive_small.py FOLDER

It keeps the adapters, and takes the cleaning, precision and `predict` section of the preset
`general`. All that is measured anew is which dimensions int8 must keep exact.
"""

import sys
from pathlib import Path

import numpy as np
import safetensors.numpy

from deadpan.features.corpora.assembly import read_corpus
from deadpan.features.corpora.sources.bundled import read_contrast
from deadpan.features.encoding.engine import Engine
from deadpan.features.states.live import encode_rows
from deadpan.features.text.cleaning import clean_threads
from deadpan.pipeline.heads.contract import parse_head
from deadpan.pipeline.heads.inputs import Inputs
from deadpan.pipeline.heads.kinds.tuned import TunedHead
from deadpan.pipeline.params import PRESETS, Params, load_params
from deadpan.pipeline.prediction.folder import Contents, read_detector, write_detector
from deadpan.pipeline.prediction.learned import hash_response
from deadpan.pipeline.shipped import SHIPPED

CARD = """\
# The detector small-2

It has the adapters, threshold and cross-validated scores of `small-1`, and
[that detector's card](../small-1/README.md) names their training data, licences and limits. Part of
that data is model-labelled. It differs from `small-1` in how it reads a post:

- It runs in int8 where the processor has it.
- It cleans with version 3, and rewrites a post in capitals in ordinary case.
- It judges a long post by all its sentences.
- When predicting, it calls a post sarcastic if its author marked it so.

`python benchmarks/derive_small.py FOLDER` makes it from `small-1`. To train a detector like it
from nothing, run `deadpan init DIR --preset general`, and then `dvc repro` there.
"""


def measure_magnitudes(params: Params) -> dict[str, np.ndarray]:
    """Give the mean square of each tuned product's inputs, on some of the contrast set."""
    options = parse_head(params.heads["tuned"], params.states, "heads.tuned")
    engine = Engine(params.states[options.states], params.compute)
    rows = clean_threads(read_contrast().train[::170], params.clean)
    states, places = encode_rows(engine, engine.frame(rows)), np.arange(len(rows))
    inputs = Inputs(states, np.zeros((len(rows), 0), np.float32), [""] * len(rows), places)
    head = TunedHead(options.model_copy(update={"precision": "float32"}), "cpu")
    head._is_fold_model = True
    head.network = head.build(*head.measure(inputs), 0)
    head.standardize(inputs)
    buffers = head.network.named_buffers()
    return {f"0/{name}": array.numpy() for name, array in buffers if name.endswith("magnitudes")}


def main(folder: Path) -> None:
    """Write the detector."""
    params, (old, weights, *_) = (
        load_params(PRESETS / "general.yaml"),
        read_detector(SHIPPED["small-1"]),
    )
    learned = clean_threads(read_corpus(params.corpus).without_test().threads, params.clean, 0)
    changes = {
        "cleaning": params.clean,
        "judging": params.predict,
        "states": {n: s.model_copy(update={"precision": "fastest"}) for n, s in old.states.items()},
        "precisions": {},
        "heads": {"tuned": old.heads["tuned"] | {"predicts_in_int8": True}},
        "teacher": "the bundled teacher",
        "learned": tuple(sorted({hash_response(row.response) for row in learned})),
    }
    arrays = safetensors.numpy.load(weights["tuned"]) | measure_magnitudes(params)
    weights = {"tuned": safetensors.numpy.save(arrays)}
    write_detector(folder, Contents(old.model_copy(update=changes), weights, CARD))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
