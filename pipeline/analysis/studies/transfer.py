"""Training on each corpus and scoring on every other, and that table as a grid or a heat map."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

import numpy as np

from ....features.corpora.assembly import read_corpus
from ....features.corpora.corpus import Corpus
from ....features.corpora.groups import group_threads
from ....features.errors import DeadpanError, log
from ...metrics.measures import score
from ...metrics.wording import list_caveats, mark
from ...params import Params
from ...training.data import TrainingData, list_labels
from ...training.head_fitting import check_heads
from ...training.order import learn, prepare
from ...training.stacking import Stacked, stack_heads
from ..comparing.figures import LEAD, Comparison, Row
from ..comparing.typesetting import Table

# Neither can be a part's name, which holds no space.
OTHERS, ALL = "all others", "all together"
_WIDTH, _HEIGHT, _LEFT, _TOP = 110, 44, 150, 84
_PALE, _DARK = (244, 247, 251), (8, 60, 130)
# The colours run from chance to this ROC AUC, so that any two maps can be compared.
_DARKEST_AT = 0.9


def measure_transfer(params: Params, scratch: Path) -> list[Row]:
    """Score each part by a stack of each part, of all the other parts, and of all of them."""
    prepared, parts = prepare(read_corpus(params.corpus), params), list(params.corpus.parts)
    learned = prepared.cleaned.natural.without_test().threads
    sources = [part for part in parts if len({t.label for t in learned if t.corpus == part}) == 2]
    if len(sources) < 2:
        raise DeadpanError(
            f"transfer takes two corpora with both labels, and corpus.parts has {len(sources)}.\n"
            "Add more parts."
        )
    stacks: dict[frozenset[str], Stacked] = {}

    def fit(*members: str) -> Stacked:
        if (key := frozenset(members)) not in stacks:
            log.info(f"training on {', '.join(members)}")
            stacks[key] = _fit_stack(_keep_parts(prepared.training_data, key), params, scratch)
        return stacks[key]

    table = []
    for part in parts:
        systems = {source: fit(source) for source in sources}
        systems |= {OTHERS: fit(*(other for other in parts if other != part)), ALL: fit(*parts)}
        table += _score_part(part, systems, prepared.cleaned.natural.own(), params)
    return table


def _keep_parts(training_data: TrainingData, parts: frozenset[str]) -> TrainingData:
    """Give every other row no weight: it is then predicted, but never learned from."""
    folds = training_data.folds
    is_kept = np.array([row.corpus in parts for row in training_data.corpus.without_test().threads])
    weights = {"weights": folds.weights * is_kept, "kept_back": folds.kept_back * is_kept}
    numbers = np.where(is_kept, np.maximum(folds.parts, 0), -1)
    return replace(training_data, folds=replace(folds, parts=numbers, **weights))


def _fit_stack(training_data: TrainingData, params: Params, scratch: Path) -> Stacked:
    heads = check_heads(params, "the study")
    fitted = {
        name: learn(options, training_data, params, scratch) for name, options in heads.items()
    }
    return stack_heads({n: head.probabilities for n, head in fitted.items()}, training_data, params)


def _score_part(
    part: str, systems: Mapping[str, Stacked], corpus: Corpus, params: Params
) -> list[Row]:
    """Score on a part's test rows, or without any on its training rows."""
    threads, n_train = corpus.threads, len(corpus.train)
    own = np.flatnonzero([row.corpus == part and row.label is not None for row in threads])
    split, places = ("test", own[own >= n_train]) if own[-1] >= n_train else ("cv", own)
    scored = [threads[place] for place in places]
    labels = list_labels(scored)
    groups = group_threads(scored, params.corpus.list_fixed_parts()).numbers
    how = {"groups": groups, "n_resamples": params.evaluate.resamples, "seed": params.seed}
    rows = {}
    for name, stacked in systems.items():
        scores = score(labels, stacked.decisions[places], stacked.probabilities[places], **how)
        rows[name] = {"trained_on": name, "scored_on": part, "split": split, **scores}
    if part in systems and "roc_auc" in rows[part]:
        # The part's own detector comes first, and so is the reference.
        said = {name: systems[name].probabilities[None, places] for name in (part, *systems)}
        for name, figures in Comparison(labels, labels, **how).compare("roc_auc", said).items():
            rows[name] |= {f"auc_{figure}": figures.get(figure) for figure in LEAD}
    return list(rows.values())


