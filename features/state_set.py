"""The params of extraction: what to encode, and on what."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from .settings import Settings
from .views import SIDES, View


class StateSet(Settings):
    """One entry of `states` in the params: everything that decides the numbers."""

    encoder: str
    revision: str | None = Field(default=None, pattern=r"^[\w:-]+([./][\w:-]+)*$")
    view: View = "joint"
    turns: NonNegativeInt | Literal["all"] = 1
    layers: NonNegativeInt | None = None
    token_layers: tuple[NonNegativeInt, ...] = ()
    max_tokens: PositiveInt = 512
    precision: Literal["auto", "float32", "float16", "bfloat16", "int8"] = "auto"
    storage: Literal["float16", "float32"] = "float16"

    @field_validator("token_layers")
    @classmethod
    def _order(cls, layers: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(layers)))

    @property
    def sides(self) -> tuple[str, ...]:
        """Name the parts of a thread that are pooled apart."""
        return tuple(side for sides in SIDES[self.view] for side in sides)


class Compute(Settings):
    """The `compute` section of the params: where work runs, which reruns no stage."""

    device: str = "auto"
    batch_tokens: PositiveInt | None = None
    workers: NonNegativeInt = 0
    scheduler: str | None = None
