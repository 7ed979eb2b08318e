import pytest

from deadpan.features.text.cleaning import Cleaning, clean_text
from deadpan.features.text.own_words import find_own_words

OWN, THEIRS = "Thanks, that fixed it.", "Oh brilliant, another update that bricks my router."
HEADERS = "From: Sam <sam@example.com>\nSent: 3 March 2025 09:12\nTo: Help\nSubject: RE: order"
NOTICE = (
    "This e-mail is confidential and intended only for the addressee.\n"
    "If you received it in error, please notify the sender."
)
PYTHON = (
    'Traceback (most recent call last):\n  File "app.py", line 12, in <module>\n    main()\n'
    "KeyError: 'user'"
)
JAVA = (
    'Exception in thread "main" java.lang.NullPointerException: no user\n'
    "\tat app.Main.run(Main.java:12)\n\t... 3 more"
)
POSTS = {
    "markdown": f"> {THEIRS}\n\n{OWN}",
    "escaped": f"&amp;gt; {THEIRS}\n\n{OWN}",
    "escaped line breaks": f"> {THEIRS}\\n\\n{OWN}",
    "html": f"<blockquote>a<blockquote>{THEIRS}</blockquote>b</blockquote><p>{OWN}</p>",
    "escaped html": f"&lt;blockquote&gt;{THEIRS}&lt;/blockquote&gt;{OWN}",
    "bbcode": f'[QUOTE="Sam, post: 1"]{THEIRS}[/QUOTE]{OWN}',
    "jira": f"{{quote}}{THEIRS}{{quote}} {OWN}",
    "reply below": f"On Mon, 5 Oct 2026, Sam wrote:\n> {THEIRS}\n\n{OWN}",
    "reply above": f"{OWN}\n\nOn Mon, 5 Oct 2026 at 09:12, Sam <\ns@example.com> wrote:\n{THEIRS}",
    "in German": f"{OWN}\n\nAm 05.10.2026 um 09:12 schrieb Sam:\n{THEIRS}",
    "original message": f"{OWN}\n\n-----Original Message-----\n{HEADERS}\n\n{THEIRS}",
    "bare headers": f"{OWN}\n\n{HEADERS}\n\n{THEIRS}",
    "ruled headers": f"{OWN}\n{'_' * 32}\n{HEADERS}\n\n{THEIRS}",
    "forwarded": f"{OWN}\n\nBegin forwarded message:\n\n{THEIRS}",
    "email in html": f"<div>{OWN}</div><div>On 5 Oct 2026, Sam wrote:<br></div><div>{THEIRS}</div>",
    "lost line breaks": f"{OWN} On Mon, 5 Oct 2026, Sam wrote: {THEIRS}",
    "its own headers": f"{HEADERS}\n\n{OWN}\n\n{HEADERS}\n\n{THEIRS}",
    "sign-off": f"{OWN}\n\nBest wishes,\nRowan Vale\nExample Ltd\n\n{NOTICE}",
    "sign-off on one line": f"{OWN}\nCheers, Rowan",
    "dashes": f"{OWN}\n-- \nrowan, who loves Mondays",
    "contact details": f"{OWN}\n\nRowan Vale\nAccounts Officer\nTel 01632 960111",
    "phone": f"{OWN}\n\nSent from my iPhone",
    "notice": f"{OWN}\n\n{NOTICE}",
    "fence": f"{OWN}\n```python\nprint('{THEIRS}')\n```",
    "fence left open": f"{OWN}\n```\n{THEIRS}",
    "tildes": f"~~~\n{THEIRS}\n~~~\n{OWN}",
    "pre": f"{OWN}<pre><code>{THEIRS}</code></pre>",
    "indented": f"{OWN}\n\n    total = add(1, 2)\n    print total",
    "python": f"{OWN}\n{PYTHON}",
    "java": f"{JAVA}\n\n{OWN}",
    "log": f"{OWN}\n2026-10-05 09:12:01,332 ERROR lost the connection",
    "padding": OWN + " \u034f\u200c\u2800\u3164\ufe0f\u200d" * 40,
    "padding as entities": OWN + "&#847;&zwnj;&nbsp;" * 40,
    "inside words": "\u200c".join(OWN),
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("post", POSTS.values(), ids=POSTS)
def test_what_a_post_borrows_is_left_out(post, line_end):
    post = post.replace("\n", line_end)
    assert find_own_words(post).plain.text.strip() == OWN
    assert clean_text(post, Cleaning()) == OWN


@pytest.mark.parametrize(
    "post",
    [
        "Hi,\nThanks,\nI really needed another outage.",
        "Three weeks late.\n\nThanks for nothing,\nA former customer",
        "My trip\nFrom: Leeds\nTo: York\nOnly five hours, superb.",
        "Hello.\n\nThis message of yours was so confidential that everyone got it.",
        "Dear all,\n\n    It was a lovely evening, and we thank you.",
        "Good points:\n- none\n- not one",
        "We met\nat noon (as agreed)\nat 10:30",
        "Run `make` and wait.",
        "👩\u200d💻 ❤\ufe0f 🤦 🏻 \u200d ♂ \ufe0f می\u200cروم",
        "> a quote whose line breaks are lost Sure",
    ],
)
def test_what_only_looks_borrowed_is_kept(post):
    assert find_own_words(post).typed == post


def test_a_postscript_is_the_authors():
    post = "It broke.\n\nRegards,\nRowan\n\nP.S. Lovely packaging."
    assert clean_text(post, Cleaning()) == "It broke. P.S. Lovely packaging."


@pytest.mark.parametrize("post", [f"```\n{PYTHON}\n```", PYTHON, f"> {THEIRS}\n> Twice."])
def test_a_post_with_no_words_of_its_own_is_empty(post):
    assert clean_text(post, Cleaning()) == ""
