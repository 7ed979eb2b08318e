"""`deadpan upgrade`: a workspace of an earlier release, brought up to date."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...features.errors import DeadpanError
from ...pipeline.params import PARAMS
from ..workspace.format_version import FORMAT, STAGES, read_format
from ..workspace.upgrade import upgrade_workspace

_NEXT = """
Your outputs and the cache are as they were. The next `dvc repro` runs every stage once, from the
cached states. The params that were set to 1 keep the earlier cleaning, splits and segment ids, and
so your numbers, but for the corrections in docs/workspaces.md. To use the newest, which mend faults
in those, remove them from params.yaml."""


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
    if found == FORMAT:
        print(f"The workspace is up to date (format {FORMAT}). Nothing was changed.")
        return
    for change in upgrade_workspace(folder):
        print(change)
    print(_NEXT)
