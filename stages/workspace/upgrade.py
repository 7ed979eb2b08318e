"""Bringing a workspace of an earlier release to the present format."""

import hashlib
from collections import OrderedDict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any

from ...features.corpora.corpus import TEST, TRAIN
from ...features.corpora.corrections import POST, name_post, read_corrections
from ...features.corpora.parts import CorpusParams
from ...features.errors import log
from ...features.storage import publish, remove, write_text
from ...features.tables import write_csv
from ...features.tasks import Task
from ...features.threads import name_label
from ...pipeline.params import PARAMS, find_retired
from .editing import format_yaml, load_for_editing
from .finished import read_raw_rows
from .layout import FORMAT, OUTPUTS, STAGES, TEMPLATE
from .own_files import refer
from .repository import are_outputs_in_git, ignore_posts

# The SHA-256 of each dvc.yaml that an earlier release's `deadpan init` wrote.
_UNEDITED = (
    "12121a4c3edb3b9bff9d55753d7c836e1936dad367212e1dbf5cc59399f49b15",
    "5609562bb8716fe4b1964716518e29780712a90037052f71ffb7d0039233374f",
    "5b037838f52699fb488b55c3c06ae9c3a5ce3acb14ae28fa276ef69b2dfb9c86",
)
_NEWEST = {
    "clean": "posts are cleaned by the newest rules",
    "split": "the test rows and the folds are drawn by the newest rules",
    "states": "posts are framed by the newest rules",
}


def upgrade_workspace(folder: Path, found: int) -> Iterator[str]:
    """Upgrade from the format `found` step by step, and say what each step changed.

    The format is in dvc.yaml, which is written last, so an interrupted upgrade can be run again.
    """
    values, stages = load_for_editing(folder / PARAMS), load_for_editing(folder / STAGES)
    changes = list(_remove_retired(values))
    if found == 1:
        changes += _shorten_paths(values, folder)
    if found < FORMAT:
        changes += [*_keep_split(values), *_strip_label_tags(values)]
        changes += _name_corrected_posts(values, folder)
    if changes:
        copy = _keep_copy(folder / PARAMS)
        write_text((folder / PARAMS).resolve(), format_yaml(values))
        yield from (f"{PARAMS}: {change}" for change in changes)
        yield f"{PARAMS}: the earlier file is kept as {copy.name}"
    if found < FORMAT:
        yield from _tidy_outputs(folder, _read_corpus_params(values))
        yield from _replace_stages(stages, folder / STAGES)


def _remove_retired(values: Any) -> Iterator[str]:
    for param, (entry, key) in find_retired(values).items():
        # Two names may share an entry. And ruamel's own `del` fails on one that another merges.
        if key in entry:
            OrderedDict.__delitem__(entry, key)
        yield f"removed {param}, so {_NEWEST[param.partition('.')[0]]}"


def _keep_split(values: Any) -> Iterator[str]:
    """Where the split had no seed of its own, it took that of training."""
    split, seed = values.get("split") or {}, values.get("seed", 0)
    if isinstance(split, dict) and split.get("seed") is None and (seed or "seed" in split):
        split["seed"], values["split"] = seed, split
        yield f"set split.seed to {seed}, since seed no longer draws the test rows and the folds"


def _strip_label_tags(values: Any) -> Iterator[str]:
    """`deadpan init` wrote false unless it was told otherwise, so that is seldom a choice."""
    clean, task = values.get("clean"), Task(names=_read_corpus_params(values).label_names)
    if task.mentions_sarcasm and isinstance(clean, dict) and clean.get("strip_label_tags") is False:
        clean["strip_label_tags"] = True
        yield "set clean.strip_label_tags to true, so #sarcasm, /s and the like are not learned"


def _read_corpus_params(values: Any) -> CorpusParams:
    return CorpusParams.parse(values.get("corpus"), f"{PARAMS}, corpus")


def _name_corrected_posts(values: Any, folder: Path) -> Iterator[str]:
    """A correction by split and id would miss a row that the new holdout moves."""
    corpus = _read_corpus_params(values)
    if not corpus.corrections:
        return
    corrections = read_corrections(folder / Path(corpus.corrections).expanduser())
    if all(split == POST for split, _ in corrections):
        return
    raw = read_raw_rows(folder, corpus)
    # Until the holdout is drawn, its rows are among the training rows.
    tested = {row.corpus for row in raw.test}
    rows = {(TEST, row.id): row for row in raw.train if row.corpus not in tested}
    rows |= {(split, row.id): row for split in (TRAIN, TEST) for row in raw.splits[split]}
    lines = []
    for (split, name), label in corrections.items():
        if split == POST:
            lines.append([TRAIN, name, name_label(label), name])
        else:
            row = rows.get((split, name)) or rows.get((split, name.removeprefix("'")))
            lines.append([split, name, name_label(label), name_post(row) if row else ""])
    path = _find_free_name(folder / "corrections-by-post", ".csv")
    write_csv(path, ["split", "id", "label", POST], lines)
    values["corpus"]["corrections"] = path.name
    yield f"corpus.corrections is now {path.name}, whose lines follow a post into either split"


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
    if isinstance(states := values.get("states"), dict):
        places += [(f"states.{name}.encoder", entry, "encoder") for name, entry in states.items()]
    for param, entry, key in places:
        path = entry.get(key) if isinstance(entry, dict) else None
        if not (isinstance(path, str) and Path(path).is_absolute()):
            continue
        if not Path(path).exists():
            log.warning(f"{param} is {path}, which does not exist. Correct it in {PARAMS}.")
        elif not Path(near := refer(Path(path), folder)).is_absolute():
            entry[key] = near
            yield f"{param} is now the relative path {near}"


def _tidy_outputs(folder: Path, corpus: CorpusParams) -> Iterator[str]:
    if added := ignore_posts(folder, corpus.list_files().values()):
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
    if hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() not in _UNEDITED:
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


def _find_free_name(path: Path, suffix: str = "") -> Path:
    names = (f"{path.name}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    return next(path.with_name(name) for name in names if not path.with_name(name).exists())


def _keep_copy(path: Path) -> Path:
    copy = _find_free_name(path.with_name(f"{path.name}.before-upgrade"))
    with publish(copy) as scratch:
        scratch.write_bytes(path.read_bytes())
    return copy
