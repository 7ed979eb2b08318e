import gzip
import io
import json
import logging
import random
import sys
from pathlib import Path

import pyarrow
import pyarrow.feather
import pyarrow.parquet
import pytest
import zstandard

from deadpan.features import DeadpanError
from samples import FORMS, THREADS, archive, table

sys.path.insert(0, str(Path(__file__).parents[2] / "stress"))


def repeat_in_parquet():
    repeated = pyarrow.DictionaryArray.from_arrays([0] * 20_000, ["a" * 900_000])
    content, rows = io.BytesIO(), pyarrow.table({"text": repeated})
    pyarrow.parquet.write_table(rows, content, compression="zstd", write_statistics=False)
    return content.getvalue()


def nest(depth, wrap, inner):
    for _ in range(depth):
        inner = wrap(inner)
    return inner


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (lambda: "text\n" + "a" * 1_000_001, "1,000,000 bytes a row"),
        (lambda: 'text,label\n"' + "a\n" * 600_000, "1,000,000 bytes a row"),
        (lambda: json.dumps([{"text": "é" * 500_001}]), "1,000,000 bytes a row"),
        (lambda: json.dumps({"text": "a", "context": ["b"] * 1001}), "1,000 turns"),
        (lambda: table([["text", "context"], ["a", str(["b"] * 1001)]]), "1,000 turns"),
        (lambda: '{"text": "a", "x": ' + "[" * 40 + "]" * 40 + "}", "32 levels"),
        (lambda: "[" * 100_000, "32 levels"),
        (lambda: nest(40, lambda x: {"items": [x]}, {"text": "a"}), "32 levels"),
        (lambda: nest(201, lambda x: {"text": "a", "replies": [x]}, {"text": "a"}), "200 levels"),
        (lambda: "[\n" + '{"text": "a"},' * 3_000_001, "6,000,000 commas and brackets"),
        (lambda: gzip.compress(b"a\n" * 1_000_000) * 35, "200 times"),
        (lambda: zstandard.compress(b"a\n" * 35_000_000), "200 times"),
        (lambda: archive({"xl/sharedStrings.xml": b" " * 70_000_000}), "200 times"),
        (
            lambda: archive({f"{n}.gz": gzip.compress(b" " * 10**6) * 20 for n in "abcd"}),
            "200 times",
        ),
        (lambda: nest(4, lambda x: archive({"a.zip": x}), b"text\na\n"), "3 archives"),
        (repeat_in_parquet, "200 times"),
    ],
)
def test_limits_are_named(read, make, limit):
    with pytest.raises(DeadpanError, match=f"limit of {limit}"):
        read(make())


def test_too_many_files_are_refused(read, monkeypatch):
    monkeypatch.setattr("deadpan.features.reading.unpacking.MAX_FILES", 2)
    with pytest.raises(DeadpanError, match="limit of 2 files"):
        read(archive(dict.fromkeys("abc", "text\na\n")))


def test_rows_just_within_the_limits_are_read(read):
    [thread] = read(json.dumps({"text": "a" * 900_000, "context": ["b"] * 1000}))
    assert (len(thread.response), len(thread.context)) == (900_000, 1000)
    tree = nest(200, lambda x: {"text": "a", "replies": [x]}, {"text": "a"})
    assert len(read(tree)[-1].context) == 200


def test_a_page_may_be_longer_than_a_row(read):
    assert len(read(({"data": [{"text": "a" * 600_000}] * 2},) * 2)) == 4


def test_a_cut_off_dump_is_not_taken_for_a_whole_one(read):
    with pytest.raises(DeadpanError, match="damaged zstd file"):
        read(zstandard.compress(b"text\nhello\n" * 50)[:-2])


def test_a_damaged_length_in_an_arrow_file_is_damage(read):
    pyarrow.feather.write_feather(pyarrow.table({"text": ["a" * 4321]}), content := io.BytesIO())
    length, frame = (4321).to_bytes(8, "little"), b"\x04\x22\x4d\x18"
    with pytest.raises(DeadpanError, match="not a readable Arrow file"):
        read(content.getvalue().replace(length + frame, (2**62).to_bytes(8, "little") + frame))


def test_an_archives_names_lead_nowhere(read, tmp_path):
    target = tmp_path / "escaped.csv"
    assert len(read(archive({f"../../../..{target}": "text\na\n"}))) == 1
    assert not target.exists()


@pytest.mark.parametrize("seed", range(2))
def test_no_mutated_file_gives_a_traceback(tmp_path, caplog, seed):
    from fuzz import try_reader, try_records

    caplog.set_level(logging.ERROR, "deadpan")
    rng = random.Random(seed)
    for target in [try_reader, try_records] * 60:
        # Anything but a DeadpanError escapes from the target.
        assert list(target(rng, tmp_path))


@pytest.mark.parametrize("form", ["gzip", "bzip2", "xz", "zstd"])
def test_a_compressed_file_needs_no_temporary_folder(read, monkeypatch, tmp_path, form):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "absent"))
    assert read(FORMS[form]) == THREADS


@pytest.mark.parametrize("form", ["parquet", "xlsx", "zip", "xz"])
def test_formats_that_seek_may_be_compressed_too(read, form):
    assert read(gzip.compress(FORMS[form])) == THREADS
