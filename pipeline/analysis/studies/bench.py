"""Running variants through the steps of training, without touching the stages' outputs."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ....features.corpora.assembly import add_second_corpus, read_corpus
from ....features.encoding.engine import Engine
from ....features.errors import DeadpanError
from ....features.storage import make_key, read_entry, write_entry
from ...fingerprints import fingerprint
from ...heads.contract import HeadOptions
from ...metrics.measures import has_doubt
from ...params import Params
from ...training.data import TrainingData
from ...training.head_fitting import check_heads
from ...training.order import learn, prepare
from ...training.stacking import stack_heads


@dataclass(frozen=True)
class Outcome:
    """A variant's results on the training and test rows, (seeds, rows), and one seed's cost."""

    decisions: np.ndarray
    probabilities: np.ndarray
    n_parameters: int
    seconds: float
    encoder_flop: int


class Bench:
    """The workspace's rows and folds. Heads' results stay in `kept`, so a study can resume."""

    def __init__(self, base: Params, scratch: Path, kept: Path) -> None:
        self._raw, self._scratch, self._kept = read_corpus(base.corpus), scratch, kept
        self._base = prepare(self._raw, base)
        self.rows, self.folds = self._base.cleaned.natural.own(), self._base.assigned
        self._prepared: dict[str, tuple[TrainingData, str]] = {}

    def run(self, params: Params, seeds: tuple[int, ...]) -> Outcome:
        """Fit a variant's heads and stacker once for each seed."""
        (training_data, checksum), heads = self._prepare(params), check_heads(params, "the variant")
        stacks, seconds, results = [], 0.0, {}
        for seed in seeds:
            seeded = params.model_copy(update={"seed": seed})
            results = {
                name: self._fit(heads[name], training_data, checksum, seeded) for name in heads
            }
            probabilities = {name: np.array(r["probabilities"]) for name, r in results.items()}
            start = time.perf_counter()
            stacks.append(stack_heads(probabilities, training_data, params))
            seconds += time.perf_counter() - start + sum(r["seconds"] for r in results.values())
        flop = {heads[name].states: result["encoder_flop"] for name, result in results.items()}
        n_parameters = sum(result["parameters"] for result in results.values())
        return Outcome(
            np.array([stacked.decisions for stacked in stacks]),
            np.array([stacked.probabilities for stacked in stacks]),
            n_parameters,
            seconds / len(seeds),
            sum(flop.values()),
        )

    def _prepare(self, params: Params) -> tuple[TrainingData, str]:
        key = params.model_dump_json(include={"corpus", "clean", "augment", "handcraft", "split"})
        if key not in self._prepared:
            rows = add_second_corpus(self._raw, params.corpus, params.augment)
            training_data = prepare(rows, params, like=self._base).training_data
            if params.corpus.soft_labels and not has_doubt(training_data.folds.soft_labels):
                raise DeadpanError(
                    "a variant has corpus.soft_labels, but no training row has a soft label.\n"
                    "Use csc or multipico, or name your column in corpus.reading.grade_column."
                )
            arrays = training_data.features, vars(training_data.folds)
            checksum = make_key(training_data.corpus.checksum(), training_data.corpus.keys, arrays)
            self._prepared[key] = training_data, checksum
        return self._prepared[key]

    def _fit(
        self, options: HeadOptions, training_data: TrainingData, checksum: str, params: Params
    ) -> dict[str, Any]:
        engine = Engine(params.states[options.states], params.compute)
        states_key = make_key(engine.state_set.model_dump(), training_data.corpus.checksum())
        code = fingerprint("pipeline.training.head_fitting", *options.sources)
        how = options.model_dump(exclude={"states"})
        key = make_key(how, params.seed, params.compute.device, states_key, checksum, code)
        if content := read_entry(self._kept / key):
            return json.loads(content)
        head = learn(options, training_data, params, self._scratch / states_key)
        result = head.about | {"seconds": head.seconds}
        result["probabilities"] = head.probabilities.tolist()
        write_entry(self._kept / key, json.dumps(result).encode())
        return result
