"""The `deadpan` command. Each subcommand imports what it needs only when it runs."""

import atexit
import errno
import gc
import io
import logging
import os
import sys
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from ...features.errors import DeadpanError, log, make_printable
from ...pipeline.version import __version__

# Each is a module of this package, with `add_arguments` and `run`.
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
        if self.dest in given and given[self.dest] != values:
            parser.error(f"{self.option_strings[-1]} was given twice, but takes one value.")
        given[self.dest] = values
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
            module = import_module(f".{name}", __package__)
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + make_printable(record.getMessage()), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and turn what users can put right into a message."""
    if argv is None:
        argv = sys.argv[1:]
        # Importing torch makes very many lasting objects, which needn't be searched so often.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    try:
        return _run(build_parser(argv[:1]).parse_args(argv))
    except ModuleNotFoundError as error:
        fix = "Install its package"
        if error.name == "torch":
            fix = "Predict or serve with an export as --model, and without workers"
        return _fail(
            f'this needs the module "{error.name}", which is not installed.\n{fix}. '
            "An export's environment only predicts and serves. The full install, without "
            "--no-deps, has the rest."
        )


def _run(args: Namespace) -> int:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A lone surrogate becomes \ud800, which is how JSON writes it.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
    log.setLevel(logging.INFO)
    log.addHandler(messages := _Messages())
    try:
        args.run(args)
        sys.stdout.flush()
    except DeadpanError as error:
        return _fail(str(error))
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        return _fail(_describe(error, is_stage=args.command == "stage"))
    except MemoryError:
        return _fail(
            "there is not enough memory.\nFree some, or split the input into smaller files."
        )
    except KeyboardInterrupt:
        print("\ninterrupted.", file=sys.stderr)
        return 130
    finally:
        log.removeHandler(messages)
    return 0


def _describe(error: OSError, *, is_stage: bool) -> str:
    problem = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or error
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        fix = "Free some disk space and run it again: what is in the cache is not encoded twice."
    elif is_stage and error.errno == errno.ENOENT:
        fix = "Check the path, or run `dvc repro` so that the earlier stages make it."
    else:
        fix = "Check the path and its permissions."
    return f"{problem}.\n{fix}"


def _fail(message: str) -> int:
    print(f"error: {make_printable(message)}", file=sys.stderr)
    return 1
