"""The table of the corpora that params can name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ..tasks import BINARY, Task
from ..threads import SENTIMENTS, Thread
from .corpus import Corpus
from .sources import bundled, figlang, forums, graded, lewidi, tweets


@dataclass(frozen=True)
class Entry:
    """How a corpus is read, who made it, on what terms, and what its labels mean."""

    read: Callable[[], Corpus]
    note: str
    credit: str
    licence: str
    has_context: bool = True
    task: Task = BINARY


def _origin(credit: str, licence: str, *, has_context: bool = True) -> Callable[..., Entry]:
    """Give a maker of the entries that come from one publication."""
    return partial(Entry, credit=credit, licence=licence, has_context=has_context)


_own = _origin("written for deadpan", "as deadpan")
_figlang = _origin("Ghosh, Vajpayee and Muresan, FigLang 2020", "none stated")
_isarcasmeval = _origin(
    "Abu Farha, Oprea, Wilson and Magdy, SemEval 2022", "MIT", has_context=False
)
_multipico = _origin("Casola et al., ACL 2024; files of LeWiDi 2025", "CC BY 4.0")
_goemotions = _origin("Demszky et al., ACL 2020", "CC BY 4.0", has_context=False)
_sarc = _origin(
    "Khodak, Saunshi and Vodrahalli, LREC 2018; Lindenmaier and Weiss's copy", "MIT-style"
)
_GITHUB = "Ehsani et al., MSR 2024", "MIT"
_WIKITALK = "Pavlopoulos et al., ACL 2020; Wikipedia's editors", "Apache 2.0; the text is CC BY-SA"
_github, _wikitalk = _origin(*_GITHUB, has_context=False), _origin(*_WIKITALK)
_FIGLANG_NOTE = (
    "The corpus is that of the FigLang 2020 shared task (Ghosh, Vajpayee and Muresan), in which "
    "posts were labelled by their authors' own hashtags or `/s`. Such labels leave out sarcasm "
    "that needs no tag, and include posts that nobody could recognise without one."
)


def _by_teacher(read: Callable[[], list[Thread]], posts: str) -> tuple[Callable[[], Corpus], str]:
    """Give the reader and the note of some posts that the bundled teacher's grades label."""
    return lambda: Corpus(graded.label_by_teacher(read()), []), f"The {posts} are model-labelled."


