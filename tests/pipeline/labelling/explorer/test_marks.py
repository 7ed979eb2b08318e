"""The file of labels is the truth, and only an unbroken run of the random sample is random."""

import json
import random
from pathlib import Path

import pytest
from pages import ROWS, copy_detector, count, read_content, save, settle, visiting

from deadpan.features.corpora.corrections import hash_sample
from deadpan.features.reading.options import Reading
from deadpan.features.reading.reader import read_threads
from deadpan.pipeline.labelling.explorer import content
from deadpan.pipeline.params import PredictParams
from helpers import make_threads, succeed

TEXTS = list(dict.fromkeys(row.response for row in make_threads(48, seed=4)))
LABELS, PAGE = Path("labels.jsonl"), Path("explorer.html")
NO_PLOTS = (
    "window.Plotly = {newPlot: (map) => (map.on = () => {}), react() {}, Plots: {resize() {}}}"
)


@pytest.fixture
def explore(workspace, tmp_path, monkeypatch):
    """Make a page of posts.jsonl, with labels.jsonl if there is one, and give its random order."""
    monkeypatch.chdir(tmp_path)
    # No test here looks at the maps, which take most of the time.
    monkeypatch.setattr(content, "draw_maps", lambda states, *_: states[..., :2].swapaxes(0, 1))
    monkeypatch.setattr("deadpan.pipeline.labelling.explorer.page.get_plotlyjs", lambda: NO_PLOTS)
    copy_detector(workspace / "outputs/detector", Path("d"), judging=PredictParams(obey_marks=True))
    write_lines(Path("posts.jsonl"), [{"text": text} for text in TEXTS])

    def run(*flags):
        labels = ["--labels", LABELS] if LABELS.exists() else []
        succeed("explore", "posts.jsonl", "--model", "d", "--word-seconds", 0, *labels, *flags)
        made = read_content(PAGE)
        return [made["rows"][place]["turns"][-1] for place in made["lists"]["random"]]

    return run


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def read_lines(path=LABELS):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_labels():
    return {line["text"]: line["label"] == "SARCASM" for line in read_lines()}


def list_random():
    return sorted(line["text"] for line in read_lines() if line["drawn"] == "random")


def mark(page, view, text, label):
    """Give a post of a list a label, or with None take its label away."""
    if view not in page.inner_text("#views label:has(:checked)"):
        page.click(f"#views >> text={view}")
    page.locator(ROWS).filter(has=page.get_by_text(text, exact=True)).first.click()
    page.keyboard.press({True: "s", False: "n", None: "u"}[label])


def count_conflicts(page):
    return page.locator("#conflicts li").count()


def test_two_browsers_and_an_editor_share_one_file_for_twenty_rounds(browser, explore):
    draw, order = random.Random(0), explore()
    truth, n_conflicts, n_drawn = {}, 0, 0

    def choose_changes():
        """Label a post, turn a label round, and withdraw one, all by hand."""
        labelled = draw.sample(sorted(truth), min(len(truth), 2))
        changes = {draw.choice([text for text in TEXTS if text not in truth]): draw.random() < 0.5}
        changes |= {text: not truth[text] for text in labelled[:1]}
        return changes | dict.fromkeys(labelled[1:])

    def apply(changes):
        return {text: label for text, label in (truth | changes).items() if label is not None}

    with visiting(browser) as first, visiting(browser) as second:
        # What each left unsaved: the new label, and the one that it was made against.
        unsaved = {first: {}, second: {}}
        for _ in range(20):
            for visit in draw.sample([first, second], 2):
                explore()
                page = visit(PAGE.resolve())
                n_conflicts += count_conflicts(page)
                kept = unsaved[visit].items()
                truth = apply({text: new for text, (new, old) in kept if truth.get(text) == old})
                truth = apply(changes := choose_changes())
                for text, label in changes.items():
                    mark(page, "All posts", text, label)
                n_least = 0
                if draw.random() < 0.5:
                    top = next(text for text in order if text not in truth)
                    mark(page, "Random sample", top, label := draw.random() < 0.5)
                    truth, n_drawn = apply({top: label}), max(n_drawn, order.index(top) + 1)
                    # To give back a label that was just withdrawn may change nothing.
                    n_least = 0 if top in changes else order.index(top) + 1
                save(page, "#save-marks", LABELS)
                assert read_labels() == truth
                drawn = list_random()
                assert drawn == sorted(order[: len(drawn)])
                assert n_least <= len(drawn) <= n_drawn
                text = draw.choice(sorted(truth))
                mark(page, "All posts", text, not truth[text])
                unsaved[visit] = {text: (not truth[text], truth[text])}
                page.close()
            truth = apply(changes := choose_changes())
            lines = {line["text"]: line for line in read_lines()}
            new = {"context": [], "drawn": None, "deadpan_labels": 1}
            write_lines(
                LABELS,
                [
                    lines.get(text, {"id": f"e{TEXTS.index(text)}", "text": text} | new)
                    | {"label": "SARCASM" if label else "NOT_SARCASM"}
                    for text, label in truth.items()
                ],
            )
    assert n_conflicts > 0
    assert n_drawn > 5


