"""Choose and check a detector's rule for long posts.

    python benchmarks/long_posts.py score DETECTOR SCORES.json    judge each post and sentence once
    python benchmarks/long_posts.py choose SCORES.json OUT.csv    choose a rule, and cross-validate

The real posts are long comments from Wikipedia's talk pages that the teacher graded 0 to 2. No
detector learns from them. None is over 81 words, so longer posts are made by joining several.
`data/long_posts.tsv` is model-written and model-labelled: tickets, reviews, and single sarcastic
sentences, each of which is also set among seven plain ones.
"""

import csv
import json
import random
import sys
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.features.chunks import split_chunks
from deadpan.features.corpora.sources.forums import read_talk
from deadpan.features.corpora.sources.graded import add_grades
from deadpan.features.tables import write_csv
from deadpan.features.text.sentences import find_sentences
from deadpan.features.threads import Thread
from deadpan.pipeline.metrics.odds import to_logits
from deadpan.pipeline.params import MOST_WORDS, LongPosts

N_REAL, JOINED, MOST_FLAGGED = 300, (2, 4, 8, 16), 0.1
SINCERE = ("real", "sincere")
Post = dict[str, Any]
Scores = dict[str, list[Post]]


def list_posts() -> dict[str, list[str]]:
    """Give the texts of each kind."""
    posts: dict[str, list[str]] = {}
    with (Path(__file__).parent / "data" / "long_posts.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            posts.setdefault(row["kind"], []).append(row["response"])
    real = [r for r in add_grades(read_talk(is_long=True)) if r.grade is not None and r.grade < 0.3]
    posts["real"] = [r.response for r in real if len(r.response.split()) > MOST_WORDS][:N_REAL]
    plain = [text[a:b] for text in posts["sincere"] for a, b in find_sentences(text)]
    generator, posts["among_plain"] = random.Random(0), []
    for sentence in posts["sentence"]:
        others = generator.sample(plain, 7)
        others.insert(generator.randrange(8), sentence)
        posts["among_plain"].append(" ".join(others))
    return posts


def score(detector: str, output: Path) -> None:
    """Write each post's log-odds read as one, and its sentences', less the threshold's."""
    from deadpan.pipeline.prediction.predictor import Predictor

    predictor, found = Predictor(Path(detector), "cpu", {}), {}
    threshold = to_logits(np.array(predictor.manifest.stacker.threshold))
    posts = [(kind, text) for kind, texts in list_posts().items() for text in texts]
    chunks = split_chunks((Thread("", text) for _, text in posts), len(posts))
    (predictions,) = predictor.predict(chunks, with_sentences=True)
    wholes = sum(
        contribution
        for name, contribution in predictions.contributions.items()
        if name != "sentences"
    )
    for (kind, _), whole, sentences in zip(posts, wholes, predictions.sentences, strict=True):
        each = to_logits(np.array([sentence["probability"] for sentence in sentences]))
        post = {"whole": float(whole - threshold), "sentences": (each - threshold).tolist()}
        found.setdefault(kind, []).append(post)
    output.write_text(json.dumps(found))


def measure(scores: Scores, rule: LongPosts | None) -> dict[str, Any]:
    """Give each kind's count and the share of it that is flagged."""
    posts = dict(scores)
    pairs = zip(posts.pop("sentence"), posts["among_plain"], strict=True)
    posts["among_plain"] = [among for alone, among in pairs if alone["whole"] >= 0]
    real, generator = posts.pop("real"), random.Random(0)
    posts["real"] = real
    for size in JOINED:
        posts[f"real, {size} joined"] = [join(generator.sample(real, size)) for _ in range(300)]

    def is_flagged(post: Post) -> bool:
        lift = rule.lift(post["whole"], np.array(post["sentences"])) if rule else 0
        return post["whole"] + lift >= 0

    return {
        kind: (len(found), np.mean(list(map(is_flagged, found)))) for kind, found in posts.items()
    }


def join(posts: Sequence[Post]) -> Post:
    """Score posts laid end to end, of which the first stands for the start that is read as one."""
    return {"whole": posts[0]["whole"], "sentences": [s for p in posts for s in p["sentences"]]}


def choose(scores: Scores) -> LongPosts:
    """Of the real posts that may be flagged, give half to the bonus and half to sentences."""
    wholes = [post["whole"] for post in scores["real"]]
    bonus = max(round(-float(np.quantile(wholes, 1 - MOST_FLAGGED / 2)), 2), 0)
    # The mildest rule comes first.
    for offset, penalty in product(np.arange(101) / 20, np.arange(13) / 10):
        rule = LongPosts(bonus=bonus, offset=offset, penalty=penalty)
        found = measure(scores, rule)
        if all(s <= MOST_FLAGGED for kind, (_, s) in found.items() if kind.startswith(SINCERE)):
            return rule
    raise SystemExit("every rule flags too many sincere posts.")


def cross_validate(scores: Scores, output: Path) -> None:
    """Write what is flagged in each half by the rule that the other half chooses, and by none."""
    halves = [{kind: posts[half::2] for kind, posts in scores.items()} for half in (0, 1)]
    before = [measure(half, None) for half in halves]
    after = [measure(half, choose(other)) for half, other in zip(halves, halves[::-1], strict=True)]
    rows = []
    for kind in before[0]:
        counts = [half[kind][0] for half in before]
        contributions = [
            np.average([h[kind][1] for h in way], weights=counts) for way in (before, after)
        ]
        rows.append([kind, sum(counts), *np.round(contributions, 3).tolist()])
    write_csv(output, ["kind", "posts", "flagged_as_one", "flagged_by_rule"], rows)
    print(*rows, sep="\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["score", detector, output]:
            score(detector, Path(output))
        case ["choose", path, output]:
            scores = json.loads(Path(path).read_text())
            print(choose(scores))
            cross_validate(scores, Path(output))
        case _:
            raise SystemExit(__doc__)
