"""Extraction: encode what the store lacks, then publish a states file from the store."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..chunks import map_ahead, show_progress, split_chunks
from ..corpora.corpus import Corpus
from ..encoding.engine import Engine
from ..encoding.state_set import Compute, StateSet
from ..encoding.views import Passage, plan_batches
from ..errors import DeadpanError, log
from ..storage import format_size, require_space
from .arrays import HeldStates, arrange
from .hdf5 import write_states
from .live import Shard, Task, encode_task
from .store import DamagedShardError, Store

# Threads that are tokenised, sorted and planned together, while the ones before are encoded.
_WINDOW = 8192
# A kill loses one shard, and one more if it is still being written. This is ten seconds on two
# slow cores; on a GPU the size limits come first.
_CPU_SHARD_FLOP = 1e12
_SHARD_BYTES, _SHARD_BATCHES = 64e6, 32
_BLOCK_BYTES, _BLOCK_THREADS = 64e6, 1024


def extract(corpus: Corpus, state_set: StateSet, compute: Compute, path: Path) -> int:
    """Write the corpus's states to `path`, and return how many passages had to be encoded."""
    engine = Engine(state_set, compute)
    store = Store(engine.state_set, engine.entries, engine.code_version)
    with show_progress(path.stem, 0, "tokens") as bar:
        plan = _Plan(engine, store, bar, path.parent, len(corpus.threads))
        tasks = plan.tasks(engine.frame_ahead(corpus.threads, _WINDOW))

        def save(shard: Shard) -> None:
            store.add(*shard)
            bar.update(sum(map(len, shard[0])))

        deque(map_ahead(save, _encode(tasks, engine, compute)), maxlen=0)
    engine.report_cuts()
    about = engine.state_set.model_dump(exclude={"token_layers"}, exclude_none=True)
    about |= {"weights_per_layer": engine.weights_per_layer, "texts": corpus.checksum()}
    about["framing"] = engine.state_set.get_framing()
    try:
        blocks = map_ahead(plan.gather, plan.blocks())
        write_states(path, about, corpus.keys, blocks)
    except DamagedShardError as error:
        raise DeadpanError(
            f"{error} was removed or changed during this run.\n"
            "Run it again: only the missing rows will be encoded."
        ) from None
    return len(plan.planned)


def _encode(tasks: Iterator[Task], engine: Engine, compute: Compute) -> Iterator[Shard]:
    if not (compute.workers or compute.scheduler):
        yield from (encode_task(engine, task) for task in tasks)
    elif first := next(tasks, None):
        from .cluster import encode_on_cluster

        yield from encode_on_cluster(chain([first], tasks), engine, compute)


class _Plan:
    """Decides, a window at a time, what to encode, and remembers every row's passages."""

    def __init__(self, engine: Engine, store: Store, bar: tqdm, output: Path, n_rows: int) -> None:
        self.engine, self.store, self.bar, self.output = engine, store, bar, output
        self.n_rows, self.budget = n_rows, engine.batch_tokens
        self.rows: list[tuple[Passage, ...]] = []
        self.planned: set[bytes] = set()
        self._n_planned_tokens = self._file_bytes = 0

    def tasks(self, windows: Iterable[list[tuple[Passage, ...]]]) -> Iterator[Task]:
        """Yield the work that is left, a shard at a time."""
        for window in windows:
            self.rows += window
            distinct = {passage.key(): passage for row in window for passage in row}
            passages = list(distinct.values())
            is_missing = [key not in self.planned and key not in self.store for key in distinct]
            self.planned.update(
                key for key, lacks in zip(distinct, is_missing, strict=True) if lacks
            )
            missing = [p for p, lacks in zip(passages, is_missing, strict=True) if lacks]
            self._forecast(window, missing)
            if missing:
                self.store.require_writable()
                batches = self._batch(passages, is_missing)
                for group in _group_batches(passages, batches, self._shard_tokens(missing)):
                    yield [[passages[index] for index in batch] for batch in group]

    def blocks(self) -> Iterator[list[Passage]]:
        """Cut the rows into blocks that are small enough to hold."""
        size = int(np.clip(_BLOCK_BYTES * self.n_rows // self._file_bytes, 1, _BLOCK_THREADS))
        return (list(chain.from_iterable(rows)) for rows in split_chunks(self.rows, size))

    def gather(self, passages: list[Passage]) -> HeldStates:
        """Read a block's states from the store."""
        return arrange(self.engine.state_set, passages, self.store.read(passages))

    def _batch(self, passages: list[Passage], is_missing: list[bool]) -> list[list[int]]:
        # Rounding depends on the batch, so a resumed run keeps an undisturbed run's batches.
        whole, strays = [], []
        for batch in plan_batches(passages, range(len(passages)), self.budget):
            wanted = [index for index in batch if is_missing[index]]
            if len(wanted) == len(batch):
                whole.append(batch)
            else:
                strays += wanted
        return whole + plan_batches(passages, strays, self.budget)

    def _shard_tokens(self, passages: Sequence[Passage]) -> int:
        token_bytes = self._count_bytes(passages) / sum(map(len, passages))
        limits = [_SHARD_BYTES / token_bytes, _SHARD_BATCHES * self.budget]
        if self.engine.device.type != "cuda":
            token_flop = 2 * self.engine.weights_per_layer * (self.engine.n_layers or 1)
            limits.append(_CPU_SHARD_FLOP / token_flop)
        return int(min(limits))

    def _count_bytes(self, passages: Iterable[Passage]) -> int:
        state_set, n_means = self.engine.state_set, self.engine.n_layers + 1
        n_vectors = sum(
            len(p.spans) * n_means + len(p) * len(state_set.token_layers) for p in passages
        )
        return n_vectors * self.engine.width * np.dtype(state_set.storage).itemsize

    def _forecast(self, window: list[tuple[Passage, ...]], missing: list[Passage]) -> None:
        """Check the disks and set the bar's total, taking later windows to be like this one."""
        n_later = (self.n_rows - len(self.rows)) / len(window)
        n_tokens, window_bytes = sum(map(len, missing)), self._count_bytes(chain(*window))
        self._n_planned_tokens += n_tokens
        self._file_bytes += window_bytes
        self.bar.total = self._n_planned_tokens + int(n_tokens * n_later)
        for_store = int(self._count_bytes(missing) * (1 + n_later))
        for_file = int(self._file_bytes + window_bytes * n_later)
        # DVC keeps a copy of the file.
        require_space({self.store.folder: for_store, self.output: 2 * for_file})
        if len(self.rows) == len(window):
            basis = f", judging by the first {len(window):,} of {self.n_rows:,} rows"
            log.info(
                f"{self.engine.state_set.encoder}: {self.bar.total:,} tokens to encode; needs "
                f"{format_size(for_store)} in the cache and twice {format_size(for_file)} here"
                + (basis if n_later else "")
            )


def _group_batches(
    passages: Sequence[Passage], batches: Iterable[list[int]], n_tokens: int
) -> Iterator[list[list[int]]]:
    """Join consecutive batches into groups of about `n_tokens` tokens."""
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += sum(len(passages[index]) for index in batch)
        if size >= n_tokens:
            yield group
            group, size = [], 0
    if group:
        yield group
