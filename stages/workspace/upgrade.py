"""Bringing a workspace of format 1 to the present format."""

import hashlib
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ruamel.yaml.comments import CommentedMap

from ...features.errors import log
from ...features.storage import publish, remove, write_text
from ...pipeline.params import PARAMS
from .editing import format_yaml, load_for_editing
from .format_version import FORMAT, STAGES, TEMPLATE
from .layout import OUTPUTS
from .own_files import refer
from .repository import are_outputs_in_git, ignore_outputs

# The SHA-256 of the dvc.yaml that `deadpan init` wrote in format 1.
_UNEDITED = "12121a4c3edb3b9bff9d55753d7c836e1936dad367212e1dbf5cc59399f49b15"
_PINNED = "pinned by `deadpan upgrade`; remove the line to use the newest"


def upgrade_workspace(folder: Path) -> Iterator[str]:
    """Upgrade step by step, and say what each step changed.

    The format is in dvc.yaml, which is written last, so an interrupted upgrade can be run again.
    """
    values, stages = load_for_editing(folder / PARAMS), load_for_editing(folder / STAGES)
    if changes := [*_pin_versions(values), *_shorten_paths(values, folder)]:
        copy = _keep_copy(folder / PARAMS)
        write_text((folder / PARAMS).resolve(), format_yaml(values))
        yield from (f"{PARAMS}: {change}" for change in changes)
        yield f"{PARAMS}: the earlier file is kept as {copy.name}"
    yield from _tidy_outputs(folder)
    yield from _replace_stages(stages, folder / STAGES)


def _pin_versions(values: Any) -> Iterator[str]:
    """Ask for the old cleaning, splits and segment ids, so that the numbers stay."""
    for section in ("clean", "split"):
        if values.get(section) is None:
            values[section] = CommentedMap()
    pins = [(f"{section}.version", values[section]) for section in ("clean", "split")]
    pins += [(f"states.{name}.framing", entry) for name, entry in _list_entries(values, "states")]
    for param, entry in pins:
        key = param.rpartition(".")[2]
        if isinstance(entry, CommentedMap) and key not in entry:
            entry.insert(0, key, 1)
            if not entry.fa.flow_style():
                entry.yaml_add_eol_comment(_PINNED, key, column=0)
            yield f"set {param} to 1"


def _shorten_paths(values: Any, folder: Path) -> Iterator[str]:
    """Make absolute paths relative where their files lie near."""
    places = [
        (f"{section}.{key}", values.get(section), key)
        for section, key in [
            ("corpus", "train"),
            ("corpus", "test"),
            ("augment", "corpus"),
            ("handcraft", "keywords"),
        ]
    ]
    places += [(f"states.{n}.encoder", e, "encoder") for n, e in _list_entries(values, "states")]
    for param, entry, key in places:
        path = entry.get(key) if isinstance(entry, dict) else None
        if not (isinstance(path, str) and Path(path).is_absolute()):
            continue
        if not Path(path).exists():
            log.warning(f"{param} is {path}, which does not exist. Correct it in {PARAMS}.")
        elif not Path(near := refer(Path(path), folder)).is_absolute():
            entry[key] = near
            yield f"{param} is now the relative path {near}"


def _list_entries(values: Any, section: str) -> list[tuple[str, Any]]:
    return list(values[section].items()) if isinstance(values.get(section), dict) else []


def _tidy_outputs(folder: Path) -> Iterator[str]:
    if added := ignore_outputs(folder):
        yield f".gitignore: added {', '.join(added)}"
    inner = folder / OUTPUTS / ".gitignore"
    if inner.is_file() and inner.read_bytes().strip() == b"*":
        remove(inner)
        yield f"{OUTPUTS}/.gitignore: removed, since it ignored itself and so reached no clone"
    if (folder / OUTPUTS / "links").is_dir():
        remove(folder / OUTPUTS / "links")
        yield f"{OUTPUTS}/links: removed these links into an installation"
    if are_outputs_in_git(folder):
        log.warning(f"git tracks files in {OUTPUTS}. Run `git rm -r --cached {OUTPUTS}`.")


def _replace_stages(old: Any, path: Path) -> Iterator[str]:
    text = TEMPLATE.read_text(encoding="utf-8")
    if hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() != _UNEDITED:
        new = load_for_editing(TEMPLATE)
        if added := _carry_over(old, new):
            text = format_yaml(new)
            yield f"{STAGES}: kept your {', '.join(added)}"
        yield (
            f"{STAGES}: you had edited it, so it is kept as {_keep_copy(path).name}; "
            "make any changes to deadpan's own stages again"
        )
    write_text(path, text)
    yield f"{STAGES}: wrote the stages of format {FORMAT}"


def _carry_over(old: Any, new: Any) -> list[str]:
    """Copy the stages, plots and so on that the user added, and name them."""
    added = []
    for section, content in old.items():
        if section not in new:
            new[section] = content
            added.append(section)
        elif section == "stages":
            own = {name: stage for name, stage in content.items() if name not in new[section]}
            new[section].update(own)
            added += [f"stage {name}" for name in own]
        elif isinstance(content, list):
            known = [list(entry) for entry in new[section]]
            others = [entry for entry in content if list(entry) not in known]
            new[section].extend(others)
            added += [section] * bool(others)
    return added


def _keep_copy(path: Path) -> Path:
    names = (f"{path.name}.before-upgrade{f'-{n}' if n > 1 else ''}" for n in count(1))
    copy = next(path.with_name(name) for name in names if not path.with_name(name).exists())
    with publish(copy) as scratch:
        scratch.write_bytes(path.read_bytes())
    return copy
