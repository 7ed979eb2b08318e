"""Finished runs on disk: a workspace, a folder that was saved from one, or a mere file."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...features.corpora.assembly import read_corpus
from ...features.corpora.corpus import Corpus
from ...features.corpora.parts import CorpusParams
from ...features.errors import DeadpanError, as_params, word_errors
from ...features.storage import read_json
from ...features.tasks import Task
from ...pipeline.analysis.comparing.runs import ComparedRun, read_predictions
from ...pipeline.analysis.comparing.truth import Truth
from ...pipeline.metrics.measures import macro_f1
from ...pipeline.params import PARAMS, Params, find_retired, read_yaml
from . import layout
from .own_files import list_inputs


def load_run(path: Path) -> ComparedRun:
    """Read a run's predictions, and for a folder the test rows that they are of."""
    if not path.is_dir():
        return ComparedRun(str(path), read_predictions(path))
    outputs = _find_outputs(path)
    params = _load_as_run(path)
    run = ComparedRun(str(path), read_predictions(outputs / layout.PREDICTIONS.name))
    truth = Truth.choose(run.source, read_raw_rows(path, params.corpus), params.corpus, run.lines)
    if (outputs / layout.METRICS.name).is_file():
        task, scores = _read_metrics(outputs / layout.METRICS.name)
        # The params may have been edited since the run.
        truth = replace(truth, task=task)
        f1 = macro_f1(truth.labels, run.list_decisions(truth.scored, task).astype(int))
        if scores and (scores["rows"] != len(truth.scored) or abs(scores["f1"] - f1) > 1e-4):
            raise DeadpanError(
                f"{path} scored {scores['f1']:.4f} on {scores['rows']:,} test rows, but its "
                f"predictions now score {f1:.4f} on {len(truth.scored):,}, so they or the labels "
                "have changed since.\nRestore them, or run `dvc repro` again."
            )
    return replace(run, truth=truth)


def list_run_files(path: Path) -> list[Path]:
    """List the files of a run that a table must not replace."""
    if not path.is_dir():
        return [path]
    kept = [_find_outputs(path) / file.name for file in (layout.PREDICTIONS, layout.OUT_OF_FOLD)]
    inputs = list_inputs(_load_as_run(path)).values()
    return kept + [path / Path(name).expanduser() for name in inputs]


def _find_outputs(folder: Path) -> Path:
    for outputs in (folder / layout.OUTPUTS, folder):
        if (folder / PARAMS).is_file() and (outputs / layout.PREDICTIONS.name).is_file():
            return outputs
    raise DeadpanError(
        f"{folder} holds no finished run.\nGive a workspace in which `dvc repro` has run, a folder "
        f"with {PARAMS} and {layout.PREDICTIONS.name}, or a file of predictions."
    )


def _load_as_run(folder: Path) -> Params:
    """Read a run's params. What an earlier release's have beyond today's is of no use here."""
    values = read_yaml(folder / PARAMS)
    for entry, key in find_retired(values).values() if isinstance(values, dict) else ():
        entry.pop(key, None)
    return Params.parse(values, str(folder / PARAMS))


def read_raw_rows(folder: Path, corpus: CorpusParams) -> Corpus:
    """Give a workspace's rows as its last run read them, or else as its params name them."""
    if (folder / layout.RAW).is_file():
        return Corpus.load(folder / layout.RAW)
    try:
        # The params' paths are relative to their folder.
        with chdir(folder), word_errors(as_params):
            return read_corpus(corpus)
    except DeadpanError as error:
        raise DeadpanError(
            f"the corpus of {folder / PARAMS} can't be read: {error}\n"
            f"Or give {folder / layout.PREDICTIONS.name} as the run, and the rows with --labels."
        ) from None


def _read_metrics(path: Path) -> tuple[Task, dict[str, Any] | None]:
    """Give the run's task, and its test rows' count and macro-F1."""
    try:
        metrics = read_json(path)
        task, test = Task.read(metrics["corpus"]), metrics["stack"].get("test")
        scores = test and {"rows": int(test["rows"]), "f1": float(test["f1"])}
        return task, scores
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DeadpanError(f"{path} holds no scores of deadpan's.\nRestore or remove it.") from None
