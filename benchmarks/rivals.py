"""The rivals of extraction.py, each of which answers it from a process of its own.

Imports wait until a rival is loaded, since importing deadpan changes how torch's threads wait.
"""

import resource
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from measure import MAXRSS_TO_MB

Rival = Callable[[list[str], int], Any]
"""Texts and a batch size in, (texts, layers, width) out."""


class Job(NamedTuple):
    """What every rival is told."""

    folder: str
    layers: int
    device: str


def load_transformers(job: Job) -> Rival:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(job.folder)
    model = AutoModel.from_pretrained(job.folder, dtype="float32", num_hidden_layers=job.layers)
    model.to(job.device)

    @torch.inference_mode()
    def pool(texts: list[str]) -> Any:
        inputs = tokenizer(texts, padding=True, truncation=True, return_tensors="pt").to(job.device)
        keep = inputs["attention_mask"][..., None]
        layers = model(**inputs, output_hidden_states=True).hidden_states
        return torch.stack([(s * keep).sum(1) / keep.sum(1) for s in layers], 1).cpu()

    return lambda texts, size: torch.cat(
        [pool(texts[n : n + size]) for n in range(0, len(texts), size)]
    ).numpy()


def load_deadpan(job: Job, precision: str) -> Rival:
    from deadpan.features import Encoder

    encoder = Encoder(job.folder, layers=job.layers, device=job.device, precision=precision)
    # Weights load at first use; rivals load theirs outside the clock too.
    _ = encoder._engine.forward, encoder._engine.framer
    return lambda texts, _: encoder.pooled(texts).astype("float16")


def load_sentence_transformers(job: Job, dtype: str) -> Rival:
    from sentence_transformers import SentenceTransformer

    depth = {"num_hidden_layers": job.layers}
    model = SentenceTransformer(
        job.folder, device=job.device, model_kwargs={"dtype": dtype}, config_kwargs=depth
    )
    return lambda texts, size: model.encode(texts, batch_size=size)[:, None]


def serve(pipe: Connection) -> None:
    """Load the rival that is asked for, then time it on whatever comes."""
    job, name, *options = pipe.recv()
    rival = globals()[f"load_{name}"](Job(*job), *options)
    pipe.send(None)
    while request := pipe.recv():
        began = time.perf_counter(), time.process_time()
        states = rival(*request)
        seconds = time.perf_counter() - began[0], time.process_time() - began[1]
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * MAXRSS_TO_MB
        if (cuda := sys.modules["torch"].cuda).is_initialized():
            peak = cuda.max_memory_allocated() / 1e6
        pipe.send((seconds, peak, states.shape, states.astype("float32").tobytes()))


if __name__ == "__main__":
    serve(Connection(int(sys.argv[1])))
