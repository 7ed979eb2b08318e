import hashlib
import json
import os
import re
import socket
import sqlite3
import subprocess
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import httpx2
import openai
import pytest

from deadpan.features.corpora.assembly import read_corpus
from deadpan.features.corpora.corrections import hash_sample
from deadpan.features.corpora.parts import CorpusParams
from deadpan.features.threads import Thread
from deadpan.pipeline import Detector
from deadpan.pipeline.labelling.teacher.bookkeeping import find_answers
from deadpan.pipeline.labelling.teacher.prompting import write_instructions, write_question
from helpers import SMALL_HEADS, deadpan, environment, make_threads, succeed, write_posts
from stand_in import StandIn, complete, echo_last_digit

POSTS = [f"post {n}" for n in range(40)]
GRADES = [pytest.approx(n % 10 / 9, abs=1e-6) for n in range(40)]
KEY = "sk-not/a+real-key"
OPENAIS = {
    "OPENAI_API_KEY": "secret-key",
    "OPENAI_ADMIN_KEY": "secret-admin",
    "OPENAI_ORG_ID": "secret-org",
    "OPENAI_PROJECT_ID": "secret-project",
    "OPENAI_CUSTOM_HEADERS": "Authorization: secret-1\nX-Gate: secret-2\nUser-Agent: secret-3",
}


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    write_lines({"text": post} for post in POSTS)
    with StandIn() as server:
        yield server


