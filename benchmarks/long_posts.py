"""Choose a detector's rule for long posts, and check it on other comments.

    python benchmarks/long_posts.py score DETECTOR SCORES.json   predict each post and sentence once
    python benchmarks/long_posts.py choose SCORES.json OUT.csv   choose a rule, and check it

The rule is chosen on civil comments from the training issues of `github-comments` that the detector
has not learned, and checked on those of the test issues. `data/long_posts.tsv` is model-written and
model-labelled: reviews, and sarcastic sentences, each of which is also set among plain ones. They
are too few to hold any out, so all of them help to choose, and their rates are flattered.
"""

import csv
import json
import random
import sys
from collections.abc import Sequence
from itertools import compress, product
from pathlib import Path
from typing import Any

import numpy as np

from deadpan.features.corpora.assembly import sample_threads
from deadpan.features.corpora.sources.forums import read_github
from deadpan.features.tables import write_csv
from deadpan.features.text.sentences import find_sentences
from deadpan.features.threads import Thread
from deadpan.pipeline.metrics.odds import to_logits
from deadpan.pipeline.params import MOST_SENTENCES, MOST_WORDS, LongPosts
from deadpan.pipeline.prediction.manifest import Manifest, find_learned
from deadpan.pipeline.prediction.predictor import Predictor

N_SHORT, N_LONG, LONGEST, N_PLAIN = 300, 170, 300, 5
SHORT, LONG, JOINED = "civil, short", "civil, over 50 words", "civil, four long ones joined"
AMONG, IRONIC, SINCERE = "sarcastic sentence among plain ones", "ironic_review", "sincere_review"
# The sincere reviews are heated, so civil comments are no measure for them.
MOST_REVIEWS = 0.1
# About two of the sarcastic sentences.
NEARLY = 0.05
# One long comment is over half a point, and a detector may flag no short one at all.
SLACK = 0.01
Post = dict[str, Any]
Scores = dict[str, list[Post]]


def pick_comments(rows: Sequence[Thread], manifest: Manifest) -> dict[str, list[str]]:
    """Draw short and long civil comments, of which the detector has learned no sentence."""
    posts: dict[str, list[str]] = {SHORT: [], LONG: []}
    civil = [Thread(row.id, row.response) for row in rows if row.label is False]
    for row in sample_threads(civil, 3000, is_even=False):
        sentences = [Thread("", sentence.text) for sentence in find_sentences(row.response)]
        n_words = sum(len(sentence.response.split()) for sentence in sentences)
        if 0 < n_words <= LONGEST and not find_learned(manifest, [row, *sentences]).any():
            if n_words > MOST_WORDS:
                posts[LONG].append(row.response)
            elif len(sentences) <= MOST_SENTENCES:
                posts[SHORT].append(row.response)
    draws, sizes = random.Random(0), {SHORT: N_SHORT, LONG: N_LONG}
    return {
        kind: draws.sample(found, min(sizes[kind], len(found))) for kind, found in posts.items()
    }


def read_written(half: int, comments: Sequence[str]) -> dict[str, list[str]]:
    """Give a half of the written posts. The plain sentences come from real comments."""
    with (Path(__file__).parent / "data" / "long_posts.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    posts = {
        kind: [row["response"] for row in rows if row["kind"] == kind][half::2]
        for kind in ("sentence", IRONIC, SINCERE)
    }
    found = ([sentence.text for sentence in find_sentences(comment)] for comment in comments)
    plain = [sentences[:N_PLAIN] for sentences in found if len(sentences) >= N_PLAIN]
    draws, posts[AMONG] = random.Random(0), []
    for sentence, others in zip(posts["sentence"], plain, strict=False):
        place = draws.randrange(N_PLAIN + 1)
        posts[AMONG].append("\n\n".join([*others[:place], sentence, *others[place:]]))
    return posts


