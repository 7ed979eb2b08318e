"""`deadpan stage`: what DVC runs."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from importlib import import_module

from ...features.errors import DeadpanError
from ...pipeline.params import PARAMS, Params
from .. import link
from ..workspace.layout import FormatError, open_workspace
from ..workspace.own_files import find_left_behind
from ..workspace.repository import restore_outputs


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument("stage", choices=["link", *link.READS])
    parser.add_argument("name", nargs="?", help="the state set or head; DVC passes it itself")


def run(args: Namespace) -> None:
    """Validate the workspace and its params, and run one stage in the current folder."""
    # Through the environment, a name never meets a shell.
    dvc_stage = os.environ.get("DVC_STAGE", "")
    try:
        params = find_left_behind(open_workspace())
    except FormatError:
        if dvc_stage:
            restore_outputs(dvc_stage)
        raise
    name = ""
    if members := link.list_members(params).get(args.stage):
        name = args.name or dvc_stage.partition("@")[2]
        if name not in members:
            raise DeadpanError(
                f'there is no {args.stage} "{name}". Use one of {", ".join(members)}.'
            )
    is_watched = dvc_stage and args.stage != "link"
    with link.watch(params, args.stage, name) if is_watched else nullcontext():
        if args.stage == "extract":
            _check_heads(params)
        import_module(f"..{args.stage}", __package__).run(params, *([name] if name else []))


def _check_heads(params: Params) -> None:
    """Refuse a bad head before any encoding, in the first stage that needs torch anyway."""
    from ...pipeline.training.head_fitting import check_heads

    check_heads(params, str(PARAMS))