def write_lines(rows):
    with open("posts.jsonl", "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def list_arguments(url, *flags, file="posts.jsonl"):
    usual = {"--url": url, "--teacher": "tiny", "-o": "out.jsonl"}
    kept = [word for pair in usual.items() if pair[0] not in flags for word in pair]
    return ["label", file, *kept, *flags]


def label(server, *flags, status=0, file="posts.jsonl"):
    found, _, messages = deadpan(*list_arguments(server.url, *flags, file=file))
    assert found == status, messages
    return messages


def read_output(column="grade"):
    with open("out.jsonl") as file:
        return [json.loads(line)[column] for line in file]


def misbehave(server, faults, times=1):
    """Answer some posts wrongly, so many times each."""

    def answer(request):
        is_faulty = request.post in faults and server.posts.count(request.post) <= times
        (faults[request.post] if is_faulty else echo_last_digit)(request)

    server.answer = answer


def test_each_post_is_graded_in_its_context_and_never_asked_about_twice(server):
    rows = [{"text": "fine 9", "context": ["It broke."]}] * 2 + [{"text": "[deleted]"}]
    write_lines(rows)
    assert f"1 post(s) would go to tiny at {server.url}" in label(server, "--dry-run")
    assert (server.posts, os.path.exists("out.jsonl")) == ([], False)
    messages = label(server)
    assert messages.index("1 post(s) will go to") < messages.index("100 tokens were read")
    assert "model-labelled, by tiny" in messages
    assert server.last.path == "/v1/chat/completions"
    system, question = (message["content"] for message in server.last.body["messages"])
    assert "unmistakably sarcastic" in system
    assert "fine" not in system
    assert question.index("It broke.") < question.index("fine 9")
    label(server)
    assert (server.posts, read_output()) == (["fine 9"], [1, 1, None])
    assert (read_output("teacher"), read_output("context")[0]) == (["tiny"] * 3, ["It broke."])


def test_other_instructions_or_another_model_are_asked_anew(server, tmp_path):
    write_lines([{"text": "post 1"}])
    (tmp_path / "mine.txt").write_text("Grade the irony.")
    label(server)
    label(server, "--teacher", "other")
    label(server, "--instructions", "mine.txt")
    assert len(server.posts) == 3
    assert server.last.body["messages"][0]["content"].startswith("Grade the irony.")


def test_training_reads_the_output_as_it_stands(server):
    name, labels = "out.jsonl", {0: "no", 9: "yes", 8: "no"}
    write_lines(
        {"text": p, "context": ["a, b"], "label": labels.get(n)} for n, p in enumerate(POSTS)
    )
    misbehave(server, {"post 1": lambda request: request.reply(complete("No."))})
    assert "agree with your labels on 2 of the 3 posts" in label(server, "-o", name)
    rows = {row.response: row for row in read_corpus(CorpusParams(name="files", train=name)).train}
    assert len(rows) == 39
    assert (rows["post 7"].grade, rows["post 7"].teacher) == (GRADES[7], "tiny")
    assert (rows["post 8"].label, rows["post 8"].context) == (False, ("a, b",))


def test_passing_faults_are_tried_again_and_nothing_else_is(server):
    released = threading.Event()
    faults = {
        "post 1": lambda request: request.reply({"error": "oops"}, 500),
        "post 2": lambda request: released.wait(30),
        "post 3": lambda request: request.reply(complete("0"), n_lost=20),
        "post 4": lambda request: request.reply('{"choices": [{"mess'),
        "post 5": lambda request: request.reply({}, 429),
    }
    misbehave(server, faults)
    label(server, "--timeout", 3)
    released.set()
    assert read_output() == GRADES
    assert Counter(server.posts) == Counter([*POSTS, *faults])


def test_a_request_to_wait_is_obeyed(server):
    misbehave(server, {"post 1": lambda request: request.reply({}, 429, [("Retry-After", "1")])})
    label(server)
    first, second = (t for t, p in zip(server.times, server.posts, strict=True) if p == "post 1")
    assert second >= first + 1
    assert read_output() == GRADES


def test_posts_without_a_grade_are_counted_and_only_failures_are_asked_again(server):
    faults = {
        "post 1": lambda request: request.reply(complete(None, refusal="I won't.")),
        "post 2": lambda request: request.reply(complete("Very.")),
        "post 3": lambda request: request.reply(complete("", "error")),
        "post 4": lambda request: request.reply({"error": "too long"}, 400),
        "post 5": lambda request: request.reply("<html>"),
    }
    misbehave(server, faults)
    messages = label(server, "--retries", 0)
    assert read_output() == [GRADES[0], *[None] * 5, *GRADES[6:]]
    for told in ("35 of 40", "were refused", "'Very.'", "3 post(s) have no"):
        assert told in messages
    label(server)
    assert sorted(server.posts[40:]) == ["post 3", "post 4", "post 5"]
    assert read_output() == [GRADES[0], None, None, *GRADES[3:]]


def think(request):
    request.reply(complete("", "length", reasoning="Let me see"))


def think_and_fail(request):
    said = "Could not finish the message because max_tokens or model output limit was reached."
    request.reply({"error": {"message": said}}, 400)


@pytest.mark.parametrize(
    "switch",
    [("reasoning_effort", "none"), ("chat_template_kwargs", {"enable_thinking": False})],
)
def test_a_model_is_asked_not_to_think_in_either_way_that_servers_know(server, switch):
    server.answer = lambda r: (echo_last_digit if switch in r.body.items() else think)(r)
    label(server)
    assert (read_output(), len(server.posts), server.last.body["max_tokens"]) == (GRADES, 40, 16)


@pytest.mark.parametrize("run_out", [think, think_and_fail])
def test_a_model_that_must_think_first_is_given_room(server, run_out):
    server.answer = lambda r: (echo_last_digit if r.body["max_tokens"] > 900 else run_out)(r)
    assert "may have 4,096 tokens" in label(server)
    assert (read_output(), len(server.posts)) == (GRADES, 41)


@pytest.mark.parametrize(
    ("answer", "told", "n_requests"),
    [
        (think, "or raise --max-tokens", 10),
        (think_and_fail, "or raise --max-tokens", 10),
        (lambda request: request.reply(complete("Very.")), "Choose another model", 5),
    ],
)
@pytest.mark.parametrize("n_posts", [2, 500])
def test_a_run_that_grades_nothing_stops_early_and_leaves_the_earlier_output(
    server, answer, told, n_requests, n_posts
):
    write_lines({"text": f"post {n}"} for n in range(n_posts))
    Path("out.jsonl").write_text("earlier")
    server.answer = answer
    messages = label(server, "--parallel", 64, status=1)
    assert len(server.posts) == n_requests * min(n_posts, 5) // 5
    assert (told if n_posts > 5 else "no post has a grade") in messages
    assert Path("out.jsonl").read_text() == "earlier"


def test_answers_that_were_cut_off_are_asked_again_once_the_server_is_put_right(server):
    server.answer = think
    label(server, status=1)
    server.answer = echo_last_digit
    label(server)
    assert read_output() == GRADES


def test_stored_answers_are_used_unless_they_were_not_whole(server):
    stored = [
        ("graded", 0.5, "4", 2),
        ("refused", None, "", 0),
        ("no_grade", None, "Very.", 3),
        ("graded", 1 / 9, "1.\nFirst I look at the tone", 16),
        ("no_grade", None, "", 0),
        ("cut", None, "Let me", 0),
    ]
    write_lines({"text": post} for post in POSTS[:6])
    find_answers().parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(find_answers(), isolation_level=None)) as database:
        database.execute(
            "CREATE TABLE answers (key BLOB PRIMARY KEY, max_tokens, outcome, grade, text, "
            "n_read, n_written) WITHOUT ROWID"
        )
        for post, (outcome, grade, text, n_written) in zip(POSTS, stored, strict=False):
            asked = [server.url, "tiny", write_instructions(), write_question(Thread("", post), 3)]
            key = hashlib.sha256(json.dumps(asked).encode()).digest()[:16]
            row = key, 16, outcome, grade, text, 100, n_written
            database.execute("INSERT INTO answers VALUES (?, ?, ?, ?, ?, ?, ?)", row)
    label(server)
    assert (read_output(), sorted(server.posts)) == ([0.5, None, None, *GRADES[3:6]], POSTS[3:6])


