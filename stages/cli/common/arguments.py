"""The table of commands. Each is a module of `cli/` with `add_arguments` and `run`."""

from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from ....pipeline.version import __version__

COMMANDS = {
    "predict": "label posts with a detector",
    "serve": "answer requests for predictions over HTTP",
    "evaluate": "score a detector on labelled posts",
    "estimate": "estimate the share of posts that is sarcastic",
    "label": "have a language model grade posts that have no labels",
    "adapt": "make a new detector from this one and labelled or graded posts",
    "export": "write a detector that needs no torch and no network",
    "preview": "print a file's threads as they are read",
    "init": "make a workspace in which `dvc repro` trains on your posts",
    "upgrade": "bring a workspace that an earlier release made up to date",
    "scores": "show the scores of the workspace's last run",
    "explore": "write a page for looking at posts, states and mistakes",
    "study": "compare variants of the pipeline on the workspace's corpus",
    "compare": "set finished runs side by side, with paired tests",
    "inspect": "list the workspace's cached states, or show one row",
    "cache": "show, verify or prune the cache of states",
    "stage": "run one stage, as dvc.yaml does",
}


class _StoreOnce(Action):
    """Refuses a flag's second value, where argparse would keep the last and say nothing."""

    def __call__(self, parser: ArgumentParser, namespace: Namespace, values: Any, *_: Any) -> None:
        given = vars(namespace).setdefault("given_once", {})
        if given.setdefault(self.dest, values) != values:
            parser.error(f"{self.option_strings[-1]} was given twice, but takes one value.")
        setattr(namespace, self.dest, values)


def build_parser(chosen: Sequence[str]) -> ArgumentParser:
    """List every command, but import only the chosen ones, so that `--help` answers at once."""
    parser = ArgumentParser(
        prog="deadpan",
        description="Sarcasm detection in conversations from frozen transformers.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        # Abbreviations would stop working as soon as a flag is added.
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in chosen:
            for action in (None, "store"):
                command.register("action", action, _StoreOnce)
            module = import_module(f"..{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser
