"""What an export holds beyond a detector's own files. See docs/exporting.md."""

from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import NonNegativeInt, PositiveInt

from ...features.settings import Name, Settings

FORMAT, FORMAT_VERSION = "deadpan-export", 1
EXPORT, REQUIREMENTS = "export.json", "requirements.txt"
MODEL, MODEL_WEIGHTS, TOKENIZER = "model.onnx", "model.onnx_data", "tokenizer.json"
Precision = Literal["float32", "int8"]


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

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    precision: Precision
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
