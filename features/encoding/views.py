"""What an encoder reads of a thread, as token ids, and batches of such passages."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from typing import Any, Literal

import numpy as np

from ..chunks import split_chunks
from ..errors import DeadpanError
from ..threads import Thread
from .state_set import MASK, SIDES, View
from .tokenizer import Tokenizer

_THREADS_AT_ONCE, _MAX_TOKEN_LETTERS = 512, 40


@dataclass(frozen=True, slots=True)
class Passage:
    """One input of an encoder: `tokens` is (2, length), ids above segment types.

    `spans` holds the lengths of the stretches that are pooled apart, and `turn_starts` the
    places at which the context's second and later turns begin.
    """

    tokens: np.ndarray
    spans: tuple[int, ...]
    turn_starts: tuple[int, ...] = ()
    is_cut: bool = False
    """Whether the response lost its end."""
    lead: tuple[int, ...] = ()
    """Ids that a decoder reads before `tokens`, and whose states are dropped."""

    def __len__(self) -> int:
        return self.tokens.shape[1]

    def n_rows(self, entry: str) -> int:
        """Count the passage's rows in a `mean/<layer>` or `tokens/<layer>` entry."""
        return len(self.spans) if entry.startswith("mean/") else len(self)

    def key(self) -> bytes:
        """Hash everything about the input that decides its states."""
        content = np.array([len(self.spans), *self.spans], "<i4").tobytes()
        if self.lead:
            content = np.array([-len(self.lead), *self.lead], "<i4").tobytes() + content
        return hashlib.sha256(content + self.tokens.astype("<i4").tobytes()).digest()[:16]


