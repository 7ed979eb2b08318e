import json
from math import log

import pytest

from deadpan.pipeline.labelling.teacher.prompting import read_answer
from stand_in import complete


def read(*arguments, **message):
    return read_answer(json.dumps(complete(*arguments, **message)))


def token(text, chances=()):
    chances = dict(chances) or {text: 1}
    others = [{"token": other, "logprob": log(chance)} for other, chance in chances.items()]
    return {"token": text, "logprob": log(chances[text]), "top_logprobs": others}


@pytest.mark.parametrize(
    "text",
    ["6", " 6.\n", "**6**", "Grade: 6", "The grade is 6.", "6/9", "6\r\nIt mocks 2 people.",
     "<think>3, or 4?</think>\n6", "```\n6\n```"],
)  # fmt: skip
def test_a_digit_is_read_however_it_is_dressed(text):
    assert read(text).grade == pytest.approx(6 / 9)


@pytest.mark.parametrize(
    "text",
    ["10", "6.5", "-6", "6/10", "6 or 7", "0-9", "3 reasons why", "I can't say 5", "٣",
     "1.\nFirst I look at the tone.\n2.\nThen I answer 8."],
)  # fmt: skip
def test_anything_else_is_no_grade(text):
    assert (read(text).outcome, read(text).grade) == ("no_grade", None)


def test_refusals_and_cut_answers_are_told_apart():
    assert read(None, refusal="I won't.").outcome == "refused"
    assert read("5", "content_filter").outcome == "refused"
    assert read("<think>Perhaps\n5", "length").outcome == "cut"
    assert read("1.\nFirst I look at the tone", "length").outcome == "cut"
    assert read("7\nOr rather", "length").outcome == "cut"
    blocked = {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}
    assert read_answer(json.dumps(blocked)).outcome == "refused"


@pytest.mark.parametrize(
    ("text", "ending"),
    [("", "stop"), (None, "stop"), ("", "error"), ("7", "error"), ("7", "abort")],
)
def test_a_reply_that_is_empty_or_broke_off_is_no_answer(text, ending):
    assert read(text, ending) is None


def test_content_in_parts_is_read_without_its_thoughts():
    parts = [{"type": "thinking", "text": "3?"}, {"type": "text", "text": "1."}]
    assert read(parts).grade == pytest.approx(1 / 9)


@pytest.mark.parametrize("body", ["", "<html>", "[]", '{"choices": []}', '{"choices": [{}]}'])
def test_a_reply_that_is_no_completion_is_no_answer(body):
    assert read_answer(body) is None


def test_the_expected_grade_weighs_the_digits_at_the_answers_own_place():
    digits = token("8", {"8": 0.4, " 8": 0.1, "2": 0.25, "I": 0.2, "10": 0.05})
    reasoning = [token("8", {"8": 0.5, "0": 0.5}), token("</think>"), token("Grade: ")]
    expected = (8 * 0.5 + 2 * 0.25) / 0.75 / 9
    assert read("8", logprobs={"content": [digits]}).grade == pytest.approx(expected)
    found = read("Grade: 8", logprobs={"content": [*reasoning, digits, token("")]})
    assert found.grade == pytest.approx(expected)


@pytest.mark.parametrize(
    "logprobs",
    [
        {},
        {"content": None},
        {"content": [{"token": "8", "logprob": None}]},
        {"content": [token("x")]},
    ],
)
def test_without_usable_log_probabilities_the_digit_stands(logprobs):
    assert read("8", logprobs=logprobs).grade == pytest.approx(8 / 9)
