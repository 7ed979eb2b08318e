"""What users stored with each release, and the documented names. Stored numbers never change."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import deadpan.features
import deadpan.pipeline
from deadpan.features import open_states
from deadpan.features.corpora.corpus import Corpus
from deadpan.features.encoding import engine
from deadpan.features.encoding.state_set import Compute, StateSet
from deadpan.features.reading.options import Reading
from deadpan.features.states.extraction import extract
from deadpan.features.storage import cache_folder, read_json
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.analysis.studies.definition import Study
from deadpan.pipeline.heads.contract import find_head, list_kinds
from deadpan.pipeline.labelling.label_files import read_labels_beside
from deadpan.pipeline.params import Params
from deadpan.pipeline.prediction.folder import find_detector, read_detector
from deadpan.pipeline.prediction.migrations import migrate
from deadpan.stages.cli import build_parser

V1 = Path(__file__).parent / "formats" / "v1"
V1_MEANS = [1.8251953125, 1.5341796875, 1.568359375]
V1_POSTS = [
    {"text": "mim great mok dom tik!", "context": ["gop gim map pek", "gon tan gam lom"]},
    {"text": "man dem maybe tom pan.", "context": ["lan gan gon bap bem"]},
]


def test_a_version_1_states_file_opens():
    with open_states(V1 / "states.h5") as states:
        assert (states.ids, states.splits) == (["007", "é", "007"], ["train", "train", "test"])
        assert (states.about["view"], states.about["layers"]) == ("joint", 3)
        assert states.mean()[:, -1, 0].tolist() == V1_MEANS
        assert states.mean("context")[1, 0, 1] == -0.373291015625
        assert states.offsets().tolist() == [0, 3, 5, 8]
        assert states.token_ids().tolist() == [4, 12, 2, 8, 2, 6, 166, 2]
        assert states.tokens(1)[0, :2].tolist() == [1.09375, 1.55078125]


def test_a_version_1_cache_is_used(tmp_path, monkeypatch):
    shutil.copytree(V1 / "cache", cache_folder())
    monkeypatch.setattr(engine, "load_model", None)
    threads = [
        Thread("1", "great bak", ("gak gam",)),
        Thread("2", "sorry"),
        Thread("3", "genius !", ("b",)),
    ]
    state_set = StateSet(encoder=str(V1 / "encoder"), token_layers=(1,))
    assert extract(Corpus(threads, []), state_set, Compute(device="cpu"), tmp_path / "s.h5") == 0
    with open_states(tmp_path / "s.h5") as states:
        assert states.mean()[:, -1, 0].tolist() == V1_MEANS


def test_a_version_1_detector_predicts_as_it_did():
    detector = Detector.load(V1 / "detector", device="cpu", encoders={"tiny": str(V1 / "encoder")})
    np.testing.assert_allclose(detector.predict_proba(V1_POSTS), [0.543277, 0.365284], atol=1e-3)
    assert detector.predict(V1_POSTS) == ["SARCASM", "NOT_SARCASM"]


def test_a_version_1_detector_with_a_prompt_gives_each_head_the_share_it_did():
    expected = {
        "attention": [0.2479, -0.0099],
        "bilstm": [0.1848, 0.0599],
        "dense": [-0.0092, -0.0399],
        "dual": [0.2308, 0.0163],
        "gru": [0.2207, -0.1672],
        "kim": [0.2510, -0.2249],
        "lda": [0.0216, 0.0009],
        "ngrams": [0.1371, -0.1376],
        "pair": [0.0616, -0.0490],
        "pool": [0.2415, -0.2584],
        "process": [-0.0174, -0.0041],
        "svm": [-0.0204, 0.0028],
    }
    encoders = {"tiny": str(V1 / "prompted" / "encoder")}
    detector = Detector.load(V1 / "prompted" / "detector", device="cpu", encoders=encoders)
    rows = detector.explain(V1_POSTS)
    found = {name: [row[f"head:{name}"] for row in rows] for name in expected}
    assert found == {name: pytest.approx(shares, abs=1e-3) for name, shares in expected.items()}


def test_a_version_2_detector_with_tuned_layers_and_an_adaptation_predicts_as_it_did():
    folder = V1.with_name("v2") / "detector"
    detector = Detector.load(folder, device="cpu", encoders={"tiny": str(V1 / "encoder")})
    first, second = detector.explain(V1_POSTS)
    found = [(first[n], second[n]) for n in ("head:adapters", "head:whole", "adaptation")]
    expected = [(0.2062, 0.1136), (0.3264, 0.3742), (-1.9907, -3.8086)]
    np.testing.assert_allclose(found, expected, atol=5e-3)


def test_a_version_1_export_predicts_the_same():
    first, second = Detector.load(V1.with_name("export-1")).explain(V1_POSTS)
    found = [(first[n], second[n]) for n in ("head:adapters", "head:whole", "adaptation")]
    expected = [(0.2062, 0.1136), (0.3264, 0.3742), (-1.9907, -3.8086)]
    np.testing.assert_allclose(found, expected, atol=5e-3)


def test_a_folder_goes_before_a_shipped_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(V1 / "detector", "small-1")
    assert find_detector(Path("small-1")) == Path("small-1")


@pytest.mark.parametrize("release", ["v2", "v3"])
def test_a_projects_detector_and_states_give_what_they_did(release):
    project = V1.with_name(release) / "project"
    outputs, expected = project / "workspace" / "outputs", read_json(project / "expected.json")
    detector = Detector.load(outputs / "detector", encoders={"tiny": str(V1 / "encoder")})
    # Of these posts, one has a mark and one is long. Neither counted for these detectors.
    found = detector.predict_proba(expected["posts"])
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-3)
    with open_states(outputs / "states" / "tiny.h5") as states:
        assert states.mean()[:3, -1, 0].tolist() == expected["means"]


@pytest.mark.parametrize("release", ["v2", "v3"])
def test_a_file_of_labels_opens(release):
    rows = read_labels_beside(str(V1.with_name(release) / "labels.jsonl"), Reading(), "required")
    assert [(row.thread.id, row.thread.context, row.thread.label) for row in rows] == [
        ("4", ("bak dem",), True),
        ("9", (), False),
    ]


@pytest.mark.parametrize(
    ("stored", "read"),
    [(["en", "iw", "jw"], ["en", "he", "jv"]), (["en", "zu"], None), (None, None)],
)
def test_a_version_3_detectors_languages_are_those_that_can_still_be_told(stored, read):
    values = read_json(V1.with_name("export-1") / "detector.json") | {"languages": stored}
    assert migrate(values)["languages"] == read


def test_every_kind_of_head_is_in_a_stored_detector():
    manifests = [read_detector(path.parent)[0] for path in V1.parent.rglob("detector.json")]
    kinds = {head["kind"] for manifest in manifests for head in manifest.heads.values()}
    assert kinds == set(list_kinds())


def test_the_exported_names():
    assert deadpan.features.__all__ == [
        "DeadpanError",
        "Encoder",
        "StatesTransformer",
        "open_states",
    ]
    assert deadpan.pipeline.__all__ == [
        "ClassifierHead",
        "Detector",
        "DetectorClassifier",
        "Head",
        "HeadOptions",
    ]
    assert isinstance(Detector.threshold, property)
    assert isinstance(deadpan.pipeline.__version__, str)


def test_the_commands_and_flags():
    reading = """--text-column --context-column --label-column --id-column --positive --format
        --delimiter --quoting --header-row --encoding --sheet --parent-column --group-column
        --fold-column --slice-column --feature-column --label-threshold --records
        --grade-column --conversation-column --turn-column"""
    detector = f"--model --device --encoder --head {reading}"
    bulk = "--workers --scheduler --parts"
    expected = {
        "predict": f"""file --text --context -o --output --output-format --explain --threshold
            --words --sentences
            {bulk} {detector}""",
        "estimate": f"file --labels --by {bulk} {detector}",
        "adapt": f"file -o --output {detector}",
        "serve": "--host --port --queue --threshold --model --device --encoder --head",
        "upgrade": "",
        "label": "file --url --teacher --output --max-posts",
        "explore": "file --labels",
        "evaluate": f"file --threshold {detector}",
        "preview": f"file --features {reading}",
        "init": f"folder --train --corpus --test --preset {reading}",
        "scores": "",
        "study": "name -o --output --encoder",
        "compare": f"runs --labels --measure --resamples -o --output {reading}",
        "inspect": "id",
        "cache": "action --encoder --older-than --all",
        "stage": "stage name",
    }
    found = {
        name: [
            flag
            for action in parser._actions[1:]
            for flag in action.option_strings or [action.dest]
        ]
        for name, parser in build_parser(list(expected))._actions[-1].choices.items()
    }
    for name, flags in expected.items():
        assert set(flags.split()) <= set(found[name])


def test_the_params_are_pinned_and_documented():
    head = "kind states sides repeats"
    neural = f"""{head} hidden dropout epochs batch_size learning_rate weight_decay
        layer_learning_rate features patience delta storage"""
    tokens = f"{neural} projection token_dropout"
    vlad = f"{tokens} layer expansion groups clusters"
    expected = {
        "Params": "seed corpus clean augment handcraft split states heads stack evaluate compute",
        "CorpusParams": "name train test holdout reading parts corrections label_names",
        "Part": "name train test holdout reading weight balance drop_context always",
        "Cleaning": "style hashtag_marks strip_label_tags",
        "AugmentParams": "corpus corpus_weight labels",
        "HandcraftParams": "keywords",
        "SplitParams": "folds halves by seed",
        "StateSet": """encoder revision view turns layers token_layers max_tokens precision storage
            prompt""",
        "StackParams": "method penalties features threshold",
        "ThresholdParams": "measure at_most",
        "EvaluateParams": "resamples",
        "Compute": "device batch_tokens workers scheduler",
        "attention": f"{tokens} layer cell units",
        "attention_pool": f"{tokens} layer",
        "bilstm": f"{tokens} layer units",
        "dense": f"{neural} layer",
        "dual_lstm": f"{tokens} layers units",
        "gaussian_process": f"{head} sharpness max_rows variance",
        "kim_cnn": f"{tokens} layer sizes filters",
        "layer_weights": f"{neural} combine",
        "lda": f"{head} topics",
        "nextvlad": f"{vlad} bilstm",
        "ngrams": f"{head} bits penalty",
        "pair_cnn": f"{vlad} sizes filters context_tokens response_tokens",
        "ridge": f"{head} penalties",
        "svm": f"{head} sharpness max_rows penalty",
        "tuned": f"{vlad} bilstm depth rank tuning_rate pooling merge precision",
        "xgboost": f"{head} trees depth learning_rate row_share column_share",
    }
    schema = Params.model_json_schema()
    found = {
        name: list(part["properties"])
        for name, part in {"Params": schema, **schema["$defs"]}.items()
    }
    found |= {kind: list(find_head(kind).options_type.model_fields) for kind in list_kinds()}
    del found["Reading"]
    for name, params in expected.items():
        assert set(params.split()) <= set(found[name])
    assert list(Study.model_fields) == ["question", "seeds", "params", "variants", "grid"]
    manual = (Path(__file__).parents[1] / "docs/params.md").read_text(encoding="utf-8")
    assert [name for names in found.values() for name in names if f"{name}`" not in manual] == []
