"""What a detector records of its training and its posts, and what an export adds to that."""

import hashlib
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from ...features.encoding.state_set import StoredStateSet
from ...features.errors import DeadpanError
from ...features.settings import Name, Settings
from ...features.tasks import Task
from ...features.text.cleaning import StoredCleaning, clean_text
from ...features.text.handcrafted import COLUMNS, OwnFeature
from ...features.threads import TaskName, Thread
from ..fingerprints import is_own_kind
from ..heads.stacker import Stacker
from ..params import PredictParams
from .sentiment import SentimentModel

FORMAT, FORMAT_VERSION = "deadpan-detector", 4
Precision = Literal["float32", "float16", "bfloat16", "int8"]

EXPORT_FORMAT, EXPORT_VERSION = "deadpan-export", 1
EXPORT, REQUIREMENTS = "export.json", "requirements.txt"
MODEL, MODEL_WEIGHTS, TOKENIZER = "model.onnx", "model.onnx_data", "tokenizer.json"
ExportPrecision = Literal["float32", "int8"]


class Start(Settings):
    """What adapting replaced, so that the next round can start from the same detector."""

    stacker: Stacker
    judging: PredictParams
    scores: dict[str, Any] | None
    teacher: str | None


class Adaptation(Settings):
    """One more contribution to the log-odds: bias + weights . a thread's vector."""

    bias: float
    weights: tuple[float, ...]
    learned: tuple[str, ...] = ()
    """The hashes that adapting added to the manifest's `learned`."""
    start: Start | None = None
    """None for an adaptation of format version 2."""


class Manifest(Settings):
    """Everything in a detector but the heads' weights."""

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    cleaning: StoredCleaning
    keywords: tuple[str, ...]
    features: tuple[str, ...]
    """The feature columns, in the order in which the heads read them."""
    own_features: tuple[OwnFeature, ...] = ()
    task_name: TaskName = "binary"
    label_names: tuple[str, ...] | None = None
    """The classes, or the user's names for not sarcastic and sarcastic."""
    context_share: float | None = None
    """The share of the training rows that had a context, where that is known."""
    states: dict[Name, StoredStateSet]
    """Each with its precision as it was asked for."""
    precisions: dict[Name, Precision]
    """What each state set was computed in, where that is known."""
    nearby: dict[Name, str] = Field(default_factory=dict)
    """Each local encoder's folder as seen from the detector's, in case both move together."""
    encoder_hashes: dict[Name, str] = Field(default_factory=dict)
    """The hash of each Hub encoder's files, by which a plain copy of it is known."""
    heads: dict[Name, dict[str, Any]] = Field(min_length=1)
    stacker: Stacker
    adaptation: Adaptation | None = None
    sentiment: SentimentModel | None = None
    scores: dict[str, Any] | None = None
    """The stack's cross-validated scores, where they are known."""
    judging: PredictParams
    languages: tuple[str, ...] | None = None
    """The codes of the languages that it learned from, where they are known."""
    teacher: str | None = None
    """The model whose grades it learned from, if any."""
    learned: tuple[str, ...] = ()
    """The sorted `hash_response` of every post that it is known to have learned from."""

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        inputs = {f"head:{name}" for name in self.heads} | {f"feature:{n}" for n in self.features}
        if self.stacker.terms.keys() != inputs:
            raise ValueError("the stacker's terms are not the heads and the handcrafted features.")
        if unknown := set(self.features) - set(self.computed_features):
            raise ValueError(f"this deadpan lacks the feature {min(unknown)!r}. Upgrade deadpan.")
        if np.size(self.stacker.base) != self.task.n_questions:
            raise ValueError("the stacker is not for the classes in label_names.")
        # The revision is what proves that a path outside the folder holds the encoder.
        if not all(state_set.revision for state_set in self.states.values()):
            raise ValueError("an encoder has no revision.")
        return self

    @property
    def task(self) -> Task:
        """What it was asked."""
        return Task(self.task_name, self.label_names)

    @property
    def threshold(self) -> Any:
        """The probability from which a label is given, or each label's. Multiclass has none."""
        return None if self.task_name == "multiclass" else self.stacker.threshold

    @property
    def computed_features(self) -> tuple[str, ...]:
        """Name the columns that are computed for a new post, of which the heads read `features`."""
        return (*COLUMNS, *(name for own in self.own_features for name in own.names))

    @property
    def feature_columns(self) -> tuple[str, ...] | None:
        """Name the columns that new posts must come with, as `Reading.feature_column` does."""
        return tuple(own.column for own in self.own_features) or None

    @property
    def reads_features(self) -> bool:
        """A head without the param `features` is taken to read them."""
        is_in_head = any(head.get("features", True) for head in self.heads.values())
        return self.stacker.weighs_features or is_in_head or bool(self.own_features)

    @property
    def reads_vectors(self) -> bool:
        """Whether a prediction needs more of the layers than the heads' probabilities."""
        return bool(self.adaptation or self.sentiment)

    @property
    def screening_head(self) -> str | None:
        """Name the head whose tokens' scores pick a long post's candidates, if any are picked."""
        if not (self.judging.long_posts and self.judging.long_posts.candidates):
            return None
        for name, head in self.heads.items():
            is_mean = head.get("kind") == "tuned" and head.get("pooling") == "mean"
            # `sides` is a list once it has been stored.
            if is_mean and tuple(head.get("sides", ())) == ("response",):
                return name
        return None

    @property
    def export_precision(self) -> ExportPrecision:
        """The precision of its default export, which is the one that it predicts in on a CPU."""
        return "int8" if "fastest" in map(self.pick_precision, self.states) else "float32"

    def pick_precision(self, name: str) -> str:
        """Name the precision to ask of an encoder: that of training, where any machine has it."""
        asked = self.states[name].precision
        trained = self.precisions.get(name, asked)
        if trained == "float16" and asked != trained:
            # A GPU chose it, so only a GPU is held to it.
            return "auto"
        return "fastest" if trained == "int8" else trained

    def require_sentiment(self) -> SentimentModel:
        """Refuse to give a sentiment without one."""
        if self.sentiment is None:
            raise DeadpanError(
                "this detector was trained without sentiment.\nUse the newest small or large, or "
                "add the section `sentiment` to its params and train it again."
            )
        return self.sentiment

    def pick_features(self, computed: np.ndarray) -> np.ndarray:
        """Take the heads' `features` from (rows, computed features)."""
        names = self.computed_features
        return computed[:, [names.index(name) for name in self.features]]

    def name_heads(self, files: Mapping[str, str]) -> Self:
        """Point each head of the user's own at the file that the caller named, and at no other."""
        own = [name for name, head in self.heads.items() if is_own_kind(head.get("kind"))]
        if unknown := files.keys() - set(own):
            raise DeadpanError(f'the detector has no head "{min(unknown)}" that needs a file.')
        heads = dict(self.heads)
        for name in own:
            if not is_own_kind(path := str(files.get(name))):
                flags = "".join(f" --head {each} FILE.py" for each in own)
                raise DeadpanError(
                    f'the head "{name}" is code from outside deadpan, {heads[name]["kind"]!r:.80}, '
                    "which is never run unasked.\nName the file of each such head, if you trust "
                    f"it:{flags}, or in Python heads={dict.fromkeys(own, 'FILE.py')}."
                )
            heads[name] = heads[name] | {"kind": str(Path(path).expanduser().resolve())}
        return self.model_copy(update={"heads": heads})

    def move_threshold(self, threshold: float) -> Self:
        """Call a thread sarcastic from another probability."""
        stacker = self.stacker.model_copy(update={"threshold": threshold})
        return self.model_copy(update={"stacker": stacker})

    def move_encoders(self, folders: Mapping[str, str]) -> Self:
        """Point the named state sets at other folders, or at other ids on the Hub."""
        states = dict(self.states)
        for name in folders.keys() & states.keys():
            changes: dict[str, Any] = {"encoder": str(folders[name])}
            if (folder := Path(folders[name]).expanduser()).is_dir():
                revision = self.encoder_hashes.get(name, states[name].revision)
                changes = {"encoder": str(folder.resolve()), "revision": revision}
            states[name] = states[name].model_copy(update=changes)
        return self.model_copy(update={"states": states})


