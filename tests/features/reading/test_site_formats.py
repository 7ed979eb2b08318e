"""One conversation, as each tool writes it: B answers A, and C answers B."""

import json

import pytest

from deadpan.features.reading.site_formats.entries import load_site_formats
from samples import table

A, B, C = "The lift is out.", "What a treat.", "It is, isn't it?"
CHAIN = [(A, ()), (B, (A,)), (C, (A, B))]
PAIR = CHAIN[:2]


def chain(make):
    """Make records from an id, a parent's id or None, and a text."""
    return [make(*post) for post in ((11, None, A), (12, 11, B), (13, 12, C))]


def bluesky(n, parent, text):
    reply = {"reply": {"parent": {"uri": f"at://x/{parent}"}}} if parent else {}
    return {"uri": f"at://x/{n}", "record": {"text": text, **reply}, "labels": [{"val": "spam"}]}


def youtube(n, parent, text):
    snippet = {"textDisplay": "<b>", "textOriginal": text, "parentId": parent and f"U{parent}"}
    return {"id": f"U{n}", "snippet": snippet}


def listing(*children):
    return {"kind": "Listing", "data": {"children": [{"kind": "t", "data": c} for c in children]}}


def reddit(n, parent, text, *replies):
    about = {"id": n, "parent_id": parent, "link_id": "t3_x1", "body": text}
    return {**about, "replies": listing(*replies) if replies else ""}


def telegram(n, parent, text):
    runs = [text[:4], {"type": "bold", "text": text[4:]}]
    return {"id": n, "type": "message", "date": "", "text": runs, "reply_to_message_id": parent}


def discourse(topic):
    return lambda n, parent, text: {
        **{"id": topic * 100 + n, "topic_id": topic, "post_number": n},
        **{"reply_to_post_number": parent, "cooked": text if topic == 1 else f"{text}!"},
    }


