"""`deadpan study`: compare variants of the pipeline."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...features.errors import log
from ...features.storage import write_text
from ...features.tasks import Task
from ...pipeline.analysis.studies.definition import (
    Study,
    TransferStudy,
    find_study,
    list_studies,
    load_study,
    resolve_transfer,
    resolve_variants,
    spell_value,
)
from ...pipeline.params import Params
from ..workspace import layout
from ..workspace.layout import open_workspace
from ..workspace.own_files import list_inputs
from .common.output import CSV, add_output_flag, check_table_files, write_table_files


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's arguments."""
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a study's name or YAML file; omit it for a list"
    )
    add_output_flag(parser, "; the CSV file is by default outputs/studies/NAME.csv")
    parser.add_argument("--encoder", metavar="ID", help="use this encoder in every state set")


def run(args: Namespace) -> None:
    """List the studies, or run one on the corpus of the workspace in the current folder."""
    if args.name is None:
        for name, path in list_studies().items():
            print(f"{name:<14}{load_study(path).question}")
        return
    path, params = find_study(args.name), open_workspace()
    Task(params.corpus.task).refuse(["study"], "deadpan ")
    study, given = load_study(path), args.output or []
    # The CSV file comes first. It is always written, since only it has every figure.
    tables = [file for file in given if file.suffix.lower() == CSV]
    outputs = list(dict.fromkeys([*(tables or [layout.STUDIES / f"{path.stem}{CSV}"]), *given]))
    inputs = [Path(name).expanduser() for name in list_inputs(params).values()]
    check_table_files(outputs, [*inputs, layout.PREDICTIONS, layout.OUT_OF_FOLD])
    if isinstance(study, TransferStudy):
        text = _transfer(resolve_transfer(study, params, str(path), args.encoder), outputs)
    else:
        variants = resolve_variants(study, params, str(path), args.encoder)
        text = _compare(study, variants, params, outputs)
    print(f"{study.question}\n\n{text}".lstrip())


def _compare(study: Study, variants: dict[str, Params], params: Params, outputs: list[Path]) -> str:
    from ...pipeline.analysis.studies.bench import Bench
    from ...pipeline.analysis.studies.results import COLUMNS, format_table, lay_out_study, tabulate

    outcomes, seeds = {}, study.seeds or (params.seed,)
    with _make_scratch() as scratch:
        bench = Bench(params, Path(scratch), layout.STUDIES / "heads")
        for name, variant in variants.items():
            log.info(f"variant {len(outcomes) + 1} of {len(variants)}: {name}")
            outcomes[name] = bench.run(variant, seeds)
    table, points = tabulate(outcomes, bench, params), [v.point for v in study.list_variants()]
    for row, point in zip(table, points, strict=True):
        row |= {f"grid:{path}": spell_value(value) for path, value in point.items()}
    columns = [*COLUMNS, *(f"grid:{path}" for path in points[0])]
    write_table_files(outputs, columns, table, lay_out_study(table, study.question))
    spread = f"Scores are means over {len(seeds)} seeds, and SD is their standard deviation.\n"
    return (
        f"{format_table(table)}\n\n{spread * (len(seeds) > 1)}"
        "Macro-F1 with 95% intervals. Differences are cross-validated, and p is Holm-corrected.\n"
        f"Choose by those, not by the test scores. All columns: {outputs[0]}"
    )


def _transfer(params: Params, outputs: list[Path]) -> str:
    from ...pipeline.analysis.studies.transfer import (
        COLUMNS,
        draw_heat_map,
        lay_out_grid,
        measure_transfer,
    )
    from ...pipeline.metrics.wording import align

    with _make_scratch() as scratch:
        table = measure_transfer(params, Path(scratch))
    write_table_files(outputs, COLUMNS, table, [grid := lay_out_grid(table)])
    write_text(picture := outputs[0].with_suffix(".svg"), draw_heat_map(table))
    return f"{align(grid.lines)}\n\n{grid.caption}\nAll columns: {outputs[0]}\nMap: {picture}"


def _make_scratch() -> tempfile.TemporaryDirectory[str]:
    # Beside the outputs, since a states file may not fit in the system's temporary folder.
    layout.STUDIES.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=layout.STUDIES, prefix="states-")
