import json
from dataclasses import replace

import numpy as np
import pytest
from pages import copy_detector
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from deadpan.features import DeadpanError
from deadpan.pipeline import Detector
from deadpan.pipeline.heads.folds import make_folds
from deadpan.pipeline.metrics.error_rates import list_rates
from deadpan.pipeline.prediction.folder import Contents, read_detector, write_detector
from deadpan.pipeline.training import correction
from deadpan.pipeline.training.correction import fit_correction, try_correcting
from helpers import deadpan, make_threads, refuse, succeed, write_posts


@pytest.fixture
def model(workspace, tmp_path):
    return copy_detector(workspace / "outputs/detector", tmp_path / "model")


def plant(n_rows, seed, news):
    """The detector sees one cause of the label. The vectors hold another, as strong as `news`."""
    rng = np.random.default_rng(seed)
    logits, vectors = rng.normal(size=n_rows), rng.normal(3, 2, (n_rows, 8))
    return logits, vectors, rng.random(n_rows) < expit(logits + news * (vectors[:, 0] - 3))


@pytest.mark.parametrize(("news", "low", "high"), [(1, 0.15, 1), (0, -0.02, 0.01)])
def test_a_correction_learns_what_is_new_and_else_costs_little(news, low, high):
    logits, vectors, labels = plant(2000, 99, news)
    areas = []
    for *inputs, given in (plant(100, seed, news) for seed in range(10)):
        trial = try_correcting(*inputs, make_folds(given, np.arange(100), 5, 0), 0.5)
        kept = trial.correction.apply(logits, vectors) if trial.helps else logits
        areas.append(roc_auc_score(labels, kept))
    assert low < np.mean(areas) - roc_auc_score(labels, logits) < high


def measure_gains(news, soften=lambda labels, chances: labels):
    """Adapt a timid detector with a ROC AUC of 0.8 to draws of 100 of a corpus's 700 rows."""
    rng = np.random.default_rng(0)
    logits, causes = rng.normal(0, 0.6, 700), rng.normal(size=(700, 20))
    vectors = causes @ rng.normal(size=(20, 128)) + rng.normal(size=(700, 128))
    chances = expit(2.4 * logits + news * causes[:, 0])
    labels, gains = rng.random(700) < chances, []
    for _ in range(20):
        given, rest = np.split(rng.permutation(700), [100])
        targets = soften(labels, chances)[given].astype(float)
        folds = replace(make_folds(targets > 0.5, given, 5, 0), targets=targets)
        trial = try_correcting(logits[given], vectors[given], folds, 0.5)
        kept = trial.correction.apply(logits, vectors) if trial.helps else logits
        before, after = (roc_auc_score(labels[rest], each[rest]) for each in (logits, kept))
        gains.append(after - before)
    return np.array(gains)


def test_a_hundred_labels_seldom_harm_a_detector_that_has_nothing_to_learn():
    assert np.mean(measure_gains(0) < -0.01) <= 0.1


def test_a_hundred_grades_still_teach():
    assert measure_gains(1.2, lambda _, chances: chances).mean() > 0.04


def test_a_correction_is_the_mean_of_the_most_probable_ones_with_and_without_weights(monkeypatch):
    monkeypatch.setattr(correction, "_FREEDOMS", (2,))
    logits, vectors, labels = plant(80, 0, 0.3)
    table = np.column_stack([logits, np.ones(80), (vectors - vectors.mean(0)) / vectors.std(0)])

    def solve(freedom):
        scaled = table * [0.3, 1.5, *[freedom / 8**0.5] * 8]

        def loss(w):
            return np.logaddexp(0, (1 - 2 * labels) * (logits + scaled @ w)).sum() + w @ w / 2

        best = minimize(loss, np.zeros(10))
        mode = logits + scaled @ best.x
        hessian = np.eye(10) + scaled.T * expit(mode) * expit(-mode) @ scaled
        return mode, -best.fun - np.linalg.slogdet(hessian)[1] / 2

    (plain, against), (whole, evidence) = solve(0), solve(2)
    found, calibration, strength = fit_correction(logits, vectors, labels)
    assert 0.1 < strength < 0.9
    assert strength == pytest.approx(expit(evidence - against), abs=0.05)
    expected = strength * whole + (1 - strength) * plain
    np.testing.assert_allclose(found.apply(logits, vectors), expected, atol=0.01)
    np.testing.assert_allclose(calibration.apply(logits, vectors), plain, atol=0.01)


def relabel(n_rows, seed):
    """Make posts of another world, where it is the sarcastic ones that end in many marks."""
    rows = [replace(row, label=n % 2 == 0) for n, row in enumerate(make_threads(n_rows, seed))]
    return [replace(row, response=row.response + " ? ? ? ?" * row.label) for row in rows]


