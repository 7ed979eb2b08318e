"""A whole detector as one ONNX model: token ids in, log-odds out."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ....features.corpora.sources.bundled import read_sample
from ....features.encoding.engine import Engine
from ....features.encoding.forward.block import Block
from ....features.encoding.forward.packed import PackedPass
from ....features.encoding.forward.weights import Weights
from ...heads.stacker import TIE
from ...metrics.odds import to_logits
from ..folder import Contents, add_checksums, read_export
from ..manifest import (
    EXPORT,
    MODEL,
    MODEL_WEIGHTS,
    TOKENIZER,
    ExportPrecision,
    ExportRecord,
    Manifest,
    name_head,
)
from ..torch_runner import TorchRunner
from . import TEXT_KINDS, check_encoder
from .encoder_layers import LayerWriter
from .graph import FLOAT, Graph
from .head_networks import GraphStates, ModelInputs, write_head, write_token_scores
from .int8_products import Moments, measure_moments
from .onnx_runner import OnnxRunner
from .token_ids import Template, check_tokenizer, describe_tokenizer, find_template, write_inputs

_N_SAMPLES = 24


@torch.no_grad()
def write_runnable(folder: Path, contents: Contents, precision: ExportPrecision) -> None:
    """Write what `OnnxRunner` reads: the model, its tokenizer, their record and the checksums."""
    runner = TorchRunner(contents, folder, "cpu")
    (engine,) = runner.engines.values()
    check_encoder(engine.state_set.encoder, engine.config)
    template = find_template(engine)
    tokenizer, framing = describe_tokenizer(engine, template)
    texts = tuple(name for name, head in runner.heads.items() if head.options.kind in TEXT_KINDS)
    record = ExportRecord(precision=precision, framing=framing, text_heads=texts)
    with (folder / MODEL_WEIGHTS).open("wb") as file:
        graph = Graph(file)
        _ModelWriter(graph, runner, template, precision).write()
    (folder / MODEL).write_bytes(graph.dump())
    (folder / TOKENIZER).write_bytes(tokenizer.encode())
    (folder / EXPORT).write_bytes(record.model_dump_json(indent=2).encode() + b"\n")
    add_checksums(folder)
    written = OnnxRunner(contents, read_export(folder, contents.manifest))
    check_tokenizer(folder / TOKENIZER, written, engine)


class _ModelWriter:
    def __init__(
        self, graph: Graph, runner: TorchRunner, template: Template, precision: ExportPrecision
    ) -> None:
        (self.engine,) = runner.engines.values()
        self.graph, self.runner, self.in_int8 = graph, runner, precision == "int8"
        engine: Engine = self.engine
        self.weights = Weights(engine.checkpoint, engine.config, torch.float32, engine.device)
        self.frozen = PackedPass(self.weights, engine.n_layers)
        self.packed = write_inputs(graph, template, uses_types=engine.framer.uses_types)

    def write(self) -> None:
        g, manifest = self.graph, self.runner.manifest
        states = self._write_frozen_layers()
        features = self._declare_features() if self._has_features() else None
        # As `summarize_states` gives them.
        means = [states.means(layer, ["response"]) for layer in range(len(states.layers))]
        vectors, heads, scores = [means[-1], g.average(means)], {}, None
        shape = ("batch", *np.shape(manifest.stacker.base))
        for name, head in self.runner.heads.items():
            if head.options.kind in TEXT_KINDS:
                center = manifest.stacker.terms[f"head:{name}"].center
                heads[name] = g.add_input(name_head(name), FLOAT, *shape, default=[center])
                continue
            own = features if getattr(head.options, "features", False) else None
            readings = [
                ModelInputs(states, own, self._write_own_layers(m, states)) for m in head.models
            ]
            if tuned := readings[0].tuned:
                vectors.append(states.average_together(tuned, head.options.sides))
            if name == manifest.screening_head:
                scores = write_token_scores(g, head.models[0], readings[0])
            pairs = zip(head.models, readings, strict=True)
            each = np.array([write_head(g, model, reading) for model, reading in pairs])
            odds = [g.average(own.tolist()) for own in np.split(each, head.n_questions)]
            heads[name] = g.join([g.Unsqueeze(x, [1]) for x in odds], 1) if odds[1:] else odds[0]
        joined = g.join(vectors, 1)
        logits = self._write_logits(_write_stacker(g, manifest, heads, features, joined))
        g.add_output("logits", logits, "batch", len(manifest.task.classes))
        for name, head in self.runner.heads.items():
            if head.options.kind not in TEXT_KINDS:
                g.add_output(name_head(name), heads[name], *shape)
        g.add_output("vectors", joined, "batch", len(vectors) * self.engine.width)
        if scores:
            g.add_output("token_scores", scores, "batch", "places")

    def _write_logits(self, odds: str) -> str:
        """Give (posts, classes). Their softmax is what `settle` shows; for multilabel, sigmoid."""
        g, manifest = self.graph, self.runner.manifest
        if manifest.task.is_binary:
            return g.Pad(g.Unsqueeze(g.Expand(odds, self._count_posts()), [1]), [0, 1, 0, 0])
        if manifest.task_name == "multiclass":
            odds = g.Sub(-np.log(manifest.stacker.threshold), g.Softplus(g.Neg(odds)))
        return g.Expand(odds, g.join([self._count_posts(), g.add_constant([1])], 0))

    def _count_posts(self) -> str:
        return self.graph.Shape(self.packed.lengths)

    def _has_features(self) -> bool:
        is_in_head = any(getattr(h.options, "features", False) for h in self.runner.heads.values())
        return is_in_head or self.runner.manifest.stacker.weighs_features

    def _declare_features(self) -> str:
        g, manifest = self.graph, self.runner.manifest
        centers = [
            np.mean(manifest.stacker.terms[f"feature:{n}"].center) for n in manifest.features
        ]
        features = g.add_input("features", FLOAT, "batch", len(centers), default=[centers])
        return g.Expand(features, g.join([self._count_posts(), g.add_constant([1])], 0))

    def _write_frozen_layers(self) -> GraphStates:
        packed, writer = self.packed, self._make_writer(self._measure(self.frozen.blocks))
        layers = [writer.embed(self.frozen.embed, packed.ids, packed.types, packed.places)]
        for block in self.frozen.blocks:
            layers.append(writer.run(block, layers[-1]))
        return GraphStates(self.graph, self.engine.state_set, packed, layers)

    def _write_own_layers(self, model: Any, states: GraphStates) -> str | None:
        """Write the layers that a head tuned, with its changes folded in."""
        if not (depth := model.options.n_own_layers):
            return None
        first = model.options.layer
        bases = self.weights.read_blocks(range(first, first + depth))
        changes = model.network.changes
        blocks = [_fold(change, base) for change, base in zip(changes, bases, strict=True)]
        # A detector that runs in int8 has its own say. Any other was asked to be all in int8.
        is_own = self.runner.manifest.export_precision == "int8"
        is_exact = is_own and not model.options.predicts_in_int8
        moments = {} if is_exact else self._measure(self.frozen.blocks[:first] + blocks)
        writer, tokens = self._make_writer(moments), states.tokens(first)
        for block in blocks:
            tokens = writer.run(block, tokens)
        return tokens

    def _measure(self, blocks: list[Block]) -> dict[Any, Moments]:
        """Find what rounding needs to know of each product's inputs. In float32 that is nothing."""
        if not self.in_int8:
            return {}
        forward = copy(self.frozen)
        forward.blocks = blocks
        rows = self.engine.frame(read_sample().train[:_N_SAMPLES])
        return measure_moments(forward, [passage for (passage,) in rows])

    def _make_writer(self, moments: dict[Any, Moments]) -> LayerWriter:
        return LayerWriter(self.graph, self.packed.lengths, self.frozen.n_heads, moments)


def _fold(change: Any, base: Block) -> Block:
    return replace(base, **{name: part.fold(getattr(base, name)) for name, part in change.items()})


def _write_stacker(
    g: Graph, manifest: Manifest, heads: dict[str, str], features: str | None, vectors: str
) -> str:
    """Sum the contributions, as `Stacker.explain` and an adaptation give them."""
    stacker, limit = manifest.stacker, float(to_logits(np.array(1.0)))
    columns = {f"head:{name}": g.Clip(odds, -limit, limit) for name, odds in heads.items()}
    for number, name in enumerate(manifest.features if features else ()):
        columns[f"feature:{name}"] = g.Gather(
            features, np.full((1,) * np.ndim(stacker.base), number), axis=1
        )
    contributions = [g.add_constant(stacker.base)]
    for name, term in stacker.terms.items():
        if np.any(term.weight):
            lead = g.Sub(columns[name], term.center)
            lead = g.Add(g.Sign(lead), g.Mul(lead, TIE)) if stacker.votes else lead
            contributions.append(g.Mul(lead, term.weight))
    if adaptation := manifest.adaptation:
        contributions += [g.MatMul(vectors, np.array(adaptation.weights)), float(adaptation.bias)]
    return g.Sum(*contributions)
