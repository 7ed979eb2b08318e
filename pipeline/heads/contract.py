"""The contract that every head keeps, and how a head is found by its kind."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

import numpy as np
from pydantic import Field

from ...features.encoding.state_set import StateSet
from ...features.errors import DeadpanError
from ...features.settings import Settings
from ...features.storage import checksum
from ..fingerprints import find_kind, is_own_kind, list_kinds
from .folds import Folds
from .inputs import Inputs

Side = Literal["context", "response", "mask", "end"]
_BOTH = ("context", "response")


def import_file(path: Path, where: str) -> ModuleType:
    """Run the file, once for each content. It may import others from the current folder."""
    if not path.is_file():
        raise DeadpanError(f"{where}: {path} is not a file. Put it there, or correct the path.")
    source = path.read_bytes()
    name = f"deadpan_head_{checksum(source)[:16]}"
    if name in sys.modules:
        return sys.modules[name]
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path.resolve())
    try:
        # From the source itself: Python's cached bytecode misses an edit made within a second.
        exec(compile(source, module.__file__, "exec", dont_inherit=True), module.__dict__)
    except BaseException as error:
        del sys.modules[name]
        if isinstance(error, SyntaxError):
            problem = f"{error.filename}, line {error.lineno}: {error.msg}"
            raise DeadpanError(f"{problem}. Correct it.") from None
        raise
    return module


SCORED_TOKENS = 512


class HeadOptions(Settings):
    """What every entry of `heads` in the params has."""

    kind: str
    states: str
    sides: tuple[Side, ...] = Field(default=(), max_length=4)
    repeats: int = Field(default=1, ge=1, le=100)
    # Left out of a detector, where the paths of the training machine mean nothing.
    depends_on: tuple[str, ...] = Field(default=(), exclude=True)

    @property
    def sources(self) -> list[Path]:
        """The file of the head's code, and the further files and folders that the user named."""
        return [find_kind(self.kind), *(Path(path).expanduser() for path in self.depends_on)]

    @property
    def n_own_layers(self) -> int:
        """Count the encoder's layers that the head runs itself, beyond the cached ones."""
        return 0

    @property
    def shared_start(self) -> Self | None:
        """The options of a model of the rows in no fold, if every fold's is to start from one."""
        return None

    def bind(self, state_set: StateSet) -> Self:
        """Fill in the defaults that depend on the state set; raise if it lacks something."""
        # In the joint view the response's tokens have already read the context.
        unread = ("end", "context") if state_set.view == "joint" else ("end",)
        sides = self.sides or tuple(side for side in state_set.sides if side not in unread)
        if not set(sides) <= set(state_set.sides):
            raise DeadpanError(
                f'sides is {list(sides)}, but the {state_set.view} view of "{self.states}" has '
                f"only {list(state_set.sides)}. Change one of them."
            )
        return self.model_copy(update={"sides": sides})

    def check_trainable(self, state_set: StateSet, device: str) -> None:
        """Raise if the encoder or the device won't do. This comes before any long download."""


class TwoSidedOptions(HeadOptions):
    """For a head that reads the context and the response apart."""

    def bind(self, state_set: StateSet) -> Self:
        if self.sides not in ((), _BOTH) or not set(_BOTH) <= set(state_set.sides):
            raise DeadpanError(
                f"{self.kind} reads the context and the response. Remove sides, and give "
                f'"{self.states}" the joint or the separate view.'
            )
        return super().bind(state_set).model_copy(update={"sides": _BOTH})


class TextOptions(HeadOptions):
    """For a head that reads only text. It still names a state set, as the head stage needs one."""

    def bind(self, state_set: StateSet) -> Self:
        if self.sides not in ((), ("response",)):
            raise DeadpanError(f"{self.kind} reads the response's text alone. Remove sides.")
        return self


Options = TypeVar("Options", bound=HeadOptions)


class Head(ABC, Generic[Options]):
    """One model of one fold. A file in `kinds/` that sets `HEAD` to a subclass is a new kind."""

    options_type: ClassVar[type[HeadOptions]] = HeadOptions
    is_slow: ClassVar[bool] = False
    """Whether each finished fold is worth keeping on disk, for a run that is killed."""
    is_small: ClassVar[bool] = False
    """Whether it is a network whose steps are too small for threads to share."""
    learns_soft_labels: ClassVar[bool] = False
    """Whether `fit` learns from `rows.targets`, which may lie between 0 and 1."""
    start: Mapping[str, np.ndarray] | None = None
    """The `dump` of the model to go on from, where there is a shared start."""

    def __init__(self, options: Options, device: str) -> None:
        self.options, self.device = options, device

    @abstractmethod
    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        """Learn from a fold's training part, each row by its weight."""

    @abstractmethod
    def logits(self, inputs: Inputs) -> np.ndarray:
        """Return each row's log-odds of sarcasm."""

    @abstractmethod
    def dump(self) -> dict[str, np.ndarray]:
        """Return everything that was learned."""

    @abstractmethod
    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Take back what `dump` returned."""

    @abstractmethod
    def count_parameters(self) -> int:
        """Count the numbers that were fitted, scalers aside."""

    def predict_in_full(self, inputs: Inputs) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the log-odds, and two arrays that have no columns unless the head has more to say.

        The first holds vectors that tell more than the states do, and the second each token's part
        in the log-odds, filled up with zeros to `SCORED_TOKENS`.
        """
        nothing = np.zeros((len(inputs), 0), np.float32)
        return self.logits(inputs), nothing, nothing

    @classmethod
    def join(cls, models: Sequence[Any], refit: Callable[[], Any]) -> list[Any]:
        """Return the models for new rows, given the folds' and a way to fit all rows."""
        return list(models)

    def describe(self) -> dict[str, dict[str, float]]:
        """Return named figures that show what was learned, such as layer weights."""
        return {}


class ArrayHead(Head[Options]):
    """A head that keeps all that it learns in `arrays`, such as its `weights` and a bias."""

    arrays: dict[str, np.ndarray]

    def count_parameters(self) -> int:
        return self.arrays["weights"].size + 1

    def dump(self) -> dict[str, np.ndarray]:
        return self.arrays

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.arrays = dict(arrays)


def find_head(kind: Any, where: str = "a head") -> type[Head[Any]]:
    """Import a kind of head that comes with deadpan, or run the user's file that `kind` names."""
    if is_own_kind(kind):
        head = getattr(import_file(find_kind(kind), where), "HEAD", None)
        if not (isinstance(head, type) and issubclass(head, Head)):
            raise DeadpanError(f"{where}: {kind} must set HEAD to a subclass of deadpan's Head.")
        if lacking := sorted(head.__abstractmethods__):
            raise DeadpanError(f"{where}: the HEAD of {kind} must define {', '.join(lacking)}.")
        return head
    if kind not in list_kinds():
        raise DeadpanError(
            f"{where}: kind is {kind!r}. Use one of {', '.join(list_kinds())}, or a .py file."
        )
    return import_module(f".kinds.{kind}", __package__).HEAD


def parse_head(
    values: Mapping[str, Any], states: Mapping[str, StateSet], where: str
) -> HeadOptions:
    """Validate a head's params against its kind and its state set."""
    schema = find_head(values.get("kind"), where).options_type
    options = schema.parse(values, where, f"This head takes {', '.join(schema.model_fields)}.")
    if options.states not in states:
        raise DeadpanError(
            f'{where}: states is "{options.states}". Use one of {", ".join(states)}.'
        )
    try:
        return options.bind(states[options.states])
    except DeadpanError as error:
        raise DeadpanError(f"{where}: {error}") from None
