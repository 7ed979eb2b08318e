"""The explorer's figures in docs/explorer.md.

python benchmarks/explorer.py train FOLDER    FigLang Twitter, 5% of training labels flipped
python benchmarks/explorer.py doubt FOLDER    how many of the most doubtful rows those are
python benchmarks/explorer.py page FOLDER     the page's time, size and answers; --times 10
python benchmarks/explorer.py words           a detector's words on the sample
"""

import argparse
import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from ruamel.yaml import YAML

from deadpan.features.corpora.assembly import read_corpus
from deadpan.features.corpora.parts import CorpusParams
from deadpan.features.storage import format_size, write_text
from deadpan.features.tables import write_csv
from deadpan.features.threads import Thread, name_label
from deadpan.stages.cli import main
from deadpan.stages.workspace.explored_run import open_workspace_posts

FLIPPED_SHARE = 0.05
STAGES = (
    *("link", "fetch", "clean", "split", "handcraft", "baseline"),
    *("extract roberta-base", "head ridge", "probe", "stack", "evaluate"),
)
# Each is what a user's click or key does, as JavaScript.
ACTIONS = {
    "open a thread": "document.querySelector('#table tbody tr').click()",
    "sort": "document.querySelectorAll('#table th button')[2].click()",
    "choose a layer": "document.querySelector('#layers input').click()",
    "colour": "set('colour', '1')",
    "filter": "set('filter-label', '1')",
    "search": "set('search', 'love')",
    "clear": "document.getElementById('clear').click()",
}
IS_DRAWN = "() => window.held || document.querySelector('#map[aria-busy=false]')"
# The map waits for a pause before it completes a sketch. Held back, that is timed apart.
HELPERS = """
    const later = setTimeout;
    window.setTimeout = (task, wait) => (wait === 400 ? void (held = task) : later(task, wait));
    window.release = () => { const task = window.held; window.held = null; return task?.(); };
    window.set = (id, value) =>
        Object.assign(document.getElementById(id), {value}).dispatchEvent(new Event("input"));
"""


@contextlib.contextmanager
def timed(name: str) -> Iterator[None]:
    """Print the seconds on the clock and on the processor."""
    wall, processor = time.perf_counter(), time.process_time()
    yield
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"{name}: {wall:.1f} s, {processor:.1f} processor seconds", flush=True)


def run_command(*arguments: str) -> None:
    """Run deadpan in this process."""
    if status := main(arguments):
        raise SystemExit(status)


def train(folder: Path) -> None:
    """Make a workspace whose corrections spoil labels at random.

    Its rows and states are those of the preset `general`, so that the two share the cache.
    """
    run_command("init", str(folder), "--preset", "general")
    os.chdir(folder)
    params = (yaml := YAML()).load(Path("params.yaml"))
    params["corpus"]["parts"] = {"twitter": params["corpus"]["parts"]["twitter"]}
    params["states"]["roberta-base"]["token_layers"] = []
    params["heads"] = {"ridge": {"kind": "ridge", "states": "roberta-base"}}
    params["split"], params["stack"] = {}, {}
    rows = read_corpus(CorpusParams.model_validate(params["corpus"])).train
    chosen = np.random.default_rng(0).permutation(len(rows))[: round(FLIPPED_SHARE * len(rows))]
    lines = [("train", rows[n].id, name_label(not rows[n].label)) for n in chosen]
    write_csv(Path("flips.csv"), ["split", "id", "label"], lines)
    params["corpus"]["corrections"] = "flips.csv"
    yaml.dump(params, Path("params.yaml"))
    for stage in STAGES:
        with timed(stage):
            run_command("stage", *stage.split())


def measure_doubt() -> None:
    """Count the flipped rows among the most doubtful training rows."""
    from deadpan.pipeline.labelling.explorer.content import review_posts

    with open_workspace_posts() as posts:
        n_rows, review = posts.splits.count("train"), review_posts(posts, np.arange(1))
    n_top, flipped = round(FLIPPED_SHARE * n_rows), list(posts.uncorrected)
    print(f"{len(flipped)} of {n_rows} training labels are flipped: {len(flipped) / n_rows:.1%}")
    for name, rows in (("doubtful", review.doubtful), ("mistakes", review.mistakes)):
        rows = rows[rows < n_rows]
        found = np.isin(rows[:n_top], flipped).sum()
        print(f"{found} of the first {n_top} of {len(rows)} {name} are: {found / n_top:.1%}")


