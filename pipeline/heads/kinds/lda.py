"""Gregory et al.'s topic model: logistic regression on the response's LDA topics."""

from typing import Any

import numpy as np
from pydantic import Field
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import LogisticRegression

from ..contract import ArrayHead, TextOptions
from ..folds import Folds
from ..inputs import Inputs

# Hashed, so that a detector holds none of its training text.
_WORDS = HashingVectorizer(stop_words="english", n_features=2**18, alternate_sign=False)
_WORDS.set_params(norm=None)
_MOST_WORDS = 5000


class Options(TextOptions):
    """The number of topics."""

    topics: int = Field(default=20, ge=2)


class LDAHead(ArrayHead[Options]):
    """Topics are found without labels, among the commonest words that aren't stop words."""

    options_type = Options
    learns_soft_labels = True

    def fit(self, inputs: Inputs, rows: Folds, seed: int) -> None:
        counts: Any = _WORDS.transform(inputs.responses)
        n_uses = counts.getnnz(axis=0)
        n_words = np.clip(np.count_nonzero(n_uses > 1), 1, _MOST_WORDS)
        words = np.argsort(-n_uses, kind="stable")[:n_words]
        model = LatentDirichletAllocation(self.options.topics, random_state=seed)
        topics = model.fit_transform(counts[:, words])
        places, rows = rows.as_hard()
        regression = LogisticRegression().fit(topics[places], rows.labels, rows.weights)
        self.arrays = {"words": words, "topics": model.exp_dirichlet_component_}
        self.arrays |= {"weights": regression.coef_[0], "bias": np.ravel(regression.intercept_)}

    def logits(self, inputs: Inputs) -> np.ndarray:
        model: Any = LatentDirichletAllocation(self.options.topics)
        # Inference reads the second; the first marks the model as fitted.
        model.components_ = model.exp_dirichlet_component_ = self.arrays["topics"]
        model.doc_topic_prior_ = 1 / self.options.topics
        counts: Any = _WORDS.transform(inputs.responses)
        topics = model.transform(counts[:, self.arrays["words"]])
        return topics @ self.arrays["weights"] + self.arrays["bias"]

    def count_parameters(self) -> int:
        return self.arrays["topics"].size + self.options.topics + 1


HEAD = LDAHead
