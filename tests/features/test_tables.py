import numpy as np
import pyarrow.parquet
import pytest

from deadpan.features.tables import read_table, write_table


@pytest.mark.parametrize("n_rows", [0, 1, 19])
def test_a_table_is_plain_parquet_and_keeps_its_types(tmp_path, n_rows):
    keys, path = [("train", "é😀" * n) for n in range(n_rows)], tmp_path / "table.parquet"
    numbers = np.random.default_rng(0).integers(3, size=(n_rows, 2))
    columns = {kind: numbers.astype(kind)[:, 0] for kind in ("bool", "int64", "float32", "float64")}
    columns |= {"bool lists": numbers > 0, "float32 lists": np.asfortranarray(numbers, "float32")}
    write_table(path, keys, columns)
    assert pyarrow.parquet.read_table(path).to_pydict() == {
        "split": ["train"] * n_rows,
        "id": [row for _, row in keys],
        **{name: column.tolist() for name, column in columns.items()},
    }
    for name, column in read_table(path, keys[::-1]).items():
        assert (column.dtype, column.tolist()) == (name.split()[0], columns[name][::-1].tolist())
