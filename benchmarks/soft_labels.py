"""Soft labels against the majority on CSC and MultiPICo: python benchmarks/soft_labels.py OUT.csv

The heads read the frozen states of the preset general-large, and every row is cross-validated.
"""

import sys
import tempfile
from pathlib import Path

from deadpan.features.tables import write_csv
from deadpan.pipeline.analysis.studies.bench import Bench
from deadpan.pipeline.analysis.studies.results import COLUMNS, format_table, tabulate
from deadpan.pipeline.params import PRESETS, Params, read_yaml

HEADS = {"ridge": {"sides": ["response"]}, "dense": {"features": False}}
VARIANTS = {"majority": False, "soft labels": True}


def make_params(corpus: str, kind: str, *, soft_labels: bool) -> Params:
    preset = read_yaml(PRESETS / "general-large.yaml")
    (states,) = preset["states"].values()
    values = {
        "corpus": {"name": corpus, "holdout": 0, "soft_labels": soft_labels},
        "clean": preset["clean"],
        "states": {"large": states | {"token_layers": []}},
        "heads": {kind: {"kind": kind, "states": "large", **HEADS[kind]}},
        "stack": {"penalties": [1], "features": False},
    }
    return Params.parse(values, "the benchmark")


def main(output: Path) -> None:
    rows = []
    for corpus in ("csc", "multipico"):
        with tempfile.TemporaryDirectory() as scratch:
            base = make_params(corpus, "ridge", soft_labels=False)
            bench = Bench(base, Path(scratch), Path(scratch, "heads"))
            for kind in HEADS:
                outcomes = {
                    name: bench.run(make_params(corpus, kind, soft_labels=is_soft), (0,))
                    for name, is_soft in VARIANTS.items()
                }
                table = tabulate(outcomes, bench, base)
                print(f"{corpus}, {len(bench.rows.train)} rows, {kind}\n{format_table(table)}\n")
                rows += [{"corpus": corpus, "head": kind, **row} for row in table]
    columns = ["corpus", "head", *(name for name in COLUMNS if name in rows[-1])]
    write_csv(output, columns, ([row.get(name) for name in columns] for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
