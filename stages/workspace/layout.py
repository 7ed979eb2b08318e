"""Where the stages put their outputs, and the version of that format, as dvc.yaml declares them."""

import re
from pathlib import Path

from ...features.errors import DeadpanError
from ...pipeline.params import Params, load_params

OUTPUTS = Path("outputs")
FINGERPRINTS = OUTPUTS / "fingerprints"
RAW = OUTPUTS / "raw" / "threads.jsonl"
CORPUS_ABOUT = OUTPUTS / "raw" / "about.json"
THREADS = OUTPUTS / "clean" / "threads.jsonl"
NATURAL = OUTPUTS / "clean" / "natural.jsonl"
TRAIN_LABELS = OUTPUTS / "clean" / "train_labels.parquet"
TEST_LABELS = OUTPUTS / "clean" / "test_labels.parquet"
CLEAN_REPORT = OUTPUTS / "clean" / "report.json"
FOLDS = OUTPUTS / "split" / "folds.parquet"
CHECKED = OUTPUTS / "split" / "checked"
FEATURES = OUTPUTS / "features.parquet"
STATES = OUTPUTS / "states"
PROBES = OUTPUTS / "probes.json"
BASELINES = OUTPUTS / "baselines.parquet"
HEADS = OUTPUTS / "heads"
STACK = OUTPUTS / "stack"
METRICS = OUTPUTS / "metrics.json"
SUMMARY = OUTPUTS / "summary.json"
PREDICTIONS = OUTPUTS / "predictions.csv"
OUT_OF_FOLD = OUTPUTS / "out_of_fold.csv"
IMPORTANCES = OUTPUTS / "importances.csv"
PLOTS = OUTPUTS / "plots"
DETECTOR = OUTPUTS / "detector"
REPORT = OUTPUTS / "report.html"
# Written by `deadpan study`, which is no stage.
STUDIES = OUTPUTS / "studies"

# Inside a head's folder, and the stack's.
PROBABILITIES = "probabilities.parquet"
WEIGHTS = "weights.safetensors"
ABOUT = "about.json"
PARTS = "parts.json"

FORMAT = 3
STAGES = Path("dvc.yaml")
TEMPLATE = Path(__file__).parent / "data" / "stages.yaml"
# Every stage looks for it, and parsing the whole file would hold up each.
_FORMAT_LINE = re.compile(r"^[^#\n]*deadpan_workspace_format\W+([\w.]+)", re.MULTILINE)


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
    text = path.read_text("utf-8", "replace") if path.is_file() else ""
    if not (found := _FORMAT_LINE.search(text)):
        # The first format had no number.
        return 1 if "deadpan stage " in text else None
    if found[1] not in map(str, range(2, FORMAT + 1)):
        raise FormatError(
            f"{path} has the workspace format {found[1]}, but this deadpan knows formats up to "
            f"{FORMAT}.\nInstall the newer deadpan that made it."
        )
    return int(found[1])