def test_a_failing_server_ends_the_run_and_failing_posts_never_block_the_next(server):
    faults = dict.fromkeys(POSTS[5:30], lambda request: request.reply({"error": "down"}, 500))
    misbehave(server, faults, times=9)
    flags = "--retries", 0, "--parallel", 1
    assert "20 posts in a row got no grade" in label(server, *flags, status=1)
    assert not os.path.exists("out.jsonl")
    assert "5 posts in a row got no grade" in label(server, *flags, status=1)
    label(server, *flags)
    assert read_output() == [*GRADES[:5], *[None] * 25, *GRADES[30:]]


def test_openais_variables_reach_no_other_server(server, monkeypatch):
    for name, value in (OPENAIS | {"MY_KEY": KEY}).items():
        monkeypatch.setenv(name, value)
    write_lines([{"text": "post 1"}])
    assert "with no key" in label(server)
    assert "secret" not in str(server.last.headers)
    assert "Authorization" not in server.last.headers
    label(server, "--key-variable", "MY_KEY", "--teacher", "other")
    assert "secret" not in str(server.last.headers)
    assert server.last.headers.get_all("Authorization") == [f"Bearer {KEY}"]


@pytest.fixture
def unsent(server, monkeypatch):
    """Collect the headers of requests to any address, none of which leaves the process."""
    headers, make_client = [], openai.DefaultHttpxClient

    def answer(request):
        headers.append(request.headers)
        return httpx2.Response(200, json=complete("1"))

    def make_mock(**options):
        return make_client(**options | {"trust_env": False}, transport=httpx2.MockTransport(answer))

    monkeypatch.setattr(openai, "DefaultHttpxClient", make_mock)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("the mock was missed"))
    for name, value in (OPENAIS | {"MY_KEY": KEY}).items():
        monkeypatch.setenv(name, value)
    write_lines([{"text": "post 1"}])
    return headers


def test_openais_variables_go_to_openai_and_a_named_key_overrules_them(server, unsent):
    label(server, "--url", "https://api.openai.com/v1")
    label(server, "--url", "https://eu.api.openai.com/v1", "--key-variable", "MY_KEY")
    assert [found["Authorization"] for found in unsent] == ["Bearer secret-key", f"Bearer {KEY}"]
    assert (unsent[0]["OpenAI-Project"], unsent[0]["X-Gate"]) == ("secret-project", "secret-2")


@pytest.mark.parametrize(
    "url", ["http://api.openai.com/v1", "https://api.openai.com.test/v1", "https://a.test/v1"]
)
def test_an_address_that_is_not_quite_openais_gets_no_key(server, unsent, url):
    label(server, "--url", url)
    assert "secret" not in str(unsent[0].raw)


