"""A detector's model card."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from ...features.tasks import Task
from ...features.threads import name_label
from ..metrics.wording import (
    has_one_label,
    list_caveats,
    mark,
    name_rows,
    tabulate_classes,
    tabulate_measures,
)
from .manifest import Manifest, write_head_flags

_SHARES = (0.05, 0.2, 0.5)
_SENTIMENT_MEASURES = {
    "three_classes": "Accuracy of three classes",
    "accuracy": "Accuracy of the sign",
    "roc_auc": "ROC AUC",
    "turned": "Positive posts turned negative",
}
_LIMITS = """\
- It has learned its training labels, faults included, and will do worse on other kinds of post.
- Its probabilities suit the training rows' weighted shares of the labels. Where a label is rarer,
  many of the posts that get it will not deserve it. Score it on a labelled sample of your own
  posts with `deadpan evaluate`.
- Expansions of slang, and the handcrafted features, are for English.
- Don't use it to make decisions about people.
"""


def write_card(
    manifest: Manifest, corpus: Mapping[str, Any], metrics: Mapping[str, Any], n_extra: int
) -> str:
    """Describe a detector in Markdown, from the corpus's description and the pipeline's metrics."""
    encoders = [
        f"- {name}: {_quote(s.encoder)} at {_quote(str(s.revision))}, {s.view} view, "
        f"layers 0 to {s.layers}"
        for name, s in manifest.states.items()
    ]
    heads = [
        f"- {name}: {_quote(head['kind'])} on {head['states']}"
        for name, head in manifest.heads.items()
    ]
    counts, task = metrics["corpus"], manifest.task
    name = _quote(task.names[1]) if task.names else "sarcastic"
    share = f", {counts['sarcasm_share']:.1%} of them {name}" if task.is_binary else ""
    if task.is_binary:
        rule = f"calls a thread {name} from a probability of {manifest.threshold:.3f}"
    elif manifest.threshold is None:
        rule = "gives the likeliest class, with the probabilities tilted towards the rare ones"
    else:
        rule = "gives each label from the probability that suits its F1"
    extra = f"It was also given {n_extra} extra rows, which are not scored. " if n_extra else ""
    flags = write_head_flags(manifest.heads)
    call = "`Detector.load(FOLDER)`" + (" with the same files as `heads`" if flags else "")
    lines = [
        f"# A deadpan {'sarcasm ' * task.is_sarcasm}detector\n",
        f"Use it with {_quote(f'deadpan predict FILE --model FOLDER{flags}')}, or {call}.\n",
        "## Training data\n",
        f"{_quote(corpus['name'])}: {counts['train_rows']} threads after removing duplicates"
        f"{share}. {extra}{corpus['note']}\n",
        *_list_conventions(manifest),
        *_list_sources(corpus["sources"]),
        "## Scores\n",
        *_list_scores(metrics["stack"], task, name),
        *_list_pass_rates(metrics.get("slices", {}), task),
        "## Model\n",
        f"Text is cleaned in the {manifest.cleaning.style} style. The frozen encoders are not "
        "in this folder:\n",
        *encoders,
        f"\nThe stacker joins these heads, and {rule}:\n",
        *heads,
        *_describe_predict_params(manifest),
        "\n## Rebuilding it\n",
        corpus["rebuild"] + "\n",
        "## Limits\n",
        _LIMITS,
    ]
    return "\n".join(lines)


def describe_sentiment(
    power: float,
    sources: Mapping[str, tuple[str, str]],
    scores: Mapping[str, Mapping[str, float]],
    n_sarcastic: int,
    as_said: float,
    as_meant: float,
) -> str:
    """Write the section on sentiment, from each corpus's credit, licence and scores."""
    header = ["Corpus", "Credit", "Licence", "Rows", *_SENTIMENT_MEASURES.values()]
    rows = [
        [
            _quote(name),
            *sources[name],
            str(s["rows"]),
            *(f"{s[m]:.3f}" for m in _SENTIMENT_MEASURES),
        ]
        for name, s in scores.items()
    ]
    return (
        "## Sentiment\n\n`--sentiment` adds what a linear model reads in the same pass. To give "
        "what is meant, a share of the chance of positive moves to negative: the probability of "
        f"sarcasm to the power of {power:g}. These scores are cross-validated, and of the "
        "sentiment as meant. The last three leave out neutral posts, and go by `sentiment_score`."
        f"\n\n{_tabulate([header, *rows])}\n"
        f"Of the {n_sarcastic} sarcastic tweets in iSarcasmEval's test set, {as_said:.0%} are "
        f"positive as said, and {as_meant:.0%} as meant.\n"
    )


