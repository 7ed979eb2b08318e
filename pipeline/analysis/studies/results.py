"""A study's tables: every variant's scores, its difference from the first, and its cost."""

from collections.abc import Mapping

import numpy as np

from ....features.corpora.groups import group_threads
from ...metrics.measures import SOFT_MEASURES, has_doubt
from ...params import Params
from ...training.data import list_labels
from ...training.splits.mixing import choose_soft_labels, list_grades
from ..comparing.figures import Comparison, Row, name_columns
from ..comparing.typesetting import Table, flatten, lay_out
from .bench import Bench, Outcome

_ROWS = {"cv_": "the training rows, cross-validated", "test_": "the test rows"}


def tabulate(
    outcomes: Mapping[str, Outcome], bench: Bench, params: Params
) -> tuple[list[Row], list[Table]]:
    """Give a row for each variant, and a table for each measure on each set of labelled rows."""
    threads, n_train = bench.rows.threads, len(bench.rows.train)
    labels, how = list_labels(threads), (params.evaluate.resamples, params.seed)
    soft_labels = choose_soft_labels(threads, labels, list_grades(threads), params.corpus)
    sets = {"cv_": (np.arange(n_train), bench.folds.groups)}
    if (tested := np.flatnonzero([row.label is not None for row in bench.rows.test])).size:
        groups = group_threads(bench.rows.test, params.corpus.list_fixed_parts()).numbers
        sets["test_"] = n_train + tested, groups[tested]
    rows: dict[str, Row] = {name: {"variant": name} for name in outcomes}
    tables = []
    for prefix, (places, groups) in sets.items():
        comparison = Comparison(labels[places], soft_labels[places], groups, *how)
        inputs = {"f1": {name: o.decisions[:, places] for name, o in outcomes.items()}}
        if has_doubt(comparison.soft_labels):
            probabilities = {name: o.probabilities[:, places] for name, o in outcomes.items()}
            inputs |= dict.fromkeys(SOFT_MEASURES, probabilities)
        for measure, systems in inputs.items():
            found = comparison.compare(measure, systems)
            tables.append(lay_out(found, measure, kind="variant", rows=_ROWS[prefix]))
            for name, figures in found.items():
                rows[name] |= name_columns(measure, figures, prefix)
    costs = [["variant", "parameters", "seconds"]]
    for name, outcome in outcomes.items():
        rows[name] |= {"parameters": outcome.n_parameters, "seconds": round(outcome.seconds, 1)}
        rows[name]["encoder_gflop"] = round(outcome.encoder_flop / 1e9, 2)
        costs.append([flatten(name), f"{outcome.n_parameters:,}", f"{outcome.seconds:.1f}"])
    return list(rows.values()), [
        *tables,
        Table("The heads' size, and the time to fit them.", costs),
    ]
