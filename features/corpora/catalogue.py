"""The table of the corpora that params can name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..tasks import BINARY, Task
from ..threads import SENTIMENTS
from .corpus import Corpus
from .sources.bundled import read_contrast, read_fairness, read_genres, read_sample
from .sources.figlang import read_figlang
from .sources.forums import (
    read_comment_sentiments,
    read_goemotions,
    read_labelled_github,
    read_sarc,
)
from .sources.graded import read_graded, read_sincere_sentences
from .sources.lewidi import OTHER_LANGUAGES, read_csc, read_multipico
from .sources.tweets import (
    IRONIES,
    read_ironies,
    read_isarcasmeval,
    read_tweet_sentiments,
    read_verbal_irony,
)


@dataclass(frozen=True)
class Entry:
    """How a corpus is read, who made it, on what terms, and what its labels mean."""

    read: Callable[[], Corpus]
    credit: str
    licence: str
    note: str
    has_context: bool = True
    task: Task = BINARY


def _enter_figlang(*sites: str) -> Entry:
    return Entry(
        partial(read_figlang, *sites),
        "Ghosh, Vajpayee and Muresan, FigLang 2020",
        "none stated",
        "The corpus is that of the FigLang 2020 shared task (Ghosh, Vajpayee and Muresan), in "
        "which posts were labelled by their authors' own hashtags or `/s`. Such labels leave out "
        "sarcasm that needs no tag, and include posts that nobody could recognise without one.",
    )


_SARC = "Khodak, Saunshi and Vodrahalli, LREC 2018; Lindenmaier and Weiss's copy", "MIT-style"
_GITHUB = "Ehsani et al., MSR 2024", "MIT"
_WIKITALK = "Pavlopoulos et al., ACL 2020; Wikipedia's editors", "Apache 2.0; the text is CC BY-SA"

CORPORA = {
    "sample": Entry(
        read_sample,
        "written for deadpan",
        "as deadpan",
        "The sample is model-written and model-labelled. Its scores show only that the pipeline "
        "works.",
    ),
    "figlang-twitter": _enter_figlang("twitter"),
    "figlang-reddit": _enter_figlang("reddit"),
    "figlang-both": _enter_figlang("twitter", "reddit"),
    "isarcasmeval": Entry(
        read_isarcasmeval,
        "Abu Farha, Oprea, Wilson and Magdy, SemEval 2022",
        "MIT",
        "iSarcasmEval's training tweets were labelled by their own authors, whose sincere "
        "rewordings are learned from but not scored. Its measure is the sarcastic class's F1.",
        has_context=False,
    ),
    "isarcasmeval-b": Entry(
        read_ironies,
        "Abu Farha, Oprea, Wilson and Magdy, SemEval 2022",
        "MIT",
        "In iSarcasmEval's task B, an annotator gave each ironic tweet one or more kinds of irony.",
        has_context=False,
        task=Task("multilabel", IRONIES),
    ),
    "csc": Entry(
        read_csc,
        "Jang and Frassinelli, NAACL 2024; files of LeWiDi 2025",
        "MIT",
        "CSC's replies answer described situations, and count as sarcastic above a mean rating "
        "of 3.5 on a scale from 1 to 6.",
    ),
    "multipico": Entry(
        read_multipico,
        "Casola et al., ACL 2024; files of LeWiDi 2025",
        "CC BY 4.0",
        "MultiPICo's English replies count as sarcastic where most annotators saw irony.",
    ),
    **{
        f"multipico-{language}": Entry(
            partial(read_multipico, language),
            "Casola et al., ACL 2024; files of LeWiDi 2025",
            "CC BY 4.0",
            "MultiPICo's replies count as sarcastic where most annotators saw irony.",
        )
        for language in OTHER_LANGUAGES
    },
    "goemotions": Entry(
        read_goemotions,
        "Demszky et al., ACL 2020",
        "CC BY 4.0",
        "GoEmotions' Reddit comments are all taken as sincere, though a few are not. Those with "
        "`/s` are left out, and masked names and religions are filled in at random.",
        has_context=False,
    ),
    "reddit-turns": Entry(
        partial(read_graded, "reddit-turns"),
        "Ghosh, Vajpayee and Muresan, FigLang 2020",
        "none stated",
        "The turns from FigLang Reddit's contexts are model-labelled.",
    ),
    "twitter-turns": Entry(
        partial(read_graded, "twitter-turns"),
        "Ghosh, Vajpayee and Muresan, FigLang 2020",
        "none stated",
        "The turns from FigLang Twitter's contexts are model-labelled.",
    ),
    "goemotions-graded": Entry(
        partial(read_graded, "goemotions-graded"),
        "Demszky et al., ACL 2020",
        "CC BY 4.0",
        "The comments from GoEmotions' training file are model-labelled.",
        has_context=False,
    ),
    "goemotions-sentiment": Entry(
        read_comment_sentiments,
        "Demszky et al., ACL 2020",
        "CC BY 4.0",
        "GoEmotions' emotions are grouped as its authors do, and mixed comments are left out.",
        has_context=False,
        task=Task("multiclass", SENTIMENTS),
    ),
    "wikitalk": Entry(
        partial(read_graded, "wikitalk"),
        *_WIKITALK,
        "The comments from Wikipedia's talk pages are model-labelled.",
    ),
    "wikitalk-long": Entry(
        partial(read_graded, "wikitalk-long"),
        *_WIKITALK,
        "The comments from Wikipedia's talk pages are model-labelled.",
    ),
    "sarc": Entry(
        read_sarc,
        *_SARC,
        "SARC's replies were labelled by their authors' own `/s`, which is noisy.",
    ),
    "sarc-graded": Entry(
        partial(read_graded, "sarc-graded"), *_SARC, "The replies from SARC are model-labelled."
    ),
    "github-comments": Entry(
        read_labelled_github,
        *_GITHUB,
        "GitHub's comments count as sarcastic where annotators saw irony or mocking, and as "
        "sincere where they saw no incivility.",
        has_context=False,
    ),
    "github-graded": Entry(
        partial(read_graded, "github-graded"),
        *_GITHUB,
        "The comments from GitHub are model-labelled.",
        has_context=False,
    ),
    "sincere-sentences": Entry(
        read_sincere_sentences,
        f"{_GITHUB[0]}; {_WIKITALK[0]}",
        f"{_GITHUB[1]}; {_WIKITALK[1]}",
        "The single sentences are from long comments that are model-labelled as sincere.",
        has_context=False,
    ),
    "figurative": Entry(
        partial(read_graded, "figurative"),
        "Ghosh et al., SemEval 2015; a third party's copy",
        "none stated",
        "The figurative tweets are all taken as sarcastic, though many are not.",
        has_context=False,
    ),
    "verbal-irony": Entry(
        lambda: Corpus(read_verbal_irony(), []),
        "Ghosh, Musi, Upasani and Muresan, SCiL 2020",
        "none stated",
        "The ironic tweets were labelled by their hashtags, and crowd workers reworded them.",
        has_context=False,
    ),
    "complaints": Entry(
        partial(read_graded, "complaints"),
        "Preoţiuc-Pietro, Găman and Aletras, ACL 2019",
        "none stated",
        "The tweets to companies are model-labelled.",
        has_context=False,
    ),
    "tweeteval": Entry(
        partial(read_graded, "tweeteval"),
        "Barbieri et al., Findings of EMNLP 2020",
        "those of each of its tasks",
        "The tweets from TweetEval are model-labelled.",
        has_context=False,
    ),
    "tweeteval-sentiment": Entry(
        read_tweet_sentiments,
        "Rosenthal, Farra and Nakov, SemEval 2017; Barbieri et al., Findings of EMNLP 2020",
        "CC BY 3.0",
        "The rows are TweetEval's validation and test tweets together, so the scores don't "
        "compare with published ones.",
        has_context=False,
        task=Task("multiclass", SENTIMENTS),
    ),
    "genres": Entry(
        read_genres,
        "written for deadpan",
        "as deadpan",
        "The reviews, arguments and banter are model-written and model-labelled.",
    ),
    "fairness": Entry(
        read_fairness,
        "written for deadpan",
        "as deadpan",
        "The sentences about groups of people are model-written and model-labelled.",
        has_context=False,
    ),
    "contrast": Entry(
        read_contrast,
        "written for deadpan",
        "as deadpan",
        "The contrast pairs are model-written and model-labelled.",
    ),
}
