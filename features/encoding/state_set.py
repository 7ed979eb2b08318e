"""The params of extraction: what to encode, and on what."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from ..settings import Settings

View = Literal["response", "context", "joint", "separate"]
SIDES: dict[str, tuple[tuple[str, ...], ...]] = {
    "response": (("response",),),
    "context": (("context",),),
    "joint": (("context", "response"),),
    "separate": (("context",), ("response",)),
}
"""For each view, the passages that a thread becomes, and the sides pooled in each."""
MASK = "{mask}"


def list_sides(view: View, *, is_prompted: bool) -> tuple[tuple[str, ...], ...]:
    """A prompt's words before the mask count as response, and those after it as `end`."""
    *others, last = SIDES[view]
    return *others, last + ("mask", "end") * is_prompted


class StateSet(Settings):
    """One entry of `states` in the params: everything that decides the numbers."""

    encoder: str
    revision: str | None = Field(default=None, pattern=r"^[\w:-]+([./][\w:-]+)*$")
    view: View = "joint"
    turns: NonNegativeInt | Literal["all"] = 1
    layers: NonNegativeInt | None = None
    token_layers: tuple[NonNegativeInt, ...] = ()
    max_tokens: PositiveInt = 512
    precision: Literal["auto", "fastest", "float32", "float16", "bfloat16", "int8"] = "auto"
    storage: Literal["float16", "float32"] = "float16"
    prompt: str | None = None

    @field_validator("token_layers")
    @classmethod
    def _order(cls, layers: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted(set(layers)))

    @model_validator(mode="after")
    def _check_prompt(self) -> Self:
        if self.prompt is not None and self.prompt.count(MASK) != 1:
            raise ValueError(f"prompt must hold {MASK} once, as in 'This reply is {MASK}.'")
        if self.prompt and self.view == "context":
            raise ValueError("a prompt follows the response, so use another view than context.")
        return self

    @property
    def passages(self) -> tuple[tuple[str, ...], ...]:
        """Name the sides of each passage that a thread becomes."""
        return list_sides(self.view, is_prompted=bool(self.prompt))

    @property
    def sides(self) -> tuple[str, ...]:
        """Name the parts of a thread that are pooled apart."""
        return tuple(side for sides in self.passages for side in sides)

    def get_framing(self) -> int:
        """Give the version of the rules that make passages. New states get the newest."""
        return 3


class StoredStateSet(StateSet):
    """A detector's state set, which keeps the framing that it was trained with."""

    framing: Literal[1, 2, 3]

    def get_framing(self) -> int:
        return self.framing


class Compute(Settings):
    """The `compute` section of the params: where work runs, which reruns no stage."""

    device: str = "auto"
    batch_tokens: PositiveInt | None = None
    workers: NonNegativeInt = 0
    scheduler: str | None = None