POSTS = chain(bluesky)
ITEM = {"by": "x", "time": 1}
KNOWN = {
    "Reddit: a page with its submission": (
        [
            listing({"id": "x1", "title": A, "selftext": ""}),
            listing(reddit("x1", "t3_x1", B, reddit("k2", "t1_x1", C)), {"count": 9, "id": "m"}),
        ],
        CHAIN[1:],
    ),
    "Twitter API v1 or archive: a retweet, and a deletion": (
        (
            {"delete": {"status": {"id_str": "4"}}},
            {"id_str": "5", "full_text": "RT @x: The li…", "retweeted_status": {"full_text": A}},
        ),
        CHAIN[:1],
    ),
    "Twitter API v2 or twarc: flattened": (
        (
            {
                "id": "2",
                "text": B,
                "referenced_tweets": [
                    {"type": "quoted", "id": "9", "text": C},
                    {"type": "replied_to", "id": "1", "text": A},
                ],
            },
        ),
        CHAIN[1:2],
    ),
    "Twitter API v2 or twarc: a tweet without optional fields": (
        {
            "data": [
                {"id": "1", "text": A},
                {"id": "2", "text": B, "referenced_tweets": [{"type": "replied_to", "id": "1"}]},
            ]
        },
        PAIR,
    ),
    "Bluesky: a feed": (
        {"feed": [{"post": POSTS[2], "reply": {"root": POSTS[0], "parent": POSTS[1]}}]},
        CHAIN[2:],
    ),
    "Bluesky: a thread": (
        {
            "thread": {
                "post": POSTS[1],
                "parent": {"post": POSTS[0]},
                "replies": [{"post": POSTS[2]}],
            }
        },
        CHAIN[1:],
    ),
    "ActivityPub, as in a Mastodon archive": (
        {
            "orderedItems": chain(
                lambda n, p, t: {"object": {"type": "Note", "id": n, "inReplyTo": p, "content": t}}
            )
        },
        CHAIN,
    ),
    "YouTube API": (
        {
            "items": [
                {
                    "id": "U11",
                    "snippet": {"topLevelComment": youtube(11, None, A)},
                    "replies": {"comments": [youtube(12, 11, B)]},
                }
            ]
        },
        PAIR,
    ),
    "youtube-comment-downloader": (
        tuple({"cid": n, "text": t, "votes": "1", "heart": 0} for n, t in (("U", A), ("U.9", B))),
        PAIR,
    ),
    "TikTok": (
        {
            "comments": [
                {"cid": "1", "text": A, "reply_id": "0", "reply_to_reply_id": "0"},
                {"cid": "2", "text": B, "reply_id": "1", "reply_to_reply_id": "0"},
                {"cid": "3", "text": C, "reply_id": "1", "reply_to_reply_id": "2"},
            ]
        },
        CHAIN,
    ),
    "Hacker News": (
        (
            {"id": 1, "type": "story", "title": A, "kids": [2], **ITEM},
            {"id": 2, "type": "comment", "text": B, "parent": 1, **ITEM},
            {"id": 9, "type": "comment", "deleted": True, "parent": 1, "time": 1},
            {"id": 3, "type": "comment", "text": C, "parent": 2, **ITEM},
        ),
        CHAIN,
    ),
    "Hacker News search": (
        {
            **{"id": 1, "created_at_i": 1, "title": A, "text": None, "parent_id": None},
            "children": [{"id": 2, "created_at_i": 1, "text": B, "parent_id": 1, "children": []}],
        },
        PAIR,
    ),
    "Lemmy": (
        {
            "comments": [
                {"comment": {"id": n, "content": t, "path": path}, "post": {"id": 1, "name": A}}
                for n, t, path in ((1, B, "0.1"), (2, C, "0.1.2"))
            ]
        },
        CHAIN[1:],
    ),
    "Discourse: two topics": (
        tuple({"post_stream": {"posts": chain(discourse(topic))[:2]}} for topic in (1, 2)),
        [*PAIR, (f"{A}!", ()), (f"{B}!", (f"{A}!",))],
    ),
    "Stack Exchange API": (
        {
            "items": [
                {"question_id": 1, "body": A, "creation_date": 1},
                {"question_id": 1, "answer_id": 2, "body": B, "creation_date": 1},
                {"comment_id": 1, "post_id": 2, "body": C, "creation_date": 1},
            ]
        },
        CHAIN,
    ),
    "Stack Exchange's dump of posts": (
        f'<?xml version="1.0"?>\n<posts>\n <row Id="1" PostTypeId="1" Body="{A}" />\n'
        f' <row Id="2" PostTypeId="2" ParentId="1" Body="{B}" />\n</posts>',
        PAIR,
    ),
    "Stack Exchange's dump of comments": (
        f"Id,PostId,Text,CreationDate\n1,7,{A},2020\n2,1,{B},2020\n",
        [(A, ()), (B, ())],
    ),
    "GitHub review comments": (
        chain(lambda n, p, t: {"id": n, "in_reply_to_id": p, "body": t, "diff_hunk": "@@ -1"}),
        CHAIN,
    ),
    "GitHub issues and their comments": (
        [
            {"id": 1, "url": "i/1", "number": 1, "body": A, "labels": [{"name": "bug"}]}
            | {"author_association": "NONE", "title": "Lift", "comments": 1},
            {"id": 2, "url": "c/2", "issue_url": "i/1", "body": B, "author_association": "NONE"},
        ],
        PAIR,
    ),
    "Discord: DiscordChatExporter": (
        {
            "channel": {"id": "5", "topic": "Lifts and such"},
            "messages": [
                {"id": 1, "type": "GuildMemberJoin", "content": "Joined.", "timestampEdited": None},
                *chain(
                    lambda n, p, t: (
                        {"id": n, "content": t, "reference": {"messageId": p}}
                        | {"type": "Reply", "timestampEdited": None, "embeds": [{"title": "x"}]}
                    )
                ),
            ],
        },
        CHAIN,
    ),
    "Discord: the API": (
        [
            {"id": "2", "content": B, "channel_id": "5", "author": {}, "timestamp": "", "type": 19}
            | {"message_reference": {"message_id": "1"}}
            | {"referenced_message": {"id": "1", "content": A}}
        ],
        CHAIN[1:2],
    ),
    "Telegram: two chats with the same ids": (
        {
            "about": "Your data",
            "chats": {
                "list": [
                    {"id": 1, "messages": [telegram(11, None, C)]},
                    {
                        "id": 2,
                        "messages": [
                            {"id": 1, "type": "service", "date": "", "text": ""},
                            *chain(telegram),
                        ],
                    },
                ]
            },
        },
        [(C, ()), *CHAIN],
    ),
    "Telegram's bot API": (
        {
            "result": [
                {
                    "message": {"message_id": 2, "chat": {"id": 5}, "date": 1, "text": B}
                    | {"reply_to_message": {"message_id": 1, "chat": {"id": 5}, "text": A}}
                }
            ]
        },
        CHAIN[1:2],
    ),
    "Slack": (
        [
            {"type": "message", "subtype": "channel_join", "ts": "1.01", "text": "x has joined"},
            {"type": "message", "ts": "1.02", "thread_ts": "1.02", "text": A, "replies": [{}]},
            {"type": "message", "ts": "1.03", "thread_ts": "1.02", "text": B},
        ],
        PAIR,
    ),
    "Matrix": (
        chain(
            lambda n, p, t: {
                "event_id": n,
                "content": {"body": t, "m.relates_to": {"m.in_reply_to": {"event_id": p}}},
            }
        ),
        CHAIN,
    ),
    "WhatsApp": (
        f"12/03/2024, 09:13 - Messages are encrypted.\n12/03/2024, 09:14 - Ann: {A}\n{B}\n"
        f"12/03/2024, 09:15 - Bo: {C}\n",
        [(f"{A}\n{B}", ()), (C, ())],
    ),
    "chat transcripts: ShareGPT": (
        [
            {
                "id": "x",
                "conversations": [
                    {"from": who, "value": text}
                    for who, text in (("system", "Be kind."), ("human", A), ("gpt", B))
                ],
            }
        ],
        CHAIN[1:2],
    ),
}
UNKNOWN = {
    "ids in a table": (f'msg_id,replyTo,message\nm1,,{A}\nm2,m1,{B}\nm3,m2,"{C}"\n', CHAIN),
    "ids that are words": (f"id,parent,text\na,,{A}\nb,a,{B}\n", PAIR),
    "ids that pandas made floats": (f",id,parent_id,body\n0,11,,{A}\n1,12,11.0,{B}\n", PAIR),
    "ids that count from 0": (f"id,reply_to,text\n0,-1,{A}\n1,0,{B}\n", PAIR),
    "a key that isn't the id": (f"id,uri,parent_uri,text\n1,x:7,,{A}\n2,x:8,x:7,{B}\n", PAIR),
    "a post's id on every comment": (
        f"post_id,comment_id,parent_comment_id,comment\n5,11,,{A}\n5,12,11,{B}\n",
        PAIR,
    ),
    "rendered content": (
        chain(lambda n, p, t: {"id": n, "post": 5, "parent": p or 0, "content": {"rendered": t}}),
        CHAIN,
    ),
    "a parent that is a record": (
        {"data": chain(lambda n, p, t: {"id": n, "message": t, "parent": p and {"id": p}})},
        CHAIN,
    ),
    "an embedded parent": (
        [{"id": 3, "text": C, "parent": {"id": 2, "text": B, "parent": {"id": 1, "text": A}}}],
        CHAIN[2:],
    ),
    "nested replies": (
        [{"caption": A, "comments": {"data": [{"text": B, "replies": [{"text": C}]}]}}],
        CHAIN,
    ),
    "replies in edges": (
        {
            "edges": [
                {"node": {"text": A, "edge_threaded_comments": {"edges": [{"node": {"text": B}}]}}}
            ]
        },
        PAIR,
    ),
    "unlabelled replies of a labelled post": (
        [{"text": A, "label": 0, "replies": [{"text": B}]}],
        CHAIN[:1],
    ),
    "a nested post beside its author": (
        [{"author": {"id": 5, "text": C}, "item": {"id": 1, "body": A}, "quoted": None}],
        CHAIN[:1],
    ),
    "labelled turns": (
        [{"dialogue": [{"speaker": "x", "text": text, "label": 0} for text in (A, B, C)]}],
        CHAIN,
    ),
    "a file that is one transcript": (
        {"messages": [{"role": "user", "content": text} for text in (A, B, C)]},
        CHAIN,
    ),
    "a corpus of utterances, which is no transcript": (
        {"version": 1, "utterances": [{"text": text, "label": 0} for text in (A, B)]},
        [(A, ()), (B, ())],
    ),
    "a list of turns": ([{"dialog": [A, B, C], "label": 1}], CHAIN[2:]),
    "turns with speakers": (
        table([["text", "context"], [B, json.dumps([{"speaker": "x", "text": A}])]]),
        CHAIN[1:2],
    ),
}


@pytest.mark.parametrize("name", KNOWN)
def test_a_known_export_is_named_and_read(read, caplog, name):
    caplog.set_level("INFO", "deadpan")
    content, expected = KNOWN[name]
    assert [(t.response, t.context) for t in read(content, "export")] == expected
    assert f": {name.partition(': ')[0]}. " in caplog.text


@pytest.mark.parametrize("name", UNKNOWN)
def test_an_unknown_export_is_read_by_the_general_rules(read, name):
    content, expected = UNKNOWN[name]
    assert [(t.response, t.context) for t in read(content, "export")] == expected


def test_a_label_beside_a_wrapped_post_is_its_own(read):
    [thread] = read([{"label": 1, "tweet": {"id_str": "5", "full_text": A}}])
    assert (thread.id, thread.response, thread.label) == ("5", A, True)


def test_the_manual_names_every_site_format(request):
    manual = (request.config.rootpath / "docs" / "reading.md").read_text("utf-8")
    words = " ".join(manual.partition("## Site formats")[2].split())
    names = [site_format.name for site_format in load_site_formats()]
    assert [name for name in names if f" {name};" not in words and f" {name}." not in words] == []
