from deadpan.features.corpora.groups import group_threads
from deadpan.features.threads import Thread

LONG = "a reply that nobody would write twice by chance"


def group(*rows, fixed=()):
    threads = [Thread(str(n), row[-1], row[:-1]) for n, row in enumerate(rows)]
    return group_threads(threads, fixed).numbers.tolist()


def test_a_chain_is_one_group_however_its_contexts_are_cut():
    assert group(("a", "b"), ("b", "c"), ("c", "d", "e"), ("x", "y")) == [0, 0, 0, 1]


def test_a_stock_text_links_nothing_as_a_reply_or_as_a_turn():
    assert group(("a", "lol"), ("b", "LOL!"), ("lol", "c"), ("lol", "d")) == [0, 1, 2, 3]
    assert group(("a", LONG), ("b", LONG), ("c", LONG)) == [0, 1, 2]


def test_copies_are_one_group():
    assert group(("a", LONG), ("b", LONG + "!"), ("c", "d")) == [0, 0, 1]
    assert group(("a", "lol"), ("b", "lol"), ("lol",), ("lol",)) == [0, 1, 2, 2]
    assert group(("",), ("?",)) == [0, 1]


def test_pasted_replies_never_join_most_of_the_rows():
    rows = [
        (f"root {n + step}", f"{n * 7919**9} {n * 104729**5}")
        for n in range(1, 31)
        for step in (0, 1)
    ]
    assert len(set(group(*rows))) == 31


def test_given_groups_are_joined_by_texts_unless_they_are_fixed():
    rows = [Thread("1", LONG, group="x"), Thread("2", LONG, group="y"), Thread("3", "z", group="y")]
    assert group_threads(rows).numbers.tolist() == [0, 0, 0]
    fixed = group_threads(rows, {""})
    assert (fixed.numbers.tolist(), fixed.names, fixed.n_crossing) == ([0, 1, 1], ["x", "y"], 2)


def test_two_corpora_may_use_the_same_names_for_groups():
    rows = [Thread("1", "a", group="1", corpus="x"), Thread("2", "b", group="1", corpus="y")]
    assert group_threads(rows).numbers.tolist() == [0, 1]
