"""From raw threads to the stacker's inputs, through the same code as in training."""

import math
import os
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ...features.chunks import map_ahead
from ...features.encoding.state_set import StateSet
from ...features.errors import DeadpanError, log
from ...features.states.arrays import StatesSource
from ...features.text.cleaning import clean_both, clean_threads
from ...features.text.handcrafted import compute_features, compute_own_features
from ...features.threads import Thread
from ..heads.stacker import join_columns
from .folder import Contents, find_detector, read_detector
from .long_posts import Glance, add_sentences, is_still_cut, isolate_sentences
from .onnx import NotExportableError
from .onnx.model_cache import find_model, open_model
from .onnx.onnx_runner import OnnxRunner
from .predictions import Predictions, list_notes, note_texts
from .runner import Framed, Outputs, Runner

if TYPE_CHECKING:
    from .torch_runner import TorchRunner

THREADS_AT_ONCE = 512
Pace = Callable[[Sequence[Thread]], Iterable[Sequence[Thread]]]
"""Cuts threads into parts. Between two parts it may do other work, or raise to end this."""
# The least log-odds of a post that its author clearly marked: a probability of 0.99.
_MARKED = math.log(99)
# What a doubtful mark adds: enough for a remark that may be sarcastic, too little for a command.
_MAYBE_MARKED = 2.0


class _Prepared(NamedTuple):
    """Some threads, ready for the encoders."""

    features: np.ndarray
    responses: list[str]
    framed: Framed
    noted: dict[str, np.ndarray]


