from dataclasses import replace

from deadpan.features.corpora.drawn import hash_sample
from deadpan.features.threads import Thread


def test_a_file_is_named_by_its_distinct_posts_alone():
    posts = [Thread("1", "Oh great"), Thread("2", "Thanks", ("It works now",))]
    renumbered = [replace(post, id="9", label=True) for post in (posts[1], posts[0], posts[0])]
    assert hash_sample(iter(renumbered)) == hash_sample(posts)
    others = [posts[:1], [posts[0], replace(posts[1], context=())], [*posts, Thread("3", "Fine")]]
    assert len({hash_sample(file) for file in (posts, *others)}) == 4
