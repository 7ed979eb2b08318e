"""Extra training rows: those of a second corpus, and threads without their response."""

from collections.abc import Sequence

from .threads import Thread

# An extra row's id is one of these, then the id of the row that it was made from.
SECOND, SHORTENED = "second:", "shortened:"


def shorten_threads(threads: Sequence[Thread]) -> list[Thread]:
    """Saravani et al.'s label augmentation: a thread without its response is not sarcastic."""
    return [
        Thread(SHORTENED + row.id, row.context[-1], row.context[:-1], False)
        for row in threads
        if row.context and row.context[-1].strip()
    ]