class _Template:
    """A tokenizer's special tokens around one or two texts, learned from an example."""

    lead: tuple[int, ...] = ()

    def __init__(self, tokenizer: Tokenizer, n_texts: int, uses_types: bool) -> None:
        columns = tokenizer.wrap(*["a"] * n_texts)
        n_each = columns.is_special.count(0) // n_texts
        if not n_each:
            raise DeadpanError('the encoder\'s tokenizer makes nothing of "a". Save it again.')
        self.gaps: list[list[tuple[int, int]]] = [[] for _ in range(n_texts + 1)]
        self.types, n_seen = [0] * n_texts, 0
        for token, kind, is_special in zip(*columns, strict=True):
            if is_special:
                self.gaps[n_seen // n_each].append((token, kind * uses_types))
            else:
                self.types[n_seen // n_each], n_seen = kind * uses_types, n_seen + 1

    def __len__(self) -> int:
        return len(self.lead) + sum(len(gap) for gap in self.gaps)

    def use_lines(self, lead: list[int], line_break: list[int]) -> None:
        """Put each text on a line of its own, after the lead."""
        self.lead, self.types = tuple(lead), [0] * len(self.types)
        self.gaps = [[], *([(token, 0) for token in line_break] for _ in self.types)]

    def fill(self, *texts: list[int]) -> Passage:
        """Wrap the texts; each span ends with the special tokens that follow its text."""
        ids, types, spans = [t for t, _ in self.gaps[0]], [k for _, k in self.gaps[0]], []
        for text, kind, gap in zip(texts, self.types, self.gaps[1:], strict=True):
            ids += text + [token for token, _ in gap]
            types += [kind] * len(text) + [kind for _, kind in gap]
            spans.append(len(ids) - sum(spans))
        return Passage(np.array([ids, types], np.int32), tuple(spans), lead=self.lead)


class Framer:
    """Assembles passages from token ids, since tokenizers' own truncation cuts the response."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        window: int,
        prompt: str | None,
        *,
        uses_types: bool,
        uses_lines: bool = False,
    ) -> None:
        self.tokenizer, self.window, self.uses_types = tokenizer, window, uses_types
        self.n_cut = 0
        """How many responses were longer than the window."""
        self._single, self._pair = (_Template(tokenizer, n, uses_types) for n in (1, 2))
        self._separator = [] if tokenizer.separator is None else [tokenizer.separator]
        # Decoders have no template, yet need a boundary and can't read an empty input.
        if not self._pair.gaps[1]:
            self._pair.gaps[1] = [(token, 0) for token in self._separator]
        if not len(self._single):
            self._single.gaps[0] = [(token, 0) for token in self._separator]
        if uses_lines:
            self._use_lines()
        self._prompt, self._n_after_mask = self._read_prompt(prompt) if prompt else ([], 0)
        if window <= len(self._pair) + len(self._prompt):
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
                context = [next(turn_ids) for _ in texts]
                yield tuple(self._frame(sides, context, response) for sides in SIDES[view])

    def _frame(
        self, sides: tuple[str, ...], turns: list[list[int]], response: list[int]
    ) -> Passage:
        if sides == ("context",):
            return self._fill(self._single, turns)
        template = self._single if sides == ("response",) else self._pair
        # As much of the response as leaves room for the whole prompt.
        room = self.window - len(template) - len(self._prompt)
        text, is_cut = response[:room] + self._prompt, len(response) > room
        self.n_cut += is_cut
        passage = (
            template.fill(text) if sides == ("response",) else self._fill(template, turns, text)
        )
        return replace(self._split_prompt(passage), is_cut=is_cut)

    def _fill(self, template: _Template, turns: list[list[int]], *rest: list[int]) -> Passage:
        """Give the end of the context what room the rest leaves."""
        parts = [turn + self._separator for turn in turns[:-1]] + turns[-1:]
        whole = list(chain.from_iterable(parts))
        context = _tail(whole, self.window - len(template) - sum(map(len, rest)))
        n_lost, n_before = len(whole) - len(context), len(template.gaps[0])
        ends = accumulate(map(len, parts[:-1]))
        starts = tuple(end - n_lost + n_before for end in ends if end > n_lost)
        return replace(template.fill(context, *rest), turn_starts=starts)

    def _use_lines(self) -> None:
        """Frame for a decoder, whose first token has states a hundred times the others' size.

        An end-of-text token can have such states anywhere, so line breaks part the texts.
        """
        self._separator = self._tokenize(["\n"])[0] or self._separator
        if not self._separator:
            raise DeadpanError(
                "the decoder has no token for a line break or a text's end. Use another model."
            )
        lead = [token for token, _ in self._single.gaps[0]] or self._separator
        for template in (self._single, self._pair):
            template.use_lines(lead, self._separator)

    def _read_prompt(self, prompt: str) -> tuple[list[int], int]:
        """Return the prompt's ids, and how many of them follow the mask."""
        start, end = prompt.split(MASK)
        if self._single.lead:
            # The last token before the mask's place is the one that predicts its word.
            gap = "" if start[:1].isspace() else " "
            before, after = self._tokenize([(gap + start).rstrip(" "), end])
            if len(before) < 2:
                raise DeadpanError(
                    f"a decoder is read at the last token before {MASK}, so its prompt needs "
                    f"a few words there, as in 'The tone of this reply is {MASK}'."
                )
            return [*before, *after], len(after)
        if self.tokenizer.mask is None:
            raise DeadpanError("the encoder has no mask token, so it takes no prompt. Remove it.")
        before, after = self._tokenize([f" {start.strip()}".rstrip(), end])
        return [*before, self.tokenizer.mask, *after], len(after)

    def _split_prompt(self, passage: Passage) -> Passage:
        if not self._prompt:
            return passage
        *others, last = passage.spans
        n_end = self._n_after_mask + len((self._pair if others else self._single).gaps[-1])
        return replace(passage, spans=(*others, last - 1 - n_end, 1, n_end))

    def _tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        if not texts:
            return []
        # Tokenizers refuse lone surrogates.
        whole = [
            text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts
        ]
        return self.tokenizer.split(whole)


def _last_turns(thread: Thread, turns: int | Literal["all"]) -> list[str]:
    with_text = [turn for turn in thread.context if turn]
    return with_text if turns == "all" else _tail(with_text, turns)


def _tail(items: list[Any], count: int) -> list[Any]:
    return items[max(len(items) - count, 0) :]


def plan_batches(
    passages: Sequence[Passage], indices: Iterable[int], budget: int
) -> list[list[int]]:
    """Batch the indexed passages, longest first so that a lack of memory shows at once.

    A batch padded to its longest passage has at most `budget` tokens, or is a single passage.
    """
    batches: list[list[int]] = []
    for index in sorted(indices, key=lambda index: -len(passages[index])):
        if batches and (len(batches[-1]) + 1) * len(passages[batches[-1][0]]) <= budget:
            batches[-1].append(index)
        else:
            batches.append([index])
    return batches
