"""Gathering what was learned into a detector, with what its heads inherit from other ones."""

from collections.abc import Mapping
from typing import Any

from ...features.corpora.corpus import Corpus
from ...features.encoding.state_set import StoredStateSet
from ...features.text.cleaning import StoredCleaning
from ...features.text.handcrafted import describe_own_features
from ...features.text.language import list_languages
from ..heads.stacker import Stacker
from ..params import Params
from ..prediction.card import write_card
from ..prediction.folder import Contents, find_detector, read_detector
from ..prediction.manifest import Manifest, hash_response
from ..shipped import SHIPPED
from .data import list_keywords, name_features


def _read_forebears(params: Params) -> list[Manifest]:
    """Read the detectors that heads start from, and those that are distilled."""
    starts = {name for head in params.heads.values() if (name := head.get("start")) in SHIPPED}
    folders = [SHIPPED[name] for name in sorted(starts)]
    folders += map(find_detector, params.corpus.list_distilled())
    return [read_detector(folder).manifest for folder in folders]


def note_inherited(about: Mapping[str, Any], params: Params, corpus: Corpus) -> dict[str, Any]:
    """Add to a corpus's note which scores a forebear flatters, and whose grades it rests on."""
    forebears, notes = _read_forebears(params), [about["note"]]
    inherited = {post for forebear in forebears for post in forebear.learned}
    if distilled := params.corpus.list_distilled():
        notes.append(f"Some of the heads' targets are the probabilities of {', '.join(distilled)}.")
    for scores, rows in (("cross-validated", corpus.train), ("test", corpus.test)):
        if n_seen := sum(hash_response(row.response) in inherited for row in rows):
            notes.append(
                f"The {scores} scores are too high: the heads build on a detector that had "
                f"learned from {n_seen:,} of their {len(rows):,} rows."
            )
    teachers = [forebear.teacher for forebear in forebears if forebear.teacher]
    if teachers:
        notes.append("The heads build on a detector that learned from model-labelled grades.")
    teacher = ", ".join(dict.fromkeys(filter(None, [about.get("teacher"), *teachers]))) or None
    return {**about, "note": " ".join(notes).strip(), "teacher": teacher}


def assemble_detector(
    heads: Mapping[str, Any],
    weights: Mapping[str, bytes],
    stacker: Stacker,
    corpus: Corpus,
    metrics: Mapping[str, Any],
    about: Mapping[str, Any],
    params: Params,
) -> Contents:
    """Make a detector, from what each head recorded of its options and its states."""
    states, precisions = {}, {}
    for head in heads.values():
        name, made = head["options"]["states"], head["states"]
        resolved = {key: made[key] for key in StoredStateSet.model_fields.keys() & made.keys()}
        precisions[name] = resolved.pop("precision")
        states[name] = StoredStateSet(**params.states[name].model_dump() | resolved)
    responses = [row.response for row in corpus.without_test().threads]
    inherited = (post for forebear in _read_forebears(params) for post in forebear.learned)
    manifest = Manifest(
        cleaning=StoredCleaning(**dict(params.clean), version=params.clean.get_version()),
        keywords=tuple(list_keywords(params)),
        features=name_features(corpus),
        own_features=describe_own_features(corpus.train),
        task_name=params.corpus.task,
        label_names=about["label_names"],
        context_share=round(sum(any(row.context) for row in corpus.train) / len(corpus.train), 4),
        states=states,
        precisions=precisions,
        heads={name: head["options"] for name, head in heads.items()},
        stacker=stacker,
        scores=_keep_scores(metrics["stack"], params),
        judging=params.predict,
        languages=list_languages(responses),
        teacher=about.get("teacher"),
        learned=tuple(sorted({*map(hash_response, responses), *inherited})),
    )
    # The project may have moved since a local encoder's states were made.
    manifest = manifest.move_encoders({name: params.states[name].encoder for name in states})
    n_extra = len(responses) - len(corpus.train)
    return Contents(manifest, dict(weights), write_card(manifest, about, metrics, n_extra))


def _keep_scores(stack: Mapping[str, Any], params: Params) -> dict[str, Any]:
    """Keep the cross-validated scores, with those of each part that counts in their mean."""
    parts = [name for name, part in params.corpus.parts.items() if part.can_be_left_out]
    corpora = {name: stack[f"cv_{name}"] for name in parts if f"cv_{name}" in stack}
    return stack["cv"] | ({"corpora": corpora} if corpora else {})