def as_posts(threads):
    return [{"text": t.response, "context": t.context, "label": t.label} for t in threads]


def test_adapting_gives_a_better_detector_that_can_be_saved_and_adapted_again(workspace, tmp_path):
    old, fresh = Detector.load(workspace / "outputs/detector"), as_posts(relabel(80, 4))
    truth, before = [post["label"] for post in fresh], old.predict_proba(fresh)
    new = old.adapt(as_posts(relabel(80, 3)))
    after = new.predict_proba(fresh)
    assert roc_auc_score(truth, after) > roc_auc_score(truth, before) + 0.1
    assert new.scores["roc_auc"] > new.scores["before"]["roc_auc"] + 0.1
    np.testing.assert_array_equal(old.predict_proba(fresh), before)
    shares = [sum(shares.values()) for shares in new.explain(fresh)]
    np.testing.assert_allclose(shares, logit(after), atol=1e-6)
    new.save(tmp_path / "new")
    np.testing.assert_array_equal(Detector.load(tmp_path / "new").predict_proba(fresh), after)
    again = new.adapt(as_posts(relabel(80, 5))).predict_proba(fresh)
    assert roc_auc_score(truth, again) > roc_auc_score(truth, after) - 0.02


def test_labels_that_can_not_be_learned_from_are_refused(workspace):
    detector = Detector.load(workspace / "outputs/detector")
    with pytest.raises(DeadpanError, match="1 of the 3 posts are sarcastic"):
        detector.adapt(["a b", "c d", "e f"], [1, 0, 0])
    with pytest.raises(DeadpanError, match="38 that are duplicates"):
        detector.adapt(["a b", "c d"] * 20, [1, 0] * 20)
    with pytest.raises(DeadpanError, match="150 that are posts that the detector has already"):
        detector.adapt(as_posts(make_threads(150)))


def test_adapting_again_to_a_longer_file_is_adapting_to_it_once(model):
    old, posts = Detector.load(model), as_posts(relabel(80, 3))
    once, first = old.adapt(posts), old.adapt(posts[:50])
    assert first.scores["adapted"]
    for again in (first.adapt(posts), once.adapt(posts)):
        assert again.scores == once.scores
        np.testing.assert_array_equal(again.predict_proba(posts), once.predict_proba(posts))
    # With few of the old posts, the old correction stays, and those posts are not scored.
    assert first.adapt(posts[40:]).scores["rows"] == 30


def test_picked_posts_give_no_error_rates_in_python_either(model, tmp_path):
    posts = [
        post | {"drawn": "picked" if n < 20 else "random"}
        for n, post in enumerate(as_posts(relabel(80, 3)))
    ]
    (tmp_path / "labels.jsonl").write_text("".join(json.dumps(post) + "\n" for post in posts))
    succeed("adapt", tmp_path / "labels.jsonl", "--model", model, "-o", tmp_path / "new")
    expected = list_rates(Detector.load(tmp_path / "new").scores)
    for labels in (None, [post["label"] for post in posts]):
        scores = Detector.load(model).adapt(iter(posts), labels).scores
        assert (scores["picked_rows"], list_rates(scores)) == (20, expected)


def test_grades_teach_and_are_credited_to_their_model(model, tmp_path):
    rows = relabel(70, 3)
    lines = [
        post | {"label": post["label"] if n < 10 else None, "grade": 0.1 + 0.7 * post["label"]}
        for n, post in enumerate(as_posts(rows))
    ]
    # The teacher's answer about one labelled post is wrong, and on a line of its own.
    lines.append(lines[0] | {"label": None, "grade": 0.2})
    del lines[0]["grade"]
    lines += [{"text": "[deleted]", "grade": 0.9}, {"text": "bak refused", "grade": None}]
    path, new = tmp_path / "grades.jsonl", tmp_path / "new"
    path.write_text("\n".join(json.dumps(line | {"teacher": "big-7b"}) for line in lines))
    status, out, messages = deadpan("adapt", path, "--model", model, "-o", new)
    assert (status, "1 that are empty" in messages) == (0, True)
    posts = write_posts(tmp_path / "posts.csv", [replace(r, label=None) for r in relabel(60, 4)])
    estimate = succeed("estimate", posts, "--model", new)
    for text in (out, (new / "README.md").read_text(), estimate):
        assert "model-labelled, by big-7b" in text
        assert "9 of the 10 posts that have both" in text
    assert read_detector(new).manifest.teacher == "big-7b"
    fresh = as_posts(relabel(60, 4))
    truth = [post["label"] for post in fresh]
    before, after = (Detector.load(each).predict_proba(fresh) for each in (model, new))
    assert roc_auc_score(truth, after) > roc_auc_score(truth, before) + 0.1


