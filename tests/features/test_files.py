from deadpan.features.storage import write_text
from deadpan.features.tables import write_csv


def test_a_lone_surrogate_is_written_as_its_escape(tmp_path):
    write_text(tmp_path / "page.html", "é \ud800")
    write_csv(tmp_path / "table.csv", ["text"], [["é \ud800"]])
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == r"é \ud800"
    assert (tmp_path / "table.csv").read_text(encoding="utf-8").splitlines()[1] == r"é \ud800"
