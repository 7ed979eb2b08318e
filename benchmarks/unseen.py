"""The shipped detector's recipe on corpora that it never saw, and what a few labels add there.

Run it in a workspace of the preset `general` in which `heads.tuned.merge` is `none`, so that the
head holds one model for each corpus that was left out:

    python benchmarks/unseen.py figlang OUT    the FigLang-only detector on the same rows
    python benchmarks/unseen.py adapt OUT      adapting at 16 to 512 labels, with a plot

Both read training rows only.
"""

import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from deadpan.features import open_states
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.tables import read_table, write_csv
from deadpan.pipeline import Detector
from deadpan.pipeline.detector.correction import fit_correction, summarize_states
from deadpan.pipeline.heads.contract import parse_head
from deadpan.pipeline.heads.folded import FoldedHead
from deadpan.pipeline.heads.inputs import Inputs
from deadpan.pipeline.recipe import load_params
from deadpan.pipeline.training.places import find_places
from deadpan.stages.workspace import layout

SIZES, N_DRAWS, N_ROWS = (16, 32, 64, 100, 128, 256, 512), 20, 1000
WAYS = ("unchanged", "adapted", "from nothing")


def load_rows() -> tuple[Corpus, dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Return the corpus, the folds' table, and the training rows of each part that is left out."""
    corpus, parts = Corpus.load(layout.THREADS), load_params().corpus.parts
    sources = np.array([row.corpus for row in corpus.train])
    rows = {n: np.flatnonzero(sources == n) for n, part in parts.items() if part.can_be_left_out}
    return corpus, read_table(layout.FOLDS, corpus.without_test().keys), rows


def score_figlang(output: Path) -> None:
    """Score the FigLang-only detector on the raw rows of the other corpora."""
    corpus, folds, parts = load_rows()
    raw = {row.id: row for row in Corpus.load(layout.RAW).train}
    detector, table = Detector.load("figlang"), []
    for name in sorted(parts.keys() - {"twitter", "reddit"}):
        rows, labels = [raw[corpus.train[n].id] for n in parts[name]], folds["label"][parts[name]]
        found = detector.predict_proba([{"text": r.response, "context": r.context} for r in rows])
        flagged = (found[~labels] >= detector.threshold).mean()
        table.append([name, len(rows), round(roc_auc_score(labels, found), 4), round(flagged, 4)])
        print(table[-1], flush=True)
    write_csv(output / "figlang.csv", ["corpus", "rows", "roc_auc", "sincere_flagged"], table)


def judge_left_out() -> dict[str, tuple[np.ndarray, ...]]:
    """Give some of each corpus's rows to the model that never saw it."""
    (corpus, folds, parts), params, found = load_rows(), load_params(), {}
    options = parse_head(params.heads["tuned"], params.states, "heads.tuned")
    head = FoldedHead.restore(options, (layout.HEADS / "tuned" / layout.WEIGHTS).read_bytes())
    if len(head.models) != len(parts):
        raise SystemExit("set heads.tuned.merge to none, and run `dvc repro` first.")
    with open_states(layout.STATES / f"{options.states}.h5") as states:
        places = find_places(states, corpus)
        inputs = Inputs(states, np.zeros((len(places), 0), np.float32), [""] * len(places), places)
        for name, every in parts.items():
            rows = np.random.default_rng(0).permutation(every)[:N_ROWS]
            logits, own = head.models[folds["fold"][rows[0]]].judge(inputs.take(rows))
            frozen = summarize_states(inputs.take(rows), params.states[options.states])
            found[name] = logits, frozen, own, folds["label"][rows], folds["group"][rows]
    return found


def try_labels(arrays: tuple[np.ndarray, ...], size: int, seed: int) -> list[float]:
    """Return the AUC of each way, on the groups that `size` random labels leave."""
    logits, frozen, own, labels, groups = arrays
    generator, vectors = np.random.default_rng([size, seed]), np.hstack([frozen, own])
    while True:
        # Whole groups are set apart for scoring, until they hold two fifths of the rows.
        ranks = generator.permutation(groups.max() + 1)[groups]
        is_scored = ranks <= np.quantile(ranks, 0.4)
        given = generator.permutation(np.flatnonzero(~is_scored))[:size]
        if 3 <= labels[given].sum() <= len(given) - 3:
            break
    correction = fit_correction(logits[given], vectors[given], labels[given])
    alone = LogisticRegressionCV(
        Cs=[1e-3, 1e-2], cv=3, scoring="neg_log_loss", l1_ratios=(0,), use_legacy_attributes=False
    )
    fresh = make_pipeline(StandardScaler(), alone).fit(frozen[given], labels[given])
    outputs = logits, correction.apply(logits, vectors), fresh.decision_function(frozen)
    return [float(roc_auc_score(labels[is_scored], output[is_scored])) for output in outputs]


def study_adapting(output: Path) -> None:
    """Write each corpus's curves, as a table and a plot."""
    import matplotlib.pyplot as plt

    curves = {
        name: np.array([[try_labels(arrays, n, s) for s in range(N_DRAWS)] for n in SIZES]).mean(1)
        for name, arrays in judge_left_out().items()
    }
    curves["mean"] = np.mean(list(curves.values()), axis=0)
    table = [
        [name, size, *row.round(4)]
        for name, curve in curves.items()
        for size, row in zip(SIZES, curve, strict=True)
    ]
    write_csv(output / "adapt.csv", ["corpus", "labels", *WAYS], table)
    figure, panels = plt.subplots(1, len(curves), figsize=(11, 3.2), layout="constrained")
    for panel, (name, curve) in zip(panels.flat, curves.items(), strict=True):
        for way, values, style in zip(WAYS, curve.T, ("k:", "C0o-", "C1s--"), strict=True):
            panel.plot(SIZES, values, style, label=way, markersize=4)
        panel.set_xscale("log", base=2)
        panel.set(title=name, xticks=[16, 64, 256], xticklabels=["16", "64", "256"])
    figure.legend(*panels.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.supxlabel("labels from the corpus that was left out")
    figure.supylabel("ROC AUC")
    figure.savefig(output / "adapt.png", dpi=90)


if __name__ == "__main__":
    {"figlang": score_figlang, "adapt": study_adapting}[sys.argv[1]](Path(sys.argv[2]))