def _list_conventions(manifest: Manifest) -> list[str]:
    if not manifest.task.mentions_sarcasm:
        lines = []
    elif manifest.cleaning.strip_label_tags:
        lines = ["Tags such as `#sarcasm` and `/s` were removed, so it did not learn them.\n"]
    else:
        lines = ["Tags such as `#sarcasm` and `/s` were kept, so its scores may rest on them.\n"]
    if manifest.label_names:
        lines.append(f"Its labels are {', '.join(map(_quote, manifest.label_names))}.\n")
    if manifest.languages:
        lines.append(f"The languages that it learned are: {', '.join(manifest.languages)}.\n")
    if columns := manifest.feature_columns:
        lines.append(f"Posts must come with the column(s) {', '.join(map(_quote, columns))}.\n")
    return lines


def _describe_predict_params(manifest: Manifest) -> list[str]:
    lines = []
    if manifest.judging.long_posts:
        lines.append(
            "\nIt also judges a long post sentence by sentence. The scores above were taken "
            "without that, on as much of each post as the encoder reads at once."
        )
    if manifest.judging.obey_marks:
        lines.append(
            "\nWhen predicting, it calls a post sarcastic if its author marked it so, as with "
            "`/s`. No score rests on such marks."
        )
    return lines


def _list_sources(sources: Sequence[Mapping[str, Any]]) -> list[str]:
    lines = [
        [_quote(s["name"]), s["credit"] or "the user's", s["licence"] or "", f"{s['weight']:g}"]
        for s in sources
    ]
    is_public = any(source["credit"] for source in sources)
    return [_tabulate([["Corpus", "Credit", "Licence", "Weight"], *lines])] if is_public else []


def _list_scores(stack: Mapping[str, Any], task: Task, label: str) -> list[str]:
    sets = {name_rows(key): scores for key, scores in stack.items()}
    tables = (table for name, s in sets.items() for table in tabulate_classes(s, name, _quote))
    return [
        "Intervals are 95%, from resampling whole groups.\n",
        _tabulate(tabulate_measures(sets, "Scored on", task, _quote)),
        *(_list_precisions(sets, task, label) if task.is_binary else map(_tabulate, tables)),
        *(
            f"\\{note}\n" if note[0] in "*+" else f"{note}\n"
            for note in list_caveats(sets.values())
        ),
    ]


def _list_precisions(sets: Mapping[str, Any], task: Task, label: str) -> list[str]:
    other = "Sincere" if task.is_sarcasm else "Other"
    header = [
        "Scored on",
        "Recall",
        f"{other} flagged",
        *(f"Precision at {s:.0%}" for s in _SHARES),
    ]
    by_share = [
        [name + mark(s), *(f"{figure:.3f}" for figure in _work_out_precisions(s))]
        for name, s in sets.items()
        if not has_one_label(s)
    ]
    return [
        f"Precision depends on the share of posts that are {label}. It is worked out here from "
        f"the recall and the share of {other.lower()} posts that were flagged.\n",
        _tabulate([header, *by_share]),
    ]


def _list_pass_rates(slices: Mapping[str, Any], task: Task) -> list[str]:
    """Give the share that is right in each slice of the test rows that has one label."""
    lines = []
    for column, values in slices.items():
        for value, sets in values.items():
            if "test" in sets and has_one_label(s := sets["test"]):
                flagged = [s["flagged"], s["flagged_low"], s["flagged_high"]]
                is_sarcastic = bool(s["sarcastic_rows"])
                right = flagged if is_sarcastic else [1 - flagged[n] for n in (0, 2, 1)]
                label = _quote(task.names[is_sarcastic]) if task.names else name_label(is_sarcastic)
                rate = "{:.0%} ({:.0%} to {:.0%})".format(*right)
                lines.append([_quote(f"{column}: {value}"), label, str(s["rows"]), rate])
    return [_tabulate([["Test rows", "Label", "Count", "Passed"], *lines])] if lines else []


def _work_out_precisions(scores: Mapping[str, Any]) -> list[float]:
    found, wrong = scores["sarcasm_recall"], scores["sincere_flagged"]
    return [found, wrong, *(s * found / (s * found + (1 - s) * wrong or 1) for s in _SHARES)]


def _tabulate(table: Sequence[Sequence[str]]) -> str:
    lines = [table[0], ["---"] * len(table[0]), *table[1:]]
    return "".join(
        "| " + " | ".join(c.replace("|", "\\|") for c in line) + " |\n" for line in lines
    )


def _quote(text: str) -> str:
    """Put a user's text in a code span that it can't close."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if "`" in text else ""
    return f"{fence}{space}{' '.join(text.split())}{space}{fence}"
