"""Progress on standard error."""

import sys

from tqdm import tqdm


def show_progress(name: str, total: int, unit: str) -> tqdm:
    """Start a bar with the time left. Short jobs show none, and logs get few lines."""
    interval = 0.5 if sys.stderr.isatty() else 15
    return tqdm(
        desc=name, total=total, unit=f" {unit}", mininterval=interval, delay=1, smoothing=0.05
    )
