"""Working through a long stream: in chunks, one ahead of the encoder, and with a progress bar."""

import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map in order. After the first item, a second thread keeps one item ahead of the caller."""
    stream = iter(items)
    ready = [function(first) for first in islice(stream, 1)]
    with ThreadPoolExecutor(1) as pool:
        for item in stream:
            pending = pool.submit(function, item)
            yield ready.pop()
            ready.append(pending.result())
    yield from ready


def split_chunks(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Cut a stream into lists of at most `size` items."""
    stream = iter(items)
    while chunk := list(islice(stream, size)):
        yield chunk


def show_progress(name: str, total: int, unit: str) -> tqdm:
    """Start a bar with the time left. Short jobs show none, and logs get few lines."""
    interval = 0.5 if sys.stderr.isatty() else 15
    return tqdm(
        desc=name, total=total, unit=f" {unit}", mininterval=interval, delay=1, smoothing=0.05
    )
