import json
import shutil
import string

import pytest
import tokenizers
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st

from deadpan.features.encoding import tokenizer as module
from deadpan.features.encoding.checkpoint import locate
from deadpan.features.encoding.engine import Engine
from deadpan.features.encoding.pretrained import load_config
from deadpan.features.encoding.state_set import Compute, StoredStateSet
from deadpan.features.threads import Thread

LETTERS = [*string.ascii_letters, *"[]<>/é"]
PIECES = ["Great", "great", " ", "  ", "\n", "é", "É", "中文", "🙄", "a", "!", "\0", "new"]
PIECES += ["[SEP]", "[MASK]", "</s>", "<mask>", "<unk>"]


def make_roberta(**options):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "gr", "gre", "Ġa"]
    tokens += sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())
    merges = [("g", "r"), ("gr", "e"), ("Ġ", "a")]
    return transformers.RobertaTokenizer({t: n for n, t in enumerate(tokens)}, merges, **options)


def make_bert(**options):
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "great", "中", *LETTERS]
    tokens += [f"##{letter}" for letter in LETTERS]
    return transformers.BertTokenizer({t: n for n, t in enumerate(tokens)}, **options)


def make_unigram(name):
    specials = {
        "albert": ["<pad>", "<unk>", "[CLS]", "[SEP]", "[MASK]"],
        "xlnet": ["<unk>", "<s>", "</s>", "<cls>", "<sep>", "<pad>", "<mask>"],
    }[name]
    vocabulary = [(t, 0.0) for t in specials] + [(t, -3.0) for t in ["▁", "▁great", *LETTERS]]
    if name == "xlnet":
        return transformers.XLNetTokenizer(vocab=vocabulary)
    return transformers.AlbertTokenizer(vocab=vocabulary, do_lower_case=False)


def save(tokenizer, model, folder, **edits):
    """Give a model another tokenizer, and edit its settings as people do by hand."""
    shutil.copytree(model, folder, ignore=shutil.ignore_patterns("tok*"))
    tokenizer.save_pretrained(folder)
    path = folder / "tokenizer_config.json"
    values = json.loads(path.read_text()) | edits
    path.write_text(json.dumps({name: v for name, v in values.items() if v is not None}))
    return str(folder)


def with_new_word(tokenizer):
    tokenizer.add_tokens(["new"])
    return tokenizer


def with_padding(tokenizer):
    tokenizer(["a"], padding="max_length", truncation=True, max_length=4)
    return tokenizer


@pytest.mark.parametrize(
    ("name", "make", "edits", "is_plain"),
    [
        ("roberta", make_roberta, {}, True),
        ("roberta", make_roberta, {"tokenizer_class": None, "model_max_length": 40}, True),
        ("roberta", make_roberta, {"add_prefix_space": True}, True),
        ("roberta", lambda: with_new_word(make_roberta()), {}, False),
        ("roberta", make_roberta, {"add_bos_token": False}, False),
        ("bert", make_bert, {}, True),
        ("bert", make_bert, {"do_lower_case": False, "tokenize_chinese_chars": False}, True),
        ("bert", lambda: with_padding(make_bert(strip_accents=False)), {}, True),
        ("bert", make_bert, {"tokenizer_class": "PreTrainedTokenizerFast"}, True),
        ("albert", lambda: make_unigram("albert"), {}, False),
    ],
)
def test_ids_are_those_of_transformers(encoders, tmp_path, name, make, edits, is_plain):
    checkpoint = locate(save(make(), encoders[name], tmp_path / "e", **edits))
    ours = module.load_tokenizer(checkpoint, load_config(checkpoint), framing=1)
    theirs = transformers.AutoTokenizer.from_pretrained(
        checkpoint.folder, split_special_tokens=True
    )
    assert isinstance(ours, module.PlainTokenizer) == is_plain
    assert (ours.separator, ours.mask) == (theirs.sep_token_id, theirs.mask_token_id)
    assert min(ours.max_length, 10**9) == min(theirs.model_max_length, 10**9)
    assert ours.lists_types == ("token_type_ids" in theirs.model_input_names)
    pair = theirs("a", "great", return_token_type_ids=True, return_special_tokens_mask=True)
    assert ours.wrap("a", "great") == (
        pair.input_ids,
        pair.token_type_ids,
        pair.special_tokens_mask,
    )

    @settings(max_examples=30)
    @given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
    def check(text):
        assert ours.split([text]) == theirs([text], add_special_tokens=False).input_ids

    check()


def frame(folder, thread, framing=3, **values):
    engine = Engine(
        StoredStateSet(encoder=folder, framing=framing, **values), Compute(device="cpu")
    )
    ids, types = engine.frame([thread])[0][0].tokens.tolist()
    return engine.framer.tokenizer.convert_ids_to_tokens(ids), types


@pytest.mark.parametrize(
    ("name", "expected"), [("albert", [0, 0, 0, 1, 1]), ("xlnet", [0, 0, 1, 1, 2])]
)
def test_segments_are_told_apart_from_framing_2(encoders, tmp_path, name, expected):
    folder = save(make_unigram(name), encoders[name], tmp_path / "e")
    thread = Thread("1", "great", ("great",))
    assert frame(folder, thread)[1] == expected
    assert frame(folder, thread, framing=1)[1] == [0] * 5


def test_a_model_with_one_segment_type_gets_no_other(encoders, tmp_path):
    folder = save(make_bert(), encoders["roberta"], tmp_path / "e")
    assert frame(folder, Thread("1", "great", ("great",)))[1] == [0] * 5


@pytest.mark.parametrize(("name", "token"), [("albert", "[SEP]"), ("xlnet", "<sep>")])
def test_a_special_piece_in_a_post_is_text_from_framing_2(encoders, tmp_path, name, token):
    folder = save(with_new_word(make_unigram(name)), encoders[name], tmp_path / "e")
    thread = Thread("1", f"great {token} new")
    tokens = frame(folder, thread, view="response")[0]
    assert tokens.count(token) == 1
    assert " ".join(["▁great", "▁", *token, "new"]) in " ".join(tokens)
    assert frame(folder, thread, view="response", framing=1)[0].count(token) == 2
