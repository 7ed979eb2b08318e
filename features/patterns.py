"""Regular expressions that are compiled at first use, since a post or a file needs few of them."""

from typing import Any, cast

import regex


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self.flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Once a method is stored here, Python finds it without asking again.
        setattr(self, name, method := getattr(regex.compile(self.pattern, self.flags), name))
        return method


def lazy_regex(pattern: str, flags: int = 0) -> "regex.Pattern[str]":
    """Stand in for `regex.compile`."""
    return cast(Any, _Uncompiled(pattern, flags))