def score(predictor: Predictor, texts: Sequence[str]) -> list[Post]:
    """Give each post's log-odds read as one, and a long post's sentences', less the threshold's."""
    threads = [Thread("", text) for text in texts]
    (found,) = predictor.predict([threads], is_brief=True)
    threshold = to_logits(np.array(found.threshold))
    wholes = found.logits - found.contributions["sentences"] - threshold
    posts = []
    for text, whole, judged in zip(texts, wholes, found.sentences, strict=True):
        odds = [to_logits(sentence["probability"]) - threshold for sentence in judged]
        # Those that were no candidates still count towards the penalty.
        n_others = len(find_sentences(text)) - len(odds) if odds else 0
        posts.append({"whole": whole, "sentences": odds + [-np.inf] * n_others})
    return list(compress(posts, found.is_usable))


def score_halves(detector: str) -> list[Scores]:
    """Score the posts that choose the rule, and those that check it."""
    predictor, corpus, halves = Predictor(Path(detector), "cpu", {}), read_github(), []
    for half, rows in enumerate((corpus.train, corpus.test)):
        posts = pick_comments(rows, predictor.manifest)
        posts |= read_written(half, posts[LONG])
        halves.append({kind: score(predictor, texts) for kind, texts in posts.items()})
    return halves


def measure(scores: Scores, rule: LongPosts | None) -> dict[str, tuple[int, float]]:
    """Give each kind's count and the share of it that is flagged."""
    posts, draws = dict(scores), random.Random(0)
    # A sentence that is missed alone says nothing of the rule.
    pairs = zip(posts.pop("sentence"), posts[AMONG], strict=True)
    posts[AMONG] = [among for alone, among in pairs if alone["whole"] >= 0]
    posts[JOINED] = [join(draws.sample(posts[LONG], 4)) for _ in range(len(posts[LONG]))]

    def is_flagged(post: Post) -> bool:
        sentences = np.array(post["sentences"])
        lift = rule.lift(post["whole"], sentences) if rule and len(sentences) else 0
        return post["whole"] + lift >= 0

    return {
        kind: (len(found), float(np.mean(list(map(is_flagged, found)))))
        for kind, found in posts.items()
    }


def join(posts: Sequence[Post]) -> Post:
    """Score posts laid end to end, of which the first stands for the start that is read as one."""
    return {"whole": posts[0]["whole"], "sentences": [s for p in posts for s in p["sentences"]]}


def choose(scores: Scores) -> LongPosts:
    """Take the mildest rule that finds nearly the most, and flags no post for its length."""
    found, most = {}, measure(scores, None)[SHORT][1] + SLACK
    for bonus, offset, penalty in product(range(7), range(0, 32, 2), range(0, 22, 4)):
        rule = LongPosts(bonus=bonus / 10, offset=offset / 10, penalty=penalty / 10)
        flagged = {kind: share for kind, (_, share) in measure(scores, rule).items()}
        if max(flagged[LONG], flagged[JOINED]) <= most and flagged[SINCERE] <= MOST_REVIEWS:
            found[rule] = flagged[AMONG] + flagged[IRONIC]
    if not found:
        raise SystemExit("every rule flags long posts more often than short ones.")
    sincere = [post for post in scores[LONG] + scores[SINCERE] if post["sentences"]]
    return min(
        (rule for rule, share in found.items() if share >= max(found.values()) - NEARLY),
        key=lambda rule: sum(rule.lift(p["whole"], np.array(p["sentences"])) for p in sincere),
    )


def check(scores: Scores, rule: LongPosts, output: Path) -> None:
    """Write what is flagged without the rule and with it."""
    before, after = measure(scores, None), measure(scores, rule)
    rows = [[kind, n, round(before[kind][1], 3), round(s, 3)] for kind, (n, s) in after.items()]
    write_csv(output, ["kind", "posts", "flagged_as_one", "flagged_by_rule"], rows)
    print(rule, *rows, sep="\n")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["score", detector, output]:
            Path(output).write_text(json.dumps(score_halves(detector), default=float))
        case ["choose", path, output]:
            choosing, checking = json.loads(Path(path).read_text())
            for kind in choosing.keys() - {SHORT, LONG}:
                choosing[kind] = checking[kind] = choosing[kind] + checking[kind]
            check(checking, choose(choosing), Path(output))
        case _:
            raise SystemExit(__doc__)