def test_a_key_leaves_this_machine_only_encrypted(server, unsent):
    flags = "--key-variable", "MY_KEY", "--url"
    assert "unencrypted" in label(server, *flags, "http://a.test/v1", status=1)
    assert unsent == []
    label(server, *flags, "https://a.test/v1")
    assert unsent[0]["Authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("status", [401, 400])
def test_a_wrong_key_costs_one_request_and_no_key_is_printed_or_stored(
    server, monkeypatch, tmp_path, status
):
    def answer(request):
        if (given := request.headers.get("Authorization", "")) != f"Bearer {KEY}":
            request.reply([{"error": {"message": f"API key not valid: {given[:-4]}"}}], status)
        elif request.post == "post 1":
            request.reply(given.replace("/", r"\/").replace("+", r"\u002B"), 400)
        else:
            request.reply(complete(given if request.post == "post 2" else "1"))

    server.answer = answer
    assert "name that with --key-variable" in label(server, status=1)
    monkeypatch.setenv("MY_KEY", "sk-wrong-key")
    messages = label(server, "--key-variable", "MY_KEY", status=1)
    assert ("variable MY_KEY" in messages, "sk-" in messages, len(server.posts)) == (True, False, 2)
    monkeypatch.setenv("MY_KEY", KEY)
    messages = label(server, "--key-variable", "MY_KEY")
    assert ("sk-" in messages, messages.count("Bearer [key]"), len(server.posts)) == (False, 2, 42)
    assert not any(KEY.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_options_that_a_server_refuses_are_dropped(server):
    refusals = {
        "max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        "temperature": "'temperature' does not support 0 with this model.",
        "top_logprobs": "top_logprobs must be at most 5.",
        "reasoning_effort": "Budget 0 is invalid. This model only works in thinking mode.",
        "chat_template_kwargs": "Unknown parameter: 'chat_template_kwargs'.",
    }

    def answer(request):
        if refused := [refusals[name] for name in request.body if name in refusals]:
            request.reply({"error": {"message": refused[0]}}, 400)
        else:
            echo_last_digit(request)

    server.answer = answer
    assert "refuses temperature" in label(server)
    assert server.last.body.keys() == {"model", "messages", "max_completion_tokens"}
    assert (read_output(), len(server.posts)) == (GRADES, 45)


def test_a_teacher_that_tells_no_posts_apart_is_warned_of(server):
    assert "warning" not in label(server)
    server.answer = lambda request: request.reply(complete("The post's grade is 9."))
    assert "every grade lies from 1.00 to 1.00" in label(server, "--teacher", "smaller")


def test_no_redirect_is_followed(server):
    with StandIn() as other:
        server.answer = lambda r: r.reply({}, 307, [("Location", f"{other.url}/chat/completions")])
        assert "No redirect is followed" in label(server, status=1)
        assert other.posts == []


def test_a_killed_run_goes_on_where_it_was(server):
    held, released = threading.Semaphore(0), threading.Event()

    def answer(request):
        if int(request.post.split()[1]) >= 25 and not released.is_set():
            held.release()
            released.wait(120)
        echo_last_digit(request)

    server.answer = answer
    command = ["deadpan", *list_arguments(server.url, "--parallel", "3")]
    with subprocess.Popen(command, env=environment(), stderr=subprocess.DEVNULL) as process:
        is_held = all(held.acquire(timeout=120) for _ in range(3))
        process.kill()
    released.set()
    assert is_held
    assert "25 have a kept answer" in label(server)
    assert read_output() == GRADES
    # Only the three that the kill left unanswered were sent again.
    assert Counter(server.posts) == Counter(POSTS + POSTS[25:28])


def test_max_posts_draws_a_seeded_sample_that_a_higher_limit_adds_to(server):
    label(server, "--max-posts", 5)
    few = read_output("text")
    label(server, "--max-posts", 12)
    assert few == [post for post in read_output("text") if post in few] != POSTS[:5]
    assert (len(few), len(server.posts), set(read_output("drawn"))) == (5, 12, {"random"})
    label(server, "--max-posts", 5, "--seed", 1)
    assert read_output("text") != few


def test_a_row_added_to_a_file_without_ids_changes_one_post_of_the_sample_at_most(server):
    label(server, "--max-posts", 10)
    before = set(read_output("text"))
    write_lines({"text": post} for post in ["new 1", *POSTS])
    label(server, "--max-posts", 10)
    assert set(read_output("text")) - before <= {"new 1"}


def test_copies_of_a_post_are_drawn_one_by_one(server):
    write_lines({"text": post} for post in ["common 1"] * 40 + POSTS)
    label(server, "--max-posts", 20)
    assert 5 <= read_output("text").count("common 1") <= 15


@pytest.mark.parametrize("flags", [(), ("--max-posts", 4)])
def test_picked_and_browsed_posts_do_not_become_a_random_sample(server, flags):
    given = ["picked", "browsed", "random", None]
    write_lines({"text": POSTS[n], "drawn": drawn} for n, drawn in enumerate(given))
    label(server, *flags)
    assert read_output("drawn") == ["picked", "browsed", "random", "random"]


def test_a_sample_of_grades_counts_only_for_the_file_that_it_was_drawn_from(server):
    def count_labelled(posts):
        verdict = {"id": "", "label": "NOT_SARCASM", "probability": 0.2, "notes": ""}
        write_lines(verdict | {"id": post, "text": post} for post in posts)
        return json.loads(succeed("estimate", "posts.jsonl", "--labels", "out.jsonl"))["labelled"]

    label(server, "--max-posts", 20)
    assert (count_labelled(POSTS), count_labelled([*POSTS, "new 1"])) == (20, 0)


def test_only_a_draw_that_is_known_names_its_file(server):
    given = [{}, {"label": "yes"}, {"drawn": "picked"}, {"drawn": "random"}]
    given.append({"drawn": "random", "sample": "v1-earlier"})
    write_lines({"text": post} | fields for post, fields in zip(POSTS, given, strict=False))
    label(server)
    this_file = hash_sample(Thread("", post) for post in POSTS[:5])
    assert read_output("sample") == [this_file, None, None, None, "v1-earlier"]


def test_picking_reads_the_detectors_feature_columns(server, encoders):
    posts = [
        {"text": row.response, "label": row.label, "likes": n % 7, "site": "a"}
        for n, row in enumerate(make_threads(60))
    ]
    params = {
        "corpus": {"reading": {"feature_column": ["likes"]}},
        "states": {"tiny": {"encoder": encoders["roberta"]}},
        "heads": {"probe": {**SMALL_HEADS["probe"], "states": "tiny"}},
        "split": {"folds": 3},
        "evaluate": {"resamples": 50},
    }
    Detector.fit(posts, params=params).save("model")
    write_lines(posts)
    server.answer = lambda request: request.reply(complete("1"))
    flags = "--max-posts", 2, "--pick", "unsure", "--model", "model"
    label(server, *flags, "--feature-column", "site")
    likes = {post["text"]: post["likes"] for post in posts}
    assert read_output("likes") == [likes[text] for text in read_output("text")]
    assert read_output("site") == ["a", "a"]


def test_max_posts_can_pick_the_posts_that_the_detector_is_unsure_of(server, workspace):
    threads, model = make_threads(100, seed=5), workspace / "outputs/detector"
    write_posts("posts.csv", threads)
    server.answer = lambda request: request.reply(complete("1"))
    label(server, "--max-posts", 4, "--pick", "unsure", "--model", model, file="posts.csv")
    detector = Detector.load(model)
    found = detector.predict_proba([{"text": t.response, "context": t.context} for t in threads])
    odds = found / (1 - found) * (1 - detector.threshold) / detector.threshold
    unsure = {threads[n].id for n in (odds + 1 / odds).argsort()[:21]}
    assert set(read_output("id")) < unsure
    assert read_output("drawn") == ["picked"] * 4


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--url", "127.0.0.1/v1"], "plain http or https address"),
        (["--url", f"http://me:{KEY}@127.0.0.1/v1"], "put any key in the environment"),
        (["--key-variable", KEY], "is not set"),
        (["--model", "tiny"], "Name the language model with --teacher"),
        (["--pick", "unsure"], "--max-posts"),
        (["-o", "out.csv"], "Name a .jsonl file"),
        (["-o", "out.xlsx"], "Name a .jsonl file"),
        (["-o", "posts.jsonl"], "would replace the input"),
        (["-o", "posts.jsonl/out.jsonl"], "posts.jsonl"),
        (["--instructions", "absent.txt"], "absent.txt"),
    ],
)
def test_bad_flags_are_refused_before_anything_is_sent(server, flags, told):
    assert told in (messages := label(server, *flags, status=1))
    assert KEY not in messages
    assert server.posts == []


