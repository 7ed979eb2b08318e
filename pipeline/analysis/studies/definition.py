"""A study's YAML file, and the params that each of its variants stands for."""

import json
import math
from collections import Counter
from collections.abc import Mapping
from copy import deepcopy
from itertools import product
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from ....features.errors import DeadpanError
from ....features.settings import Settings
from ...params import Params, Seed, lay_over, read_yaml
from ...training.head_fitting import parse_heads

Point = dict[str, Any]
"""A value for each of the grid's params, which go by their dotted paths."""
STUDIES = Path(__file__).parent / "data"
_OWN_STUDIES = Path("studies")
_MAX_VARIANTS = 1000


def name_point(point: Point) -> list[str]:
    """Write each `param=value`, with only the path's last step where no other shares it."""
    lasts = {path: path.rpartition(".")[2] for path in point}
    counts = Counter(lasts.values())
    return [
        f"{lasts[path] if counts[lasts[path]] == 1 else path}={spell_value(value)}"
        for path, value in point.items()
    ]


def spell_value(value: Any) -> str:
    """Write a value as YAML would read it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def set_point(values: Mapping[str, Any], point: Point, where: str) -> dict[str, Any]:
    """Set the point's params in a copy of the values, and leave all others as they are."""
    changed = deepcopy(dict(values))
    for path, value in point.items():
        (*steps, last), section = path.split("."), changed
        for n, step in enumerate(steps, 1):
            if not isinstance(inner := section.get(step), dict):
                known = ", ".join(str(k) for k, v in section.items() if isinstance(v, dict))
                raise DeadpanError(
                    f"{where}: the grid names {path}, but there is no section "
                    f"{'.'.join(steps[:n])}.\nCorrect the path. The sections there are: "
                    f"{known or 'none'}."
                )
            section = inner
        section[last] = deepcopy(value)
    return changed


class Variant(NamedTuple):
    """The params that a variant runs with, and its point of the grid."""

    params: Params
    point: Point


class Study(Settings):
    """`params` is laid over params.yaml, and each variant over that. The first is the reference.

    Each variant is run at every point of the grid. An empty grid has one point.
    """

    question: str = ""
    seeds: tuple[Seed, ...] = ()
    params: dict[str, Any] = Field(default_factory=dict)
    variants: dict[str | int | float, dict[str, Any] | None] = Field(default={"": None})
    grid: dict[str, list[Any]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_size(self) -> Self:
        n_variants = len(self.variants) * math.prod(map(len, self.grid.values()))
        if not 2 <= n_variants <= _MAX_VARIANTS:
            raise ValueError(
                f"the study makes {n_variants:,} variant(s). Give at least 2 and at most "
                f"{_MAX_VARIANTS:,}, under variants, grid or both."
            )
        return self


class TransferStudy(Settings):
    """`params` is laid over params.yaml. `parts` stand in where the workspace has none."""

    kind: Literal["transfer"]
    question: str = ""
    parts: dict[str, Any] = Field(default_factory=dict)
    params: dict[str, Any] = Field(default_factory=dict)


def list_studies() -> dict[str, Path]:
    """Name the studies that come with deadpan, and those in the workspace's `studies` folder."""
    folders = (STUDIES, _OWN_STUDIES)
    return {path.stem: path for folder in folders for path in sorted(folder.glob("*.yaml"))}


def find_study(name: str) -> Path:
    """Find a study by its name or its path."""
    known = list_studies()
    if name not in known and not Path(name).is_file():
        raise DeadpanError(
            f'there is no study "{name}". Use one of {", ".join(known)}, or a YAML file.'
        )
    return known.get(name, Path(name))


def load_study(path: Path) -> Study | TransferStudy:
    """Read and validate a study's file."""
    values = read_yaml(path)
    kind = TransferStudy if isinstance(values, dict) and "kind" in values else Study
    return kind.parse(values, str(path))


def resolve_transfer(
    study: TransferStudy, base: Params, where: str, encoder: str | None = None
) -> Params:
    """Give the params of a transfer study, whose folds each hold some of every part."""
    values = lay_over(base.model_dump(), study.params)
    if not values["corpus"]["parts"]:
        values["corpus"] = {"name": "parts", "parts": study.parts}
    values = lay_over(values, {"split": {"by": "group"}, "augment": {"corpus": None}})
    return _settle(Params.parse(values, where), where, encoder)


def resolve_variants(
    study: Study, base: Params, where: str, encoder: str | None = None
) -> dict[str, Variant]:
    """Give each variant's params, all checked before anything is encoded."""
    shared, variants = lay_over(base.model_dump(), study.params), {}
    for (title, changes), *values in product(study.variants.items(), *study.grid.values()):
        point = dict(zip(study.grid, values, strict=True))
        name = ", ".join(filter(None, [str(title), *name_point(point)]))
        place = f"{where}, variant {name}"
        if name in variants:
            raise DeadpanError(f"{place} occurs twice. Give each name and each value once.")
        if encoder and any(path.endswith(".encoder") for path in point):
            raise DeadpanError(f"{where} has a grid of encoders. Leave out --encoder.")
        params = Params.parse(set_point(lay_over(shared, changes or {}), point, place), place)
        if _list_fixed(params) != _list_fixed(base):
            raise DeadpanError(
                f"{place} changes corpus, seed or split (soft_labels and halves aside), but "
                "variants share their rows and folds.\nChange those in params.yaml. "
                "To repeat training, list seeds in the study."
            )
        variants[name] = Variant(_settle(params, place, encoder), point)
    return variants


def _settle(params: Params, where: str, encoder: str | None) -> Params:
    if encoder:
        swap = {"encoder": encoder, "revision": None}
        states = {key: value.model_copy(update=swap) for key, value in params.states.items()}
        params = params.model_copy(update={"states": states})
    parse_heads(params, where)
    return params


def _list_fixed(params: Params) -> tuple[Any, ...]:
    corpus = params.corpus.model_copy(update={"soft_labels": None})
    return corpus, params.seed, params.split.model_copy(update={"halves": False})
