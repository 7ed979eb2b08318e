"""The one error that users are meant to see, and the logger for warnings."""

import logging

log = logging.getLogger("deadpan")


class DeadpanError(ValueError):
    """Bad input or a bad environment: says what was found, what was needed and what to do."""


def first_line(error: BaseException) -> str:
    """Shorten a library's error so that it fits inside one of ours."""
    lines = str(error).strip().splitlines()
    return lines[0][:300] if lines else type(error).__name__
