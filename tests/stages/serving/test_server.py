import json
import logging
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
import schemathesis
from hypothesis import given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from clients import JSON, Client, serve
from deadpan.features.text.handcrafted import OwnFeature
from deadpan.features.threads import Thread
from deadpan.pipeline import __version__
from deadpan.pipeline.prediction.predictor import Predictor
from deadpan.stages.cli import serve as command
from deadpan.stages.serving.jobs import Job, count_short_posts
from deadpan.stages.serving.schema import Question
from helpers import environment, make_threads, refuse, succeed

FORMATS = Path(__file__).parents[2] / "formats"
DETECTOR, ENCODER = FORMATS / "v2" / "detector", str(FORMATS / "v1" / "encoder")


@pytest.fixture(scope="module")
def predictor():
    return Predictor(DETECTOR, "cpu", {"tiny": ENCODER})


@pytest.fixture(scope="module")
def client(predictor):
    with serve(predictor) as client:
        yield client


class Held:
    """A detector that stops at the post "hold" until told to go on, and fails on "secret"."""

    def __init__(self, predictor):
        self.manifest, self.predict, self.batches = predictor.manifest, predictor.predict, []
        self._predictor, self.is_holding, self.go_on = (
            predictor,
            threading.Event(),
            threading.Event(),
        )

    def with_pace(self, pace):
        def watch(threads):
            for part in pace(threads):
                self.batches.append(texts := [thread.response for thread in part])
                if "hold" in texts:
                    self.is_holding.set()
                    assert self.go_on.wait(60)
                if "secret" in texts:
                    raise RuntimeError(f"can't read {texts}")
                yield part

        return self._predictor.with_pace(watch)


@contextmanager
def hold(predictor, capacity=512, posts=("hold",), **flags):
    """Yield a server that is busy with a request, and a pool from which to send more."""
    held = Held(predictor)
    with serve(held, capacity) as client, ThreadPoolExecutor(20) as pool:
        first = pool.submit(client.predict, *posts, **flags)
        assert held.is_holding.wait(60)
        held.batches.clear()
        try:
            yield client, pool, held
        finally:
            held.go_on.set()
        assert first.result()[0] == 200


@pytest.mark.parametrize("flags", [[], ["explain"], ["words", "sentences"]])
def test_results_are_the_rows_of_predict(client, tmp_path, flags):
    posts = [
        {"id": "a", "text": "great bak! Sorry, gak tomorrow.", "context": ["gam", "dom tik"]},
        {"id": 7, "text": "[deleted]", "context": "True"},
        {"id": "c", "text": "genius /s é", "context": None},
    ]
    (file := tmp_path / "p.jsonl").write_text("\n".join(map(json.dumps, posts)))
    model = ("--model", DETECTOR, "--encoder", "tiny", ENCODER)
    lines = succeed("predict", file, *model, *(f"--{flag}" for flag in flags)).splitlines()
    status, answer = client.predict(*posts, **dict.fromkeys(flags, True))
    assert (status, answer["detector"], answer["version"]) == (200, "abc", __version__)
    assert [json.dumps(row, ensure_ascii=False) for row in answer["results"]] == lines


def test_strings_are_posts_and_are_numbered(client):
    rows = client.predict("great bak", {"text": "great bak"}, "")[1]["results"]
    assert [row["id"] for row in rows] == ["1", "2", "3"]
    assert rows[0]["probability"] == pytest.approx(rows[1]["probability"])
    assert (rows[2]["label"], rows[2]["probability"], rows[2]["notes"]) == (None, None, ["empty"])
    described = client.ask("GET", "/openapi.json")[1]["components"]["schemas"]["Result"]
    assert {"type": "null"} in described["properties"]["probability"]["anyOf"]
    assert client.predict()[1]["results"] == []
    assert client.predict("a \ud800")[1]["results"][0]["text"] == "a \ud800"


