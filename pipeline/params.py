"""params.yaml, parsed once into frozen objects."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ..features.corpora.parts import AugmentParams, CorpusParams
from ..features.encoding.state_set import Compute, StateSet
from ..features.errors import DeadpanError
from ..features.settings import Name, Settings
from ..features.tasks import Task
from ..features.text.cleaning import Cleaning

# A post is long beyond either of these, or if the encoder can't read it to its end.
MOST_WORDS, MOST_SENTENCES = 50, 5
_USUAL_SENTENCES = 8
PARAMS = Path("params.yaml")
PRESETS = Path(__file__).parent / "data" / "presets"
Seed = Annotated[int, Field(ge=0, le=4_000_000)]

# An entry that gives this key is a new one, and takes nothing from its namesake.
_DEFINING_KEYS = {"states": "encoder", "heads": "kind"}


class LongPosts(Settings):
    """A long post's log-odds are its own or its top sentence's, whichever is higher.

    Plain sentences dilute irony, so its own log-odds first gain `bonus`. And the more sentences a
    sincere post has, the likelier one of them scores high by chance, so the top sentence first
    loses `offset`, and beyond eight sentences also `penalty` * ln(sentences / 8).

    Of the sentences that the post's start holds, only so many `candidates` are judged alone: those
    whose tokens scored highest there.
    """

    bonus: NonNegativeFloat = 0
    offset: NonNegativeFloat = 1
    penalty: NonNegativeFloat = 1
    candidates: PositiveInt | None = None

    def lift(self, whole: float, sentences: np.ndarray) -> float:
        """Return what the rule adds to the post's own log-odds. A sentence not judged has -inf."""
        price = self.offset + self.penalty * math.log(max(len(sentences) / _USUAL_SENTENCES, 1))
        return max(sentences.max() - price - whole, self.bonus)

    def scale(self, factor: float) -> Self:
        """Return the same rule for log-odds that were multiplied by a factor."""
        odds = self.model_dump(exclude={"candidates"})
        return self.model_copy(update={name: value * factor for name, value in odds.items()})


class PredictParams(Settings):
    """What counts beyond the heads: a long post's sentences, and an author's mark."""

    long_posts: LongPosts | None = LongPosts()
    obey_marks: bool = True


class HandcraftParams(Settings):
    """The list of political keywords, by default the one that comes with deadpan."""

    keywords: Path | None = None


class SplitParams(Settings):
    """Choosing the stacker's penalty inside each fold takes at least three."""

    folds: int = Field(default=5, ge=3)
    halves: bool = False
    by: Literal["group", "corpus"] = "group"
    seed: Seed = 0
    """Draws the held-out rows and the folds, which the seed of training leaves alone."""


class ThresholdParams(Settings):
    """What the threshold is chosen by: the best F1, or a limit on the sincere rows flagged."""

    measure: Literal["macro_f1", "sarcasm_f1", "sincere_flagged"] = "macro_f1"
    at_most: float | None = Field(default=None, gt=0, lt=1)

    @model_validator(mode="before")
    @classmethod
    def _take_a_name(cls, values: Any) -> Any:
        return {"measure": values} if isinstance(values, str) else values

    @model_validator(mode="after")
    def _check_limit(self) -> Self:
        if (self.measure == "sincere_flagged") != (self.at_most is not None):
            raise ValueError("sincere_flagged needs at_most, such as 0.1. No other measure has it.")
        return self


class StackParams(Settings):
    """How heads are joined, and the L2 penalties that the logistic method chooses from."""

    method: Literal["logistic", "weighted_mean", "vote"] = "logistic"
    penalties: tuple[PositiveFloat, ...] = Field(default=(1, 10, 100, 1000), min_length=1)
    features: bool = True
    threshold: ThresholdParams = ThresholdParams()

    @model_validator(mode="after")
    def _check_vote(self) -> Self:
        if self.method == "vote" and self.threshold != ThresholdParams():
            raise ValueError("a vote goes by its majority. Remove threshold, or change method.")
        return self


class EvaluateParams(Settings):
    """The number of bootstrap resamples."""

    resamples: PositiveInt = 2000


class SentimentParams(Settings):
    """How many posts teach the sentiment, and how much praise its correction may turn negative."""

    tweets: int = Field(default=3000, ge=100)
    comments: int = Field(default=3000, ge=100)
    turned_at_most: float = Field(default=0.07, gt=0, le=1)


