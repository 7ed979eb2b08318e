from dataclasses import replace

from deadpan.features.corpora.corpus import Corpus
from deadpan.features.corpora.corrections import (
    correct_labels,
    hash_sample,
    name_post,
    read_corrections,
)
from deadpan.features.threads import Thread

POSTS = [Thread("", text, ("Well?",), False) for text in "abcde"]


def correct(path, train, test=()):
    """Number the rows as a file without ids would, and give the texts that become sarcastic."""
    splits = ([replace(t, id=str(n)) for n, t in enumerate(rows, 1)] for rows in (train, test))
    corrected = correct_labels(Corpus(*splits, corrections=read_corrections(path)))
    return [row.response for row in corrected.threads if row.label]


def test_a_correction_follows_its_post_when_rows_are_deleted_or_change_sides(tmp_path, caplog):
    (path := tmp_path / "fixes.csv").write_text(
        f"split,id,label,post,text\ntrain,3,SARCASM,{name_post(POSTS[2])},c\n"
    )
    assert correct(path, POSTS) == correct(path, POSTS[2:]) == ["c"]
    assert correct(path, POSTS[:2], POSTS[2:]) == ["c"]
    assert "match no row" not in caplog.text
    assert correct(path, POSTS[:2] + POSTS[3:]) == []
    assert "1 line(s) of corpus.corrections match no row" in caplog.text


def test_a_line_without_a_post_goes_by_its_id(tmp_path):
    (path := tmp_path / "fixes.csv").write_text("split,id,label\ntrain,3,SARCASM\ntest,1,1\n")
    assert correct(path, POSTS[:4], POSTS[4:]) == ["c", "e"]


def test_the_name_of_a_post_never_changes():
    # printf '["Well?", "a"]' | sha256sum
    assert name_post(POSTS[0]) == "v1-62fd19ad65b28d5af928"


def test_a_file_is_named_by_its_distinct_posts_alone():
    posts = [Thread("1", "Oh great"), Thread("2", "Thanks", ("It works now",))]
    renumbered = [replace(post, id="9", label=True) for post in (posts[1], posts[0], posts[0])]
    assert hash_sample(iter(renumbered)) == hash_sample(posts)
    others = [posts[:1], [posts[0], replace(posts[1], context=())], [*posts, Thread("3", "Fine")]]
    assert len({hash_sample(file) for file in (posts, *others)}) == 4
