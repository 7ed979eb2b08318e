import json
import shutil
import statistics
from dataclasses import replace

import pytest

from deadpan.pipeline.analysis.studies.definition import (
    STUDIES,
    load_study,
    resolve_transfer,
    resolve_variants,
)
from deadpan.pipeline.analysis.studies.results import tabulate
from deadpan.pipeline.params import load_params
from deadpan.pipeline.training.order import learn
from helpers import (
    deadpan,
    edit_params,
    make_encoder,
    make_threads,
    read_csv,
    refuse,
    succeed,
    write_posts,
)

TRANSFER = STUDIES / "transfer.yaml"
MINE = """
question: Is the probe enough?
variants:
  everything:
  =probe alone: {heads: {probe: {}}, stack: {method: weighted_mean}}
  blind: {heads: {probe: {}}, states: {tiny: {view: context}}, stack: {method: weighted_mean}}
  again: {}
"""


@pytest.fixture
def folder(workspace, tmp_path, monkeypatch):
    folder = shutil.copytree(workspace, tmp_path / "copy", symlinks=True)
    (folder / "studies").mkdir()
    monkeypatch.chdir(folder)
    return folder


def study(folder, text, *flags):
    (folder / "studies/mine.yaml").write_text(text)
    succeed("study", "mine", *flags)
    return read_csv(folder / "outputs/studies/mine.csv")


def test_a_users_study_scores_as_the_pipeline_does_and_resumes(folder, monkeypatch):
    before = {path: path.read_bytes() for path in folder.glob("outputs/*/*/*.*")}
    whole, probe, blind, again = table = study(folder, MINE)
    metrics = json.loads((folder / "outputs/metrics.json").read_text())
    for row, scores in ((whole, metrics["stack"]), (probe, metrics["heads"]["probe"])):
        for rows in ("cv", "test"):
            assert float(row[f"{rows}_f1"]) == scores[rows]["f1"]
            assert float(row[f"{rows}_low"]) == pytest.approx(scores[rows]["f1_low"], abs=0.03)
    assert (probe["variant"], probe["parameters"]) == ("'=probe alone", "33")
    assert float(whole["seconds"]) > 0
    assert float(blind["test_difference_high"]) < 0 < float(blind["test_p"]) < 0.05
    assert (whole["cv_p"], again["cv_p"], again["cv_difference"]) == ("", "1.0", "0.0")
    assert before == {path: path.read_bytes() for path in before}
    assert sorted(path.name for path in folder.glob("outputs/studies/*")) == ["heads", "mine.csv"]
    assert "mine          Is the probe enough?" in succeed("study")

    monkeypatch.setattr("deadpan.pipeline.analysis.studies.bench.learn", None)
    succeed("study", "studies/mine.yaml", "--output", "tables/again.csv")
    resumed = read_csv(folder / "tables/again.csv")
    assert [row["test_f1"] for row in resumed] == [row["test_f1"] for row in table]
    monkeypatch.setattr("deadpan.pipeline.analysis.studies.bench.learn", learn)
    min(folder.glob("outputs/studies/heads/*"), key=lambda path: path.stat().st_size).write_text(
        "{"
    )
    status, _, messages = deadpan("study", "mine")
    assert (status, messages.count("is damaged")) == (0, 1)


def test_changed_labels_are_never_served_from_kept_results(folder):
    text = "params: {heads: {probe: {}}}\nvariants: {a: {}, b: {split: {halves: true}}}"
    before = study(folder, text)
    rows = [replace(row, label=row.label ^ (n % 2 == 0)) for n, row in enumerate(make_threads(150))]
    write_posts(folder / "train.csv", rows)
    write_posts(folder / "test.csv", [replace(row, label=None) for row in make_threads(9, seed=1)])
    after = study(folder, text)
    assert float(after[0]["cv_f1"]) < 0.62 < float(before[0]["cv_f1"])
    assert "test_f1" not in after[0]
    assert before[0]["cv_f1"] != before[1]["cv_f1"]


def test_an_encoders_cost_follows_its_own_weights(folder, encoders, monkeypatch):
    outcomes = {}

    def keep(found, *others):
        outcomes.update(found)
        return tabulate(found, *others)

    monkeypatch.setattr("deadpan.pipeline.analysis.studies.results.tabulate", keep)
    states = {name: {"encoder": str(encoders[name])} for name in ("bert", "modernbert")}
    variants = {name: {"states": {"tiny": values}} for name, values in states.items()}
    study(folder, json.dumps({"params": {"heads": {"probe": {}}}, "variants": variants}))
    # The two read the same tokens at the same width, but ModernBERT's feed-forward part is gated.
    ratio = outcomes["modernbert"].encoder_flop / outcomes["bert"].encoder_flop
    assert ratio == pytest.approx((4 * 32 + 3 * 48) / (4 * 32 + 2 * 48), rel=1e-4)


def test_seeds_are_listed_and_averaged(folder):
    text = "seeds: [0, 1]\nvariants: {1: {heads: {probe: {}}}, 2: {heads: {mix: {}}}}"
    probe, mix = (
        [*map(float, row["test_by_seed"].split()), float(row["test_f1"])]
        for row in study(folder, text)
    )
    assert probe[0] == probe[1]
    assert mix[0] != mix[1]
    assert mix[2] == pytest.approx((mix[0] + mix[1]) / 2, abs=1e-4)


