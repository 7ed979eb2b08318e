"""Text to token ids, the same ids as transformers gives. A literal `[SEP]` in a post is text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, processors

from ..errors import DeadpanError
from .checkpoint import Checkpoint
from .pretrained import can_pack, load_pretrained, loading

_ROLES = tuple(f"{role}_token" for role in ("cls", "sep", "unk", "pad", "mask", "bos", "eos"))
# The classes of transformers that are rebuilt here, with their default tokens in those roles.
_DEFAULTS = {
    "BertTokenizer": ("[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"),
    "RobertaTokenizer": ("<s>", "</s>", "<unk>", "<pad>", "<mask>", "<s>", "</s>"),
    "PreTrainedTokenizerFast": (),
    "TokenizersBackend": (),
}
# Those classes' settings that are followed here, or that change no id.
_UNDERSTOOD = {
    *_ROLES,
    *("tokenizer_class", "model_max_length", "model_input_names", "added_tokens_decoder"),
    *("add_prefix_space", "do_lower_case", "strip_accents", "tokenize_chinese_chars"),
    *("backend", "is_local", "local_files_only", "name_or_path", "special_tokens_map_file"),
    *("clean_up_tokenization_spaces", "errors", "trim_offsets", "do_basic_tokenize"),
    *("max_length", "stride", "truncation_side", "truncation_strategy", "never_split"),
    *("padding_side", "pad_to_multiple_of", "pad_token_type_id"),
}
_NO_LIMIT = 10**30


class Wrapped(NamedTuple):
    """One or two texts' tokens, between the tokenizer's special ones."""

    ids: list[int]
    types: list[int]
    is_special: list[int]


class Tokenizer(Protocol):
    """What is asked of a tokenizer. `lists_types` is whether it offers segment ids unasked."""

    separator: int | None
    mask: int | None
    max_length: int
    lists_types: bool

    def split(self, texts: list[str]) -> list[list[int]]: ...
    def wrap(self, *texts: str) -> Wrapped: ...
    def convert_ids_to_tokens(self, ids: Sequence[int]) -> list[str]: ...
    def dump(self) -> str | None:
        """Write a tokenizer.json that gives the same ids, if there is one."""
        ...


def load_tokenizer(checkpoint: Checkpoint, config: Any, framing: int = 2) -> Tokenizer:
    """Read a tokenizer from its files, through transformers unless those say everything."""
    plain = _read_plain(checkpoint, config) if can_pack(config) else None
    return plain or _PretrainedTokenizer(checkpoint, framing)


@dataclass
class PlainTokenizer:
    """A tokenizer of the `tokenizers` package, with nothing of transformers around it."""

    core: Any
    separator: int | None
    mask: int | None
    max_length: int = _NO_LIMIT
    lists_types: bool = False

    def __post_init__(self) -> None:
        self.core.no_padding()
        self.core.no_truncation()
        self.core.encode_special_tokens = True

    def split(self, texts: list[str]) -> list[list[int]]:
        return [row.ids for row in self.core.encode_batch_fast(texts, add_special_tokens=False)]

    def wrap(self, *texts: str) -> Wrapped:
        row = self.core.encode(*texts)
        return Wrapped(row.ids, row.type_ids, row.special_tokens_mask)

    def convert_ids_to_tokens(self, ids: Sequence[int]) -> list[str]:
        return [self.core.id_to_token(token) for token in ids]

    def dump(self) -> str:
        return self.core.to_str()


def _read_plain(checkpoint: Checkpoint, config: Any) -> PlainTokenizer | None:
    folder, settings = checkpoint.folder, checkpoint.read_settings("tokenizer_config.json")
    kind = settings.get("tokenizer_class") or getattr(config, "tokenizer_class", None)
    kind = str(kind or f"{config.model_type.title()}Tokenizer")
    kind = kind if kind in _DEFAULTS else kind.removesuffix("Fast")
    older = checkpoint.read_settings("special_tokens_map.json")
    given = {name for name, value in (settings | older).items() if value not in ({}, [])}
    if (
        kind not in _DEFAULTS
        or not given <= _UNDERSTOOD
        or not (folder / "tokenizer.json").is_file()
        or (folder / "added_tokens.json").exists()
    ):
        return None
    with loading(checkpoint):
        core = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        names = _name_roles(kind, settings | older)
        added = core.get_added_tokens_decoder().values()
        is_plain = (
            names == _name_roles(kind, older | settings)
            and set(names.values()) <= {token.content for token in added}
            and all(token.special for token in added)
            and all(t.get("special") for t in settings.get("added_tokens_decoder", {}).values())
            and core.get_vocab_size(with_added_tokens=False) > len(added)
            and _rebuild(core, kind, settings, names)
        )
    if not is_plain:
        return None
    if kind == "BertTokenizer":
        settings.setdefault("model_input_names", ["token_type_ids"])
    ids = {role: core.token_to_id(name) for role, name in names.items()}
    return PlainTokenizer(
        core,
        separator=ids.get("sep_token", ids.get("eos_token")),
        mask=ids.get("mask_token"),
        max_length=settings.get("model_max_length") or _NO_LIMIT,
        lists_types="token_type_ids" in settings.get("model_input_names", ()),
    )


def _name_roles(kind: str, settings: dict[str, Any]) -> dict[str, str]:
    tokens = dict(zip(_ROLES, _DEFAULTS[kind], strict=False)) | settings
    return {
        role: token["content"] if isinstance(token, dict) else token
        for role in _ROLES
        if (token := tokens.get(role))
    }


def _rebuild(core: Any, kind: str, settings: dict[str, Any], names: dict[str, str]) -> bool:
    """Set what the class takes from its settings and not from the file; False if it can't be."""
    model, has_space = core.model, settings.get("add_prefix_space", False)
    if not _DEFAULTS[kind]:
        return not (has_space or isinstance(model, models.Unigram) or core.post_processor is None)
    ends = [(names[role], core.token_to_id(names[role])) for role in ("sep_token", "cls_token")]
    if kind == "RobertaTokenizer":
        core.normalizer = None
        core.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=has_space)
        core.post_processor = processors.RobertaProcessing(ends[0], ends[1])
        extras = ("dropout", "unk_token", "continuing_subword_prefix", "end_of_word_suffix")
        extras += ("byte_fallback", "ignore_merges")
        return isinstance(model, models.BPE) and not any(getattr(model, name) for name in extras)
    core.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        strip_accents=settings.get("strip_accents"),
        lowercase=settings.get("do_lower_case", True),
    )
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    core.post_processor = processors.BertProcessing(ends[0], ends[1])
    return isinstance(model, models.WordPiece) and (names["unk_token"], "##", 100) == (
        model.unk_token,
        model.continuing_subword_prefix,
        model.max_input_chars_per_word,
    )


