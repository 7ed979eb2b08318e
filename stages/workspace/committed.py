"""Whether a run has the test rows of the committed run, which DVC compares it with."""

import os
import shutil
import subprocess
from pathlib import Path

from ruamel.yaml import YAML, YAMLError

from ...features.errors import log
from ...features.storage import read_json
from . import layout
from .memo import Memo

TEST_ROWS = "test_rows"
"""The summary's key for the name of the test rows."""


def warn_of_other_rows(name: str | None, known: Memo) -> None:
    """Warn if the committed run's summary names other test rows."""
    if not (md5 := _find_committed_summary()):
        return
    committed = known.recall(["committed rows", md5], lambda: _read_name(md5))
    if committed not in (None, name):
        log.warning(
            f"this run's test rows ({name or 'none'}) are not those of the committed run "
            f"({committed}), so their test scores can't be compared. The test rows follow "
            "corpus, and if they are held out, also split and clean."
        )


def _find_committed_summary() -> str | None:
    """Give the hash under which DVC keeps the summary of the commit that a run starts from."""
    if not shutil.which("git"):
        return None
    revision = os.environ.get("DVC_EXP_BASELINE_REV", "HEAD")
    shown = subprocess.run(["git", "show", f"{revision}:./dvc.lock"], capture_output=True)
    try:
        outputs = YAML(typ="safe").load(shown.stdout)["stages"]["evaluate"]["outs"]
        return {out["path"]: out["md5"] for out in outputs}[layout.SUMMARY.as_posix()]
    except (YAMLError, KeyError, TypeError):
        # No whole run is committed.
        return None


def _read_name(md5: str) -> str | None:
    """Look in DVC's local cache alone, so that a stage never waits for a remote."""
    from dvc.repo import Repo

    with Repo(uninitialized=True) as repo:
        path = Path(repo.cache.local.oid_to_path(md5))
    return read_json(path).get(TEST_ROWS) if path.is_file() else None