class Predictor:
    """A detector or an export, from its folder or from memory. Its encoders load at first use."""

    def __init__(
        self,
        source: Path | Contents | None,
        device: str,
        encoders: Mapping[str, str],
        heads: Mapping[str, str] | None = None,
        threshold: float | None = None,
    ) -> None:
        if isinstance(source, Contents):
            folder, contents = Path(), source
        else:
            folder = find_detector(source)
            contents = read_detector(folder)
            contents = contents._replace(manifest=contents.manifest.name_heads(heads or {}))
        self.manifest = contents.manifest.move_encoders(encoders)
        if threshold is not None:
            self.manifest = self.manifest.move_threshold(threshold)
        self.contents = contents._replace(manifest=self.manifest)
        self._folder, self.device = folder, device
        self._pace: Pace | None = None
        if unknown := encoders.keys() - self.manifest.states.keys():
            raise DeadpanError(
                f'the detector has no encoder named "{min(unknown)}". '
                f"Use one of {', '.join(self.manifest.states)}."
            )
        if contents.export and encoders:
            raise DeadpanError("an export holds its own encoder. Name no other.")
        if contents.export and device not in ("auto", "cpu"):
            raise DeadpanError(
                f'an export runs on the CPU, but the device is "{device}".\n'
                "Use auto or cpu, or the detector that it was made from."
            )
        self._model = None if contents.export else find_model(self.contents, device)
        if not (contents.export or (self._model and os.path.exists(self._model))):
            # Damaged heads are refused at once. Those of a model were read when it was built.
            _ = self.original

    def __reduce__(self) -> tuple[Any, ...]:
        # Loaded models hold memory that can't be copied, and a copy may run on other hardware.
        return Predictor, (self.contents, self.device, {})

    @cached_property
    def original(self) -> "TorchRunner":
        """What runs the detector with torch, which an export's environment lacks."""
        from .torch_runner import TorchRunner

        return TorchRunner(self.contents, self._folder, self.device)

    @cached_property
    def runner(self) -> Runner:
        """What runs the layers: ONNX Runtime where it can, and otherwise torch."""
        if export := self.contents.export:
            return OnnxRunner(self.contents, export)
        if self._model:
            with suppress(NotExportableError):
                runner = open_model(self.contents, self._model)
                (name,) = self.manifest.states
                self._warn_of_precision(name, runner.export.record.precision)
                return runner
        for name, state_set in self.resolve_states().items():
            self._warn_of_precision(name, state_set.precision)
        return self.original

    def _warn_of_precision(self, name: str, used: str) -> None:
        if (trained := self.manifest.precisions.get(name, used)) != used:
            log.warning(
                f'"{name}" was trained in {trained}, but runs in {used} on this machine, '
                "so probabilities may differ slightly."
            )

    def with_pace(self, pace: Pace) -> "Predictor":
        """Share what is loaded with a predictor that cleans and encodes only as `pace` yields."""
        return self._share(runner=self.runner, _pace=pace)

    def with_torch(self) -> "Predictor":
        """Share the detector with a predictor that runs it as in training, and builds no model."""
        return self._share(runner=self.original)

    def keeping(self) -> "Predictor":
        """Share what is loaded with a predictor that caches its work, for posts that come again."""
        self.runner.start()
        (runner := copy(self.runner)).keeps = True
        return self._share(runner=runner)

    def _share(self, **changes: Any) -> "Predictor":
        twin = object.__new__(Predictor)
        vars(twin).update(vars(self), **changes)
        return twin

    def predict(
        self,
        chunks: Iterable[Sequence[Thread]],
        *,
        with_vectors: bool = False,
        with_sentences: bool = False,
        obeys_marks: bool = False,
        is_brief: bool = False,
    ) -> Generator[Predictions, None, None]:
        """Predict chunk by chunk of raw threads, cleaning the next while this one is encoded.

        A brief prediction has the same verdicts. But it judges no sentence that they don't need,
        and so has no sentiment.
        """
        self.manifest.task.refuse(["sentences"] * with_sentences)
        # Started here, so that the preparing thread doesn't import while this one does.
        self.runner.start()
        for threads, parts in map_ahead(self._prepare_parts, chunks):
            predictions = self._predict_parts(parts, with_vectors=with_vectors)
            if with_sentences or self.manifest.judging.long_posts:
                predictions = add_sentences(
                    predictions,
                    threads,
                    lambda sentences: self._predict_parts(self._prepare_parts(sentences)[1]),
                    self._look_over,
                    self.manifest.judging.long_posts,
                    "all" if with_sentences else "needed" if is_brief else "long",
                )
            yield self.obey_marks(predictions) if obeys_marks else predictions

    def note(self, threads: Sequence[Thread]) -> list[tuple[str, ...]]:
        """Give raw threads' notes. Only a doubtful mark needs the encoder, which settles it."""
        noted, judging = self._prepare(threads).noted, self.manifest.judging
        if judging.long_posts:
            for row in np.flatnonzero(noted["cut"]).tolist():
                sentences = list(isolate_sentences(threads[row]).values())
                noted["cut"][row] = is_still_cut(threads[row], self._look_over(sentences))
        if judging.obey_marks and (rows := np.flatnonzero(noted["maybe_marked"]).tolist()):
            (judged,) = self.predict([[threads[row] for row in rows]], obeys_marks=True)
            noted["marked"][rows] = judged.noted["marked"]
        return list_notes(noted, len(threads))

    def obey_marks(self, predictions: Predictions) -> Predictions:
        """Count authors' own marks, if this detector does. A score must never rest on this."""
        if not self.manifest.judging.obey_marks:
            return predictions
        lacking = np.maximum(_MARKED - predictions.logits, 0)
        is_clear, is_doubtful = predictions.noted["marked"], predictions.noted["maybe_marked"]
        contribution = lacking * is_clear + _MAYBE_MARKED * is_doubtful
        weighed = predictions.add_contribution("mark", contribution)
        is_believed = is_clear | (is_doubtful & weighed.decisions)
        return replace(weighed, noted=weighed.noted | {"marked": is_believed})

    def _prepare_parts(
        self, threads: Sequence[Thread]
    ) -> tuple[Sequence[Thread], Iterable[_Prepared]]:
        """With a pace, each part is prepared only when it is taken."""
        parts = map(self._prepare, self._pace(threads)) if self._pace else [self._prepare(threads)]
        return threads, parts

    def _look_over(self, sentences: Sequence[Thread]) -> list[Glance]:
        """Give what the tokenizer can tell of sentences, in the first state set's tokens."""
        glances = []
        for part in self._prepare_parts(sentences)[1] if sentences else ():
            name, rows = next(iter(part.framed.items()))
            n_added = len(self.runner.frame([Thread("", "")])[name][0][-1])
            lengths = [len(passages[-1]) - n_added for passages in rows]
            glances += map(Glance, lengths, part.noted["empty"], part.noted["cut"])
        return glances

    def _predict_parts(
        self, parts: Iterable[_Prepared], *, with_vectors: bool = False
    ) -> Predictions:
        return Predictions.join([self._predict_whole(p, with_vectors=with_vectors) for p in parts])

    def _predict_whole(self, prepared: _Prepared, *, with_vectors: bool = False) -> Predictions:
        features, responses, framed, noted = prepared
        outputs = self.runner.run(
            framed,
            self.manifest.pick_features(features),
            responses,
            with_vectors=with_vectors or self.manifest.reads_vectors,
        )
        return replace(self._decide(outputs, features, with_vectors=with_vectors), noted=noted)

    def predict_states(
        self,
        states: Mapping[str, StatesSource],
        features: np.ndarray,
        responses: Sequence[str],
        places: np.ndarray,
        *,
        with_vectors: bool = False,
    ) -> Predictions:
        """Predict for the rows at `places` in the states, given their features and responses."""
        outputs = self.original.run_heads(
            states,
            self.manifest.pick_features(features),
            responses,
            places,
            with_vectors=with_vectors or self.manifest.reads_vectors,
        )
        return self._decide(outputs, features, with_vectors=with_vectors)

    def _decide(self, outputs: Outputs, features: np.ndarray, *, with_vectors: bool) -> Predictions:
        (heads, vectors, scores), names = outputs, self.manifest.computed_features
        contributions = self.manifest.stacker.explain(join_columns(heads, features, names))
        if adaptation := self.manifest.adaptation:
            assert vectors is not None
            contributions["adaptation"] = vectors @ np.array(adaptation.weights) + adaptation.bias
        model = self.manifest.sentiment
        literal = model.read(vectors) if model and vectors is not None else None
        threshold, vectors = self.manifest.stacker.threshold, vectors if with_vectors else None
        more = {"task": self.manifest.task_name, "literal": literal, "token_scores": scores}
        return Predictions(contributions, threshold, heads, vectors, **more)

    def resolve_states(self) -> dict[str, StateSet]:
        """Give each state set as torch computes it on this machine."""
        self.refuse_export("showing states")
        return {name: engine.state_set for name, engine in self.original.engines.items()}

    def refuse_export(self, purpose: str) -> None:
        """Refuse an export, which can only predict."""
        if export := self.contents.export:
            raise DeadpanError(
                f"{export.folder} is an export, but {purpose} needs the detector that it was made "
                "from. Name that one."
            )

    def clean(self, threads: Sequence[Thread]) -> tuple[list[Thread], np.ndarray]:
        """Give raw threads as the encoders read them, and their features."""
        needed = set(self.manifest.feature_columns or ())
        if any(not needed <= dict(thread.features).keys() for thread in threads):
            raise DeadpanError(
                f"the detector learned from the column(s) {', '.join(sorted(needed))}, which these "
                "posts lack.\nGive a file that has them."
            )
        styled, natural = clean_both(threads, self.manifest.cleaning)
        own = compute_own_features(threads, self.manifest.own_features)
        return styled, np.hstack(
            [compute_features(natural, self.manifest.keywords, self.manifest.cleaning), own]
        )

    def _prepare(self, threads: Sequence[Thread]) -> _Prepared:
        if self.manifest.reads_features:
            styled, features = self.clean(threads)
        else:
            turns = [state_set.turns for state_set in self.manifest.states.values()]
            n_turns = None if "all" in turns else max(map(int, turns))
            styled = clean_threads(threads, self.manifest.cleaning, n_turns)
            features = np.zeros((len(threads), len(self.manifest.computed_features)), np.float32)
        responses = [thread.response for thread in styled]
        framed = self.runner.frame(styled)
        cuts = [
            [any(passage.is_cut for passage in row) for row in rows] for rows in framed.values()
        ]
        noted = note_texts(threads, responses, self.manifest.languages)
        if not (self.manifest.task.is_sarcasm or self.manifest.judging.obey_marks):
            del noted["marked"]
        return _Prepared(features, responses, framed, noted | {"cut": np.any(cuts, axis=0)})
