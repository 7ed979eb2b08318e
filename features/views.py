"""What an encoder reads of a thread, as token ids."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Literal

import numpy as np

from .background import split_chunks
from .errors import DeadpanError
from .threads import Thread

View = Literal["response", "context", "joint", "separate"]

# For each view, the passages that a thread becomes, and the sides pooled in each.
SIDES: dict[str, tuple[tuple[str, ...], ...]] = {
    "response": (("response",),),
    "context": (("context",),),
    "joint": (("context", "response"),),
    "separate": (("context",), ("response",)),
}
_THREADS_AT_ONCE, _MAX_TOKEN_LETTERS = 512, 40


@dataclass(frozen=True, slots=True)
class Passage:
    """One input of an encoder: `tokens` is (2, length), ids above segment types.

    `spans` holds the lengths of the stretches that are pooled apart.
    """

    tokens: np.ndarray
    spans: tuple[int, ...]

    def __len__(self) -> int:
        return self.tokens.shape[1]

    def n_rows(self, entry: str) -> int:
        """Count the passage's rows in a `mean/<layer>` or `tokens/<layer>` entry."""
        return len(self.spans) if entry.startswith("mean/") else len(self)

    def key(self) -> bytes:
        """Hash everything about the input that decides its states."""
        content = np.array([len(self.spans), *self.spans], "<i4").tobytes()
        return hashlib.sha256(content + self.tokens.astype("<i4").tobytes()).digest()[:16]


class _Template:
    """A tokenizer's special tokens around one or two texts, learned from an example."""

    def __init__(self, tokenizer: Any, n_texts: int) -> None:
        options = {"return_token_type_ids": True, "return_special_tokens_mask": True}
        example = tokenizer(*["a"] * n_texts, **options)
        columns = [example[name] for name in ("input_ids", "token_type_ids", "special_tokens_mask")]
        n_each = columns[2].count(0) // n_texts
        if not n_each:
            raise DeadpanError('the encoder\'s tokenizer makes nothing of "a". Save it again.')
        uses_types = "token_type_ids" in tokenizer.model_input_names
        self.gaps: list[list[tuple[int, int]]] = [[] for _ in range(n_texts + 1)]
        self.types, n_seen = [0] * n_texts, 0
        for token, kind, is_special in zip(*columns, strict=True):
            if is_special:
                self.gaps[n_seen // n_each].append((token, kind * uses_types))
            else:
                self.types[n_seen // n_each], n_seen = kind * uses_types, n_seen + 1

    def __len__(self) -> int:
        return sum(len(gap) for gap in self.gaps)

    def fill(self, *texts: list[int]) -> Passage:
        """Wrap the texts; each span ends with the special tokens that follow its text."""
        ids, types, spans = [t for t, _ in self.gaps[0]], [k for _, k in self.gaps[0]], []
        for text, kind, gap in zip(texts, self.types, self.gaps[1:], strict=True):
            ids += text + [token for token, _ in gap]
            types += [kind] * len(text) + [kind for _, kind in gap]
            spans.append(len(ids) - sum(spans))
        return Passage(np.array([ids, types], np.int32), tuple(spans))


class Framer:
    """Assembles passages from token ids, since tokenizers' own truncation cuts the response."""

    def __init__(self, tokenizer: Any, window: int) -> None:
        self.tokenizer, self.window = tokenizer, window
        self.n_cut = 0
        """How many responses were longer than the window."""
        self._single, self._pair = _Template(tokenizer, 1), _Template(tokenizer, 2)
        separators = (tokenizer.sep_token_id, tokenizer.eos_token_id)
        self._separator = [token for token in separators if token is not None][:1]
        # Decoders have no template, yet need a boundary and can't read an empty input.
        if not self._pair.gaps[1]:
            self._pair.gaps[1] = [(token, 0) for token in self._separator]
        if not len(self._single):
            self._single.gaps[0] = [(token, 0) for token in self._separator]
        if window <= len(self._pair):
            raise DeadpanError(f"max_tokens is {window}, which leaves no room for text. Raise it.")

    def frame_threads(
        self, threads: Sequence[Thread], view: View, turns: int | Literal["all"]
    ) -> Iterator[tuple[Passage, ...]]:
        """Yield each thread's passages, with its last `turns` turns that hold text."""
        # Tokenising a megabyte takes a hundred, and nearly all of it would be cut.
        longest = self.window * _MAX_TOKEN_LETTERS
        for chunk in split_chunks(threads, _THREADS_AT_ONCE):
            kept = [_last_turns(thread, 0 if view == "response" else turns) for thread in chunk]
            turn_ids = iter(self._tokenize([turn[-longest:] for turn in chain(*kept)]))
            responses = self._tokenize([thread.response[:longest] for thread in chunk])
            for texts, response in zip(kept, responses, strict=True):
                joined = chain.from_iterable([self._separator + next(turn_ids) for _ in texts])
                context = list(joined)[len(self._separator) :]
                yield tuple(self._frame(sides, context, response) for sides in SIDES[view])

    def _frame(self, sides: tuple[str, ...], context: list[int], response: list[int]) -> Passage:
        if sides == ("response",):
            return self._single.fill(self._head(response, self.window - len(self._single)))
        if sides == ("context",):
            return self._single.fill(_tail(context, self.window - len(self._single)))
        room = self.window - len(self._pair)
        response = self._head(response, room)
        return self._pair.fill(_tail(context, room - len(response)), response)

    def _head(self, ids: list[int], room: int) -> list[int]:
        self.n_cut += len(ids) > room
        return ids[:room]

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        if not texts:
            return []
        # Tokenizers refuse lone surrogates.
        whole = [
            text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts
        ]
        options = {"return_attention_mask": False, "return_token_type_ids": False}
        return self.tokenizer(whole, add_special_tokens=False, verbose=False, **options).input_ids


def _last_turns(thread: Thread, turns: int | Literal["all"]) -> list[str]:
    with_text = [turn for turn in thread.context if turn]
    return with_text if turns == "all" else _tail(with_text, turns)


def _tail(items: list[Any], count: int) -> list[Any]:
    return items[max(len(items) - count, 0) :]
