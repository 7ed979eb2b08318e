"""A workspace's format version, which stands among the `vars` of its dvc.yaml."""

from pathlib import Path

from ...features.errors import DeadpanError
from ...pipeline.params import Params, load_params, read_yaml

FORMAT = 3
STAGES = Path("dvc.yaml")
TEMPLATE = Path(__file__).parent / "data" / "stages.yaml"
_KEY = "deadpan_workspace_format"


class FormatError(DeadpanError):
    """A workspace of another format than this release's."""


def open_workspace() -> Params:
    """Read the params of the workspace in the current folder, if it is of this format."""
    if read_format(Path()) not in (None, FORMAT):
        raise FormatError(
            "an earlier release of deadpan made this workspace.\n"
            "Run `deadpan upgrade` here: it keeps your params, your outputs and the cache."
        )
    return load_params()


def read_format(folder: Path) -> int | None:
    """Return the format, or None without deadpan's stages. A newer one is refused."""
    path = folder / STAGES
    if not path.is_file():
        return None
    content = read_yaml(path)
    entries = content.get("vars") or () if isinstance(content, dict) else ()
    found = [entry[_KEY] for entry in entries if isinstance(entry, dict) and _KEY in entry]
    if not found:
        # The first format had no number.
        return 1 if b"deadpan stage " in path.read_bytes() else None
    if found[0] not in range(2, FORMAT + 1):
        raise FormatError(
            f"{path} has the workspace format {found[0]!r}, but this deadpan knows formats up to "
            f"{FORMAT}.\nInstall the newer deadpan that made it."
        )
    return found[0]