def test_it_says_what_it_is_and_what_it_has_done(client, predictor):
    assert client.ask("GET", "/health") == (200, {"status": "ready"})
    identity = client.ask("GET", "/detector")[1]
    assert (identity["detector"], identity["labels"]) == ("abc", ["NOT_SARCASM", "SARCASM"])
    assert identity["threshold"] == predictor.manifest.stacker.threshold
    counted = [("requests_total", {"status": "200"}), ("notes_total", {"note": "empty"})]
    before = [client.measure(name, **labels) for name, labels in counted]
    client.predict("", "", "bak")
    assert [client.measure(name, **labels) for name, labels in counted] == [
        before[0] + 1,
        before[1] + 2,
    ]


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ('{"posts": [{"txt": "private"}]}', 422, "posts.0.text: Field required"),
        (
            '{"posts": ["private"], "word": true}',
            422,
            "word: Extra inputs are not permitted. A req",
        ),
        ('{"posts": [{"text": "a", "parent": "private"}]}', 422, "A post takes text, context"),
        ('{"posts": ["private"], "words": "yes"}', 422, "words: Input should be"),
        (r'{"posts": ["private"], "\ud800": 1}', 422, "body"),
        ('{"posts": [1]}', 422, "posts.0"),
        ('{"posts": [{"text": "private", "features": {"a": NaN}}]}', 422, "finite"),
        ('{"posts": [{"text": "private", "features": {"a": 1}}]}', 422, '"features": none'),
        ('{"posts": ["private"', 422, "not valid JSON: see character 21."),
        (b'{"posts": ["\xff"]}', 400, "parsing"),
        ("[" * 100_000, 400, "parsing"),
        (json.dumps({"posts": ["a"] * 1001}), 413, "at most 1000"),
        (json.dumps({"posts": ["a"] * 17, "words": True}), 413, "at most 16"),
        (json.dumps({"posts": [{"text": "a", "context": "a" * 100_000}]}), 413, "100,000 char"),
        (json.dumps({"posts": ["a", "a" * 100_001]}), 413, "post 2 and"),
        (json.dumps({"posts": ["".join(f"&#35;a{n}" for n in range(1500))]}), 413, "hashtags"),
        (json.dumps({"posts": ["a" * 1_000_000]}), 413, "1,000,000 bytes"),
        ([b" " * 100_000] * 11, 413, "1,000,000 bytes"),
    ],
    ids=lambda value: f"{value!s:.40}",
)
def test_a_bad_request_is_refused_with_its_cause(client, body, status, named):
    found, answer = client.ask("POST", "/predict", body)
    assert found == status
    assert named in answer["detail"]
    assert "private" not in answer["detail"]


def test_a_body_must_be_marked_as_json_and_must_arrive(client, monkeypatch):
    assert client.ask("POST", "/predict", '{"posts": []}', {})[0] == 415
    assert client.ask("POST", "/predict", None, JSON | {"Content-Length": 10**9})[0] == 413
    monkeypatch.setattr("deadpan.stages.serving.gate.BODY_SECONDS", 0)
    assert client.ask("POST", "/predict", "{", JSON | {"Content-Length": 9})[0] == 408


def test_a_token_guards_all_but_health(predictor):
    with serve(predictor, token="s3") as client:
        assert client.ask("GET", "/health")[0] == 200
        for path in ("/detector", "/metrics", "/openapi.json", "/predict"):
            request = (
                ("POST", path, '{"posts": ["a"]}') if path == "/predict" else ("GET", path, "")
            )
            for sent in ("", "Bearer", "Bearer s", "Bearer s33", "Basic s3", "Bearer é"):
                assert client.ask(*request, JSON | {"Authorization": sent})[0] == 401
            assert client.ask(*request, JSON | {"Authorization": "Bearer s3"})[0] == 200


def test_waiting_requests_share_a_batch_and_each_gets_its_own_answer(predictor):
    threads = make_threads(24)
    (expected,) = predictor.predict([threads])
    posts = [{"id": t.id, "text": t.response, "context": t.context} for t in threads]
    with hold(predictor, capacity=2048) as (client, pool, held):
        asked = [pool.submit(client.predict, *posts[n : n + 2]) for n in range(0, 24, 2)]
        client.wait_for(sum(map(count_short_posts, threads)), "queue_posts")
    rows = [row for request in asked for row in request.result()[1]["results"]]
    assert [len(batch) for batch in held.batches] == [24]
    assert [row["id"] for row in rows] == [thread.id for thread in threads]
    assert [row["probability"] for row in rows] == pytest.approx(expected.probabilities, rel=0.01)


def test_requests_that_wait_together_get_only_what_each_asked_for(predictor):
    flags = [{"words": True}, {}, {"sentences": True}, {"explain": True}]
    with hold(predictor) as (client, pool, _):
        asked = [pool.submit(client.predict, "bak", **own) for own in flags]
        client.wait_for(6, "queue_posts")
    added = {"words", "sentences", "explanation"}
    found = [request.result()[1]["results"][0].keys() & added for request in asked]
    assert found == [{"words"}, set(), {"sentences"}, {"explanation"}]


