"""What the predictor asks of whatever runs the layers, and what both runners share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

from ...features.encoding.views import Passage
from ...features.errors import DeadpanError, first_line
from ...features.threads import Thread
from .folder import MANIFEST, Contents, refuse_damage

if TYPE_CHECKING:
    from ..heads.folded import FoldedHead

Framed = Mapping[str, Sequence[tuple[Passage, ...]]]
"""For each state set, each thread's passages."""


class Outputs(NamedTuple):
    """Each head's probabilities and, if asked for, what an adaptation reads: (rows, width)."""

    heads: dict[str, np.ndarray]
    vectors: np.ndarray | None
    token_scores: np.ndarray | None
    """Those of the manifest's `screening_head`, if it has one."""


class Runner(Protocol):
    """Takes cleaned threads to the heads' probabilities."""

    keeps: bool
    """Whether its work goes by way of the cache, for posts that will be judged again."""

    def start(self) -> None:
        """Import and load what `frame` needs."""

    def frame(self, threads: Sequence[Thread]) -> Framed:
        """Turn cleaned threads into token ids."""
        ...

    def run(
        self, framed: Framed, features: np.ndarray, responses: Sequence[str], *, with_vectors: bool
    ) -> Outputs:
        """Run the layers and the heads. `features` has the manifest's columns."""
        ...


def restore_heads(contents: Contents, folder: Path, device: str) -> dict[str, "FoldedHead"]:
    """Restore the heads whose weights the contents hold."""
    if not contents.weights:
        return {}
    # Most exports have no such head, and so no safetensors.
    from safetensors import SafetensorError

    from ..heads.contract import parse_head
    from ..heads.folded import FoldedHead

    manifest, heads = contents.manifest, {}
    for name in filter(contents.weights.__contains__, manifest.heads):
        options = parse_head(manifest.heads[name], manifest.states, f"{folder / MANIFEST}, {name}")
        try:
            content, n_questions = contents.weights[name], manifest.task.n_questions
            heads[name] = FoldedHead.restore(options, content, device, n_questions)
        except DeadpanError:
            raise
        except (SafetensorError, KeyError, ValueError, TypeError, RuntimeError) as error:
            raise refuse_damage(folder / f"{name}.safetensors", first_line(error)) from None
    return heads
