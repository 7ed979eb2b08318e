"""Parquet and Arrow files, which is also what Hugging Face's datasets are saved as."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from ..file import File
from ..limits import check_growth, check_record
from ..messages import parsing
from ..records import Content, Record, list_classes

_ARROW_FILE = b"ARROW1\0\0"
ARROW_MAGIC = (_ARROW_FILE, b"\xff\xff\xff\xff")


def open_parquet(file: File) -> Content:
    """Open a Parquet file."""
    import pyarrow.parquet

    with parsing(file.name, "Parquet file"):
        about = pyarrow.parquet.read_metadata(file.path)
        groups = range(about.num_row_groups)
        n_unpacked = sum(about.row_group(n).total_byte_size for n in groups)
        check_growth(file.name, file.path.stat().st_size, n_unpacked)
        paths = [about.schema.column(n).path for n in range(about.num_columns)]

    def read_batches() -> Iterator[Any]:
        # As dictionaries, so that a huge repeated value is held once.
        with pyarrow.parquet.ParquetFile(file.path, read_dictionary=paths) as parquet:
            # Before version 27, pyarrow fails on a nested dictionary that spans row groups.
            for group in groups:
                yield from parquet.iter_batches(batch_size=256, row_groups=[group])

    return _open(file, "Parquet file", read_batches, about.metadata)


def open_arrow(file: File) -> Content:
    """Open an Arrow stream, or an Arrow or Feather file."""
    import pyarrow.ipc

    is_file = file.head(8) == _ARROW_FILE
    open_reader = pyarrow.ipc.open_file if is_file else pyarrow.ipc.open_stream

    def read_batches() -> Iterator[Any]:
        with pyarrow.memory_map(str(file.path)) as stream:
            reader: Any = open_reader(stream)
            batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
            for batch in batches:
                # Arrow trusts a file's offsets, and a damaged one would crash the process.
                batch.validate(full=True)
                yield batch

    with parsing(file.name, "Arrow file"), pyarrow.memory_map(str(file.path)) as stream:
        metadata = open_reader(stream).schema.metadata
    return _open(file, "Arrow file", read_batches, metadata)


def _open(
    file: File, kind: str, read_batches: Callable[[], Iterator[Any]], metadata: Any
) -> Content:
    def read() -> Iterator[Record]:
        n_packed, n_unpacked = file.path.stat().st_size, 0
        with parsing(file.name, kind):
            # Converted singly, since the file's sizes count a repeated value only once.
            rows = (b.slice(n, 1).to_pylist()[0] for b in read_batches() for n in range(len(b)))
            for number, row in enumerate(rows, 1):
                where = f"{file.name}, row {number}"
                n_unpacked += check_record(row, where)
                check_growth(file.name, n_packed, n_unpacked)
                yield where, row

    about = (metadata or {}).get(b"huggingface")
    if about is None:
        return Content(file.name, "records", read)
    with parsing(file.name, kind):
        names = list_classes(json.loads(about).get("info", {}).get("features"))
    return Content(file.name, "records", read, "Hugging Face dataset", names)