def test_a_request_that_fails_does_so_alone_and_is_not_logged(predictor, caplog):
    caplog.set_level(logging.DEBUG)
    with hold(predictor) as (client, pool, held):
        asked = [pool.submit(client.predict, text) for text in ("bak", "secret", "gak")]
        client.wait_for(3, "queue_posts")
    assert len(held.batches[0]) == 3
    assert [request.result()[0] for request in asked] == [200, 500, 200]
    assert asked[2].result()[1]["results"][0]["text"] == "gak"
    assert "RuntimeError" in caplog.text
    assert "secret" not in caplog.text + str(asked[1].result())


def test_a_full_queue_refuses_at_once_and_recovers(predictor):
    with hold(predictor, capacity=3) as (client, pool, held):
        long = pool.submit(client.predict, "bak" * 70)
        client.wait_for(3, "queue_posts")
        assert client.predict("gak")[0] == 503
        assert client.headers["Retry-After"] == "1"
        assert client.ask("GET", "/health")[0] == 200
        held.go_on.set()
        assert (long.result()[0], client.predict("gak")[0]) == (200, 200)


def test_a_request_whose_client_has_left_is_not_judged(predictor):
    with hold(predictor) as (client, _, held):
        connection = client.send("POST", "/predict", '{"posts": ["gone"]}')
        client.wait_for(1, "queue_posts")
        connection.close()
        client.wait_for(1, "requests_total", status="499")
        client.wait_for(0, "queue_posts")
        held.go_on.set()
        assert client.predict("bak")[0] == 200
    assert held.batches == [["bak"]]


def write_sentences(n):
    return " ".join(f"Great bak {number}." for number in range(n))


@pytest.mark.parametrize(
    ("posts", "flags"),
    [
        (["hold", *(f"bak {n}" for n in range(99))], {}),
        (["hold", write_sentences(100)], {"sentences": True}),
        (["hold", " ".join(f"b{n}" for n in range(20))], {"words": True}),
    ],
)
def test_a_short_request_waits_for_one_turn_of_a_long_one(predictor, posts, flags):
    with hold(predictor, 256, posts, **flags) as (client, pool, held):
        short = pool.submit(client.predict, "gak")
        client.wait_for(1, "queue_posts")
    assert short.result()[0] == 200
    assert held.batches[0] == ["gak"]
    assert 1 < max(map(len, held.batches)) <= 16


def test_turns_change_no_prediction(predictor):
    threads = [*make_threads(5), Thread("a", write_sentences(8)), Thread("b", "")]
    paced = predictor.with_pace(lambda threads: ([thread] for thread in threads))
    (whole,), (parts,) = (p.predict([threads], with_sentences=True) for p in (predictor, paced))
    assert parts.probabilities == pytest.approx(whole.probabilities, rel=0.01)
    assert parts.notes == whole.notes
    for name, column in whole.sentence_table.items():
        assert parts.sentence_table[name] == pytest.approx(column, rel=0.01)


def test_a_long_request_gets_turns_between_the_smaller_ones(predictor):
    with hold(predictor, 256, ["hold", *["bak"] * 199]) as (client, pool, held):
        for n in (1, 2):
            pool.submit(client.predict, *["gak"] * 80)
            client.wait_for(80 * n, "queue_posts")
    assert "".join(batch[0][0] for batch in held.batches) == "gggggbbbbgggggbbbbbbbb"


def test_long_requests_that_wait_keep_out_their_like_but_no_short_one(predictor):
    with hold(predictor, capacity=3) as (client, pool, _):
        pool.submit(client.predict, *["bak"] * 40)
        client.wait_for(40, "queue_posts")
        assert client.predict(*["bak"] * 30)[0] == 503
        short = pool.submit(client.predict, "gak")
        client.wait_for(41, "queue_posts")
    assert short.result()[0] == 200


def test_sentences_count_as_work(predictor):
    # 299 bytes are three short posts. They are read whole, and again in 100 sentences.
    assert Job.read(Question(posts=["a. " * 99 + "a."]), predictor.manifest).size == 3 + 3 + 99


def test_a_running_request_gets_no_turn_after_its_client_has_left(predictor):
    with serve(held := Held(predictor), 256) as client:
        connection = client.send("POST", "/predict", json.dumps({"posts": ["hold"] * 100}))
        assert held.is_holding.wait(60)
        connection.close()
        client.wait_for(1, "requests_total", status="499")
        held.go_on.set()
        assert client.predict(*["bak"] * 100)[0] == 200
    assert sum(batch.count("hold") for batch in held.batches) == 16