class Params(Settings):
    """The whole file. Heads are validated apart, since that imports their libraries."""

    seed: Seed = 0
    corpus: CorpusParams
    clean: Cleaning = Cleaning()
    augment: AugmentParams = AugmentParams()
    handcraft: HandcraftParams = HandcraftParams()
    split: SplitParams = SplitParams()
    states: dict[Name, StateSet] = Field(min_length=1)
    heads: dict[Name, dict[str, Any]] = Field(min_length=1)
    stack: StackParams = StackParams()
    evaluate: EvaluateParams = EvaluateParams()
    predict: PredictParams = Field(default=PredictParams(), validate_default=True)
    sentiment: SentimentParams | None = None
    compute: Compute = Compute()

    @model_validator(mode="before")
    @classmethod
    def _check_sections(cls, values: Any) -> Any:
        """Refuse retired params. Skip a heading with nothing under it, which YAML reads as null."""
        if not isinstance(values, dict):
            return values
        if retired := list(find_retired(values)):
            raise ValueError(
                f"{retired[0]} is no longer a param, since training always uses the newest rules.\n"
                "Remove it, or in a workspace run `deadpan upgrade`."
            )
        known = cls.model_fields
        for key, value in values.items():
            if key not in known and isinstance(value, dict) and "kind" in value:
                raise ValueError(f'"{key}" looks like a head. Indent it under "heads:".')
        return {k: v for k, v in values.items() if v is not None or k == "seed" or k not in known}

    @field_validator("predict")
    @classmethod
    def _suit_labels(cls, predict: PredictParams, info: ValidationInfo) -> PredictParams:
        """Marks such as /s, and the rule for long posts, say nothing of "complaint" or the like."""
        corpus = info.data.get("corpus")
        if not corpus or (task := Task(corpus.task, corpus.label_names)).is_sarcasm:
            return predict
        given = {name: getattr(predict, name) for name in predict.model_fields_set}
        task.refuse([name for name, value in given.items() if value], "predict.")
        return predict.model_copy(update={"long_posts": None, "obey_marks": False} | given)

    @model_validator(mode="after")
    def _suit_task(self) -> Self:
        sections = [("augment.", self.augment), ("split.", self.split), ("stack.", self.stack)]
        for part in self.corpus.list_parts().values():
            sections += [("corpus.", part), ("corpus.reading.", part.reading)]
        for prefix, section in sections:
            Task(self.corpus.task).refuse(section.model_dump(exclude_defaults=True), prefix)
        return self

    @model_validator(mode="after")
    def _suit_sentiment(self) -> Self:
        is_sarcasm = Task(self.corpus.task, self.corpus.label_names).is_sarcasm
        has_columns = any(part.reading.feature_column for part in self.corpus.list_parts().values())
        if self.sentiment and (has_columns or not is_sarcasm):
            raise ValueError(
                "sentiment needs a detector of sarcasm that reads no feature column. Remove it."
            )
        return self


def find_retired(values: Mapping[str, Any]) -> dict[str, tuple[Any, str]]:
    """Map each param that only earlier releases took to the entry that holds it, and its key."""
    states = values["states"] if isinstance(values.get("states"), dict) else {}
    places = [(section, values.get(section), "version") for section in ("clean", "split")]
    places += [(f"states.{name}", entry, "framing") for name, entry in states.items()]
    return {
        f"{where}.{key}": (entry, key)
        for where, entry, key in places
        if isinstance(entry, dict) and key in entry
    }


def load_params(path: Path = PARAMS) -> Params:
    """Read and validate a params file."""
    if not path.is_file():
        raise DeadpanError(
            f"there is no {path} here. Go to a workspace, or make one: deadpan init."
        )
    return Params.parse(read_yaml(path), str(path))


def read_yaml(path: Path) -> Any:
    """Read a YAML file as plain values."""
    # An export reads `PredictParams`, and its environment has no ruamel.yaml.
    from ruamel.yaml import YAML, YAMLError

    try:
        return YAML(typ="safe").load(path)
    except YAMLError as error:
        raise DeadpanError(f"{path} is not valid YAML. Correct it:\n{error}") from None


def list_presets() -> list[str]:
    """Name the params files that come with deadpan."""
    return sorted(path.stem for path in PRESETS.glob("*.yaml"))


def drop_parts(values: Any) -> None:
    """Change a preset's values, in place, to train on other posts than its own corpora."""
    if values["corpus"].pop("parts", None):
        del values["corpus"]["holdout"]
        values["corpus"].pop("distil", None)
        values["split"].pop("by", None)
        values.pop("sentiment", None)


def drop_context(values: Any) -> bool:
    """Change a preset's values, in place, to suit posts that have no context, if it can be."""
    if any("start" in head for head in values["heads"].values()):
        return False  # The adapters that it starts from learned in the preset's view.
    for state_set in values["states"].values():
        state_set["view"] = "response"
        state_set.pop("turns", None)
    for head in values["heads"].values():
        if "context" in head.get("sides", ()):
            head["sides"].remove("context")
    return True


def lay_over(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge section by section. Where `heads` is given, only the heads that it names stay."""
    merged = dict(values)
    for section, change in changes.items():
        before = values.get(section)
        if not (isinstance(before, dict) and isinstance(change, dict)):
            merged[section] = change
        elif key := _DEFINING_KEYS.get(section):
            entries = {name: _revise(before.get(name), new, key) for name, new in change.items()}
            merged[section] = entries if section == "heads" else before | entries
        else:
            merged[section] = before | change
    return merged


def _revise(entry: Any, change: Any, defining_key: str) -> Any:
    change = {} if change is None else change
    is_revision = isinstance(entry, dict) and isinstance(change, dict)
    return entry | change if is_revision and defining_key not in change else change