def test_a_grid_gives_each_point_its_mean_and_deviation_in_every_format(folder):
    text = """
    question: 100% of a_b?
    seeds: [0, 1, 2]
    params: {heads: {mix: {epochs: 1}}, stack: {method: weighted_mean}}
    grid: {heads.mix.hidden: [4, 8]}
    """
    small, large = study(folder, text, "-o", "t.md", "-o", "t.tex")
    assert (small["variant"], large["grid:heads.mix.hidden"]) == ("hidden=4", "8")
    assert int(small["parameters"]) < int(large["parameters"])
    for rows in ("cv", "test"):
        seeds = list(map(float, large[f"{rows}_by_seed"].split()))
        expected = pytest.approx((statistics.mean(seeds), statistics.stdev(seeds)), abs=2e-4)
        assert (float(large[f"{rows}_f1"]), sd := float(large[f"{rows}_sd"])) == expected
        assert sd > 0
        assert f") | {sd:.3f} | " in (folder / "t.md").read_text("utf-8")
        assert f") & {sd:.3f} & " in (folder / "t.tex").read_text("utf-8")
    assert r"100\% of a\_b?" in (folder / "t.tex").read_text("utf-8")


def test_a_grid_crosses_the_variants_and_changes_only_what_it_names(folder):
    (path := folder / "grid.yaml").write_text("""
    variants: {plain: {}, paper: {clean: {style: paper}}}
    grid: {heads.mix.epochs: [1, 2], heads.vlad.epochs: [5], states.tiny.layers: [2, null]}
    """)
    variants = resolve_variants(load_study(path), base := load_params(), path.name)
    assert len({params.model_dump_json() for params, _ in variants.values()}) == 8
    found = variants["paper, heads.mix.epochs=2, heads.vlad.epochs=5, layers=2"].params
    assert (found.clean.style, found.states["tiny"].layers) == ("paper", 2)
    assert found.heads["mix"] == base.heads["mix"] | {"epochs": 2}
    assert found.heads["probe"] == base.heads["probe"]


def test_a_study_that_comes_with_deadpan_runs_on_any_corpus_and_encoder(folder, tmp_path):
    write_posts(folder / "train.csv", make_threads(40))
    printed = succeed(
        "study", "context", "--encoder", make_encoder("bert", tmp_path / "e", n_layers=6)
    )
    rows = read_csv(folder / "outputs/studies/context.csv")
    assert [row["variant"] for row in rows] == ["response only", "concatenated", "separate"]
    assert float(rows[0]["parameters"]) < float(rows[2]["parameters"])
    assert f"{float(rows[1]['cv_f1']):.3f}" in printed


@pytest.mark.parametrize(
    "path", sorted(set(STUDIES.iterdir()) - {TRANSFER}), ids=lambda path: path.stem
)
def test_every_variant_that_comes_with_deadpan_is_valid_and_distinct(folder, path):
    variants = resolve_variants(load_study(path), load_params(), path.name)
    assert len({params.model_dump_json() for params, _ in variants.values()}) == len(variants) > 1


def test_transfer_has_corpora_of_its_own_for_a_workspace_without_parts(folder):
    params = resolve_transfer(load_study(TRANSFER), load_params(), TRANSFER.name)
    assert (len(params.corpus.parts), list(params.heads)) == (5, ["ridge"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("variants: {a: {}}", "at least 2"),
        ("variants: [", "not valid YAML"),
        ("", "the content is None"),
        ("variant: {a: {}, b: {}}", 'Did you mean "variants"'),
        ("variants: {a: {}, b: {seed: 1}}", "variant b changes corpus, seed or split"),
        ("variants: {a: {}, b: {heads: {mix: {epoch: 1}}}}", 'b, heads.mix: unknown param "epoch"'),
        ("variants: {a: {}, b: {heads: {new: {}}}}", "heads.new: kind is None"),
        ("variants: {a: {}, b: {heads: [mix]}}", "variant b: heads is"),
        ("grid: {heads.mixx.epochs: [1, 2]}", "no section heads.mixx"),
        ("grid: {heads.mix.epoch: [1, 2]}", 'unknown param "epoch"'),
        ("grid: {heads.mix.epochs: [1, 1]}", "epochs=1 occurs twice"),
        ("grid: {heads.mix.epochs: [1]}", "makes 1 variant"),
        ("grid: {heads.mix.epochs: 1}", "valid list"),
        ("grid: {split.seed: [0, 1]}", "changes corpus, seed or split"),
        ("grid: {a: &n [0, 1, 2, 3, 4, 5], b: *n, c: *n, d: *n}", "makes 1,296 variant"),
    ],
)
def test_a_faulty_study_is_refused_before_any_work(folder, text, message):
    (folder / "bad.yaml").write_text(text)
    assert message in refuse("study", "bad.yaml")
    assert not (folder / "outputs/studies").exists()


def test_an_unknown_study_or_output_is_refused(folder):
    assert "Use one of augmentation, cleaning" in refuse("study", "layer")
    assert "path of a .csv file" in refuse("study", "layers", "-o", "params.yaml")
    with edit_params(folder) as params:
        params["corpus"]["train"] = "train.csv"
    assert "would replace the input" in refuse("study", "layers", "-o", "train.csv")
