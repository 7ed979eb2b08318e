"""How far words alone get on the contrast set: TF-IDF's ROC AUC out of fold, for each file.

python benchmarks/contrast.py
"""

import numpy as np
from sklearn.metrics import roc_auc_score

from deadpan.features.corpora.sources.bundled import read_contrast
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.training.baselines import predict_tfidf


def main() -> None:
    rows = read_contrast().train
    labels, pairs = np.array([row.label for row in rows]), [str(row.group) for row in rows]
    folds = make_folds(labels, np.unique(pairs, return_inverse=True)[1], 5, 0)
    scores = predict_tfidf([row.response for row in rows], folds)
    files = np.array([pair.rpartition("-")[0] for pair in pairs])
    print("| File | Rows | ROC AUC |\n| --- | --- | --- |")
    for name, kept in ({n: files == n for n in np.unique(files)} | {"all": files != ""}).items():
        print(f"| {name} | {kept.sum():,} | {roc_auc_score(labels[kept], scores[kept]):.3f} |")


if __name__ == "__main__":
    main()
