"""Numbers to decisions: folds, heads, the stacker, scores and the saved detector."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .detector import Detector
    from .estimator import DetectorClassifier
    from .heads.classifier import ClassifierHead
    from .heads.contract import Head, HeadOptions
    from .version import __version__ as __version__

__all__ = ["ClassifierHead", "Detector", "DetectorClassifier", "Head", "HeadOptions"]
_HOMES = {
    "ClassifierHead": ".heads.classifier",
    "Detector": ".detector",
    "DetectorClassifier": ".estimator",
    "Head": ".heads.contract",
    "HeadOptions": ".heads.contract",
    "__version__": ".version",
}


def __getattr__(name: str) -> Any:
    # Imported at first use, so that stages which need no detector start sooner.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
