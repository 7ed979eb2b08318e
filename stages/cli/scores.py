"""`deadpan scores`: the last run's table."""

from argparse import ArgumentParser, Namespace

from ...features.errors import DeadpanError
from ...features.storage import read_json
from ..workspace import layout
from ..workspace.scoreboard import format_scores


def add_arguments(parser: ArgumentParser) -> None:
    """Declare nothing: the command takes no arguments."""


def run(args: Namespace) -> None:
    """Print the scores, and where the outputs are."""
    if not layout.METRICS.is_file():
        raise DeadpanError(f"there is no {layout.METRICS} here. Run `dvc repro` in a workspace.")
    print(format_scores(read_json(layout.METRICS)))
