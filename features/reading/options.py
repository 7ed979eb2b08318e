"""What users can say about a file where its content leaves doubt."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, NonNegativeInt, model_validator

from ..settings import Settings
from ..threads import TaskName


def _option(description: str) -> Any:
    return Field(default=None, description=description)


class Reading(Settings):
    """The reading flags of every command, and `corpus.reading` in the params."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    text_column: str | tuple[str, ...] | None = _option(
        "the column that holds the post; repeat it to join several, such as a subject and a body"
    )
    context_column: tuple[str, ...] | None = _option(
        'a column of earlier turns; repeat it, oldest first; "" for none'
    )
    label_column: str | tuple[str, ...] | None = _option(
        'the column of labels; repeat it for each annotator or label; "" for none'
    )
    grade_column: str | None = _option('the column of soft labels from 0 to 1; "" for none')
    id_column: str | None = _option('the column of ids; "" to number the rows')
    parent_column: str | None = _option(
        'the column with the id of the post replied to; "" for none'
    )
    conversation_column: tuple[str, ...] | None = _option(
        'rows that share it are the turns of one dialogue; "" for none'
    )
    turn_column: str | None = _option("a turn's number in its dialogue")
    group_column: str | None = _option("rows that share this column's value are never split apart")
    fold_column: str | None = _option("the column of your own folds")
    slice_column: tuple[str, ...] | None = _option(
        "a column to break the scores down by; repeat it for several"
    )
    feature_column: tuple[str, ...] | None = _option(
        "a column of numbers or categories to learn from; repeatable"
    )
    positive: str | tuple[str, ...] | None = _option(
        "the label that means sarcasm; repeat it for several"
    )
    label_threshold: float | None = _option("labels are ratings, and sarcastic from this mean up")
    records: str | None = _option("the list that holds the posts, where JSON has several")
    format: Literal["jsonl", "json", "table", "text"] | None = _option(
        "how to read a text file: jsonl, json, table, or text (a post a line)"
    )
    delimiter: str | None = _option('what parts a table\'s cells; "tab" for a tab')
    quoting: Literal["csv", "none"] | None = _option(
        "whether a table's quotes wrap cells (csv) or are text (none)"
    )
    header_row: NonNegativeInt | None = _option(
        "the header's line; 0 if there is none, so that columns are 1, 2, ..."
    )
    encoding: str | None = _option("a text file's encoding, such as cp1251")
    sheet: str | None = _option("the worksheet to read")

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if self.positive is not None and self.label_threshold is not None:
            raise ValueError("both positive and label_threshold say what is sarcastic. Give one.")
        if self.turn_column and not self.conversation_column:
            raise ValueError("turn_column orders a dialogue's turns. Give conversation_column too.")
        return self

    def list_given(self, name: str) -> tuple[str, ...]:
        """List the values of an option that may be repeated, leaving out "" for none."""
        value = getattr(self, name) or ()
        return (value,) if isinstance(value, str) else tuple(filter(None, value))

    @property
    def own_labels(self) -> tuple[str, ...] | None:
        """The classes, or names for (not sarcastic, sarcastic) that are read beside the usual."""
        return None

    @property
    def own_task(self) -> TaskName:
        """What a label is."""
        return "binary"

    def for_task(self, task: TaskName, label_names: tuple[str, ...] | None = None) -> "Reading":
        """Read the labels of a task."""
        if task == "binary":
            return self
        return _DetectorReading.model_validate(dict(self, task=task, label_names=label_names))

    def for_detector(
        self, feature_columns: tuple[str, ...] | None, label_names: tuple[str, ...] | None
    ) -> "Reading":
        """Read a detector's feature columns and, unless a flag says otherwise, its labels."""
        is_told = self.positive is not None or self.label_threshold is not None
        given = {"feature_column": feature_columns, "label_names": None if is_told else label_names}
        return _DetectorReading.model_validate(dict(self) | given)


class _DetectorReading(Reading):
    """Apart from `Reading`, each of whose fields is a flag and a param."""

    label_names: tuple[str, ...] | None = None
    task: TaskName = "binary"

    @property
    def own_labels(self) -> tuple[str, ...] | None:
        return self.label_names

    @property
    def own_task(self) -> TaskName:
        return self.task
