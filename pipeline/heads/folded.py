"""A head's models, `repeats` for each fold, used as one. A killed run goes on from the last."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
import safetensors.numpy

from ...features.chunks import show_progress
from ...features.errors import DeadpanError, log, needing_memory
from ...features.states.store import training_folder
from ...features.storage import make_key, read_entry, remove, write_entry
from ...features.tasks import join_classes
from ..fingerprints import fingerprint
from ..metrics.odds import expit
from .contract import Head, HeadOptions, find_head
from .folds import Folds
from .inputs import Inputs
from .side_by_side import count_processes, run_forked

Arrays = dict[str, np.ndarray]
_HELD_OUT = "held-out logits"
_FOR_TRAINING = "Free some, use another device, or lower a neural head's batch_size."


class Checkpoints:
    """One fit's folder in the cache, named by everything that decides its models."""

    def __init__(self, options: HeadOptions, inputs: Inputs, folds: Folds, device: str) -> None:
        code = fingerprint("pipeline.heads.folded", *options.sources)
        rows = [dict(inputs.states.about), list(inputs.responses), inputs.places, inputs.features]
        key = make_key(code, options.model_dump(), device, rows, vars(folds))
        self.folder = training_folder() / key

    def recall(self, seed: int, fit: Callable[[], Arrays]) -> Arrays:
        """Return the arrays that were kept for the model with this seed, or fit and keep them."""
        path = self.folder / str(seed)
        if content := read_entry(path):
            log.info("Going on from a fold that an earlier run finished.")
            return safetensors.numpy.load(content)
        arrays = {name: np.array(array, order="C") for name, array in fit().items()}
        try:
            write_entry(path, safetensors.numpy.save(arrays))
        except OSError as error:
            log.warning(f"{path} can't be written ({error.strerror}), so a kill loses this fold.")
        return arrays

    def clear(self) -> None:
        """Remove the folder, once the head is whole."""
        remove(self.folder)


