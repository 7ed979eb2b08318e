"""`deadpan study`: compare variants of the pipeline."""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...features.errors import log
from ...features.storage import write_text
from ...features.tasks import Task
from ...pipeline.analysis.comparing.figures import Row
from ...pipeline.analysis.comparing.typesetting import Table, format_text
from ...pipeline.analysis.studies.definition import (
    TransferStudy,
    Variant,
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
        settled = resolve_transfer(study, params, str(path), args.encoder)
        rows, tables = _transfer(settled, picture := outputs[0].with_suffix(".svg"))
        advice = f"Map: {picture}"
    else:
        variants = resolve_variants(study, params, str(path), args.encoder)
        rows, tables = _compare(variants, study.seeds or (params.seed,), params)
        advice = "Choose by the cross-validated differences, not by the test scores."
    question = f" The question: {study.question}" if study.question else ""
    write_table_files(outputs, rows, [Table(text + question, lines) for text, lines in tables])
    print(f"{study.question}\n\n{format_text(tables)}\n".lstrip())
    print(f"All columns: {outputs[0]}\n{advice}")


def _compare(
    variants: dict[str, Variant], seeds: tuple[int, ...], params: Params
) -> tuple[list[Row], list[Table]]:
    from ...pipeline.analysis.studies.bench import Bench
    from ...pipeline.analysis.studies.results import tabulate

    outcomes = {}
    with _make_scratch() as scratch:
        bench = Bench(params, Path(scratch), layout.STUDIES / "heads")
        for name, variant in variants.items():
            log.info(f"variant {len(outcomes) + 1} of {len(variants)}: {name}")
            outcomes[name] = bench.run(variant.params, seeds)
    rows, tables = tabulate(outcomes, bench, params)
    for row, variant in zip(rows, variants.values(), strict=True):
        row |= {f"grid:{path}": spell_value(value) for path, value in variant.point.items()}
    return rows, tables


def _transfer(params: Params, picture: Path) -> tuple[list[Row], list[Table]]:
    from ...pipeline.analysis.studies.transfer import draw_heat_map, lay_out_grid, measure_transfer

    with _make_scratch() as scratch:
        rows = measure_transfer(params, Path(scratch))
    write_text(picture, draw_heat_map(rows))
    return rows, [lay_out_grid(rows)]


def _make_scratch() -> tempfile.TemporaryDirectory[str]:
    # Beside the outputs, since a states file may not fit in the system's temporary folder.
    layout.STUDIES.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(dir=layout.STUDIES, prefix="states-")