def test_a_stopped_server_and_a_damaged_file_of_answers_are_named(server):
    with StandIn() as stopped:
        pass
    assert "Start the server" in label(stopped, "--retries", 0, status=1)
    find_answers().write_text("damaged" * 99)
    assert "move it away" in label(server, status=1)


@pytest.mark.skipif("DEADPAN_TEST_URL" not in os.environ, reason="needs .ci/serve-teacher")
def test_a_real_server_grades_posts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    late = {"text": "Oh wonderful, just what I needed.", "context": ["The train is cancelled."]}
    write_lines([late, {"text": "The shop opens at nine."}, {"text": "Thanks, that fixed it."}])
    model = "--teacher", os.environ["DEADPAN_TEST_TEACHER"], "--max-tokens", 64
    model += "--timeout", 600
    status, _, messages = deadpan(*list_arguments(os.environ["DEADPAN_TEST_URL"], *model))
    assert status == 0, messages
    assert "tokens were read" in messages
    grades = [grade for grade in read_output() if grade is not None]
    assert grades, messages
    assert all(0 <= grade <= 1 for grade in grades)
    again = deadpan(*list_arguments(os.environ["DEADPAN_TEST_URL"], *model))[2]
    assert int(re.search(r"(\d) have a kept answer", again)[1]) >= len(grades)
