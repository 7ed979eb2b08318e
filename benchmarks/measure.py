"""What the benchmarks share: timing a process or a function, and naming the hardware."""

import os
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

# The tests' tiny encoders and made-up threads serve here too.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
# Linux counts peak memory in kB, macOS in bytes.
MAXRSS_TO_MB = 1e-6 if sys.platform == "darwin" else 1024e-6
# A child's peak starts from its parent's size, so it is started by a small parent of its own.
_LAUNCHER = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    """One process's wall time, peak resident memory and standard error."""

    seconds: float
    peak_mb: float
    messages: str


def measure(command: Sequence[str | Path], folder: Path, status: int = 0) -> Cost:
    """Run a command, which must end with `status`."""
    began = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", _LAUNCHER, *command],
        cwd=folder,
        capture_output=True,
        text=True,
        check=True,
        env=default_environment(),
    )
    seconds = time.perf_counter() - began
    found, peak = map(int, done.stdout.split())
    if found != status:
        raise SystemExit(f"{command} ended with {found}:\n{done.stderr}")
    return Cost(seconds, peak * MAXRSS_TO_MB, done.stderr)


def time_posts(work: Callable[[list[str]], Any], posts: list[str], seconds: float = 15) -> float:
    """Give the median posts a second of up to three warm runs. Slow work gets the first posts."""

    def run(n_posts: int) -> float:
        began = time.perf_counter()
        work(posts[:n_posts])
        return n_posts / (time.perf_counter() - began)

    n_trial = max(len(posts) // 20, 2)
    speed = max(run(n_trial), run(n_trial))
    n_posts = max(min(len(posts), int(speed * seconds)), n_trial)
    return median(run(n_posts) for _ in range(3 if n_posts < speed * seconds / 2 else 1))


def default_environment() -> dict[str, str]:
    """Return the environment as a user has it: deadpan's settings gone, and bytecode kept."""
    gone = ("OMP_WAIT_POLICY", "OPENBLAS_THREAD_TIMEOUT", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if name not in gone}


def describe_machine() -> str:
    """Name the processor and count its cores."""
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", info.read_text()) if info.exists() else None
    return f"{model[1] if model else platform.processor()}, {os.cpu_count()} cores"