_TALK = "comments from Wikipedia's talk pages"
CORPORA: dict[str, Entry] = {
    "sample": _own(
        bundled.read_sample,
        "The sample is model-written and model-labelled. Its scores show only that the pipeline "
        "works.",
    ),
    "figlang-twitter": _figlang(partial(figlang.read_figlang, "twitter"), _FIGLANG_NOTE),
    "figlang-reddit": _figlang(partial(figlang.read_figlang, "reddit"), _FIGLANG_NOTE),
    "figlang-both": _figlang(partial(figlang.read_figlang, "twitter", "reddit"), _FIGLANG_NOTE),
    "isarcasmeval": _isarcasmeval(
        tweets.read_isarcasmeval,
        "iSarcasmEval's training tweets were labelled by their own authors, whose sincere "
        "rewordings are learned from but not scored. Its measure is the sarcastic class's F1.",
    ),
    "isarcasmeval-b": _isarcasmeval(
        tweets.read_ironies,
        "In iSarcasmEval's task B, an annotator gave each ironic tweet one or more kinds of irony.",
        task=Task("multilabel", tweets.IRONIES),
    ),
    "csc": Entry(
        lewidi.read_csc,
        "CSC's replies answer described situations, and count as sarcastic above a mean rating "
        "of 3.5 on a scale from 1 to 6.",
        "Jang and Frassinelli, NAACL 2024; files of LeWiDi 2025",
        "MIT",
    ),
    "multipico": _multipico(
        lewidi.read_multipico,
        "MultiPICo's English replies count as sarcastic where most annotators saw irony.",
    ),
    **{
        f"multipico-{language}": _multipico(
            partial(lewidi.read_multipico, language),
            "MultiPICo's replies count as sarcastic where most annotators saw irony.",
        )
        for language in lewidi.OTHER_LANGUAGES
    },
    "goemotions": _goemotions(
        forums.read_goemotions,
        "GoEmotions' Reddit comments are all taken as sincere, though a few are not. Those with "
        "`/s` are left out, and masked names and religions are filled in at random.",
    ),
    "reddit-turns": _figlang(
        *_by_teacher(figlang.list_reddit_turns, "turns from FigLang Reddit's contexts")
    ),
    "twitter-turns": _figlang(
        *_by_teacher(figlang.list_twitter_turns, "turns from FigLang Twitter's contexts")
    ),
    "goemotions-graded": _goemotions(
        *_by_teacher(forums.read_goemotions_file, "comments from GoEmotions' training file")
    ),
    "goemotions-sentiment": _goemotions(
        forums.read_comment_sentiments,
        "GoEmotions' emotions are grouped as its authors do, and mixed comments are left out.",
        task=Task("multiclass", SENTIMENTS),
    ),
    "wikitalk": _wikitalk(*_by_teacher(partial(forums.read_talk, is_long=False), _TALK)),
    "wikitalk-long": _wikitalk(*_by_teacher(partial(forums.read_talk, is_long=True), _TALK)),
    "sarc": _sarc(
        forums.read_sarc, "SARC's replies were labelled by their authors' own `/s`, which is noisy."
    ),
    "sarc-graded": _sarc(*_by_teacher(lambda: forums.read_sarc().train, "replies from SARC")),
    "github-comments": _github(
        forums.read_labelled_github,
        "GitHub's comments count as sarcastic where annotators saw irony or mocking, and as "
        "sincere where they saw no incivility.",
    ),
    "github-graded": _github(
        *_by_teacher(lambda: forums.read_github().train, "comments from GitHub")
    ),
    "sincere-sentences": Entry(
        graded.read_sincere_sentences,
        "The single sentences are from long comments that are model-labelled as sincere.",
        f"{_GITHUB[0]}; {_WIKITALK[0]}",
        f"{_GITHUB[1]}; {_WIKITALK[1]}",
        has_context=False,
    ),
    "figurative": Entry(
        lambda: Corpus(graded.keep_graded(tweets.read_figurative()), []),
        "The figurative tweets are all taken as sarcastic, though many are not.",
        "Ghosh et al., SemEval 2015; a third party's copy",
        "none stated",
        has_context=False,
    ),
    "verbal-irony": Entry(
        lambda: Corpus(tweets.read_verbal_irony(), []),
        "The ironic tweets were labelled by their hashtags, and crowd workers reworded them.",
        "Ghosh, Musi, Upasani and Muresan, SCiL 2020",
        "none stated",
        has_context=False,
    ),
    "complaints": Entry(
        *_by_teacher(tweets.read_complaints, "tweets to companies"),
        "Preoţiuc-Pietro, Găman and Aletras, ACL 2019",
        "none stated",
        has_context=False,
    ),
    "tweeteval": Entry(
        *_by_teacher(tweets.read_tweeteval, "tweets from TweetEval"),
        "Barbieri et al., Findings of EMNLP 2020",
        "those of each of its tasks",
        has_context=False,
    ),
    "tweeteval-sentiment": Entry(
        tweets.read_tweet_sentiments,
        "The rows are TweetEval's validation and test tweets together, so the scores don't "
        "compare with published ones.",
        "Rosenthal, Farra and Nakov, SemEval 2017; Barbieri et al., Findings of EMNLP 2020",
        "CC BY 3.0",
        has_context=False,
        task=Task("multiclass", SENTIMENTS),
    ),
    "genres": _own(
        bundled.read_genres,
        "The reviews, arguments and banter are model-written and model-labelled.",
    ),
    "fairness": _own(
        bundled.read_fairness,
        "The sentences about groups of people are model-written and model-labelled.",
        has_context=False,
    ),
    "contrast": _own(
        bundled.read_contrast, "The contrast pairs are model-written and model-labelled."
    ),
}
