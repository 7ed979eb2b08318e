import pytest

from deadpan.features.text.marks import Mark, find_mark

CASES = {
    Mark.CLEAR: [
        "An improvement. /s",
        "An improvement.\n\n/s",
        "What a *great* plan! ^/s",
        "love waiting #Sarcasm #mondays",
        "tHaT wIlL sUrElY wOrK",
        "Best day ever! /s\n\nOn 5 Oct 2026, Sam wrote:\nSorry.",
    ],
    Mark.DOUBTFUL: [
        "good thing we paid for it /s",
        "it only took 4 years /s",
        "To list every file, run dir /s",
    ],
    Mark.NONE: [
        "at 3 km/s, see https://example.org/#irony",
        "only 2 MB /s",
        "It records 60 frames /s",
        "It fails when I run setup.exe /s",
        "Try rd /q /s",
        "It takes /a, /s and /q.",
        "Pass `/s`.",
        "Pass <code>/s</code>.",
        'She wrote "lovely. /s" and left.',
        "The mug with #sarcasm printed on it arrived cracked.",
        "This is great. No /s",
        "> what a plan /s\nI mean it, though.",
        "See the log:\n```\n#not supported\n```",
        "Fixed.\n\n-----Original Message-----\nWhat a plan. /s",
        "#NotMyProblem on my iPhone",
    ],
}


@pytest.mark.parametrize(("post", "mark"), [(p, m) for m, posts in CASES.items() for p in posts])
def test_a_mark_closes_a_remark_of_the_authors_own(post, mark):
    assert find_mark(post) == mark
