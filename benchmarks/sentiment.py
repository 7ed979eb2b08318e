"""Compare a detector's sentiment with transformers' default model, and time it.

python benchmarks/sentiment.py DETECTOR

The sentiment is fitted again to tweets alone and scored on comments, and the reverse, with as many
posts as the shipped detector of its size learned from. The timing uses the detector's own
sentiment, and so do the sarcastic posts, which are ones that it did not learn.
"""

import argparse
import json
import time
from collections.abc import Iterable
from itertools import compress
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from deadpan.features.corpora.assembly import sample_threads
from deadpan.features.corpora.sources.tweets import read_figurative
from deadpan.features.encoding.state_set import Compute
from deadpan.features.storage import cache_folder, make_key, write_json
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.params import PRESETS, SentimentParams, load_params
from deadpan.pipeline.prediction.folder import find_detector
from deadpan.pipeline.prediction.manifest import find_learned
from deadpan.pipeline.prediction.predictor import Predictor
from deadpan.pipeline.prediction.sentiment import correct, decide_sentiments, score_sentiments
from deadpan.pipeline.training import sentiment_fitting as step
from deadpan.pipeline.training.distilling import predict_from_store

PEER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
N_SCORED, N_FIGURATIVE, N_TIMED, TIMED_AT_ONCE = 1600, 150, 96, 8


def ask_peer(threads: Iterable[Thread], path: Path) -> np.ndarray:
    """Give the peer's chance that each post is positive. Its answers are kept in `path`."""
    known = json.loads(path.read_text()) if path.is_file() else {}
    texts = [row.response for row in threads]
    if missing := sorted({text for text in texts if make_key(text) not in known}, key=len):
        from transformers import pipeline

        answers = pipeline("text-classification", PEER)(missing, batch_size=16, truncation=True)
        for text, answer in zip(missing, answers, strict=True):
            chance = answer["score"]
            known[make_key(text)] = chance if answer["label"] == "POSITIVE" else 1 - chance
        write_json(path, known)
    return np.array([known[make_key(text)] for text in texts])


def leave_out(predictor: Predictor, params: SentimentParams, answers: Path) -> None:
    """Score each corpus by a model that learned only the other."""
    posts = step.read_posts(params, predictor.manifest)
    examples = step.encode_examples(predictor, posts, Compute())
    for name, threads in posts.items():
        is_own = examples.corpora == name
        model, _ = step.fit_sentiment(examples.take(~is_own), params.turned_at_most, 0)
        scored = sample_threads(threads, N_SCORED, is_even=False)
        ids = {row.id for row in scored}
        own = examples.take(np.flatnonzero(is_own)[[row.id in ids for row in threads]])
        literal = model.read(own.vectors)
        scores = step.score_examples(own, literal, model.power)
        is_polar, is_positive = own.labels != 1, own.labels == 2
        peer, truth = ask_peer(compress(scored, is_polar), answers), is_positive[is_polar]
        meant = decide_sentiments(correct(literal, own.sarcasm, model.power))
        turned = (meant == 0) & (decide_sentiments(literal) != 0)
        print(
            f"{name} left out, {len(truth)} positive or negative posts, power {model.power}:\n"
            f"  accuracy {scores['accuracy']:.3f}, the peer's {np.mean((peer > 0.5) == truth):.3f}"
            f"\n  ROC AUC {scores['roc_auc']:.3f}, the peer's {roc_auc_score(truth, peer):.3f}\n"
            f"  positive posts turned negative: {turned[is_positive].mean():.1%} by label, "
            f"{scores['turned']:.1%} by the score's sign"
        )


def try_sarcasm(predictor: Predictor, answers: Path) -> None:
    """Count the sarcastic tweets that are called positive."""
    model = predictor.manifest.require_sentiment()
    sets = {"isarcasmeval": step.read_sarcastic_tweets(), "figurative": read_figurative()[::10]}
    for name, threads in sets.items():
        unseen = list(compress(threads, ~find_learned(predictor.manifest, threads)))
        unseen = unseen[:N_FIGURATIVE] if name == "figurative" else unseen
        found = predict_from_store(predictor, unseen, Compute())
        said, meant, scores = found.read_sentiments(model)
        print(
            f"{name}, {len(unseen)} sarcastic tweets, called positive:\n"
            f"  as said {np.mean(said == 2):.1%}, as meant {np.mean(meant == 2):.1%}, "
            f"by the peer {np.mean(ask_peer(unseen, answers) > 0.5):.1%}\n"
            f"  with a score above 0: as said {np.mean(score_sentiments(found.literal) > 0):.1%}, "
            f"as meant {np.mean(scores > 0):.1%}"
        )


def time_it(predictor: Predictor) -> None:
    """Take turns with the same detector less its sentiment, and count the processor's time."""
    manifest = predictor.manifest.model_copy(update={"sentiment": None})
    plain = Predictor(predictor.contents._replace(manifest=manifest), "auto", {})
    plain.runner = predictor.runner
    texts = [row.response for row in step.read_sarcastic_tweets()[:N_TIMED]]
    detectors, seconds = {False: Detector(plain), True: Detector(predictor)}, {False: 0, True: 0}
    detectors[True].predict_rows(texts[:TIMED_AT_ONCE])
    for turn, start in enumerate(range(0, N_TIMED, TIMED_AT_ONCE)):
        for asks in (False, True) if turn % 2 else (True, False):
            began = time.process_time()
            detectors[asks].predict_rows(texts[start : start + TIMED_AT_ONCE], sentiment=asks)
            seconds[asks] += time.process_time() - began
    print(
        f"{N_TIMED} tweets take {seconds[False]:.2f} s, and {seconds[True]:.2f} s with sentiment: "
        f"{seconds[True] / seconds[False] - 1:+.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detector")
    parser.add_argument("--answers", type=Path, default=cache_folder() / "sst-2-answers.json")
    args = parser.parse_args()
    predictor = Predictor(find_detector(args.detector), "auto", {})
    try_sarcasm(predictor, args.answers)
    is_large = any("large" in each.encoder for each in predictor.manifest.states.values())
    params = load_params(PRESETS / f"general{'-large' * is_large}.yaml").sentiment
    assert params
    leave_out(predictor, params, args.answers)
    time_it(predictor)


if __name__ == "__main__":
    main()
