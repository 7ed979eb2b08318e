"""The one error that users are meant to see, the logger for warnings, and a lack of memory."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("deadpan")
# A terminal obeys these: control characters but the newline, and marks that reorder a line.
_OBEYED = (*range(10), *range(11, 32), *range(0x7F, 0xA0), *range(0x2028, 0x202F))
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in (*_OBEYED, *range(0x2066, 0x206A))}
OPTION = re.compile(r"\{(\w+)(?:=([^{}]*))?\}")
"""How a remedy names a reading option: `{text_column}`, or with a value `{format=text}`."""

Wording = Callable[[str], str]
"""Writes a remedy for one kind of user."""


# Only torch's CUDA allocator has an error class for it. Its other allocators, the driver, cuBLAS,
# cuDNN and mmap say it in words.
_WORDINGS = ("out of memory", "allocate memory", "not enough memory", "_alloc_failed", "bad_alloc")


def make_printable(message: str) -> str:
    """Spell out the characters of a user's text that a terminal would obey."""
    return message.translate(_ESCAPES)


def as_flags(remedy: str) -> str:
    """Word a remedy for the command line, as in `--format text`."""
    return OPTION.sub(lambda o: "--" + o[1].replace("_", "-") + _spell_value(" ", o[2]), remedy)


def as_params(remedy: str) -> str:
    """Word a remedy for params.yaml or `Detector.fit`, as in `corpus.reading.format: text`."""
    spelt = OPTION.sub(lambda o: f"corpus.reading.{o[1]}" + _spell_value(": ", o[2]), remedy)
    return spelt.replace("corpus.reading.task", "corpus.task")


def _spell_value(gap: str, value: str | None) -> str:
    return "" if value is None else gap + (value or '""')


class DeadpanError(ValueError):
    """Bad input or a bad environment: says what was found, what was needed and what to do.

    What to do is a `remedy` of its own where it names an `OPTION`, so that it can be reworded.
    """

    def __init__(self, cause: str, remedy: str = "") -> None:
        super().__init__(cause)
        self.cause, self.remedy = cause, remedy
        self.wording: Wording = as_flags

    def __str__(self) -> str:
        remedy = f"\n{self.wording(self.remedy)}" if self.remedy else ""
        return make_printable(self.cause + remedy)


@contextmanager
def word_errors(wording: Wording) -> Iterator[None]:
    """Choose how the errors raised inside word their remedies. The outermost choice counts."""
    try:
        yield
    except DeadpanError as error:
        error.wording = wording
        raise


def first_line(error: BaseException) -> str:
    """Shorten a library's error so that it fits inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__


def is_out_of_memory(error: BaseException) -> bool:
    """Say whether a GPU or the machine lacked memory."""
    is_named = isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"
    return is_named or any(words in str(error).lower() for words in _WORDINGS)


@contextmanager
def needing_memory(work: str, remedy: str = "Free some, or use another device.") -> Iterator[None]:
    """Report a lack of memory for some `work`, such as "load the head"."""
    try:
        yield
    except DeadpanError:
        raise
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        raise DeadpanError(
            f"there is too little memory to {work}: {first_line(error)}\n{remedy}"
        ) from None
