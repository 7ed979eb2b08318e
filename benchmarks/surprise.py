"""How surprising a language model finds each response, with and without the turn before it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from deadpan.features.encoding.forward.onednn import (
    is_onednn_faster,
    limit_kernel_cache,
    reroute_linears,
)
from deadpan.features.threads import Thread

_LONGEST_TEXT, _ENDING = 256, 5


def measure_surprise(threads: Sequence[Thread], name: str) -> tuple[np.ndarray, float]:
    """Return (threads, summaries) of the tokens' surprise, and the GFLOP that a thread took."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    if is_onednn_faster(model.device):
        limit_kernel_cache()
        reroute_linears(model)
    # Within a text a blank line is two tokens, though at the end of one it is a single token.
    blank_line = 2 * tokenizer("\n").input_ids
    start, rows, n_read, n_scored = [tokenizer.eos_token_id], [], 0, 0
    for thread in threads:
        texts = ["".join(thread.context[-1:]), thread.response]
        turn, response = tokenizer(texts, truncation=True, max_length=_LONGEST_TEXT).input_ids
        turn, response = turn + blank_line, response or start
        alone, after = (score_tokens(model, ids, response) for ids in (start, start + turn))
        rows.append([x for tokens in (alone, after, alone - after) for x in summarize(tokens)])
        n_read, n_scored = n_read + len(turn) + 2 * len(response), n_scored + 2 * len(response)
    layers = model.num_parameters(exclude_embeddings=True)
    flop = 2 * (n_read * layers + n_scored * model.lm_head.weight.numel())
    return np.array(rows), flop / len(threads) / 1e9


@torch.inference_mode()
def score_tokens(model: Any, before: list[int], response: list[int]) -> np.ndarray:
    """Return minus the log-probability of each of the response's tokens."""
    logits = model(torch.tensor([before + response[:-1]]), logits_to_keep=len(response)).logits
    wanted = torch.tensor(response)
    return torch.nn.functional.cross_entropy(logits[0], wanted, reduction="none").numpy()


def summarize(tokens: np.ndarray) -> list[float]:
    """Give the mean, spread and extremes, then the first token's value and the ending's."""
    whole = [tokens.mean(), tokens.std(), tokens.min(), tokens.max()]
    return [*whole, tokens[0], tokens[-_ENDING:].mean()]
