"""The `stack` section of the params."""

from typing import Literal

from pydantic import Field, PositiveFloat

from ..features.settings import Settings


class StackParams(Settings):
    """How heads are joined, and the L2 penalties that the logistic method chooses from."""

    method: Literal["logistic", "weighted_mean", "vote"] = "logistic"
    penalties: tuple[PositiveFloat, ...] = Field(default=(1, 10, 100, 1000), min_length=1)