def test_a_withdrawn_label_is_a_conflict_and_nothing_goes_in_one_click(browser, explore):
    write_lines(LABELS, [{"text": TEXTS[0], "label": "SARCASM", "deadpan_labels": 1}])
    before = LABELS.read_text()
    explore()
    with visiting(browser) as visit:
        page = visit(PAGE.resolve())
        mark(page, "All posts", TEXTS[1], True)
        save(page, "#save-marks", LABELS)
        # The old page still knows what it saved.
        mark(page := visit(PAGE.resolve()), "All posts", TEXTS[2], False)
        assert page.inner_text("#save-marks") == "Save 3 labels (1 change)"
        LABELS.write_text(before)
        explore()
        page = visit(PAGE.resolve())
        assert TEXTS[1] in page.inner_text("#conflicts li")
        for button in ("#forget", "#forget-conflicts"):
            page.once("dialog", lambda dialog: dialog.dismiss())
            page.click(button)
        save(page, "#save-marks", LABELS)
        assert read_labels() == {TEXTS[0]: True, TEXTS[2]: False}
        page.click("#conflicts li button")
        save(page, "#save-marks", LABELS)
        assert (read_labels()[TEXTS[1]], count_conflicts(page)) == (True, 0)
        write_lines(LABELS, read_lines()[:2])
        page.set_input_files("#marks-file", LABELS)
        page.wait_for_selector("#saved >> text=It lacks or changes 1 label")
        page.once("dialog", lambda dialog: dialog.accept())
        page.click("#forget-conflicts")
        settle(page.reload() and page)
        assert (page.inner_text("#save-marks"), count_conflicts(page)) == ("Save 2 labels", 0)
        save(page, "#save-rows", Path("selection.csv"))
        page.set_input_files("#marks-file", "selection.csv")
        page.wait_for_selector("#saved >> text=it is not in JSON Lines")


@pytest.mark.parametrize("has_file", [False, True])
def test_marks_that_the_last_release_kept_are_not_lost(browser, explore, has_file):
    old = {"id": "1", "context": [], "drawn": "random"}
    if has_file:
        write_lines(LABELS, [old | {"text": "gone", "label": "SARCASM", "deadpan_labels": 1}])
    order = explore()
    kept = [old | {"text": text, "label": 1} for text in (order[0], order[1], order[9])]
    stored = [[json.dumps([line["text"]], ensure_ascii=False), line] for line in kept]
    name = f"deadpan marks 1 {read_content(PAGE)['origin']['key']}"
    with visiting(browser) as visit:
        visit(PAGE.resolve()).evaluate(
            "a => localStorage.setItem(...a)", [name, json.dumps(stored)]
        )
        visit(PAGE.resolve())
        page = visit(PAGE.resolve())
        assert count_conflicts(page) == 3 * has_file
        if has_file:
            page.click("#use-all")
        save(page, "#save-marks", LABELS)
    assert read_labels().keys() == {order[0], order[1], order[9], *["gone"] * has_file}
    assert list_random() == sorted(order[:2] + ["gone"] * has_file)