@dataclass(frozen=True)
class FoldedHead:
    """New rows get the mean of the models' log-odds, so nothing is trained a second time."""

    options: HeadOptions
    models: list[Head[Any]]
    """Each question's in turn."""
    n_questions: int = 1

    @classmethod
    def fit(
        cls,
        options: HeadOptions,
        inputs: Inputs,
        folds: Folds,
        seed: int,
        device: str = "cpu",
        *,
        may_fork: bool = False,
    ) -> tuple[Self, np.ndarray]:
        """Fit a model to each fold's training part; also return out-of-fold probabilities.

        Extra rows get none. Each question has models of its own. `may_fork` is for a process that
        is deadpan's own, since another program's threads may not survive a fork.
        """
        questions, is_slow = folds.by_class(), find_head(options.kind).is_slow
        kept = [Checkpoints(options, inputs, own, device) if is_slow else None for own in questions]
        fitted = [
            cls._fit_question(options, inputs, own, seed, device, checkpoints, may_fork)
            for own, checkpoints in zip(questions, kept, strict=True)
        ]
        for checkpoints in filter(None, kept):
            checkpoints.clear()
        head = cls(options, [model for models, _ in fitted for model in models], len(questions))
        return head, _to_probabilities(join_classes([logits for _, logits in fitted]), options)

    @staticmethod
    def _fit_question(
        options: HeadOptions,
        inputs: Inputs,
        folds: Folds,
        seed: int,
        device: str,
        checkpoints: Checkpoints | None,
        may_fork: bool,
    ) -> tuple[list[Head[Any]], np.ndarray]:
        kind: Any = find_head(options.kind)
        if folds.is_soft and not kind.learns_soft_labels:
            log.warning(
                f"the {options.kind} head can't learn from soft labels, so it learns from each "
                "row's likelier label."
            )
        start, nobody = None, np.zeros(0, int)

        def train(
            rows: np.ndarray, held_out: np.ndarray, seed: int, options: HeadOptions = options
        ) -> tuple[Head[Any], Any]:
            """Return a model of the rows, and its log-odds for the held-out ones."""
            model, rows = kind(options, device), rows[folds.weights[rows] > 0]
            model.start = start

            @needing_memory(f"train the {options.kind} head", _FOR_TRAINING)
            def fit() -> np.ndarray:
                model.fit(inputs.take(rows), folds.take(rows), seed)
                return model.logits(inputs.take(held_out)) if len(held_out) else np.zeros(0)

            if checkpoints is None:
                return model, fit()
            arrays = checkpoints.recall(seed, lambda: {_HELD_OUT: fit(), **model.dump()})
            logits = arrays.pop(_HELD_OUT)
            model.restore(arrays)
            return model, logits

        models, logits, splits = [], np.zeros(len(inputs)), list(folds)
        last_seed = seed * 1000 + options.repeats * len(splits)
        if options.shared_start and len(shared := _find_shared_rows(folds, options)):
            start = train(shared, nobody, last_seed + 1, options.shared_start)[0].dump()
        plans = [
            (others, members[~folds.is_extra[members]], seed * 1000 + repeat * len(splits) + fold)
            for fold, (others, members) in enumerate(splits)
            for repeat in range(options.repeats)
        ]
        results = (train(*plan) for plan in plans)
        if may_fork and kind.is_small and (n := count_processes(len(inputs), len(plans))) > 1:
            # Measuring reads the states, which the processes then share.
            kind(options, "cpu").measure(inputs)
            results = run_forked([partial(train, *plan) for plan in plans], n)
        with closing(results), show_progress(options.kind, len(plans), "folds") as bar:
            for (_, held_out, _), (model, own) in zip(plans, results, strict=True):
                logits[held_out] += own / options.repeats
                models.append(model)
                bar.update()
        models = kind.join(models, lambda: train(np.arange(len(inputs)), nobody, last_seed)[0])
        return models, logits[~folds.is_extra]

    def predict(self, inputs: Inputs) -> np.ndarray:
        """Return each question's probability for rows that no model has seen."""
        return self.predict_in_full(inputs)[0]

    def predict_in_full(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return those probabilities, and the first model's vectors and tokens' scores."""
        with needing_memory(f"run the {self.options.kind} head"):
            logits, vectors, scores = zip(
                *(model.predict_in_full(inputs) for model in self.models), strict=True
            )
        means = [
            own.mean(axis=0, dtype=float) for own in np.split(np.array(logits), self.n_questions)
        ]
        return _to_probabilities(join_classes(means), self.options), vectors[0], scores[0]

    def count_parameters(self) -> int:
        """Count the parameters of one fold's models, on average."""
        total = sum(model.count_parameters() for model in self.models)
        return round(total * min(self.n_questions * self.options.repeats / len(self.models), 1))

    def describe(self) -> dict[str, dict[str, float]]:
        """Average the models' descriptions."""
        figures = [model.describe() for model in self.models]
        return {
            topic: {name: float(np.mean([f[topic][name] for f in figures])) for name in names}
            for topic, names in figures[0].items()
        }

    def dump(self) -> bytes:
        """Write the models as one safetensors file, each array named `<number>/<name>`."""
        arrays = {
            f"{fold}/{name}": np.array(array, order="C")
            for fold, model in enumerate(self.models)
            for name, array in model.dump().items()
        }
        return safetensors.numpy.save(arrays)

    @classmethod
    def restore(
        cls, options: HeadOptions, content: bytes, device: str = "cpu", n_questions: int = 1
    ) -> Self:
        """Read what `dump` wrote."""
        by_fold: dict[int, dict[str, np.ndarray]] = {}
        for key, array in safetensors.numpy.load(content).items():
            fold, name = key.split("/", 1)
            by_fold.setdefault(int(fold), {})[name] = array
        models = [find_head(options.kind)(options, device) for _ in by_fold]
        with needing_memory(f"load the {options.kind} head"):
            for fold, model in enumerate(models):
                model.restore(by_fold[fold])
        return cls(options, models, n_questions)


def _find_shared_rows(folds: Folds, options: HeadOptions) -> np.ndarray:
    rows = np.flatnonzero((folds.folds < 0) & (folds.weights > 0))
    if len(np.unique(folds.labels[rows])) == 2:
        return rows
    log.warning(
        f'the {options.kind} head on "{options.states}" skips its shared_epochs, which take extra '
        "rows of both labels. Name an augment.corpus, or give a part extra: true."
    )
    return rows[:0]


def _to_probabilities(logits: np.ndarray, options: HeadOptions) -> np.ndarray:
    if not np.isfinite(logits).all():
        raise DeadpanError(
            f'the {options.kind} head on "{options.states}" gave NaN or infinity.\n'
            "Its training diverged: lower its learning_rate."
        )
    return expit(logits)
