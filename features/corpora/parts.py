"""The `corpus` and `augment` sections of the params."""

from typing import Any, Literal, Self, get_args

from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from ..reading.options import Reading
from ..settings import Name, Settings
from ..threads import TaskName

# Not taken from the catalogue, or every stage would run again when a corpus's reader changes.
NamedCorpus = Literal[
    "sample",
    "figlang-twitter",
    "figlang-reddit",
    "figlang-both",
    "isarcasmeval",
    "isarcasmeval-b",
    "csc",
    "multipico",
    "multipico-ar",
    "multipico-de",
    "multipico-es",
    "multipico-fr",
    "multipico-hi",
    "multipico-it",
    "multipico-nl",
    "multipico-pt",
    "goemotions",
    "reddit-turns",
    "twitter-turns",
    "goemotions-graded",
    "goemotions-sentiment",
    "wikitalk",
    "wikitalk-long",
    "sarc",
    "sarc-graded",
    "github-comments",
    "github-graded",
    "sincere-sentences",
    "figurative",
    "verbal-irony",
    "complaints",
    "tweeteval",
    "tweeteval-sentiment",
    "genres",
    "fairness",
    "contrast",
]
# Their rows share short responses by design, which must not join their groups.
_GROUPED_CORPORA = ("csc", "contrast", "genres", "fairness")
_HANDED_DOWN = ("holdout", "soft_labels", "distil")


class Distilling(Settings):
    """A detector whose probabilities make up a share of the heads' targets."""

    detector: str
    share: float = Field(default=0.5, gt=0, le=1)


class Part(Settings):
    """One of the corpora that are trained on together."""

    name: Literal[NamedCorpus, "files"]
    train: str | None = None
    test: str | None = None
    holdout: float | None = Field(default=None, ge=0, le=0.5)
    reading: Reading = Reading()
    weight: PositiveFloat = 1
    balance: bool = False
    drop_context: float = Field(default=0, ge=0, le=1)
    careless: float = Field(default=0, ge=0, le=1)
    max_rows: PositiveInt | None = None
    max_test_rows: NonNegativeInt | None = None
    teacher: float = Field(default=0, ge=0, le=1)
    distil: Distilling | None = None
    soft_labels: bool | None = None
    always: bool = False
    extra: bool = False

    @model_validator(mode="after")
    def _check_files(self) -> Self:
        _check_files(self.name, self.train, self.test)
        if self.teacher and self.soft_labels is not None:
            raise ValueError("both teacher and soft_labels say how grades are learned. Give one.")
        return self

    @property
    def grade_share(self) -> float:
        """How far the heads' targets move from a row's label towards its grade.

        Unless told otherwise, a file's grades are learned, and a named corpus's labels.
        """
        is_soft = self.name == "files" if self.soft_labels is None else self.soft_labels
        return self.teacher or float(is_soft)

    @property
    def can_be_left_out(self) -> bool:
        """Say whether the part can be a fold, and counts in means over the parts."""
        return not (self.always or self.extra)


class CorpusParams(Settings):
    """Where the threads come from."""

    name: Literal[NamedCorpus, "files", "parts"]
    train: str | None = None
    test: str | None = None
    holdout: float = Field(default=0.2, ge=0, le=0.5)
    reading: Reading = Reading()
    parts: dict[Name, Part] = Field(default_factory=dict)
    distil: Distilling | None = None
    soft_labels: bool | None = None
    corrections: str | None = None
    task: TaskName = "binary"
    label_names: tuple[str, ...] | None = None

    @field_validator("parts", mode="before")
    @classmethod
    def _name_parts(cls, parts: Any) -> Any:
        """A part without a `name` is its files, or else the corpus that its key names."""
        if not isinstance(parts, dict):
            return parts
        filled = {key: {} if part is None else part for key, part in parts.items()}
        return {
            key: {"name": "files" if part.get("train") else key, **part}
            if isinstance(part, dict)
            else part
            for key, part in filled.items()
        }

    @model_validator(mode="after")
    def _check_sources(self) -> Self:
        _check_files(self.name, self.train, self.test)
        if (self.name == "parts") != bool(self.parts):
            raise ValueError("name: parts and a mapping under parts go together. Give both.")
        if (names := self.label_names) is not None:
            if self.task == "binary" and (len(names) != 2 or len(set(names) - {""}) < 2):
                raise ValueError("label_names must be two different names, the sarcastic one last.")
            if len(set(names) - {""}) < max(len(names), 2):
                raise ValueError("label_names must be two or more different names.")
        if self.parts and self.reading != Reading():
            raise ValueError("each part has its own reading. Move reading there.")
        if self.parts and not any(part.can_be_left_out for part in self.parts.values()):
            raise ValueError(
                "every part has always: true or extra: true. Remove it from those to be left out."
            )
        return self

    def list_parts(self) -> dict[str, Part]:
        """Give each part by the name in its rows' `corpus`. A lone corpus is the part ""."""
        if self.name == "parts":
            parts = self.parts
        elif self.name == "figlang-both":
            parts = {"twitter": Part(name="figlang-twitter"), "reddit": Part(name="figlang-reddit")}
        else:
            own = Part(name=self.name, train=self.train, test=self.test, reading=self.reading)
            parts = {"": own}
        return {key: self._hand_down(part) for key, part in parts.items()}

    def _hand_down(self, part: Part) -> Part:
        unset = [name for name in _HANDED_DOWN if getattr(part, name) is None]
        return part.model_copy(update={name: getattr(self, name) for name in unset})

    def list_fixed_parts(self) -> set[str]:
        """Name the parts whose groups stand as given, whatever texts their rows share."""
        parts = self.list_parts().items()
        return {key for key, p in parts if p.reading.group_column or p.name in _GROUPED_CORPORA}

    def list_distilled(self) -> list[str]:
        """Name the detectors whose probabilities some part learns from."""
        return sorted({part.distil.detector for part in self.list_parts().values() if part.distil})

    def list_files(self) -> dict[str, str]:
        """Map each param that names a file of the user's to its path, as typed."""
        files = {"corpus.corrections": self.corrections}
        for key, part in self.list_parts().items():
            where = f"corpus.parts.{key}" if self.parts else "corpus"
            files |= {f"{where}.train": part.train, f"{where}.test": part.test}
        return {param: file for param, file in files.items() if file}


class AugmentParams(Settings):
    """Extra rows for the heads: a second corpus, by its name or file, and threads cut short."""

    corpus: str | None = None
    corpus_weight: PositiveFloat = 0.3
    labels: bool = False

    @property
    def file(self) -> str | None:
        """The second corpus's path, unless it is known by name."""
        return None if self.corpus in get_args(NamedCorpus) else self.corpus


def _check_files(name: str, train: str | None, test: str | None) -> None:
    if name == "files" and not train:
        raise ValueError("name is files, so train must be a file's path.")
    if name != "files" and (train or test):
        raise ValueError("train and test are read only when name is files. Set it so.")
