"""A study's table: every variant's scores, its difference from the first, and its cost."""

from collections.abc import Mapping

import numpy as np

from ....features.corpora.groups import group_threads
from ...metrics.measures import SOFT_MEASURES, has_doubt
from ...metrics.wording import align
from ...params import Params
from ...training.data import list_labels
from ...training.splits.mixing import choose_soft_labels, list_grades
from ..comparing.figures import FIGURES, Comparison, Row, name_column, pick_figures
from ..comparing.typesetting import Table, flatten, lay_out
from .bench import Bench, Outcome

_ROWS = {"cv_": "the training rows, cross-validated", "test_": "the test rows"}

COLUMNS = (
    "variant",
    *(
        rows + name_column(measure, figure)
        for measure in ("f1", *SOFT_MEASURES)
        for rows in _ROWS
        for figure in FIGURES
    ),
    *("parameters", "seconds", "encoder_gflop"),
)


def tabulate(outcomes: Mapping[str, Outcome], bench: Bench, params: Params) -> list[Row]:
    """Compare every outcome with the first. Without test labels, the test columns are left out."""
    table = [
        {"variant": name, "parameters": outcome.n_parameters, "seconds": round(outcome.seconds, 1)}
        | {"encoder_gflop": round(outcome.encoder_flop / 1e9, 2)}
        for name, outcome in outcomes.items()
    ]
    n_train, labels = len(bench.rows.train), list_labels(bench.rows.threads)
    tested = n_train + np.flatnonzero([row.label is not None for row in bench.rows.test])
    test_groups = group_threads(bench.rows.test, params.corpus.list_fixed_parts()).numbers
    parts = [
        ("cv_", np.arange(n_train), bench.folds.groups),
        ("test_", tested, test_groups[tested - n_train]),
    ]
    threads, how = bench.rows.threads, (params.evaluate.resamples, params.seed)
    soft_labels = choose_soft_labels(threads, labels, list_grades(threads), params.corpus)
    for prefix, rows, groups in parts[: 1 + bool(len(tested))]:
        comparison = Comparison(labels[rows], soft_labels[rows], groups, *how)
        inputs = {"f1": [outcome.decisions[:, rows] for outcome in outcomes.values()]}
        if has_doubt(comparison.soft_labels):
            probabilities = [outcome.probabilities[:, rows] for outcome in outcomes.values()]
            inputs |= dict.fromkeys(SOFT_MEASURES, probabilities)
        for measure, systems in inputs.items():
            for row, columns in zip(table, comparison.compare(measure, systems), strict=True):
                row |= {prefix + name: value for name, value in columns.items()}
    return table


def lay_out_study(table: list[Row], question: str) -> list[Table]:
    """Make a table for each measure on each set of rows, to go into a paper."""
    return [
        lay_out(
            {row["variant"]: pick_figures(row, measure, prefix) for row in table},
            measure,
            kind="variant",
            rows=rows,
            notes=[f"The question: {question}"] if question else [],
        )
        for measure in ("f1", *SOFT_MEASURES)
        for prefix, rows in _ROWS.items()
        if prefix + measure in table[0]
    ]


def format_table(table: list[Row]) -> str:
    """Lay the main columns out for a terminal. Macro-F1 comes last, above the study's notes."""
    soft = [_format_losses(table, name) for name in SOFT_MEASURES if f"cv_{name}" in table[0]]
    return "\n\n".join([*soft, _format_f1(table)])


def _format_losses(table: list[Row], measure: str) -> str:
    lines = [[f"{SOFT_MEASURES[measure]} (lower is better)", "cross-validated", "difference", "p"]]
    return align(lines + [_format_lead(row, measure) for row in table])


def _format_f1(table: list[Row]) -> str:
    lines = [["variant", "cross-validated", "difference", "p", "test", "parameters", "seconds"]]
    for row in table:
        test = _format_score(pick_figures(row, "f1", "test_"))
        cost = [f"{row['parameters']:,}", f"{row['seconds']:.1f}"]
        lines.append([*_format_lead(row, "f1"), test, *cost])
    return align(lines)


def _format_lead(row: Row, measure: str) -> list[str]:
    cv = pick_figures(row, measure, "cv_")
    lead = [f"{cv['difference']:+.3f}", f"{cv['p']:.3f}"] if "p" in cv else ["reference", ""]
    return [flatten(row["variant"]), _format_score(cv), *lead]


def _format_score(figures: Row) -> str:
    if not figures:
        return ""
    spread = f" SD {figures['sd']:.3f}" if "sd" in figures else ""
    return "{value:.3f} ({low:.3f}-{high:.3f})".format_map(figures) + spread