class _PretrainedTokenizer:
    def __init__(self, checkpoint: Checkpoint, framing: int) -> None:
        self._own = own = load_pretrained("AutoTokenizer", checkpoint, split_special_tokens=True)
        # Given no vocabulary file, transformers builds a tokenizer that maps every word to unknown.
        if len(own) <= len(own.all_special_ids):
            raise DeadpanError(
                f'encoder "{checkpoint.model_id}" has no vocabulary.\n'
                "Save its tokenizer into the same folder with save_pretrained."
            )
        self.separator = own.eos_token_id if own.sep_token_id is None else own.sep_token_id
        self.mask, self.max_length = own.mask_token_id, own.model_max_length
        self.lists_types = "token_type_ids" in own.model_input_names
        # A Unigram vocabulary holds its special tokens as pieces too, which any text may match.
        self._special_pieces: set[int] = set()
        if framing > 1 and own.is_fast and isinstance(own.backend_tokenizer.model, models.Unigram):
            added = {token for token, entry in own.added_tokens_decoder.items() if entry.special}
            self._special_pieces = (added | set(own.all_special_ids)) - {own.unk_token_id}

    def split(self, texts: list[str]) -> list[list[int]]:
        options = {"return_attention_mask": False, "return_token_type_ids": False}
        rows = self._own(texts, add_special_tokens=False, verbose=False, **options).input_ids
        return [
            ids if self._special_pieces.isdisjoint(ids) else self._split_literally(text)
            for text, ids in zip(texts, rows, strict=True)
        ]

    def wrap(self, *texts: str) -> Wrapped:
        options = {"return_token_type_ids": True, "return_special_tokens_mask": True}
        row = self._own(*texts, verbose=False, **options)
        return Wrapped(row.input_ids, row.token_type_ids, row.special_tokens_mask)

    def convert_ids_to_tokens(self, ids: Sequence[int]) -> list[str]:
        return self._own.convert_ids_to_tokens(list(ids))

    def dump(self) -> str | None:
        if not self._own.is_fast:
            return None
        return (self._literal if self._special_pieces else self._own.backend_tokenizer).to_str()

    def _split_literally(self, text: str) -> list[int]:
        return self._literal.encode(text, add_special_tokens=False).ids

    @cached_property
    def _literal(self) -> Any:
        """A copy whose special pieces start with a space, which no piece of a text does."""
        content = json.loads(self._own.backend_tokenizer.to_str())
        for token, piece in enumerate(content["model"]["vocab"]):
            piece[0] = " " * (token in self._special_pieces) + piece[0]
        # Its added tokens would be numbered anew, so those that stay are made pieces first.
        kept = [token for token in content["added_tokens"] if not token["special"]]
        later = sorted(content["added_tokens"], key=lambda token: token["id"])
        for token in later:
            if token["id"] == len(content["model"]["vocab"]):
                name = " " * token["special"] + token["content"]
                content["model"]["vocab"].append([name, 0.0])
        content |= {"added_tokens": kept, "padding": None, "truncation": None}
        return tokenizers.Tokenizer.from_str(json.dumps(content))
