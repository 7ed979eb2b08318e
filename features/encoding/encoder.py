"""Every layer of a frozen encoder, for any texts."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ..chunks import map_ahead
from ..errors import DeadpanError
from ..threads import Thread
from .engine import Engine
from .state_set import Compute, StateSet
from .views import plan_batches

_TEXTS_AT_ONCE = 2048


class Encoder:
    """A pretrained transformer from the Hub or a local folder. Its weights load at first use.

    The keywords are those of a state set and of `compute` in docs/params.md.
    """

    def __init__(
        self,
        model_id: str | os.PathLike[str],
        *,
        revision: str | None = None,
        layers: int | None = None,
        max_tokens: int = 512,
        precision: str = "auto",
        device: str = "auto",
        batch_tokens: int | None = None,
    ) -> None:
        what = {"encoder": os.fspath(model_id), "revision": revision, "layers": layers}
        how = {"max_tokens": max_tokens, "precision": precision, "storage": "float32"}
        self._engine = Engine(
            StateSet.parse({**what, **how, "view": "response"}, "Encoder"),
            Compute.parse({"device": device, "batch_tokens": batch_tokens}, "Encoder"),
        )

    def pooled(self, texts: Iterable[str]) -> np.ndarray:
        """Average each layer over each text's tokens: float32 (texts, layers + 1, width).

        Special tokens count. Texts are encoded as given: nothing is cleaned, and no store is used.
        """
        threads = [Thread("", text) for text in list_texts(texts, "pooled")]
        engine = self._engine
        means = np.empty((len(threads), engine.n_layers + 1, engine.width), np.float32)

        def encode() -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
            for window, rows in enumerate(engine.frame_ahead(threads, _TEXTS_AT_ONCE)):
                passages = [passage for (passage,) in rows]
                for batch in plan_batches(passages, range(len(passages)), engine.batch_tokens):
                    entries = engine.encode([passages[index] for index in batch])
                    yield np.array(batch) + window * _TEXTS_AT_ONCE, entries

        def keep(encoded: tuple[np.ndarray, dict[str, np.ndarray]]) -> None:
            places, entries = encoded
            for layer in range(engine.n_layers + 1):
                means[places, layer] = entries[f"mean/{layer}"]

        deque(map_ahead(keep, encode()), maxlen=0)
        engine.report_cuts()
        return means


def list_texts(texts: Any, who: str) -> list[str]:
    """Take the strings of a list, an array, a column or a table that has only one."""
    takes = f"{who} takes a list of strings or one column of texts"
    if len(shape := getattr(texts, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise DeadpanError(f"{takes}, but got the shape {shape}.\nPass one, as in df['text'].")
        texts = np.asarray(texts, dtype=object)[:, 0]
    if hasattr(texts, "to_pylist"):
        texts = texts.to_pylist()
    elif isinstance(texts, np.ndarray):
        texts = texts.tolist()
    if isinstance(texts, str | bytes | Mapping) or not isinstance(texts, Iterable):
        raise DeadpanError(f"{takes}, such as ['one text'], but got {texts!r:.40}.")
    rows: list[Any] = [r[0] if isinstance(r, list | tuple) and len(r) == 1 else r for r in texts]
    for number, text in enumerate(rows, 1):
        if not isinstance(text, str):
            raise DeadpanError(
                f"{takes}, but row {number} is {text!r:.40}.\n"
                "Drop the rows that have no text, or fill them with ''."
            )
    return rows
