"""On a CPU, a detector that can be exported predicts through its ONNX model, built at first use.

That starts without torch, is quicker, and gives the numbers of the detector's default export.
"""

import io
import os
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ....features.encoding.checkpoint import locate
from ....features.errors import DeadpanError, first_line, log
from ....features.storage import cache_folder, make_key, publish, read_entry, remove, write_entry
from ...version import __version__
from ..folder import Contents, read_export
from ..runner import Framed, Outputs
from . import NotExportableError, check_exportable
from .onnx_runner import OnnxRunner

_MOST_MODELS = 8


def models_folder() -> Path:
    """Return the folder that holds a folder for each model."""
    return cache_folder() / "models"


def find_model(contents: Contents, device: str) -> Path | None:
    """Give the place of the detector's model, built or not, unless it must run with torch."""
    manifest = contents.manifest
    try:
        check_exportable(manifest)
    except NotExportableError:
        return None
    (precision,) = map(manifest.pick_precision, manifest.states)
    if precision not in ("auto", "float32", "fastest") or not _is_cpu(device):
        return None
    # Without the stacker, so that adapting and a new threshold need no new model.
    parts = manifest.model_dump(mode="json", include={"states", "heads", "features", "task_name"})
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return models_folder() / make_key(parts, precision, contents.weights, code, __version__)


def _is_cpu(device: str) -> bool:
    """Ask torch, which is slow to import, only on a machine that may have a GPU."""
    drivers = ("/dev/nvidiactl", "/dev/kfd", "/dev/dxg")
    if sys.platform == "linux" and device == "auto" and not any(map(os.path.exists, drivers)):
        return True
    if device == "auto":
        from ....features.encoding.devices import pick_device

        device = pick_device(device).type
    return device == "cpu"


def open_model(contents: Contents, folder: Path) -> "CachedRunner":
    """Load the model, and build it first if it is missing or damaged."""
    for state_set in contents.manifest.states.values():
        if Path(state_set.encoder).is_absolute():
            # A folder that the user named must hold the encoder, whether or not it is read.
            locate(state_set.encoder, state_set.revision)
    with suppress(DeadpanError):
        return CachedRunner(contents, folder)
    try:
        return _build_in_cache(contents, folder)
    except OSError as error:
        log.warning(
            f"the cache can't be written ({first_line(error)}), so every start builds the "
            "detector's model again. Set DEADPAN_CACHE to a folder that you can write to."
        )
    scratch = tempfile.TemporaryDirectory(prefix="deadpan-")
    _build(contents, folder := Path(scratch.name) / "model")
    return CachedRunner(contents, folder, scratch)


def _build_in_cache(contents: Contents, folder: Path) -> "CachedRunner":
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    # Of workers that start together, one builds and the others wait.
    with FileLock(folder.with_name(".lock")):
        if folder.exists():
            with suppress(DeadpanError):
                return CachedRunner(contents, folder)
            log.warning(f"{folder} is damaged, so the detector's model is built again.")
        _build(contents, folder)
        models = sorted(filter(Path.is_dir, folder.parent.iterdir()), key=os.path.getmtime)
        for unused in models[:-_MOST_MODELS]:
            remove(unused)
        return CachedRunner(contents, folder)


def _build(contents: Contents, folder: Path) -> None:
    from .model import write_runnable

    with publish(folder) as scratch:
        scratch.mkdir()
        write_runnable(scratch, contents, contents.manifest.export_precision)


class CachedRunner(OnnxRunner):
    """It checks its files at once, and can keep outputs beside them. `scratch` lives as long."""

    def __init__(self, contents: Contents, folder: Path, scratch: Any = None) -> None:
        super().__init__(contents, read_export(folder, contents.manifest))
        self.start()
        self._scratch = scratch
        # The models that have lain unused for longest are removed first.
        with suppress(OSError):
            os.utime(folder)

    def run(
        self, framed: Framed, features: np.ndarray, responses: Sequence[str], *, with_vectors: bool
    ) -> Outputs:
        if not self.keeps:
            return super().run(framed, features, responses, with_vectors=with_vectors)
        passages = [passage.key() for rows in framed.values() for (passage,) in rows]
        path = self.export.folder / "outputs" / make_key(passages, features, list(responses))
        if content := read_entry(path):
            vectors, *heads = np.load(io.BytesIO(content)).values()
            return Outputs(dict(zip(self.manifest.heads, heads, strict=True)), vectors)
        heads, vectors = outputs = super().run(framed, features, responses, with_vectors=True)
        assert vectors is not None
        np.savez(buffer := io.BytesIO(), vectors, *heads.values())
        # A cache that can't be written has been warned of, or only serves what it holds.
        with suppress(OSError):
            write_entry(path, buffer.getvalue())
        return outputs
