"""Encoding into memory: some rows, or one task of an extraction, here or on a worker."""

from collections.abc import Sequence

import numpy as np

from ..encoding.engine import Engine, join_entries
from ..encoding.views import Passage, plan_batches
from .arrays import HeldStates, arrange
from .store import Store

Task = list[list[Passage]]
"""The batches that make up one shard."""
Shard = tuple[list[Passage], dict[str, np.ndarray]]
"""Passages and their entries, ready for the store."""


def encode_rows(engine: Engine, rows: Sequence[tuple[Passage, ...]]) -> HeldStates:
    """Encode framed threads, each distinct passage once, rounded as the store would."""
    passages = [passage for row in rows for passage in row]
    keys = [passage.key() for passage in passages]
    distinct = {key: index for index, key in enumerate(keys)}
    states: dict[bytes, dict[str, np.ndarray]] = {key: {} for key in distinct}
    for batch in plan_batches(passages, distinct.values(), engine.batch_tokens):
        for name, array in engine.encode([passages[index] for index in batch]).items():
            start = 0
            for index in batch:
                end = start + passages[index].n_rows(name)
                states[keys[index]][name], start = array[start:end], end
    return arrange(engine.state_set, passages, [states[key] for key in keys])


def fetch_rows(engine: Engine, rows: Sequence[tuple[Passage, ...]], store: Store) -> HeldStates:
    """Read framed threads' states from the store, having added those that it lacked."""
    passages = [passage for row in rows for passage in row]
    distinct = {passage.key(): index for index, passage in enumerate(passages)}
    if missing := [index for key, index in distinct.items() if key not in store]:
        store.require_writable()
        batches = plan_batches(passages, missing, engine.batch_tokens)
        store.add(*encode_task(engine, [[passages[index] for index in each] for each in batches]))
    return arrange(engine.state_set, passages, store.read(passages))


def encode_task(engine: Engine, task: Task) -> Shard:
    """Encode a task's batches into one shard."""
    passages = [passage for batch in task for passage in batch]
    return passages, join_entries([engine.encode(batch) for batch in task])
