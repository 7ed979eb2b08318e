import numpy as np

from deadpan.features.storage import make_key, read_entry, write_entry


def test_a_key_tells_apart_values_types_and_shapes():
    zeros = np.zeros(4, np.int32)
    values = [zeros, zeros + 1, zeros.reshape(2, 2), zeros.view(np.float32), b"a", "a", ["a"]]
    assert len({make_key(value) for value in values}) == len(values)
    assert make_key({"a": 1, "b": zeros}) == make_key({"b": zeros.copy(), "a": 1})


def test_an_entry_with_any_byte_changed_or_lost_is_not_returned(tmp_path, caplog):
    path = tmp_path / "entry"
    assert read_entry(path) is None
    assert not caplog.text
    write_entry(path, b"two\nlines")
    assert read_entry(path) == b"two\nlines"
    whole = path.read_bytes()
    for place in range(len(whole)):
        for damaged in (whole[:place], whole[:place] + b"\0" + whole[place + 1 :]):
            path.write_bytes(damaged)
            assert read_entry(path) is None
    assert "is damaged" in caplog.text
