import json
import random

import pytest

from deadpan.features import DeadpanError
from deadpan.features.reading.options import Reading
from deadpan.features.reading.reader import read_objects, read_threads
from samples import archive, table


def walk_up(rows, row):
    """Follow parents in the plainest way."""
    by_id, chain = {other["id"]: other for other in rows}, [row]
    while (parent := by_id.get(chain[0]["parent_id"])) and parent not in chain:
        chain.insert(0, parent)
    return tuple(post["text"] for post in chain[:-1])


@pytest.mark.parametrize("seed", range(12))
def test_shuffling_changes_no_rows_context_or_group(read, seed):
    rng = random.Random(seed)
    ids = [f"k{n}" for n in range(30)]
    # Parents are anywhere: later, missing, the post itself, or in a cycle.
    rows = [
        {"id": name, "parent_id": rng.choice([*ids, *[None, "gone"] * 4]), "text": f"post {name}"}
        for name in ids
    ]
    first = {t.id: t for t in read(tuple(rows))}
    assert {t.id: t.context for t in first.values()} == {r["id"]: walk_up(rows, r) for r in rows}
    for row in rows:
        if row["parent_id"] in first and row["parent_id"] != row["id"]:
            assert first[row["id"]].group == first[row["parent_id"]].group is not None
    rng.shuffle(rows)
    for content in (rows, table([list(rows[0]), *(row.values() for row in rows)])):
        assert {t.id: t for t in read(content)} == first


def test_the_root_is_the_group(read):
    content = "id,parent_id,text,site\nc,b,z,s\nb,a,y,s\na,gone,x,s\nd,gone,alone,t\n"
    assert [t.group for t in read(content)] == ["a", "a", "a", None]
    assert [t.group for t in read(content, group_column="site")] == ["s", "s", "s", "t"]


def test_a_repeated_id_is_warned_of_and_read_alike_in_any_order(read, caplog):
    rows = [["1", "", "one text"], ["1", "", "another"], ["2", "1", "a reply"]]
    found = [
        {t.response: t.context for t in read(table([["id", "parent_id", "text"], *order]))}
        for order in (rows, rows[::-1])
    ]
    assert found[0] == found[1]
    assert "share an id" in caplog.text


def test_a_long_chain_keeps_its_nearest_turns(read, caplog, monkeypatch):
    monkeypatch.setattr("deadpan.features.reading.conversations.replies.MAX_TURNS", 5)
    rows = tuple({"id": n, "parent_id": n - 1, "text": f"post {n}"} for n in range(1, 9))
    assert read(rows)[-1].context == tuple(f"post {n}" for n in range(3, 8))
    assert "chains are cut" in caplog.text


def test_flags_choose_between_ids_and_a_column_of_context(read):
    content = "n,up,text,context\n1,,a,\n2,1,b,\n3,2,c,its own\n"
    follow = {"id_column": "n", "parent_column": "up"}
    assert read(content)[2].context == ("its own",)
    assert read(content, **follow)[2].context == ("a", "b")
    assert read(content, **follow, context_column=("",))[2].context == ()
    assert read("id,parent_id,text\n1,,a\n2,1,b\n", parent_column="")[1].context == ()
    with pytest.raises(DeadpanError, match=r'no column "pu".*\n.*--parent-column'):
        read(content, parent_column="pu")


def test_two_columns_of_parents_are_a_doubt(read):
    with pytest.raises(DeadpanError, match="--parent-column"):
        read("id,parent_id,reply_to,text\n1,,,a\n2,1,1,b\n3,1,2,c\n")


def test_a_parent_column_that_is_filled_only_far_down_is_followed(read):
    rows = [[n, "", f"post {n}"] for n in range(1, 2100)]
    content = table([["id", "parent", "text"], *rows, [9999, 2099, "late"]])
    assert read(content)[-1].context == ("post 2099",)


def test_replies_are_followed_across_the_files_of_a_folder(tmp_path, caplog):
    (folder := tmp_path / "dump").mkdir()
    comment = {"link_id": "t3_s", "parent_id": "t3_s"}
    files = {
        "RC_1.jsonl": {**comment, "id": "b", "parent_id": "t1_a", "body": "second"},
        "RC_2.jsonl": {**comment, "id": "a", "body": "first"},
        "RS.jsonl": {"id": "s", "title": "A title", "selftext": "A body"},
        "users.jsonl": {"id": "u", "karma": 5},
    }
    for name, record in files.items():
        (folder / name).write_text(json.dumps(record))
    threads = read_threads(folder, Reading(), "ignored")
    assert [t.context for t in threads] == [("A title\n\nA body", "first"), ("A title\n\nA body",)]
    assert "are skipped" in caplog.text
    assert "users.jsonl" in caplog.text
    with pytest.raises(DeadpanError, match=r"users\.jsonl.*no column holds the text"):
        read_threads([folder / "RC_1.jsonl", folder / "users.jsonl"], Reading(), "ignored")


def test_files_that_each_count_from_one_keep_their_own_parents(read):
    members = {f"{n}.csv": f"id,parent_id,text\n1,,{n} asks\n2,1,{n} answers\n" for n in "ab"}
    assert [t.context for t in read(archive(members))] == [(), ("a asks",), (), ("b asks",)]


def test_only_the_posts_of_a_known_archive_are_read(read):
    def script(name, record):
        return f"window.YTD.{name}.part0 = {json.dumps([record])}"

    members = {
        "data/tweets.js": script("tweets", {"tweet": {"id_str": "1", "full_text": "mine"}}),
        "data/like.js": script("like", {"like": {"tweetId": "2", "fullText": "not mine"}}),
    }
    assert [t.response for t in read(archive(members))] == ["mine"]


def test_dicts_are_followed_like_a_files_rows():
    rows = [{"id": 2, "reply_to": 1, "text": "b"}, {"id": 1, "reply_to": None, "text": "a"}]
    assert [(t.context, t.group) for t in read_objects(rows)] == [(("a",), "1"), ((), "1")]


@pytest.mark.parametrize("n_posts", [40, 150])
@pytest.mark.parametrize("first_parent", [None, 30])
def test_long_chains_and_cycles_are_whole_in_any_order(read, n_posts, first_parent):
    rows = [
        {"id": n + 1, "parent_id": n or first_parent, "text": f"post {n}"} for n in range(n_posts)
    ]
    random.Random(0).shuffle(rows)
    assert [t.context for t in read(tuple(rows))] == [walk_up(rows, row) for row in rows]


def test_a_linked_folder_is_read_once(tmp_path):
    for name in ("dump", "elsewhere"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "posts.csv").write_text(f"text\nfrom {name}\n")
    for name, target in {"more": "../elsewhere", "same": ".", "up": ".."}.items():
        (tmp_path / "dump" / name).symlink_to(target)
    threads = read_threads(tmp_path / "dump", Reading(), "ignored")
    assert [t.response for t in threads] == ["from elsewhere", "from dump"]


@pytest.mark.parametrize(
    "page", [{"feed": []}, {"kind": "Listing", "data": {"children": []}}, {"meta": {"count": 0}}]
)
def test_an_empty_page_stops_no_run(tmp_path, page):
    for name, content in {"a.json": page, "b.json": {"feed": [{"text": "a post"}]}}.items():
        (tmp_path / name).write_text(json.dumps(content))
    assert len(read_threads([tmp_path / "a.json", tmp_path / "b.json"], Reading(), "ignored")) == 1
