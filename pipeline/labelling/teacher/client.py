"""A language model behind an OpenAI-compatible server."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import openai

from ....features.errors import DeadpanError, first_line, log
from .prompting import TeacherAnswer, read_answer

_PATH = "/chat/completions"
_OPENAI = re.compile(r"https://(\w+\.)?api\.openai\.com(:443)?(/|$)", re.IGNORECASE)
_KEPT_CHARACTERS = 100
# Servers count a request's limit against a quota, whatever its answer's length.
_ROOM_FOR_A_DIGIT = 16
# What is asked for beside the post, by what a server says when it refuses that. Each server
# knows one of the last two ways to keep a model from thinking first.
_OPTIONS: dict[str, dict[str, Any]] = {
    "log.?prob": {"logprobs": True, "top_logprobs": 10},
    "temperature": {"temperature": 0},
    "chat_template": {"chat_template_kwargs": {"enable_thinking": False}},
    "reasoning|think": {"reasoning_effort": "none"},
}
_WRONG_KEY = re.compile("valid api.?key|api.?key.{0,10}valid", re.IGNORECASE)


class Teacher:
    """Asks about one post a request. Several threads may ask at once.

    The client tries a request again after a time-out, a broken connection, 429 or 5xx, and first
    waits for as long as the server asks.
    """

    def __init__(
        self,
        url: str,
        model: str,
        instructions: str,
        *,
        key_variable: str | None,
        max_tokens: int,
        timeout: float,
        n_retries: int,
    ) -> None:
        self.url, self.model, self.max_tokens = _check_url(url), model, max_tokens
        self._instructions, self._n_retries = instructions, n_retries
        self._key_variable, self._key = _read_key(key_variable, self.url)
        self._options, self._limit_name = dict(_OPTIONS), "max_tokens"
        self._first_limit = min(_ROOM_FOR_A_DIGIT, max_tokens)
        self._has_answered = self._is_stopped = False
        self._client = openai.OpenAI(
            base_url=self.url,
            # The client wants a key, but the real one is added to each request as it leaves.
            api_key="none",
            timeout=timeout,
            max_retries=n_retries,
            http_client=openai.DefaultHttpxClient(
                # Posts go where the user said: by no redirect, and to this machine by no proxy.
                follow_redirects=False,
                trust_env=not _is_loopback(self.url),
                event_hooks={"request": [self._refuse_if_stopped, self._set_headers]},
            ),
        )

    def describe(self) -> str:
        """Say where the posts go, and with which key."""
        key = f"the key in {self._key_variable}" if self._key else "no key"
        return f"{self.model} at {self.url}{_PATH}, with {key}"

    def name_question(self, question: str) -> bytes:
        """Hash all that decides an answer."""
        content = json.dumps([self.url, self.model, self._instructions, question])
        return hashlib.sha256(content.encode()).digest()[:16]

    def ask(self, question: str) -> TeacherAnswer:
        """Ask about one post, again with more room if need be. Raise if no post would fare better.

        Until one has been answered, ask about one post at a time: that settles the options.
        """
        first = self._ask_within(question, limit := self._first_limit)
        answer = first
        if first.outcome == "cut" and limit < self.max_tokens:
            answer = self._ask_within(question, self.max_tokens)
            n_read, n_written = first.n_read + answer.n_read, first.n_written + answer.n_written
            answer = replace(answer, n_read=n_read, n_written=n_written)
            if answer.outcome == "graded" and self._first_limit == limit:
                self._first_limit = self.max_tokens
                log.info(
                    f"The model needs more room, so answers may have {self.max_tokens:,} tokens."
                )
        if answer.outcome == "cut":
            reason = (
                f"the answer was cut off at {self.max_tokens:,} tokens. Turn the model's thinking "
                "off on the server, choose a model that doesn't think first, or raise --max-tokens"
            )
            return replace(answer, outcome="failed", text=reason)
        return answer

    def stop(self) -> None:
        """Send no further request, not even one that waits to be tried again."""
        self._is_stopped = True

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def _ask_within(self, question: str, limit: int) -> TeacherAnswer:
        body = ""
        # The client takes a malformed or broken-off reply for a success, so that is tried again.
        for _ in range(1 + bool(self._n_retries)):
            if not isinstance(body := self._post(question, limit), str):
                return body
            if answer := read_answer(body):
                self._has_answered = True
                return replace(answer, text=self._hide_key(answer.text)[:_KEPT_CHARACTERS])
        return _fail(f"the reply holds no whole answer: {self._hide_key(body)[:300]!r}")

    def _post(self, question: str, limit: int) -> str | TeacherAnswer:
        messages = [
            {"role": "system", "content": self._instructions},
            {"role": "user", "content": question},
        ]
        body = {"model": self.model, "messages": messages, self._limit_name: limit}
        for option in self._options.values():
            body |= option
        try:
            return self._client.post(_PATH, body=body, cast_to=str)
        except openai.APIStatusError as error:
            may_be_option = not self._has_answered and error.status_code in (400, 403, 422)
            if may_be_option and self._yield_to(error.response.text):
                return self._post(question, limit)
            return self._read_status(error)
        except openai.APITimeoutError:
            return _fail("the server took too long. Raise --timeout, or lower --parallel")
        except openai.APIConnectionError as error:
            reason = self._hide_key(first_line(error.__cause__ or error))
            # By name, since the client's versions bring different HTTP libraries.
            if type(error.__cause__).__name__ == "ConnectError" and not self._has_answered:
                raise DeadpanError(
                    f"{self.url} can't be reached: {reason}.\nStart the server, or correct --url."
                ) from None
            return _fail(f"the connection broke: {reason}")

    def _yield_to(self, message: str) -> bool:
        """Go on without an option that the server refused by name. Say whether there was one."""
        if "max_completion_tokens" in message and self._limit_name == "max_tokens":
            self._limit_name = "max_completion_tokens"
            return True
        for pattern in self._options:
            if re.search(pattern, message, re.IGNORECASE):
                name, *_ = self._options.pop(pattern)
                log.info(f"The server refuses {name}, so requests go without it.")
                return True
        return False

    def _read_status(self, error: openai.APIStatusError) -> TeacherAnswer:
        status, said = error.status_code, " ".join(self._hide_key(error.response.text).split())
        problem = f"the server answered {status}: {said[:300]}"
        if error.code == "content_filter":
            return TeacherAnswer("refused", None, said[:_KEPT_CHARACTERS])
        if "output limit was reached" in said:
            return TeacherAnswer("cut", None, "")
        if status == 401 or (not self._has_answered and (status == 403 or _WRONG_KEY.search(said))):
            # What a server says here often quotes a part of the key.
            problem = f"the server answered {status}"
            fix = (
                f"Put a key that it accepts in the environment variable {self._key_variable}."
                if self._key_variable
                else "Put its key in an environment variable, and name that with --key-variable."
            )
        elif status in (404, 405) or 300 <= status < 400:
            fix = "Check --teacher, and --url, which usually ends in /v1. No redirect is followed."
        elif status == 402 or error.code == "insufficient_quota":
            fix = "Add credit to the account, and run the same command again."
        else:
            return _fail(problem)
        raise DeadpanError(f"{self.url}: {problem}.\n{fix}")

    def _set_headers(self, request: Any) -> None:
        """The client makes headers of OpenAI's variables, so no other server gets any of its."""
        if not _OPENAI.match(self.url):
            request.headers.clear()
            request.headers["Host"] = request.url.netloc.decode()
            request.headers["User-Agent"] = "deadpan"
            request.headers["Content-Type"] = "application/json"
            request.headers["Content-Length"] = str(len(request.content))
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"

    def _refuse_if_stopped(self, _: Any) -> None:
        if self._is_stopped:
            raise openai.OpenAIError("stopped")

    def _hide_key(self, text: str) -> str:
        """A server may echo any of the key's characters escaped, as in JSON or in a URL."""
        spellings = (rf"(?:\\*{re.escape(c)}|(?:\\+u00|%)(?i:{ord(c):02x}))" for c in self._key)
        return re.sub("".join(spellings), "[key]", text) if self._key else text


