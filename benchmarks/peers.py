"""A RoBERTa-base classifier as others would run it. `speed.py` starts this in a process of its own.

    python benchmarks/peers.py float32|bfloat16|stock-int8 FOLDER

It reads FOLDER/posts.json, and prints each path's posts a second and some tweets' log-odds. It must
not import deadpan, which changes how torch's threads wait.
"""

import json
import os
import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, logging

from measure import time_posts

ENCODER, BATCH_TOKENS, N_COMPARED = "FacebookAI/roberta-base", 768, 24
Run = Callable[[dict[str, np.ndarray]], np.ndarray]


def load_model() -> Any:
    """Its last layer is random, which changes nothing of its speed."""
    torch.manual_seed(0)
    return AutoModelForSequenceClassification.from_pretrained(ENCODER, dtype=torch.float32).eval()


def start_torch(precision: str) -> Run:
    model = load_model().to(getattr(torch, precision))

    @torch.inference_mode()
    def run(inputs: dict[str, np.ndarray]) -> np.ndarray:
        return model(**{k: torch.from_numpy(v) for k, v in inputs.items()}).logits.float().numpy()

    return run


def start_stock_int8(folder: Path) -> Run:
    """Export with torch, and quantise with the settings that are safe without VNNI."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    if not (path := folder / "stock-int8.onnx").exists():
        names, ids = ["input_ids", "attention_mask"], torch.tensor([[0, 9, 9, 2], [0, 9, 2, 1]])
        how = {"input_names": names, "dynamic_axes": {name: [0, 1] for name in names}}
        whole = folder / "stock.onnx"
        torch.onnx.export(load_model(), (ids, (ids != 1).long()), whole, dynamo=False, **how)
        quantize_dynamic(whole, path, per_channel=True, reduce_range=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(path, options)
    return lambda inputs: session.run(None, inputs)[0]


def make_classifier(run: Run) -> Callable[[list[str]], np.ndarray]:
    """Sort posts by length, and batch as many as suit a CPU's caches."""
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)

    def classify(posts: list[str]) -> np.ndarray:
        rows, found = tokenizer(posts, truncation=True)["input_ids"], np.zeros(len(posts))
        left = sorted(range(len(posts)), key=lambda n: -len(rows[n]))
        while left:
            size = max(BATCH_TOKENS // len(rows[left[0]]), 1)
            batch, left = left[:size], left[size:]
            inputs = tokenizer.pad({"input_ids": [rows[n] for n in batch]}, return_tensors="np")
            found[batch] = run(dict(inputs)) @ [-1, 1]
        return found

    return classify


if __name__ == "__main__":
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    warnings.simplefilter("ignore")
    peer, folder = sys.argv[1], Path(sys.argv[2])
    posts = json.loads((folder / "posts.json").read_text())
    classify = make_classifier(start_stock_int8(folder) if "int8" in peer else start_torch(peer))
    speeds = {
        "tweets": time_posts(classify, posts["tweets"]),
        "long posts": time_posts(classify, posts["long"]),
        "one tweet a call": time_posts(lambda p: [classify([t]) for t in p], posts["tweets"][:100]),
    }
    print(json.dumps({"speeds": speeds, "odds": classify(posts["tweets"][:N_COMPARED]).tolist()}))
