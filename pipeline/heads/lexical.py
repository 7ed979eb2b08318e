"""What the heads that read the response's text, and no states, share."""

from collections.abc import Mapping
from typing import Generic, Self, TypeVar

import numpy as np

from ...features.encoding.state_set import StateSet
from ...features.errors import DeadpanError
from .contract import Head, HeadOptions


class TextOptions(HeadOptions):
    """It still names a state set, as the head stage needs one."""

    def bind(self, state_set: StateSet) -> Self:
        if self.sides not in ((), ("response",)):
            raise DeadpanError(f"{self.kind} reads the response's text alone. Remove sides.")
        return self


Options = TypeVar("Options", bound=TextOptions)


class TextHead(Head[Options], Generic[Options]):
    """Keeps all that it learns in `arrays`."""

    arrays: dict[str, np.ndarray]

    def dump(self) -> dict[str, np.ndarray]:
        return self.arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = dict(arrays)
