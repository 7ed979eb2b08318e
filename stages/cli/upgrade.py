"""`deadpan upgrade`: a workspace of an earlier release, brought up to date."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...features.errors import DeadpanError
from ...pipeline.params import PARAMS
from ..workspace.layout import FORMAT, STAGES, read_format
from ..workspace.upgrade import upgrade_workspace

_NEXT = """
Your outputs, corrections and cache are as they were, and outputs/detector predicts as it did. The
next `dvc repro` replaces it, so copy it first if you need it. That run will:
- clean, split and frame by the newest rules, and encode only the posts whose input changes;
- give scores that can't be compared with the earlier ones, if it holds out other test rows;
- train a detector that, if it is of sarcasm, reads all of a long post and counts an author's mark,
  unless the section `predict` of params.yaml says otherwise."""


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "folder", type=Path, nargs="?", default=Path(), metavar="DIR", help="default: this folder"
    )


def run(args: Namespace) -> None:
    """Upgrade the workspace, and list the changes."""
    folder: Path = args.folder
    found = read_format(folder)
    if found is None or not (folder / PARAMS).is_file():
        raise DeadpanError(
            f"{folder.absolute()} is no workspace: it lacks {PARAMS}, or a {STAGES} with "
            "deadpan's stages.\nGo to a workspace, or name it: deadpan upgrade DIR."
        )
    ending = f"The workspace is up to date (format {FORMAT}). Nothing was changed."
    for change in upgrade_workspace(folder, found):
        print(change)
        ending = _NEXT
    print(ending)
