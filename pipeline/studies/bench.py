"""Running variants through the steps of training, without touching the stages' outputs."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...features.caching import make_key, read_entry, write_entry
from ...features.corpora.assembly import add_second_corpus, read_corpus
from ...features.encoding.config import count_layer_weights
from ...features.encoding.engine import Engine
from ...features.errors import DeadpanError
from ..fingerprints import fingerprint
from ..heads.contract import HeadOptions
from ..heads.costs import correct_flop
from ..recipe import Params
from ..scoring.soft import has_doubt
from ..training.heads import check_heads
from ..training.material import Material
from ..training.order import learn, prepare
from ..training.stack import stack_heads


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
        self.rows, self.folds = self._base.cleaned.natural.own(), self._base.dealt
        self._materials: dict[str, tuple[Material, str]] = {}

    def run(self, params: Params, seeds: tuple[int, ...]) -> Outcome:
        """Fit a variant's heads and stacker once for each seed."""
        (material, checksum), heads = self._prepare(params), check_heads(params, "the variant")
        stacks, seconds, results = [], 0.0, {}
        for seed in seeds:
            seeded = params.model_copy(update={"seed": seed})
            results = {name: self._fit(heads[name], material, checksum, seeded) for name in heads}
            probabilities = {name: np.array(r["probabilities"]) for name, r in results.items()}
            start = time.perf_counter()
            stacks.append(stack_heads(probabilities, material, params))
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

    def _prepare(self, params: Params) -> tuple[Material, str]:
        key = params.model_dump_json(include={"corpus", "clean", "augment", "handcraft", "split"})
        if key not in self._materials:
            rows = add_second_corpus(self._raw, params.corpus, params.augment)
            material = prepare(rows, params, like=self._base).material
            if params.corpus.soft_labels and not has_doubt(material.folds.soft_labels):
                raise DeadpanError(
                    "a variant has corpus.soft_labels, but no training row has a soft label.\n"
                    "Use csc or multipico, or name your column in corpus.reading.grade_column."
                )
            arrays = material.features, vars(material.folds)
            checksum = make_key(material.corpus.checksum(), material.corpus.keys, arrays)
            self._materials[key] = material, checksum
        return self._materials[key]

    def _fit(
        self, options: HeadOptions, material: Material, checksum: str, params: Params
    ) -> dict[str, Any]:
        engine = Engine(params.states[options.states], params.compute)
        states_key = make_key(engine.state_set.model_dump(), material.corpus.checksum())
        code = fingerprint("pipeline.training.heads", *options.sources)
        how = options.model_dump(exclude={"states"})
        key = make_key(how, params.seed, params.compute.device, states_key, checksum, code)
        if content := read_entry(self._kept / key):
            return json.loads(content)
        head = learn(options, material, params, self._scratch / states_key)
        result = head.about | {"seconds": head.seconds}
        layer = engine.width, count_layer_weights(engine.config)
        result["encoder_flop"] = correct_flop(head.about["encoder_flop"], *layer)
        result["probabilities"] = head.probabilities.tolist()
        write_entry(self._kept / key, json.dumps(result).encode())
        return result
