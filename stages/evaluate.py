"""The evaluate stage: scores, predictions, plots, the report and the detector."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..features.corpora.corpus import Corpus
from ..features.storage import read_json, write_json, write_text
from ..features.tables import read_table, write_csv
from ..features.threads import name_label
from ..pipeline.analysis.comparing.truth import name_test_rows
from ..pipeline.analysis.report.findings import Run
from ..pipeline.analysis.report.rendering import write_report
from ..pipeline.heads.stacker import Stacker
from ..pipeline.metrics.odds import take_top
from ..pipeline.params import Params
from ..pipeline.prediction.folder import write_detector
from ..pipeline.training.bundling import assemble_detector, note_inherited
from ..pipeline.training.evaluation import Evaluation, group_test_rows, make_evaluation, score_stack
from ..pipeline.training.stacking import Stacked
from .workspace import layout
from .workspace.loading import (
    describe_heads,
    list_test_labels,
    load_heads,
    load_raw_rows,
    load_training_data,
    name_run,
)
from .workspace.memo import Results
from .workspace.repository import TEST_ROWS, warn_of_other_rows
from .workspace.scoreboard import format_scores, summarize, write_plots


def run(params: Params) -> None:
    """Score every system. This is the only stage that reads the test labels."""
    training_data, about = load_training_data(), read_json(layout.CORPUS_ABOUT)
    about = note_inherited(about, params, training_data.corpus)
    corpus, features = training_data.corpus.own(), training_data.own_features
    heads, stacked = load_heads(corpus, params.heads), _load_stacked(corpus)
    learned = describe_heads(heads)
    table = read_table(layout.TEST_LABELS, corpus.keys[len(corpus.train) :])
    test_labels = list_test_labels(table, training_data.task)
    known = _open_results(params)
    groups = known.recall("test groups", lambda: group_test_rows(corpus, params))
    evaluation = make_evaluation(
        training_data, test_labels, table["grade"], groups, table["is_corrected"], params
    )
    metrics = score_stack(stacked, training_data, evaluation, about)
    metrics |= _score_rivals(heads, read_table(layout.BASELINES, corpus.keys), evaluation, known)
    stacker, stack, decisions = stacked
    _write_predictions(corpus, evaluation, stack, decisions, heads)
    _write_importances(learned)
    rows, labels = evaluation.choose_plotted()
    write_plots(labels, decisions[rows], stack[rows], learned, evaluation.task)
    weights = {name: (layout.HEADS / name / layout.WEIGHTS).read_bytes() for name in heads}
    detector = assemble_detector(
        learned, weights, stacker, training_data.corpus, metrics, about, params
    )
    if params.sentiment:
        # Imported only now, since nothing else in this stage needs torch.
        from ..pipeline.training.sentiment_fitting import add_sentiment

        detector = add_sentiment(detector, params)
    write_detector(layout.DETECTOR, detector)
    natural, probes = Corpus.load(layout.NATURAL).own(), read_json(layout.PROBES)
    survey = known.recall("survey", lambda: _survey(natural, features, evaluation))
    raw = load_raw_rows(corpus)
    title, parts = name_run(params.heads), read_json(layout.STACK / layout.PARTS)
    found = Run(title, natural, raw, evaluation, learned, probes, stacked, parts, metrics, survey)
    write_text(layout.REPORT, write_report(found))
    write_json(layout.METRICS, metrics)
    tested = zip(raw[len(corpus.train) :], test_labels, strict=True)
    name = name_test_rows(replace(row, label=x) for row, x in tested) if test_labels else None
    write_json(layout.SUMMARY, summarize(metrics) | ({TEST_ROWS: name} if name else {}))
    print(format_scores(metrics), flush=True)
    warn_of_other_rows(name, known)
    known.save()


def _open_results(params: Params) -> Results:
    """Open what was worked out before from these rows and params, whatever the heads were."""
    rows = [layout.THREADS, layout.NATURAL, layout.FEATURES, layout.FOLDS, layout.TEST_LABELS]
    files, sections = [*rows, layout.CORPUS_ABOUT], (params.corpus, params.stack, params.evaluate)
    return Results("evaluate", files, repr([params.seed, *(s.model_dump() for s in sections)]))


def _survey(natural: Corpus, features: np.ndarray, evaluation: Evaluation) -> dict[str, Any]:
    # Imported only now, since nothing else in this stage needs scikit-learn.
    from ..pipeline.analysis.report.survey import survey_corpus

    return survey_corpus(natural, features, evaluation)


def _score_rivals(
    heads: Mapping[str, np.ndarray],
    baselines: Mapping[str, np.ndarray],
    evaluation: Evaluation,
    known: Results,
) -> dict[str, Any]:
    """Give the metrics that the stack is compared with: each head's and each baseline's."""

    def score(probabilities: np.ndarray) -> dict[str, Any]:
        return known.recall(["scores", probabilities], lambda: evaluation.score(probabilities))

    fitted = {name: score(probabilities) for name, probabilities in baselines.items()}
    return {
        "heads": {name: score(probabilities) for name, probabilities in heads.items()},
        "baselines": fitted | {"majority": known.recall("majority", evaluation.score_majority)},
    }


def _load_stacked(corpus: Corpus) -> Stacked:
    table = read_table(layout.STACK / layout.PROBABILITIES, corpus.own().keys)
    stacker = Stacker.model_validate(read_json(layout.STACK / layout.ABOUT))
    return Stacked(stacker, table["probability"], table["is_sarcastic"])


def _write_predictions(
    corpus: Corpus,
    evaluation: Evaluation,
    stack: np.ndarray,
    decisions: np.ndarray,
    heads: Mapping[str, np.ndarray],
) -> None:
    task, columns = evaluation.task, {"probability": take_top(stack, stack)}
    columns |= {} if task.is_binary else task.name_columns("probabilities", stack)
    labels = [name_label(task.decode(answers), task.names) for answers in decisions]
    rows = (
        (row.id, labels[n], *(f"{column[n]:.6f}" for column in columns.values()))
        for n, row in enumerate(corpus.test, len(corpus.train))
    )
    write_csv(layout.PREDICTIONS, ["id", "label", *columns], rows)
    for name, probabilities in heads.items():
        columns |= task.name_columns(f"head:{name}", probabilities)
    rows = (
        (row.id, evaluation.folds.folds[n], *(f"{column[n]:.4f}" for column in columns.values()))
        for n, row in enumerate(corpus.train)
    )
    write_csv(layout.OUT_OF_FOLD, ["id", "fold", *columns], rows)


def _write_importances(learned: Mapping[str, Any]) -> None:
    rows = [
        (name, feature, round(share, 5))
        for name, about in learned.items()
        for feature, share in about.get("importances", {}).items()
    ]
    write_csv(layout.IMPORTANCES, ["head", "feature", "share_of_gain"], rows)
