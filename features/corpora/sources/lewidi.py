"""CSC and MultiPICo, from the dev and test files of the LeWiDi 2025 shared task."""

from statistics import fmean

from ...storage import read_json
from ...threads import Thread
from ..corpus import Corpus
from .download import Repository

_PATH = "LeWiDi_3-2025/{0}/{0}_{1}.json"
_CHECKSUMS = {
    ("CSC", "dev"): "e20b142573639c50640b2ab720d79d348005b174e36bc8332fbadbfd53160be5",
    ("CSC", "test"): "80b7c33bd11de5bf6637876b73d923735029e8732eda3eba3f7b8b257f7b4181",
    ("MP", "dev"): "284bd1d9119b46878b9eb18db369e90db53d1e9cf7ce0c519157bac53bd24e29",
    ("MP", "test"): "da313236d8b6b1cb056c3965751d56c33fffd3d635f53546a924948246ed0ad6",
}
OTHER_LANGUAGES = ("ar", "de", "es", "fr", "hi", "it", "nl", "pt")
REPOSITORY = Repository(
    "lewidi",
    "Le-Wi-Di/le-wi-di.github.io/45d7b06e4c36b59472d6bdf9281f7f1e395eb0e0",
    {_PATH.format(*file): checksum for file, checksum in _CHECKSUMS.items()},
)


def read_csc() -> Corpus:
    """Read replies to described situations; sarcastic above a mean rating of 3.5, from 1 to 6."""
    return _read_language("CSC", "en", "context", "response", (1, 6))


def read_multipico(language: str = "en") -> Corpus:
    """Read one language's replies with their posts; sarcastic if most annotators saw irony."""
    return _read_language("MP", language, "post", "reply", (0, 1))


def _read_language(
    task: str, language: str, context: str, response: str, scale: tuple[int, int]
) -> Corpus:
    """Pool the two files, since they share contexts, and make each context a group.

    A row's grade is its annotators' mean answer, moved from `scale` to between 0 and 1.
    """
    threads, (low, high) = [], scale
    for part in ("dev", "test"):
        for key, item in read_json(REPOSITORY.fetch(_PATH.format(task, part))).items():
            if item["lang"] == language:
                turn, reply = item["text"][context], item["text"][response]
                mean = fmean(map(float, item["annotations"].values()))
                label, grade = mean > (low + high) / 2, (mean - low) / (high - low)
                threads.append(Thread(f"{part}_{key}", reply, (turn,), label, turn, grade=grade))
    return Corpus(threads, [])
