"""On a CPU, a detector that can be exported predicts through its ONNX model, built at first use.

That starts without torch, is quicker, and gives the numbers of the detector's default export.
"""

import os
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import numpy as np

from ....features.encoding.checkpoint import locate
from ....features.encoding.pretrained import load_config
from ....features.errors import DeadpanError, first_line, log
from ....features.storage import PARTIAL, cache_folder, make_key, publish, remove
from ...version import __version__
from ..folder import Contents, read_export
from ..runner import Framed
from . import NotExportableError, check_encoder, check_exportable
from .onnx_runner import OnnxRunner

_MOST_MODELS, _OUTPUTS = 8, "outputs.sqlite"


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
    parts |= {"precision": precision, "screening": manifest.screening_head}
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return models_folder() / make_key(parts, contents.weights, code, __version__)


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
    (state_set,) = contents.manifest.states.values()
    if Path(state_set.encoder).is_absolute():
        # A folder that the user named must hold the encoder, whether or not it is read.
        locate(state_set.encoder, state_set.revision)
    with suppress(DeadpanError, OSError):
        return CachedRunner(contents, folder)
    # Before the lock, so that nobody waits for a download or for a refusal.
    check_encoder(state_set.encoder, load_config(locate(state_set.encoder, state_set.revision)))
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
    # Of workers that start together, one builds and the others wait.
    with _lock_models():
        if folder.exists():
            with suppress(DeadpanError):
                return CachedRunner(contents, folder)
            log.warning(f"{folder} is damaged, so the detector's model is built again.")
        _build(contents, folder)
        for unused in _list_models()[:-_MOST_MODELS]:
            remove(unused)
        return CachedRunner(contents, folder)


def _lock_models() -> Any:
    from filelock import FileLock

    models_folder().mkdir(parents=True, exist_ok=True)
    return FileLock(models_folder() / ".lock")


def _list_models() -> list[Path]:
    """List them from the one that has lain unused for longest."""
    return sorted(filter(Path.is_dir, models_folder().glob("*")), key=os.path.getmtime)


def measure_models() -> int:
    """Count the bytes of the models and of their outputs."""
    return sum(path.stat().st_size for path in models_folder().glob("*/*"))


def prune_models(idle_days: float, *, with_outputs: bool) -> int:
    """Remove unfinished models and those unused for so long, and count the bytes."""
    before = measure_models()
    with _lock_models():
        for folder in _list_models():
            if (
                folder.suffix == PARTIAL
                or time.time() - folder.stat().st_mtime >= idle_days * 86400
            ):
                remove(folder)
            elif with_outputs:
                remove(folder / _OUTPUTS)
    return before - measure_models()


def _build(contents: Contents, folder: Path) -> None:
    from .model import write_runnable

    with publish(folder) as scratch:
        scratch.mkdir()
        write_runnable(scratch, contents, contents.manifest.export_precision)


class CachedRunner(OnnxRunner):
    """It checks its files at once, and can keep outputs beside them. `scratch` lives as long."""

    _remedy = "Install the onnxruntime of constraints.txt, and run `deadpan cache prune --all`."

    def __init__(self, contents: Contents, folder: Path, scratch: Any = None) -> None:
        super().__init__(contents, read_export(folder, contents.manifest))
        self.start()
        self._scratch = scratch
        # The models that have lain unused for longest are removed first.
        with suppress(OSError):
            os.utime(folder)

    def run_model(
        self, framed: Framed, columns: dict[str, np.ndarray], wanted: list[str]
    ) -> dict[str, np.ndarray]:
        if self.keeps:
            import sqlite3

            try:
                with closing(sqlite3.connect(self.export.folder / _OUTPUTS)) as kept, kept:
                    return self._run_new(kept, framed, columns, wanted)
            except sqlite3.Error as error:
                log.warning(f"outputs can't be kept ({error}). Try `deadpan cache prune --all`.")
                self.keeps = False
        return super().run_model(framed, columns, wanted)

    def _run_new(
        self, kept: Any, framed: Framed, columns: dict[str, np.ndarray], wanted: list[str]
    ) -> dict[str, np.ndarray]:
        """Run only the posts whose outputs have not been kept."""
        from safetensors.numpy import load, save

        kept.execute("CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, arrays BLOB)")
        ((name, rows),) = framed.items()
        keys = [
            make_key(wanted, passage.key(), [column[n] for column in columns.values()])
            for n, (passage,) in enumerate(rows)
        ]
        query = "SELECT arrays FROM outputs WHERE key = ?"
        if new := [n for n, key in enumerate(keys) if not kept.execute(query, [key]).fetchall()]:
            asked = {name: [rows[n] for n in new]}, {k: v[new] for k, v in columns.items()}
            found = super().run_model(*asked, wanted)
            for place, n in enumerate(new):
                content = save({output: found[output][[place]] for output in wanted})
                kept.execute("REPLACE INTO outputs VALUES (?, ?)", [keys[n], content])
        each = [load(kept.execute(query, [key]).fetchone()[0]) for key in keys]
        return {output: np.concatenate([one[output] for one in each]) for output in wanted}