def lay_out_grid(table: Sequence[Row]) -> Table:
    """Give each ROC AUC, or for a corpus with one label the share that was flagged."""
    sources, targets = _list_axes(table)
    cells = {(row["trained_on"], row["scored_on"]): _word(row) for row in table}
    lines = [[source, *(cells[source, target] for target in targets)] for source in sources]
    notes = ["ROC AUC on each column's corpus, where 0.5 is chance.", *list_caveats(table)]
    return Table(" ".join(notes), [["trained on", *targets], *lines])


def draw_heat_map(table: Sequence[Row]) -> str:
    """Draw the grid as SVG. A corpus's score by its own detector is outlined."""
    sources, targets = _list_axes(table)
    step = max(_WIDTH, 8 * max(map(len, targets)))
    left = max(_LEFT, 8 * max(map(len, sources)) + 24)
    width, height = max(left + step * len(targets) + 16, 560), _TOP + _HEIGHT * len(sources) + 16
    title = "ROC AUC by training corpus (rows) and scored corpus (columns)"
    shapes = [
        f'<rect width="{width}" height="{height}" fill="white"/>',
        _write(16, 26, title, 'font-weight="bold"'),
        _write(
            16, 46, "0.5 is chance, and darker is better. Small: the 95% interval.", 'fill="#555"'
        ),
    ]
    middle = 'text-anchor="middle"'
    shapes += [_write(left + step * (n + 0.5), _TOP - 8, t, middle) for n, t in enumerate(targets)]
    for n, source in enumerate(sources):
        shapes.append(_write(left - 10, _TOP + _HEIGHT * n + 27, source, 'text-anchor="end"'))
    for row in table:
        x = left + step * targets.index(row["scored_on"])
        shapes += _draw_cell(row, x, _TOP + _HEIGHT * sources.index(row["trained_on"]), step)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="13">\n' + "\n".join(shapes) + "\n</svg>\n"
    )


def _draw_cell(row: Row, x: int, y: int, width: int) -> list[str]:
    depth = min(max((row.get("roc_auc", 0) - 0.5) / (_DARKEST_AT - 0.5), 0), 1)
    fill = bytes(round(a + depth * (b - a)) for a, b in zip(_PALE, _DARK, strict=True)).hex()
    edge = ' stroke="black" stroke-width="2"' * (row["trained_on"] == row["scored_on"])
    style = f'text-anchor="middle" fill="{"white" if depth > 0.58 else "black"}"'
    name = "roc_auc" if "roc_auc" in row else "flagged"
    interval = f"{row[f'{name}_low']:.2f} to {row[f'{name}_high']:.2f}"
    box = f'x="{x + 2}" y="{y + 2}" width="{width - 4}" height="{_HEIGHT - 4}"'
    return [
        f'<rect {box} fill="#{fill}"{edge}/>',
        _write(x + width / 2, y + 20, _word(row), style),
        _write(x + width / 2, y + 35, interval, f'{style} font-size="10"'),
    ]


def _list_axes(table: Sequence[Row]) -> tuple[list[str], list[str]]:
    sources, targets = (dict.fromkeys(row[k] for row in table) for k in ("trained_on", "scored_on"))
    return list(sources), list(targets)


def _word(row: Row) -> str:
    figure = f"{row['roc_auc']:.3f}" if "roc_auc" in row else f"{row['flagged']:.0%} flagged"
    return figure + mark(row)


def _write(x: float, y: float, text: str, style: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(text)}</text>'