def test_counters_are_shown_before_their_first_use(predictor):
    with serve(predictor) as client:
        shown = client.ask("GET", "/metrics")[1]
    for name in ('requests_total{status="500"}', 'posts_total{label="SARCASM"}', '{note="cut"}'):
        assert f"{name} 0.0" in shown


def test_a_served_export_outlasts_its_files_and_no_client_holds_up_its_stop(tmp_path):
    folder = shutil.copytree(FORMATS / "export-1", tmp_path / "export")
    program = (
        "from deadpan.stages.serving import listening; listening.STOP_SECONDS = 0.5;"
        "from deadpan.stages.cli import main; main()"
    )
    started = [sys.executable, "-c", program, "serve", "--model", folder, "--port", "0"]
    with subprocess.Popen(started, env=environment(), stderr=subprocess.PIPE, text=True) as server:
        try:
            client = Client(int(server.stderr.readline().rpartition(":")[2]))
            stalled = client.send("POST", "/predict", "{", JSON | {"Content-Length": 9})
            before = client.predict("great bak", "sorry gak")
            for path in folder.iterdir():
                path.write_bytes(bytes(path.stat().st_size))
            assert client.predict("great bak", "sorry gak") == before
            assert before[0] == 200
            server.terminate()
            assert server.wait(60) == 0
            assert "were dropped" in server.stderr.read()
            stalled.close()
        finally:
            server.kill()


def test_a_detector_that_is_replaced_while_it_loads_is_not_served(tmp_path, monkeypatch):
    folder = shutil.copytree(FORMATS / "v1" / "detector", tmp_path / "detector")
    monkeypatch.setattr(
        command, "load_predictor", lambda _: shutil.copytree(DETECTOR, folder, dirs_exist_ok=True)
    )
    assert "replaced while it loaded" in refuse("serve", "--port", 0, "--model", folder)


def test_a_stopped_server_finishes_its_open_requests(predictor):
    with hold(predictor) as (client, pool, _):
        waiting = pool.submit(client.predict, "bak")
        client.wait_for(1, "queue_posts")
        client.server.should_exit = True
        with pytest.raises(ConnectionError):
            client.wait_for(-1, "queue_posts")
    assert waiting.result()[0] == 200


def test_features_are_read_as_a_files_columns_are(predictor):
    own = (OwnFeature(column="stars"), OwnFeature(column="site", categories=("1", "b")))
    manifest = predictor.manifest.model_copy(update={"own_features": own})

    def read(**features):
        return Job.read(Question(posts=[{"text": "a", "features": features}]), manifest).threads[0]

    assert read(site="b", stars="2").features == (("stars", 2), ("site", "b"))
    assert read(site=1, stars=None).features == (("stars", None), ("site", 1))
    with pytest.raises(ValueError, match='exactly these "features": stars, site'):
        read(stars=1)
    with pytest.raises(ValueError, match="held numbers in training"):
        read(stars="many", site="b")


def test_a_refusal_can_quote_a_lone_surrogate(predictor):
    held = Held(predictor)
    held.manifest = predictor.manifest.model_copy(
        update={"own_features": (OwnFeature(column="stars"),)}
    )
    with serve(held) as client:
        status, answer = client.predict({"text": "a", "features": {"stars": "\ud800"}})
    assert status == 422
    assert "held numbers in training" in answer["detail"]


def test_mistaken_flags_are_refused(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--host or --port" in refuse("serve", "--port", taken.getsockname()[1])
    assert "65535" in refuse("serve", "--port", 70_000)
    assert "1 or more" in refuse("serve", "--queue", 0)
    assert "no such folder" in refuse("serve", "--port", 0, "--model", "nowhere")
    monkeypatch.setenv("DEADPAN_TOKEN", "")
    assert "DEADPAN_TOKEN is empty" in refuse("serve", "--port", 0)


@pytest.mark.parametrize("mode", list(schemathesis.GenerationMode))
def test_generated_requests_get_the_answers_that_are_described(client, mode):
    schema = schemathesis.openapi.from_url(f"http://127.0.0.1:{client.port}/openapi.json")
    described = [checks.status_code_conformance, checks.response_schema_conformance]
    statuses = set()

    @given(schema["/predict"]["POST"].as_strategy(generation_mode=mode))
    @settings(max_examples=30)
    def ask(case):
        statuses.add(case.call_and_validate(checks=[not_a_server_error, *described]).status_code)

    ask()
    assert (200 if mode.is_positive else 422) in statuses
