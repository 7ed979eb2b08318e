"""One unit of extraction, the same in this process and on a worker."""

from typing import NamedTuple

from .engine import Engine, join_entries
from .store import pack_shard
from .views import Passage

Task = list[list[Passage]]
"""The batches that make up one shard."""


class Shard(NamedTuple):
    """An encoded task, ready for the store."""

    name: str
    content: bytes
    n_tokens: int


def encode_task(engine: Engine, task: Task) -> Shard:
    """Encode a task's batches into one shard."""
    passages = [passage for batch in task for passage in batch]
    entries = join_entries([engine.encode(batch) for batch in task])
    return Shard(*pack_shard(passages, entries), sum(map(len, passages)))
