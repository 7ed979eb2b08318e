"""Tiny encoders, made-up corpora and miniature workspaces."""

import contextlib
import csv
import io
import json
import os
import random
import re
import shlex
import string
import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from deadpan.features.threads import Thread
from deadpan.stages.cli import main

ARCHITECTURES = ("bert", "roberta", "roberta-large", "albert", "modernbert", "xlnet", "gpt2")
SARCASTIC = ["great", "wonderful", "genius", "thrilled"]
SINCERE = ["sorry", "thanks", "tomorrow", "maybe"]
FILLER = [a + b + c for a in "bdfglmpt" for b in "aeio" for c in "kmnp"]
WORDS = [*SARCASTIC, *SINCERE, *FILLER, *string.ascii_lowercase, *"!?.,#[]</>"]


def make_encoder(name, folder, seed=0, n_layers=3, mask=None, config=None):
    """Save an encoder with its architecture's special tokens. It is tiny, unless given a config."""
    import tokenizers
    import torch
    import transformers as hf

    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    vocabulary = {word: index for index, word in enumerate(dict.fromkeys([*specials, *WORDS]))}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    core.normalizer = tokenizers.normalizers.Lowercase()
    core.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    single, pair = {
        "bert": ("<s> $A </s>", "<s> $A </s> $B:1 </s>:1"),
        "albert": ("<s> $A </s>", "<s> $A </s> $B:1 </s>:1"),
        "modernbert": ("<s> $A </s>", "<s> $A </s> $B </s>"),
        "xlnet": ("$A </s> <s>:2", "$A </s> $B:1 </s>:1 <s>:2"),
        "gpt2": ("$A", "$A $B"),
    }.get(name, ("<s> $A </s>", "<s> $A </s> </s> $B </s>"))
    core.post_processor = tokenizers.processors.TemplateProcessing(
        single, pair, [("<s>", 0), ("</s>", 2)]
    )
    types = ["token_type_ids"] if name in ("bert", "albert", "xlnet") else []
    hf.PreTrainedTokenizerFast(
        tokenizer_object=core,
        cls_token="<s>",
        sep_token="</s>",
        pad_token="<pad>",
        mask_token=mask,
        unk_token="<unk>",
        padding_side="left" if name == "xlnet" else "right",
        model_input_names=["input_ids", *types, "attention_mask"],
    ).save_pretrained(folder)
    ids = {"vocab_size": len(vocabulary), "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
    common = {**ids, "initializer_range": 0.2}
    sizes = {"hidden_size": 32, "num_hidden_layers": n_layers, "num_attention_heads": 2}
    sizes |= {"intermediate_size": 48, "max_position_embeddings": 66, **common}
    tiny = {
        "bert": lambda: hf.BertConfig(**sizes),
        "roberta": lambda: hf.RobertaConfig(**sizes, type_vocab_size=1),
        "roberta-large": lambda: hf.RobertaConfig(
            **sizes | {"hidden_size": 48, "num_hidden_layers": 5, "num_attention_heads": 3}
        ),
        "albert": lambda: hf.AlbertConfig(**sizes, embedding_size=8),
        "modernbert": lambda: hf.ModernBertConfig(
            **sizes, local_attention=8, cls_token_id=0, sep_token_id=2
        ),
        "xlnet": lambda: hf.XLNetConfig(
            d_model=32, n_layer=n_layers, n_head=2, d_inner=48, **common
        ),
        "gpt2": lambda: hf.GPT2Config(
            n_embd=32, n_layer=n_layers, n_head=2, n_positions=64, **common
        ),
    }
    config = config or tiny[name]()
    torch.manual_seed(seed)
    hf.utils.logging.disable_progress_bar()
    hf.AutoModel.from_config(config).save_pretrained(folder)
    return folder


def make_threads(n, seed=0, share=0.5, noise=0.0):
    """Make distinct threads whose label shows in one word of the response."""
    rng = random.Random(seed)

    def words(low, high):
        return " ".join(rng.choices(FILLER, k=rng.randint(low, high)))

    threads = []
    for index in range(n):
        label = rng.random() < share
        cue = rng.choice(SARCASTIC if label != (rng.random() < noise) else SINCERE)
        context = tuple(words(4, 9) for _ in range(rng.randint(1, 3)))
        response = f"{words(1, 2)} {cue} {words(2, 3)}{rng.choice(['', '!', '.'])}"
        threads.append(Thread(f"{seed}-{index}", response, context, label))
    return threads


def write_posts(path, threads):
    """Write threads as a CSV file."""
    with open(path, "w", encoding="utf-8", newline="") as file:
        rows = [
            (t.id, t.response, json.dumps(t.context), "" if t.label is None else int(t.label))
            for t in threads
        ]
        csv.writer(file).writerows([("id", "text", "context", "label"), *rows])
    return path


def deadpan(*arguments):
    """Run the command in this process, and return its status, output and messages."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return status, out.getvalue(), err.getvalue()


def succeed(*arguments):
    status, out, err = deadpan(*arguments)
    assert status == 0, err
    return out


def refuse(*arguments):
    status, _, err = deadpan(*arguments)
    assert status == 1
    assert "error: " in err
    return err


@contextlib.contextmanager
def edit_params(folder):
    yaml = YAML()
    values = yaml.load(Path(folder) / "params.yaml")
    yield values
    yaml.dump(values, Path(folder) / "params.yaml")


SMALL_HEADS = {
    "mix": {"kind": "layer_weights", "epochs": 4, "hidden": 16, "learning_rate": 0.02},
    "vlad": {"kind": "nextvlad", "epochs": 3, "hidden": 16, "projection": 16, "groups": 2}
    | {"clusters": 4, "learning_rate": 0.01},
    "trees": {"kind": "xgboost", "trees": 40, "learning_rate": 0.3, "column_share": 0.5},
    "probe": {"kind": "ridge", "penalties": [1, 10]},
}


_SEQUENCE = {"epochs": 3, "hidden": 16, "projection": 16, "learning_rate": 0.02}
OTHER_HEADS = {
    "dense": {"kind": "dense", "layer": 2, "epochs": 4, "hidden": 16, "learning_rate": 0.02},
    "bilstm": {"kind": "bilstm", "units": 8, **_SEQUENCE},
    "dual": {"kind": "dual_lstm", "units": 8, **_SEQUENCE},
    "attention": {"kind": "attention", "layer": 1, "units": 8, **_SEQUENCE},
    "pool": {"kind": "attention_pool", "storage": "float16", **_SEQUENCE},
    "kim": {"kind": "kim_cnn", "filters": 8, **_SEQUENCE},
    "pair": {"kind": "pair_cnn", "filters": 4, "context_tokens": 3, "clusters": 4, **_SEQUENCE},
    "svm": {"kind": "svm"},
    "process": {"kind": "gaussian_process"},
    "ngrams": {"kind": "ngrams", "bits": 10},
    "lda": {"kind": "lda", "topics": 4},
}


def make_workspace(folder, encoder, train, test=None, heads=tuple(SMALL_HEADS)):
    """Make a workspace with one state set, `tiny`, and small heads."""
    folder.mkdir(parents=True, exist_ok=True)
    flags = ["--train", write_posts(folder / "train.csv", train)]
    flags += ["--test", write_posts(folder / "test.csv", test)] if test else []
    succeed("init", folder, *flags)
    with edit_params(folder) as params:
        params["states"] = {"tiny": {"encoder": str(encoder), "token_layers": [1]}}
        params["heads"] = {
            name: {**(SMALL_HEADS | OTHER_HEADS)[name], "states": "tiny"} for name in heads
        }
        params["split"]["folds"] = 3
        params["evaluate"]["resamples"] = 200
    return folder


def list_stages(folder):
    params = YAML(typ="safe").load(Path(folder) / "params.yaml")
    first = [(name,) for name in ("link", "fetch", "clean", "split", "handcraft")]
    middle = [("extract", n) for n in params["states"]] + [("head", n) for n in params["heads"]]
    return [*first, *middle, ("probe",), ("baseline",), ("stack",), ("evaluate",)]


def run_stages(folder):
    """Run the whole pipeline in this process, which is much quicker than through DVC."""
    with contextlib.chdir(folder):
        for stage in list_stages(folder):
            succeed("stage", *stage)
    return folder / "outputs"


def environment():
    """Return the environment of a user who has activated this installation."""
    return {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run(folder, *command):
    """Run a real process, which must succeed, and return all that it printed."""
    done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def find_blocks(page, language):
    """List the examples in a language on a page of the manual."""
    text = (Path(__file__).parents[1] / page).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def list_commands(block):
    """Give the arguments of each `deadpan` command in an example."""
    lines = block.replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("deadpan ")]


def read_csv(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