def test_a_sort_a_filter_or_a_gap_ends_the_sample_and_other_samples_stay(browser, explore):
    # Both of its copies are drawn late.
    twice = TEXTS[3]
    write_lines(Path("posts.jsonl"), [{"text": text} for text in (*TEXTS, twice)])
    order = [text for text in explore() if text != twice]
    assert explore("--max-rows", 9) == explore()[:9]
    other = {"id": "9", "text": order[1], "context": [], "label": "SARCASM", "drawn": "random"}
    write_lines(LABELS, [other := other | {"sample": "last week", "deadpan_labels": 1}])
    assert explore()[:5] == order[:5]
    sample = hash_sample(read_threads("posts.jsonl", Reading(), "ignored"))

    def save_sample():
        lines = read_lines(save(page, "#save-marks", LABELS))
        assert lines[0] == other
        assert list_random() == sorted(line["text"] for line in lines if "sample" in line)
        return {line["text"] for line in lines if line.get("sample") == sample}

    with visiting(browser) as visit:
        page = visit(PAGE.resolve())
        page.click("#views >> text=Random sample")
        page.fill("#search", f'"{order[0]}"')
        mark(page, "Random sample", order[0], True)
        page.click("#clear")
        page.click("th >> text=Prob.")
        mark(page, "Random sample", order[2], True)
        page.click("#views >> text=All posts")
        mark(page, "Random sample", order[20], True)
        assert save_sample() == set()
        assert "Number 1 of this list has no label" in page.inner_text("#view-note")
        mark(page, "Random sample", order[3], False)
        assert save_sample() == set(order[:4])
        mark(page, "All posts", order[2], None)
        mark(page, "All posts", twice, True)
        assert save_sample() == set(order[:2])
    assert [line["id"] for line in read_lines() if line["text"] == twice] == [
        "4",
        str(len(TEXTS) + 1),
    ]


def test_a_phone_labels_in_one_tap_a_post(browser, explore):
    order = explore()
    with visiting(browser, has_touch=True, is_mobile=True) as visit:
        page = visit(PAGE.resolve(), 360)
        page.tap("#views >> text=Random sample")
        page.locator(ROWS).first.press("Enter")
        assert abs(page.locator("#thread").bounding_box()["y"]) < 2
        box = page.locator("#mark-1").bounding_box()
        for _ in range(4):
            page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_selector(f"#raw >> text='{order[4]}'")
        save(page, "#save-marks", LABELS)
    assert (read_labels(), list_random()) == (dict.fromkeys(order[:4], True), sorted(order[:4]))


def test_the_page_scores_and_names_as_the_commands_do_and_searches_what_was_typed(browser, explore):
    texts = [*TEXTS[:20], *(f"{text} /s" for text in TEXTS[20:30]), "[deleted]", "I won't bak"]
    posts = [{"text": text, "label": ["plain", "snark"][n % 2]} for n, text in enumerate(texts)]
    write_lines(Path("posts.jsonl"), posts)
    explore("--positive", "snark")
    scores = json.loads(succeed("evaluate", "posts.jsonl", "--model", "d", "--positive", "snark"))
    with visiting(browser) as visit:
        page = visit(PAGE.resolve())
        expected = f"{scores['rows']} labelled: macro-F1\u00a0{scores['f1']:.3f}"
        assert page.inner_text("#scores-new").startswith(expected)
        assert page.is_visible("#overruled")
        assert "1 labelled post " in page.inner_text("#unscored")
        page.click(ROWS)
        assert page.locator("#marking [aria-pressed]").all_inner_texts() == ["snark", "plain"]
        page.fill("#search", "won't")
        assert count(page) == 1
        # The search has hidden the open post.
        page.locator(ROWS).first.press("s")
        assert page.inner_text("#count-marked").strip() == "0"
        page.fill("#search", "will")
        assert count(page) == 0