def write_larger_page(times: int, path: Path) -> None:
    """Repeat every row of the workspace with its states, and write the page without words."""
    from deadpan.pipeline.labelling.explorer.content import gather_content
    from deadpan.pipeline.labelling.explorer.page import write_explorer

    with open_workspace_posts() as posts:
        rows = np.tile(np.arange(len(posts.raw)), times)
        larger = replace(
            posts,
            splits=[posts.splits[row] for row in rows],
            raw=[replace(posts.raw[row], id=str(n)) for n, row in enumerate(rows)],
            cleaned=[posts.cleaned[row] for row in rows],
            probabilities=posts.probabilities[rows],
            decisions=posts.decisions[rows],
            heads={name: column[rows] for name, column in posts.heads.items()},
            features={name: column[rows] for name, column in posts.features.items()},
            layers={n: replace(each, places=each.places[rows]) for n, each in posts.layers.items()},
        )
        content = gather_content(larger, lambda: None, max_rows=10_000, word_seconds=0)
    write_text(path, write_explorer(content))


def time_answers(path: Path) -> None:
    """Take the processor time of Chromium's main thread, until the table and map are painted."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("google-chrome"),
            args=["--disable-gpu", "--disable-background-networking"],
            chromium_sandbox=os.geteuid() != 0,
        )
        page = browser.new_page(viewport={"width": 1440, "height": 860}, bypass_csp=True)
        page.set_default_timeout(300_000)
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def read_clock() -> float:
            page.wait_for_function(IS_DRAWN)
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            metrics = session.send("Performance.getMetrics")["metrics"]
            return 1000 * next(m["value"] for m in metrics if m["name"] == "TaskDuration")

        def report(name: str, start: float) -> None:
            sketched = read_clock()
            page.evaluate("release()")
            whole = read_clock() - sketched
            print(f"{name}: {sketched - start:.0f} ms, and {whole:.0f} for the other points")

        page.add_init_script(HELPERS)
        page.goto(path.resolve().as_uri())
        report("opening", 0)
        if page.is_visible("#sampled"):
            print(page.inner_text("#sampled"))
        for name, action in ACTIONS.items():
            start = read_clock()
            page.evaluate(action)
            report(name, start)


def measure_page(times: int) -> None:
    """Make the page, and use it."""
    path = Path(f"outputs/explorer-{times}.html")
    with timed("making the page"):
        if times == 1:
            run_command("explore", "--output", str(path))
        else:
            write_larger_page(times, path)
    print(f"size: {format_size(path.stat().st_size)}")
    time_answers(path)


def measure_words(model: str | None) -> None:
    """Remove two words of each test post of the sample: the top two, or two at random."""
    from scipy.special import logit

    from deadpan.pipeline import Detector

    detector, rng = Detector.load(model), np.random.default_rng(0)
    rows = [t for t in read_corpus(CorpusParams(name="sample")).test if len(t.response.split()) > 2]

    def predict(removals: list[tuple[Thread, list[int]]]) -> np.ndarray:
        posts = [
            {"text": " ".join(np.delete(row.response.split(), places)), "context": row.context}
            for row, places in removals
        ]
        return logit(detector.predict_proba(posts))

    whole = predict([(row, []) for row in rows])
    with timed(f"weighing {len(rows)} posts"):
        weights = detector.explain_words([{"text": t.response, "context": t.context} for t in rows])
    tops = [np.argsort([-weight for _, weight in pairs])[:2].tolist() for pairs in weights]
    top = whole - predict(list(zip(rows, tops, strict=True)))
    draws = [[(t, rng.permutation(len(t.response.split()))[:2]) for t in rows] for _ in range(3)]
    chance = whole - np.mean([predict(draw) for draw in draws], axis=0)
    for name, kept in (("all", whole > -np.inf), ("flagged", whole >= logit(detector.threshold))):
        print(
            f"{name}, {kept.sum()} posts: the log-odds fall by {top[kept].mean():.2f} without the "
            f"top two words, and by {chance[kept].mean():.2f} without two at random"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=("train", "doubt", "page", "words"))
    parser.add_argument("folder", type=Path, nargs="?", default=Path())
    parser.add_argument("--times", type=int, default=1, help="repeat the rows")
    parser.add_argument("--model", help="for words; default: the shipped detector")
    args = parser.parse_args()
    if args.step == "train":
        train(args.folder)
    elif args.step == "words":
        measure_words(args.model)
    else:
        os.chdir(args.folder)
        measure_doubt() if args.step == "doubt" else measure_page(args.times)
