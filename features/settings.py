"""Frozen, typed settings that reject unknown keys."""

from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from .errors import DeadpanError

Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,99}$")]
"""The name of a head or a state set, which is also a file's."""


class Settings(BaseModel):
    """The base of every section of params.yaml."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def parse(cls, values: Any, where: str, hint: str = "docs/params.md has every param.") -> Self:
        """Validate `values`. The error names `where` they came from, and ends with `hint`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            faults = "\n".join(cls._describe(fault, where) for fault in error.errors())
            raise DeadpanError(f"{faults}\n{hint}") from None

    @classmethod
    def _describe(cls, fault: Any, where: str) -> str:
        path = ".".join(str(part) for part in fault["loc"])
        if fault["type"] == "extra_forbidden":
            schema = cls.model_json_schema()
            sections = [schema, *schema.get("$defs", {}).values()]
            known = {key for section in sections for key in section.get("properties", ())}
            close = get_close_matches(str(fault["loc"][-1]), sorted(known), n=1)
            fix = f'Did you mean "{close[0]}"?' if close else "Remove it."
            return f'{where}: unknown param "{path}". {fix}'
        if fault["type"] == "missing":
            return f'{where}: param "{path}" is missing. Add it.'
        reason = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "value_error":
            return f"{where}: {path + ': ' if path else ''}{reason}"
        return f"{where}: {path or 'the content'} is {fault['input']!r:.80}. {reason}."
