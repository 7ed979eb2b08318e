"""The detectors that come with deadpan, by name."""

from pathlib import Path

DEFAULT = "small"
# A numbered name never changes its meaning. A bare one is the newest of its size.
_FOLDERS = {
    "small": "small-3",
    "small-3": "small-3",
    "small-2": "small-2",
    "small-1": "small-1",
    "large": "large-2",
    "large-2": "large-2",
    "large-1": "large-1",
}
SHIPPED = {name: Path(__file__).parent / "data" / folder for name, folder in _FOLDERS.items()}
