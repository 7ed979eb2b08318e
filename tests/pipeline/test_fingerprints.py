import sys
from pathlib import Path

import pytest

from deadpan.features import DeadpanError
from deadpan.pipeline import fingerprints
from deadpan.pipeline.fingerprints import fingerprint, list_own_files
from deadpan.pipeline.heads.contract import import_file
from helpers import run

USED = {
    "w/start.py": "import numpy, plain, on_path, spaced.inner\nfrom package.steps import first\n",
    "w/plain.py": "@register\ndef unnamed():\n    return 1\n",
    "w/package/__init__.py": "def __getattr__(name):\n    from . import late\n",
    "w/package/steps.py": 'NOTES = "notes.txt"\n',
    "w/package/late.py": "",
    "w/spaced/inner.py": "",
    "w/words.txt": "some words\n",
    "lib/on_path.py": "import plain, only_from_lib\n",
    "w/only_from_lib.py": "",
}
UNUSED = ["w/other_head.py", "w/package/far.py", "w/notes.txt", "w/outputs/metrics.json"]
STARTS = [Path("start.py"), Path("words.txt"), Path("../lib")]


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = tmp_path / "project"
    for name, text in (USED | dict.fromkeys(UNUSED, "")).items():
        (path := (project / name).resolve()).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    monkeypatch.chdir(project / "w")
    return project


def test_what_a_users_code_imports_or_depends_on_is_listed(project):
    assert list_own_files(STARTS) == sorted((project / n).resolve() for n in USED)


@pytest.mark.parametrize(
    ("name", "old", "new", "is_change"),
    [
        ("plain.py", "return 1", "return 2", True),
        ("words.txt", "some", "other", True),
        ("other_head.py", "", "x = 1", False),
        ("package/steps.py", "\n", "\r\n", False),
    ],
)
def test_whole_files_count_whatever_their_line_endings(project, name, old, new, is_change):
    before = fingerprint(*STARTS)
    Path(name).write_text(Path(name).read_text().replace(old, new), newline="")
    assert (fingerprint(*STARTS) != before) == is_change


def test_a_slip_in_a_users_file_is_named(project, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("slip.py").write_text("x = 1\ndef broken(:\n")
    Path("head.py").write_text("import slip")
    assert project / "w/slip.py" in list_own_files([Path("head.py")])
    with pytest.raises(DeadpanError, match=r"slip\.py, line 2"):
        import_file(Path("head.py"), "a head")


def test_a_module_that_has_moved_is_an_error():
    with pytest.raises(LookupError, match="no_such_step"):
        fingerprint("pipeline.no_such_step")


def test_a_stage_depends_on_all_that_python_imports_for_it(tmp_path):
    program = """
import sys, deadpan.stages.clean
print(*(m.__file__ for name, m in sys.modules.items() if name.startswith("deadpan.")), sep="\\n")
"""
    imported = {
        Path(f).resolve() for f in run(tmp_path, sys.executable, "-c", program).splitlines()
    }
    listed = fingerprints._find_imported_files([fingerprints.ROOT / "stages/clean.py"])
    assert len(imported) > 10
    assert imported <= listed
