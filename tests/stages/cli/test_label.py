import json
import os
import subprocess
import threading
from collections import Counter

import pytest

from deadpan.features.corpora.assembly import read_corpus
from deadpan.features.corpora.options import CorpusParams
from deadpan.pipeline import Detector
from deadpan.pipeline.labelling.teacher.bookkeeping import find_answers
from helpers import SMALL_HEADS, deadpan, environment, make_threads, write_posts
from stand_in import StandIn, complete, echo_last_digit

POSTS = [f"post {n}" for n in range(40)]
GRADES = [pytest.approx(n % 10 / 9, abs=1e-6) for n in range(40)]
KEY = "sk-not-a-real-key"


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
    return ["label", file, "--url", url, "--teacher", "tiny", "-o", "out.jsonl", *flags]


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


def test_a_request_to_wait_holds_every_request_back(server):
    told = threading.Event()

    def answer(request):
        if request.post == "post 1" and not told.is_set():
            request.reply({}, 429, [("Retry-After", "1")])
            told.set()
        else:
            # So that the client has heard of the pause before it has room for the next post.
            if request.post == "post 2" and told.wait(30):
                threading.Event().wait(0.5)
            echo_last_digit(request)

    server.answer = answer
    label(server, "--parallel", 2)
    assert (
        server.times[server.posts.index("post 3")] >= server.times[server.posts.index("post 1")] + 1
    )
    assert read_output() == GRADES


def test_posts_without_a_grade_are_counted_and_only_failures_are_asked_again(server):
    faults = {
        "post 1": lambda request: request.reply(complete(None, refusal="I won't.")),
        "post 2": lambda request: request.reply(complete("Very.")),
        "post 3": lambda request: request.reply(complete("Let me", "length")),
        "post 4": lambda request: request.reply({"error": "too long"}, 400),
        "post 5": lambda request: request.reply("<html>"),
    }
    misbehave(server, faults)
    messages = label(server, "--retries", 0)
    assert read_output() == [GRADES[0], *[None] * 5, *GRADES[6:]]
    for told in ("35 of 40", "were refused", "'Very.'", "raise --max-tokens", "2 post(s) have no"):
        assert told in messages
    label(server)
    assert sorted(server.posts[40:]) == ["post 4", "post 5"]
    label(server, "--max-tokens", 99)
    assert server.posts[42:] == ["post 3"]
    assert read_output() == [GRADES[0], None, None, *GRADES[3:]]


def test_a_failing_server_ends_the_run_and_failing_posts_never_block_the_next(server):
    faults = dict.fromkeys(POSTS[5:30], lambda request: request.reply({"error": "down"}, 500))
    misbehave(server, faults, times=9)
    flags = "--retries", 0, "--parallel", 1
    assert "20 requests in a row failed" in label(server, *flags, status=1)
    assert not os.path.exists("out.jsonl")
    label(server, *flags)
    assert read_output() == [*GRADES[:5], *[None] * 25, *GRADES[30:]]


def test_a_wrong_key_costs_one_request_and_no_key_is_printed_or_stored(
    server, monkeypatch, tmp_path
):
    def answer(request):
        if (given := request.headers["Authorization"]) != f"Bearer {KEY}":
            request.reply({"error": {"message": f"Incorrect key: {given[:-4]}"}}, 401)
        else:
            request.reply(complete(given), 400 if request.post == "post 1" else 200)

    server.answer = answer
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong-key")
    messages = label(server, status=1)
    assert ("OPENAI_API_KEY" in messages, "sk-" in messages, len(server.posts)) == (True, False, 1)
    monkeypatch.setenv("MY_KEY", KEY)
    assert KEY not in label(server, "--key-variable", "MY_KEY")
    assert len(server.posts) == 41
    assert not any(KEY.encode() in f.read_bytes() for f in tmp_path.rglob("*") if f.is_file())


def test_options_that_a_server_refuses_are_dropped(server):
    refusals = {
        "max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        "temperature": "'temperature' does not support 0 with this model.",
        "top_logprobs": "top_logprobs must be at most 5.",
    }

    def answer(request):
        if refused := [refusals[name] for name in request.body if name in refusals]:
            request.reply({"error": {"message": refused[0]}}, 400)
        else:
            echo_last_digit(request)

    server.answer = answer
    assert "refuses temperature" in label(server)
    assert server.last.body.keys() == {"model", "messages", "max_completion_tokens"}
    assert (read_output(), len(server.posts)) == (GRADES, 43)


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


@pytest.mark.parametrize("flags", [(), ("--max-posts", 4)])
def test_picked_and_browsed_posts_do_not_become_a_random_sample(server, flags):
    given = ["picked", "browsed", "random", None]
    write_lines({"text": POSTS[n], "drawn": drawn} for n, drawn in enumerate(given))
    label(server, *flags)
    assert read_output("drawn") == ["picked", "browsed", "random", "random"]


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
    flags = "--max-posts", 2, "--pick", "unsure", "--model", "model"
    label(server, *flags, "--feature-column", "site")
    likes = {post["text"]: post["likes"] for post in posts}
    assert read_output("likes") == [likes[text] for text in read_output("text")]
    assert read_output("site") == ["a", "a"]


def test_max_posts_can_pick_the_posts_that_the_detector_is_unsure_of(server, workspace):
    threads, model = make_threads(100, seed=5), workspace / "outputs/detector"
    write_posts("posts.csv", threads)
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
    model = "--teacher", os.environ["DEADPAN_TEST_TEACHER"], "--timeout", 600
    status, _, messages = deadpan(*list_arguments(os.environ["DEADPAN_TEST_URL"], *model))
    assert status == 0, messages
    assert "tokens were read" in messages
    grades = [grade for grade in read_output() if grade is not None]
    assert grades, messages
    assert all(0 <= grade <= 1 for grade in grades)
    again = deadpan(*list_arguments(os.environ["DEADPAN_TEST_URL"], *model))[2]
    assert "0 post(s) will go" in again
