"""The user's own files that the params name: which they are, and how they are referred to."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...features.encoding.checkpoint import list_model_files
from ...features.errors import DeadpanError
from ...pipeline.fingerprints import is_own_kind, list_files, list_kinds, list_own_files
from ...pipeline.params import PARAMS, Params

_MAX_STEPS_UP = 3
# The sections of the params whose files a stage opens.
_OPENS = {"fetch": ["corpus", "augment"], "handcraft": ["handcraft"], "evaluate": ["handcraft"]}


def list_inputs(params: Params) -> dict[str, str]:
    """Map each param that names a file or folder of posts or keywords to its path, as typed."""
    paths = {
        **params.corpus.list_files(),
        "augment.corpus": params.augment.file,
        "handcraft.keywords": params.handcraft.keywords,
    }
    return {param: str(path) for param, path in paths.items() if path}


def list_opened_files(params: Params, stage: str, name: str) -> dict[str, Path]:
    """List the user's files that a stage opens, under labels that don't say where they lie."""
    if stage == "extract":
        return _list_encoder_files(params.states[name].encoder, f"{PARAMS}, states.{name}")
    if stage == "head":
        return _list_head_files(params, name)
    if stage == "split":
        return {name: _find_checksums(name) for name in params.corpus.list_distilled()}
    files = {}
    for param, typed in list_inputs(params).items():
        if param.partition(".")[0] in _OPENS.get(stage, ()):
            path = _require(param, typed)
            files |= {(param / f.relative_to(path)).as_posix(): f for f in list_files(path)}
    return files


def _find_checksums(detector: str) -> Path:
    """A detector's checksums cover all that decides its probabilities."""
    from ...pipeline.prediction.folder import CHECKSUMS, find_detector

    return _require("distil.detector", str(find_detector(detector) / CHECKSUMS))


def _list_encoder_files(encoder: str, where: str) -> dict[str, Path]:
    """List a local encoder's files. A Hub id names none."""
    folder = Path(encoder).expanduser()
    if (folder.is_absolute() or encoder.startswith(".")) and not folder.is_dir():
        raise DeadpanError(
            f"{where}: encoder folder {encoder} does not exist.\nPut it there, or correct the path."
        )
    return {file.name: file for file in list_model_files(folder)}


def _list_head_files(params: Params, name: str) -> dict[str, Path]:
    """Check what can be checked without importing a head, and list the user's files behind it."""
    head, where = params.heads[name], f"{PARAMS}, heads.{name}"
    kind, states, named = head.get("kind", ""), head.get("states"), head.get("depends_on", [])
    if not is_own_kind(kind) and kind not in list_kinds():
        kinds = ", ".join(list_kinds())
        raise DeadpanError(f"{where}: kind is {kind!r}. Use one of {kinds}, or a .py file.")
    if states not in list(params.states):
        raise DeadpanError(f'{where}: states is "{states}". Use one of {", ".join(params.states)}.')
    if not isinstance(named, list):
        raise DeadpanError(f"{where}: depends_on is {named!r}. Give a list, as in [words.txt].")
    starts = [_require(f"heads.{name}.depends_on", str(path)) for path in named]
    if is_own_kind(kind):
        starts.append(_require(f"heads.{name}.kind", kind))
    return {f"{n}/{file.name}": file for n, file in enumerate(list_own_files(starts))}


def _require(param: str, typed: str) -> Path:
    if not (path := Path(typed).expanduser()).exists():
        raise DeadpanError(
            f"{param} is {path}, which is not a file.\nPut it there, or correct {PARAMS}."
        )
    return path


def refer(path: Path, folder: Path) -> str:
    """Name a file from a workspace: relatively if it lies near, so that both can move together."""
    # A link keeps its own name and place.
    path = path.resolve() if path.name == ".." else path.parent.resolve() / path.name
    folder = folder.resolve()
    for n_steps, shared in enumerate([folder, *folder.parents][: _MAX_STEPS_UP + 1]):
        # Nobody moves a whole disk, or everyone's home folders.
        if n_steps and (shared == shared.parent or shared in Path.home().parents):
            break
        if path.is_relative_to(shared):
            return ("../" * n_steps or "./") + path.relative_to(shared).as_posix()
    return str(path)


def change_paths(params: Params, change: Callable[[str], str]) -> dict[str, Any]:
    """Return the params' values, with the inputs' paths and the encoders changed."""
    values, inputs = params.model_dump(mode="json"), list_inputs(params)

    def visit(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: visit(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [visit(inner) for inner in value]
        return change(value) if value in inputs.values() else value

    for section in {param.partition(".")[0] for param in inputs}:
        values[section] = visit(values[section])
    for state_set in values["states"].values():
        state_set["encoder"] = change(state_set["encoder"])
    for head in values["heads"].values():
        if is_own_kind(head.get("kind")):
            head["kind"] = change(head["kind"])
        if isinstance(head.get("depends_on"), list):
            head["depends_on"] = [change(str(path)) for path in head["depends_on"]]
    return values


def find_left_behind(params: Params) -> Params:
    """Point an experiment at the inputs that its temporary copy of the workspace lacks.

    `dvc exp run --temp` and `--queue` copy only what git tracks.
    """
    home = Path(os.environ.get("DVC_ROOT", "."))
    if "DVC_EXP_BASELINE_REV" not in os.environ or home.resolve() == Path.cwd():
        return params

    def find(path: str) -> str:
        return str(home / path) if (home / path).exists() and not Path(path).exists() else path

    return Params.parse(change_paths(params, find), "params.yaml")