def write_head_flags(heads: Mapping[str, Mapping[str, Any]]) -> str:
    """Write the flags that name the files of the user's own heads, each after a space."""
    own = [(name, head["kind"]) for name, head in heads.items() if is_own_kind(head.get("kind"))]
    return "".join(f" --head {shlex.join(pair)}" for pair in own)


def hash_response(cleaned: str) -> str:
    """Name a cleaned response, whatever its case, spaces and punctuation."""
    letters = "".join(filter(str.isalnum, cleaned.casefold())) or cleaned
    return hashlib.sha256(letters.encode("utf-8", "surrogatepass")).hexdigest()[:10]


def hash_posts(manifest: Manifest, threads: Sequence[Thread]) -> list[str]:
    """Hash raw threads as `Manifest.learned` does."""
    return [hash_response(clean_text(row.response, manifest.cleaning)) for row in threads]


def find_learned(manifest: Manifest, threads: Sequence[Thread]) -> np.ndarray:
    """Mark the raw threads that the detector learned from, in training or in adapting."""
    if not (learned := set(manifest.learned)):
        return np.zeros(len(threads), bool)
    return np.array([name in learned for name in hash_posts(manifest, threads)], bool)


class Framing(Settings):
    """What framing needs to know, beyond the state set and the vocabulary."""

    window: PositiveInt
    separator: NonNegativeInt | None
    mask: NonNegativeInt | None
    uses_types: bool
    post_processor: dict[str, Any]
    """The encoder's own. That of tokenizer.json also adds the prompt, for other languages."""


class ExportRecord(Settings):
    """The content of export.json."""

    format: str = EXPORT_FORMAT
    format_version: int = EXPORT_VERSION
    precision: ExportPrecision
    framing: Framing
    text_heads: tuple[Name, ...]
    """The heads that read text, and so run outside the model."""


class Export(NamedTuple):
    """An export on disk. Its large files are verified when they are first used."""

    folder: Path
    record: ExportRecord
    checksums: dict[str, str]


def name_head(head: str) -> str:
    """Name the model's output that holds a head's log-odds, or the input for a text head's."""
    return f"head_{head}"