def test_thousands_of_rows_find_the_planted_weights():
    found = fit_correction(*plant(8000, 0, 1)).correction
    assert (found.slope, *found.weights) == pytest.approx((1, 1, *[0] * 7), abs=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_a_better_log_loss_alone_never_buys_a_worse_ranking(seed):
    # The detector ranks well and is far too timid, and the vectors are noise.
    rng, labels = np.random.default_rng(seed), np.arange(40) % 2 == 0
    logits, vectors = 0.3 * (rng.normal(size=40) + 2.2 * labels) - 2, rng.normal(size=(40, 64))
    trial = try_correcting(logits, vectors, make_folds(labels, np.arange(40), 5, 0), expit(-1.67))
    fresh = np.arange(4000) % 2 == 0
    logits = 0.3 * (rng.normal(size=4000) + 2.2 * fresh) - 2
    after = trial.correction.apply(logits, rng.normal(size=(4000, 64))) if trial.helps else logits
    assert roc_auc_score(fresh, after) > roc_auc_score(fresh, logits) - 0.01


def test_a_few_labels_leave_no_error_rates_and_a_link_stays_one(workspace, tmp_path):
    (tmp_path / "real").mkdir()
    (link := tmp_path / "link").symlink_to("real")
    labelled = write_posts(tmp_path / "labelled.csv", relabel(40, 3))
    succeed("adapt", labelled, "--model", workspace / "outputs/detector", "-o", link)
    assert link.is_symlink()
    assert Detector.load(tmp_path / "real").scores["adapted"]
    posts = write_posts(tmp_path / "posts.csv", [replace(r, label=None) for r in relabel(60, 4)])
    found = json.loads(succeed("estimate", posts, "--model", link))
    assert (found["share"], "fewer than 25 of a label" in found["warnings"][0]) == (None, True)


def test_the_command_writes_a_detector_and_both_scores(workspace, tmp_path):
    posts, model = (
        write_posts(tmp_path / "posts.csv", relabel(60, 3)),
        workspace / "outputs/detector",
    )
    out = succeed("adapt", posts, "--model", model, "--output", tmp_path / "new")
    scores = json.loads((tmp_path / "new/detector.json").read_text())["scores"]
    assert f"{scores['before']['roc_auc']:.3f}" in out.splitlines()[-2]
    for name in ("roc_auc", "log_loss"):
        assert f"{scores[name]:.3f}" in out.splitlines()[-1]
    assert "would be lost" in refuse("adapt", posts, "--model", model, "--output", tmp_path)


def test_labels_that_do_not_help_leave_the_predictions_and_say_so(workspace, monkeypatch):
    useless = correction.Correction(0.1, 3.0, np.zeros(64))
    fit = correction.Fit(useless, useless, 1)
    monkeypatch.setattr(correction, "fit_correction", lambda *_: fit)
    old, posts = Detector.load(workspace / "outputs/detector"), as_posts(make_threads(40, 6))
    new = old.adapt(posts)
    np.testing.assert_array_equal(new.predict_proba(posts), old.predict_proba(posts))
    assert not new.scores["adapted"]
    assert new.scores["after"]["brier"] > new.scores["before"]["brier"]
    assert list_rates(new.scores) == list_rates(old.scores) != []


def test_errors_in_python_advise_no_flag(workspace):
    with pytest.raises(DeadpanError, match=r"maybe(?s:(?!--).)*True or False"):
        Detector.load(workspace / "outputs/detector").adapt(["a b"], ["maybe"])


def test_a_detectors_own_labels_need_no_flag(workspace, tmp_path):
    model, names = tmp_path / "model", ("literal", "snark")
    old = read_detector(workspace / "outputs/detector")
    manifest = old.manifest.model_copy(update={"label_names": names})
    write_detector(model, Contents(manifest, old.weights, old.card))
    detector, posts = Detector.load(model), as_posts(relabel(40, 3))
    named = [post | {"label": names[post["label"]]} for post in posts]
    expected = detector.adapt(posts).scores
    assert detector.adapt(named).scores == expected
    assert detector.adapt(posts, [post["label"] for post in named]).scores == expected
    outputs = []
    for n, rows in enumerate((posts, named)):
        (path := tmp_path / "posts.json").write_text(json.dumps(rows))
        commands = (["evaluate"], ["estimate"], ["adapt", "--output", tmp_path / str(n)])
        outputs.append([succeed(*command, path, "--model", model) for command in commands])
    assert outputs[0] == outputs[1]
