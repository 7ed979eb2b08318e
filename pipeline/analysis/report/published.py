"""Test scores from the proceedings of the FigLang 2020 and iSarcasmEval shared tasks."""

from typing import NamedTuple


class Published(NamedTuple):
    """A system's score on the rows that deadpan's metrics call `rows`."""

    name: str
    rows: str
    f1: float
    measure: str = "f1"


_BY_SITE = {
    "twitter": {
        "Lee et al., fine-tuned, with unpublished data": 0.931,
        "Dong et al., fine-tuned": 0.790,
        "Gregory et al., five frozen encoders": 0.756,
        "Gregory et al., frozen RoBERTa": 0.733,
    },
    "reddit": {"Dong et al., fine-tuned": 0.750},
}


def list_published(corpus: str) -> list[Published]:
    """List the scores that a corpus's own can be compared with."""
    if corpus == "isarcasmeval":
        return [Published("the best system of SemEval 2022's task", "test", 0.605, "sarcasm_f1")]
    return [
        Published(name, f"test_{site}" if corpus == "figlang-both" else "test", f1)
        for site, scores in _BY_SITE.items()
        if corpus in (f"figlang-{site}", "figlang-both")
        for name, f1 in scores.items()
    ]
