"""An export's tokenizer, and how its model finds the sides of a post from the ids alone."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tokenizers

from ....features.encoding.engine import Engine
from ....features.threads import Thread
from ..manifest import Framing
from ..runner import Runner
from . import NotExportableError
from .graph import BOOL, INT64, Graph

AWKWARD = (
    Thread("", ""),
    Thread("", "Great.", ("",)),
    Thread("", "a literal </s> <s> [SEP] <mask> is only text", ("so </s> is [SEP] this",)),
    Thread("", "OH GOOD 🙄 @someone #LoveMondays https://example.com café 你好", ("one", "two")),
    Thread("", "We waited for an hour. " * 12 + "What a treat.", ("It was late. " * 30,)),
)
"""Posts to check a model and its tokenizer on."""


class Template(NamedTuple):
    """The (id, segment type) of the tokens that framing puts around the texts."""

    start: list[tuple[int, int]]
    middle: list[tuple[int, int]]
    """Those after the context, in a view that has one."""
    end: list[tuple[int, int]]
    """The prompt, and the special tokens after it."""
    types: tuple[int, int]
    """The segment types of the context and of the response."""
    prompt_spans: tuple[int, ...]
    """The lengths of the sides `mask` and `end`, if there is a prompt."""


def find_template(engine: Engine) -> Template:
    """Learn it by framing a thread that has no text."""
    ((empty,),) = engine.frame([Thread("", "")])
    tokens = [(token, kind) for token, kind in empty.tokens.T.tolist()]
    has_context = engine.state_set.view == "joint"
    example = engine.framer.tokenizer.wrap(*["a"] * (1 + has_context))
    n_start = example.is_special.index(0)
    n_middle = empty.spans[0] if has_context else n_start
    kinds = [k for k, special in zip(*example[1:], strict=True) if not special]
    types = (kinds[0], kinds[-1]) if engine.framer.uses_types else (0, 0)
    if has_context and n_middle == n_start:
        raise NotExportableError(
            f'the tokenizer of "{engine.state_set.encoder}" puts no separator after the context, '
            "which an export needs.\nTrain with the response view."
        )
    prompt_spans = empty.spans[-2:] if engine.state_set.prompt else ()
    return Template(
        tokens[:n_start], tokens[n_start:n_middle], tokens[n_middle:], types, prompt_spans
    )


def describe_tokenizer(engine: Engine, template: Template) -> tuple[str, Framing]:
    """Return a tokenizer.json whose plain `encode` frames a post, and what deadpan frames by."""
    framer, tokenizer = engine.framer, engine.framer.tokenizer
    if not (content := tokenizer.dump()):
        raise NotExportableError(
            f'the tokenizer of "{engine.state_set.encoder}" can\'t be written as a tokenizer.json, '
            "which an export needs.\nTrain with another encoder."
        )
    values = json.loads(content)
    framing = Framing(
        window=framer.window,
        separator=tokenizer.separator,
        mask=tokenizer.mask,
        uses_types=framer.uses_types,
        post_processor=values["post_processor"],
    )
    if all(token["special"] for token in values["added_tokens"]):
        # So that a post's literal </s> stays text in every library.
        values["added_tokens"] = []
    cutting = {"max_length": framer.window, "strategy": "LongestFirst", "direction": "Right"}
    values["truncation"], values["padding"] = cutting | {"stride": 0}, None
    values["post_processor"] = _write_post_processor(engine, template)
    return json.dumps(values, ensure_ascii=False), framing


def check_tokenizer(path: Path, runner: Runner, engine: Engine) -> None:
    """Refuse a written tokenizer that gives other ids, in deadpan or in another language."""

    def list_tokens(rows: Any) -> list[list[list[int]]]:
        return [passage.tokens.tolist() for (passage,) in rows]

    is_same = list_tokens(*runner.frame(AWKWARD).values()) == list_tokens(engine.frame(AWKWARD))
    # As another language would use it, on texts that nothing cuts.
    plain = tokenizers.Tokenizer.from_file(str(path))
    context = "b" if engine.state_set.turns else ""
    rows = [plain.encode("a"), plain.encode(context, "a")]
    wanted = list_tokens(engine.frame([Thread("", "a"), Thread("", "a", (context,))]))
    if not (is_same and [[row.ids, row.type_ids] for row in rows] == wanted):
        raise NotExportableError(
            f'the tokenizer of "{engine.state_set.encoder}" gives other ids once it is written as '
            "a tokenizer.json, which an export needs.\nTrain with another encoder."
        )


def _write_post_processor(engine: Engine, template: Template) -> dict[str, Any]:
    """One text is a post without a context, and a pair is a context and a post."""
    specials = {}

    def write(tokens: list[tuple[int, int]]) -> list[dict[str, Any]]:
        names = engine.framer.tokenizer.convert_ids_to_tokens([token for token, _ in tokens])
        pieces = []
        for name, (token, kind) in zip(names, tokens, strict=True):
            specials[name] = {"id": name, "ids": [token], "tokens": [name]}
            pieces.append({"SpecialToken": {"id": name, "type_id": kind}})
        return pieces

    def place(text: str, side: int) -> list[dict[str, Any]]:
        return [{"Sequence": {"id": text, "type_id": template.types[side]}}]

    start, middle, end = write(template.start), write(template.middle), write(template.end)
    context = place("A", 0) if middle else []
    return {
        "type": "TemplateProcessing",
        "single": [*start, *middle, *place("A", 1), *end],
        "pair": [*start, *context, *middle, *place("B", 1), *end],
        "special_tokens": specials,
    }


class Packed(NamedTuple):
    """A batch without its padding. The first four are (tokens,)."""

    ids: str
    types: str | None
    places: str
    side_numbers: str
    lengths: str
    """(posts,)"""
    counts: str
    """The tokens of each side: (posts, sides)."""


def write_inputs(g: Graph, template: Template, *, uses_types: bool) -> Packed:
    """Declare the usual inputs, find each token's side, and drop the padding."""
    names = ["input_ids", "attention_mask", *["token_type_ids"] * uses_types]
    ids, mask, *types = (g.add_input(name, INT64, "batch", "sequence") for name in names)
    is_real, seen, lengths = g.Cast(mask, to=BOOL), g.CumSum(mask, 1), g.ReduceSum(mask, [1])
    after = np.cumsum([0, *template.prompt_spans[::-1]])[::-1].tolist()
    ends = [g.Sub(lengths, n_tokens) for n_tokens in after]
    if template.middle:
        # A response holds no separator, so the context ends at the last one before `end`.
        is_early = g.And(is_real, g.LessOrEqual(seen, g.Sub(lengths, len(template.end))))
        is_separator = g.And(is_early, g.Equal(ids, template.middle[-1][0]))
        ends.insert(0, g.ReduceMax(g.Where(is_separator, seen, 0), [1]))
    bounds = g.join(ends, 1)
    counts = g.Sub(bounds, g.Slice(g.Pad(bounds, [0, 1, 0, 0]), [0], [-1], [1]))
    is_past = g.Greater(g.Unsqueeze(seen, [2]), g.Unsqueeze(bounds, [1]))
    side_numbers = g.ReduceSum(g.Cast(is_past, to=INT64), [2], keepdims=0)
    kept = g.Reshape(is_real, [-1])
    return Packed(
        g.Compress(ids, kept),
        g.Compress(types[0], kept) if types else None,
        g.Compress(g.Sub(seen, 1), kept),
        g.Compress(side_numbers, kept),
        g.Squeeze(lengths, [1]),
        counts,
    )
