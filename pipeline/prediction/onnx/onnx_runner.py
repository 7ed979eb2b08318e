"""Running a detector's ONNX model. Nothing here may import torch or use the network."""

import ctypes
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import Any
from weakref import WeakSet

import numpy as np
import tokenizers

from ....features.cores import count_threads
from ....features.encoding.tokenizer import PlainTokenizer
from ....features.encoding.views import Framer, Passage, plan_batches
from ....features.errors import DeadpanError, first_line
from ....features.states.arrays import HeldStates
from ....features.threads import Thread
from ...heads.inputs import Inputs
from ...metrics.odds import expit
from ..folder import Contents, read_inside, verify_content
from ..manifest import MODEL, MODEL_WEIGHTS, TOKENIZER, Export, name_head
from ..runner import Framed, Outputs, restore_heads

# So that a layer's intermediate results stay in the processor's cache.
_BATCH_TOKENS = 384
# One post's operations are too small to be cut finer.
_MOST_SHARED = 4
_sessions_alive: WeakSet[Any] = WeakSet()


def _keep_sessions_for_ever() -> None:
    """To free a session, a forked process would wait for threads that only its parent has."""
    for session in _sessions_alive:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_keep_sessions_for_ever)


class OnnxRunner:
    """Many batches run side by side, a core each. A few posts share the cores in every operation.

    A session's threads are fixed, so each way has its own session, made when it is first needed.
    """

    keeps = False
    _remedy = "Install the export's requirements.txt, or export the detector again."

    def __init__(self, contents: Contents, export: Export) -> None:
        self.manifest, self.export = contents.manifest, export
        texts = {name: contents.weights[name] for name in export.record.text_heads}
        self.text_heads = restore_heads(contents._replace(weights=texts), export.folder, "cpu")
        self._sessions: dict[int, Any] = {}
        self._unused: list[bytes] = []
        self._lock = Lock()

    def start(self) -> None:
        with self._lock:
            if self._sessions or self._unused:
                return
            # Hashing the weights takes about as long as the rest, and needs no interpreter lock.
            with ThreadPoolExecutor(1) as pool:
                files = pool.map(self._read, (MODEL, MODEL_WEIGHTS))
                _ = self._framer, _import_runtime()
                self._unused.extend(files)

    def frame(self, threads: Sequence[Thread]) -> Framed:
        return {
            name: list(self._framer.frame_threads(threads, state_set.view, state_set.turns))
            for name, state_set in self.manifest.states.items()
        }

    def run(
        self, framed: Framed, features: np.ndarray, responses: Sequence[str], *, with_vectors: bool
    ) -> Outputs:
        inner = [name for name in self.manifest.heads if name not in self.text_heads]
        wanted = [*map(name_head, inner), *["vectors"] * with_vectors]
        wanted += ["token_scores"] * bool(self.manifest.screening_head)
        found = self.run_model(framed, {"features": features}, wanted) if wanted else {}
        heads = {name: expit(found[name_head(name)].astype(float)) for name in inner}
        texts = Inputs(HeldStates({}), features, responses, np.arange(len(responses)))
        heads |= {name: head.predict(texts) for name, head in self.text_heads.items()}
        ordered = {name: heads[name] for name in self.manifest.heads}
        return Outputs(ordered, found.get("vectors"), found.get("token_scores"))

    def run_model(
        self, framed: Framed, columns: dict[str, np.ndarray], wanted: list[str]
    ) -> dict[str, np.ndarray]:
        """Return the wanted outputs. `columns` holds further inputs, used if the model has them."""
        columns = {name: np.asarray(rows, np.float32) for name, rows in columns.items()}
        passages = [passage for rows in framed.values() for (passage,) in rows]
        keys = [
            (passage.key(), *(rows[n].tobytes() for rows in columns.values()))
            for n, passage in enumerate(passages)
        ]
        distinct = {key: index for index, key in enumerate(keys)}
        n_cores = count_threads()
        n_shared = min(n_cores, _MOST_SHARED)
        n_each, n_lanes = (n_shared, 1) if len(distinct) < 2 * n_shared else (1, n_cores)
        session = self._find_session(n_each)
        known = {
            each.name for each in session.get_inputs() + session.get_overridable_initializers()
        }

        def run(batch: list[int]) -> list[np.ndarray]:
            inputs = pad_passages([passages[index] for index in batch])
            inputs |= {name: rows[batch] for name, rows in columns.items()}
            return session.run(wanted, {name: inputs[name] for name in inputs.keys() & known})

        n_tokens = sum(len(passages[index]) for index in distinct.values())
        # Equal shares of a small job leave one lane working alone for too long.
        budget = _BATCH_TOKENS if n_lanes == 1 else min(_BATCH_TOKENS, n_tokens // n_lanes // 2)
        batches = plan_batches(passages, distinct.values(), budget)
        with self._reading(MODEL), ThreadPoolExecutor(n_lanes) as pool:
            parts = list((pool.map if n_lanes > 1 else map)(run, batches))
        places = {keys[index]: n for n, index in enumerate(np.concatenate(batches))}
        order = [places[key] for key in keys]
        joined = [np.concatenate(part)[order] for part in zip(*parts, strict=True)]
        if not all(np.isfinite(array).all() for array in joined):
            raise DeadpanError(
                "the detector's model gave NaN or infinity.\nTrain it with the state set's storage "
                "at float32. If it is already, its weights or its encoder's are damaged."
            )
        return dict(zip(wanted, joined, strict=True))

    def _find_session(self, n_threads: int) -> Any:
        self.start()
        with self._lock:
            if n_threads not in self._sessions:
                try:
                    files = self._unused or [self._read(MODEL), self._read(MODEL_WEIGHTS)]
                except (DeadpanError, OSError):
                    # The files have changed since. The first session gives the same numbers.
                    (self._sessions[n_threads], *_) = self._sessions.values()
                else:
                    self._sessions[n_threads] = self._load_session(n_threads, *files)
                    _sessions_alive.add(self._sessions[n_threads])
                    self._unused.clear()
            return self._sessions[n_threads]

    def _read(self, name: str) -> bytes:
        verify_content(self.export, name, content := read_inside(self.export.folder, name))
        return content

    @cached_property
    def _framer(self) -> Framer:
        framing, (state_set,) = self.export.record.framing, self.manifest.states.values()
        content = self._read(TOKENIZER)
        with self._reading(TOKENIZER):
            core = tokenizers.Tokenizer.from_buffer(content)
            # The library reads a post-processor only as part of a tokenizer.
            holder = json.loads(tokenizers.Tokenizer(tokenizers.models.BPE()).to_str())
            holder["post_processor"] = framing.post_processor
            core.post_processor = tokenizers.Tokenizer.from_str(json.dumps(holder)).post_processor
        tokenizer = PlainTokenizer(core, framing.separator, framing.mask)
        return Framer(tokenizer, framing.window, state_set.prompt, uses_types=framing.uses_types)

    def _load_session(self, n_threads: int, model: bytes, weights: bytes) -> Any:
        onnxruntime = _import_runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = n_threads, 4
        # Threads that spin gain nothing, and take their cores from other programs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # It would keep a plan of its memory for every shape of batch that it ever met.
        options.enable_mem_pattern = False
        # The runtime would map a file, and so follow a change to it. It gets the checked bytes.
        options.add_external_initializers_from_files_in_memory(
            [MODEL_WEIGHTS], [weights], [len(weights)]
        )
        # Or a model could name files in the current folder.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", str(self.export.folder)
        )
        with self._reading(MODEL):
            return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        # Both libraries raise plain exceptions.
        except Exception as error:
            reason = f"the detector's {name} could not be used: {first_line(error)}"
            raise DeadpanError(f"{reason}\n{self._remedy}") from None


def _import_runtime() -> Any:
    # Recent releases report their use over the network, unless told not to.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    return onnxruntime


def pad_passages(passages: Sequence[Passage]) -> dict[str, np.ndarray]:
    """Return the model's usual inputs, each (passages, longest)."""
    tokens = np.zeros((3, len(passages), max(map(len, passages))), np.int64)
    for row, passage in enumerate(passages):
        tokens[:2, row, : len(passage)], tokens[2, row, : len(passage)] = passage.tokens, 1
    return dict(zip(("input_ids", "token_type_ids", "attention_mask"), tokens, strict=True))
