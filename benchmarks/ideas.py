"""Try ideas for a better detector on RoBERTa-base, by cross-validation on the training rows.

In a FigLang workspace:  ideas.py OUTPUT.csv [IDEA...]. Rows are added to the file.

Unless an idea says otherwise, its head joins a stack of the layer-weight head, and is compared with
that stack. The ideas that didn't help exist only here.
"""

import csv
import sys
import tempfile
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit
from transformers import AutoModelForMaskedLM, AutoTokenizer

from deadpan.pipeline.heads.inputs import average_layers, fit_scaler
from deadpan.pipeline.metrics.odds import to_logits
from deadpan.pipeline.params import load_params
from surprise import measure_surprise
from trials import Encoded, Trials

PROMPT = "The tone of this reply is {mask}."
WORDS = [" sarcastic", " ironic", " mocking", " serious", " sincere", " friendly"]
TOKEN_LAYER = 8


class Trial(NamedTuple):
    """Out-of-fold probabilities with and without an idea, and the encoding that it adds."""

    tried: np.ndarray
    reference: np.ndarray
    extra_gflop: float = 0


class Ideas:
    """Each method named `try_...` is an idea."""

    def __init__(self, trials: Trials) -> None:
        self.trials, self.added = trials, []

    @cached_property
    def base(self) -> Encoded:
        return self.trials.encode(token_layers=[TOKEN_LAYER])

    @cached_property
    def mix(self) -> np.ndarray:
        return self.base.fit()

    @cached_property
    def six(self) -> tuple[Encoded, np.ndarray]:
        encoded = self.trials.encode(layers=6)
        return encoded, encoded.fit()

    @cached_property
    def prompted(self) -> tuple[Encoded, np.ndarray]:
        encoded = self.trials.encode(precision="int8", prompt=PROMPT)
        return encoded, encoded.fit()

    @cached_property
    def rows(self) -> list[np.ndarray]:
        states = self.base.inputs.states
        tokens = states.tokens(TOKEN_LAYER)
        return [tokens[start:end] for start, end in pairwise(states.offsets())]

    @cached_property
    def pool(self) -> np.ndarray:
        return self.base.fit("attention_pool")

    @cached_property
    def ngrams(self) -> np.ndarray:
        return self.base.fit("ngrams")

    @cached_property
    def kernel(self) -> np.ndarray:
        return self.base.fit("gaussian_process", sides=["context", "response"])

    @cached_property
    def ending(self) -> np.ndarray:
        return self.base.probe(np.array([row[-8:].mean(0, float) for row in self.rows]))

    @cached_property
    def averaged(self) -> np.ndarray:
        heads = [self.mix, self.base.fit(seed=1), self.base.fit(seed=2)]
        return expit(to_logits(np.array(heads)).mean(axis=0))

    @cached_property
    def entailment(self) -> tuple[np.ndarray, float]:
        return self.fit_encoder("facebook/bart-large-mnli")

    @cached_property
    def decoder(self) -> tuple[np.ndarray, float]:
        return self.fit_encoder("HuggingFaceTB/SmolLM2-360M")

    def fit_encoder(self, name: str) -> tuple[np.ndarray, float]:
        """Return a layer-weight head on another encoder, and the GFLOP that it takes."""
        encoded = self.trials.encode(encoder=name)
        return encoded.fit(), encoded.gflop

    def add(self, head: np.ndarray, extra_gflop: float = 0) -> Trial:
        self.added.append(head)
        return Trial(self.trials.stack(self.mix, head), self.trials.stack(self.mix), extra_gflop)

    def add_to_best(self, head: np.ndarray, extra_gflop: float) -> Trial:
        """Compare with the stack of the preset `best`."""
        best = self.trials.read_heads("best")
        return Trial(self.trials.stack(*best, head), self.trials.stack(*best), extra_gflop)

    def add_on_top(self, *heads: np.ndarray) -> Trial:
        """Compare with a stack that has the two best ideas already: attention and n-grams."""
        best = self.pool, self.ngrams
        return Trial(self.trials.stack(*heads, *best), self.trials.stack(self.mix, *best))

    def try_prompt(self) -> Trial:
        """The same head on the response and the mask, in int8, which is a slight handicap."""
        prompted, head = self.prompted
        stacks = self.trials.stack(head), self.trials.stack(self.mix)
        return Trial(*stacks, prompted.gflop - self.base.gflop)

    def try_word_scores_at_the_mask(self) -> Trial:
        """Added to the prompted head."""
        prompted, head = self.prompted
        encoder = prompted.state_set.encoder
        ids = AutoTokenizer.from_pretrained(encoder)(WORDS, add_special_tokens=False).input_ids
        states = torch.from_numpy(prompted.inputs.means(["mask"])[:, -1]).float()
        with torch.no_grad():
            guess = AutoModelForMaskedLM.from_pretrained(encoder).lm_head
            scores = [
                guess(part).log_softmax(1)[:, [i[0] for i in ids]] for part in states.split(256)
            ]
        words = prompted.probe(torch.cat(scores).numpy())
        return Trial(self.trials.stack(head, words), self.trials.stack(head))

    def try_max_pooling(self) -> Trial:
        return self.add(self.base.probe(np.array([row.max(axis=0) for row in self.rows])))

    def try_last_eight_tokens_apart(self) -> Trial:
        return self.add(self.ending)

    def try_attention_pooling(self) -> Trial:
        return self.add(self.pool)

    def try_incongruity(self) -> Trial:
        """The absolute difference and the product of the two sides' sentence states."""
        means = (self.base.inputs.means([side]) for side in ("context", "response"))
        # Scaled on all training rows, which uses no label.
        context, response = (average_layers(side, *fit_scaler(side)) for side in means)
        return self.add(self.base.probe(np.hstack([abs(context - response), context * response])))

    def try_ngram_head(self) -> Trial:
        return self.add(self.ngrams)

    def try_kernel_head(self) -> Trial:
        return self.add(self.kernel)

    def try_three_seeds_averaged(self) -> Trial:
        return Trial(self.trials.stack(self.averaged), self.trials.stack(self.mix))

    def try_views_of_0_1_and_3_turns(self) -> Trial:
        """Against one turn, all cut at layer 6."""
        views = [
            self.trials.encode(layers=6, **view) for view in ({"view": "response"}, {"turns": 3})
        ]
        tried = self.trials.stack(self.six[1], *(view.fit() for view in views))
        return Trial(tried, self.trials.stack(self.six[1]), sum(view.gflop for view in views))

    def try_other_site_at_a_lower_weight(self) -> Trial:
        """Both cut at layer 6."""
        (other,) = {"figlang-twitter", "figlang-reddit"} - {self.trials.params.corpus.name}
        head = self.trials.encode(other, layers=6).fit()
        return Trial(self.trials.stack(head), self.trials.stack(self.six[1]))

    def try_non_negative_stacker(self) -> Trial:
        """Over the heads of the ideas before it, against the same regression without bounds."""
        folds, heads = self.trials.folds, to_logits(np.array([self.mix, *self.added])).T
        table, signs = np.column_stack([heads, np.ones(len(heads))]), 2.0 * folds.labels - 1

        def regress(least: float | None) -> np.ndarray:
            bounds, logits = [(least, None)] * heads.shape[1] + [(None, None)], np.empty(len(table))
            for training, held_out in folds:
                margins = signs[training, None] * table[training]
                best = minimize(
                    lambda w, m=margins: np.logaddexp(0, -m @ w).sum() + w[:-1] @ w[:-1] / 2,
                    np.zeros(table.shape[1]),
                    bounds=bounds,
                )
                logits[held_out] = table[held_out] @ best.x
            return expit(logits)

        return Trial(regress(0), regress(None))

    def try_sentiment_encoder(self) -> Trial:
        name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
        return self.add(*self.fit_encoder(name))

    def try_entailment_encoder(self) -> Trial:
        return self.add(*self.entailment)

    def try_decoder(self) -> Trial:
        return self.add(*self.decoder)

    def try_surprise(self) -> Trial:
        threads = self.trials.cleaned.styled.threads
        summaries, gflop = measure_surprise(threads, "HuggingFaceTB/SmolLM2-135M")
        return self.add(self.base.probe(summaries), gflop)

    def try_last_eight_tokens_on_top(self) -> Trial:
        return self.add_on_top(self.mix, self.ending)

    def try_kernel_head_on_top(self) -> Trial:
        return self.add_on_top(self.mix, self.kernel)

    def try_three_seeds_on_top(self) -> Trial:
        return self.add_on_top(self.averaged)

    def try_entailment_encoder_added_to_best(self) -> Trial:
        return self.add_to_best(*self.entailment)

    def try_decoder_added_to_best(self) -> Trial:
        return self.add_to_best(*self.decoder)


def main(output: Path, names: list[str], scratch: Path) -> None:
    trials = Trials(load_params(), scratch)
    ideas = Ideas(trials)
    for name in names or [name[4:] for name in vars(Ideas) if name.startswith("try_")]:
        trial = getattr(ideas, f"try_{name}")()
        figures = {**trials.compare(trial.tried, trial.reference), "extra_gflop": trial.extra_gflop}
        row = {"idea": name.replace("_", " "), "corpus": trials.params.corpus.name}
        row |= {column: round(float(value), 4) for column, value in figures.items()}
        with output.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([row.keys()] * (not file.tell()) + [row.values()])
        print(*row.values(), flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        raise SystemExit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), sys.argv[2:], Path(folder))
