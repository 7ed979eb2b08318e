"""A workspace as a repository of git and of DVC, and the run that is committed in it."""

import logging
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from ...features.errors import DeadpanError, first_line, log
from ...features.storage import read_json
from . import layout
from .memo import Memo

_IGNORED = [f"/{layout.OUTPUTS}/", "/dvc_plots/", "__pycache__/"]
# What the commands and the explorer save holds the posts' text too.
_SAVED = ["corrections*.csv", "labels*.jsonl", "selection*.csv", "predictions*.*", "explorer*.html"]

TEST_ROWS = "test_rows"
"""The summary's key for the name of the test rows."""


def make_repository(folder: Path) -> None:
    """Set up git, which `dvc exp run` needs, and DVC. A DVC repository is left as it is."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    if (folder / ".dvc").is_dir():
        return
    has_git = shutil.which("git") is not None
    if not has_git:
        log.warning("git is not installed: `dvc repro` will work, but not `dvc exp run` or diffs.")
    # Status 1 says that the folder is in a repository, and not ignored by it.
    elif _git(folder, "check-ignore", "--quiet", "dvc.yaml") != 1:
        _git(folder, "init", "--quiet")
    # DVC would print its own advice.
    logging.getLogger("dvc").setLevel(logging.WARNING)
    try:
        is_subdir = has_git and not (folder / ".git").exists()
        repo = Repo.init(str(folder), no_scm=not has_git, subdir=is_subdir)
    except DvcException as error:
        raise DeadpanError(
            f"DVC could not be set up in {folder}: {first_line(error)}\nChoose another folder."
        ) from None
    config: Any
    with repo, repo.config.edit() as config:
        config["core"].update(analytics=False, check_update=False)
    if has_git:
        # DVC has staged the file as it was before.
        _git(folder, "add", ".dvc/config")


def ignore_posts(folder: Path, files: Iterable[str]) -> list[str]:
    """Keep outputs and the files of posts, as the params name them, out of git.

    Return the lines that the workspace's .gitignore lacked.
    """
    root = folder.resolve()
    paths = [Path(os.path.normpath(root / Path(file).expanduser())) for file in files]
    inside = [path.relative_to(root).as_posix() for path in paths if root in path.parents]
    wanted = dict.fromkeys(
        [*_IGNORED, *(f"/{name}" for name in _SAVED + list(map(_escape, inside)))]
    )
    path = folder / ".gitignore"
    content = path.read_bytes() if path.is_file() else b""
    missing = [line for line in wanted if os.fsencode(line) not in content.splitlines()]
    if missing:
        lines = [""] * (content[-1:] not in (b"", b"\n")) + missing
        with path.open("ab") as file:
            file.write(os.fsencode("".join(f"{line}\n" for line in lines)))
    return missing


def _escape(name: str) -> str:
    """Spell a file's name as a pattern of git's, which can't hold a line break."""
    return re.sub(r"[\r\n]", "?", re.sub(r"[\\*?\[ ]", r"\\\g<0>", name))


def are_outputs_in_git(folder: Path) -> bool:
    """Tell whether git tracks any output, which DVC then refuses to write."""
    has_git = shutil.which("git") is not None
    return has_git and _git(folder, "ls-files", "--error-unmatch", layout.OUTPUTS.name) == 0


def restore_outputs(stage: str) -> None:
    """Put back from DVC's cache the outputs that it deleted before it started a stage."""
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo() as repo:
            for output in repo.stage.get_target(stage).outs:
                if output.use_cache and output.hash_info and not output.exists:
                    output.checkout()
    except DvcException as error:
        log.warning(f"DVC has deleted this stage's outputs, and can't restore them: {error}")


def _git(folder: Path, *arguments: str) -> int:
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True).returncode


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