def _fail(reason: str) -> TeacherAnswer:
    return TeacherAnswer("failed", None, reason)


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _check_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    # The address is not quoted, in case it holds a key.
    if not is_address or re.search(r"[@?#\s]", url):
        raise DeadpanError(
            "--url must be a plain http or https address, with no key or query in it.\n"
            "Give one such as http://localhost:8080/v1, and put any key in the environment."
        )
    return url.rstrip("/").removesuffix(_PATH)


def _read_key(variable: str | None, url: str) -> tuple[str | None, str]:
    """Give the variable whose key may go to this address, and that key."""
    if not variable and not _OPENAI.match(url):
        return None, ""
    if not (key := os.environ.get(variable or "OPENAI_API_KEY", "").strip()):
        # What the flag says is not quoted, in case it is the key itself.
        name = "the variable that --key-variable names" if variable else "OPENAI_API_KEY"
        raise DeadpanError(f"{name} is not set, or is empty. Put the server's key in it.")
    variable = variable or "OPENAI_API_KEY"
    if not (key.isascii() and key.isprintable()):
        raise DeadpanError(f"{variable} holds a character that no key has. Set it again.")
    if urlsplit(url).scheme == "http" and not _is_loopback(url):
        raise DeadpanError(
            f"the key in {variable} would go to {url} unencrypted.\n"
            "Give an https address, or reach the server through a tunnel to localhost."
        )
    return variable, key
