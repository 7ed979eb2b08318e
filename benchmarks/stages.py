"""Run the current workspace's stages through DVC one by one, with each one's time and memory."""

from pathlib import Path

import measure as benchmark  # isort: skip
import helpers

if __name__ == "__main__":
    print(benchmark.describe_machine())
    for stage in map("@".join, helpers.list_stages(Path.cwd())):
        cost = benchmark.measure(["dvc", "repro", "--force", "--single-item", stage], Path.cwd())
        print(f"| {stage} | {cost.seconds:.0f} s | {cost.peak_mb:.0f} MB |", flush=True)
