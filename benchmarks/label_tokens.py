"""How many tokens `deadpan label` sends for a post, in three corpora, by SmolLM2's tokenizer."""

from statistics import fmean

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from deadpan.features.corpora.catalogue import CORPORA
from deadpan.pipeline.labelling.teacher.prompting import write_instructions, write_question

MODEL, N_POSTS, N_TURNS = "HuggingFaceTB/SmolLM2-135M-Instruct", 500, 3


def main() -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    n_shared = len(tokenizer.encode(write_instructions()))
    print(f"the instructions: {n_shared} tokens")
    for name in ("isarcasmeval", "figlang-reddit", "figlang-twitter"):
        rows = CORPORA[name].read().train
        questions = [write_question(row, N_TURNS) for row in rows[:: len(rows) // N_POSTS]]
        print(f"{name}: {n_shared + fmean(map(len, tokenizer.encode_batch(questions))):.0f} in all")


if __name__ == "__main__":
    main()
