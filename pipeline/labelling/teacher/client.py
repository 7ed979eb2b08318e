"""A language model behind an OpenAI-compatible server."""

import hashlib
import json
import os
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

import openai

from ....features.errors import DeadpanError, first_line, log
from .prompting import TeacherAnswer, read_answer

_PATH = "/chat/completions"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LONGEST_PAUSE, _KEPT_CHARACTERS = 120, 100


@dataclass(frozen=True)
class Failure:
    """A request that brought no answer, and so may be sent again by a later run."""

    reason: str


class Teacher:
    """Asks about one post a request. Several threads may ask at once.

    The client tries a request again after a time-out, a broken connection, 429 or 5xx.
    """

    def __init__(
        self,
        url: str,
        model: str,
        instructions: str,
        *,
        key_variable: str,
        max_tokens: int,
        timeout: float,
        n_retries: int,
    ) -> None:
        self.url, self.model, self.max_tokens = _check_url(url), model, max_tokens
        self._instructions, self._n_retries = instructions, n_retries
        self._key_variable, self._key = key_variable, _read_key(key_variable)
        self._options: dict[str, Any] = {"max_tokens": max_tokens, "temperature": 0}
        self._options |= {"logprobs": True, "top_logprobs": 10}
        self._has_answered, self._resume_at = False, 0.0
        self._lock, self._stopped = threading.Lock(), threading.Event()
        self._client = openai.OpenAI(
            base_url=self.url,
            # The client wants a key even for a server that takes none.
            api_key=self._key or "none",
            timeout=timeout,
            max_retries=n_retries,
            http_client=openai.DefaultHttpxClient(
                # Posts go where the user said: by no redirect, and to this machine by no proxy.
                follow_redirects=False,
                trust_env=urlsplit(self.url).hostname not in _LOOPBACK,
                event_hooks={"request": [self._wait], "response": [self._note_pause]},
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

    def ask(self, question: str) -> TeacherAnswer | Failure:
        """Ask about one post. Raise if no other post would fare better."""
        body = ""
        # The client takes a malformed reply for a success, so that is tried once more here.
        for _ in range(1 + bool(self._n_retries)):
            if not isinstance(body := self._post(question), str):
                return body
            if answer := read_answer(body):
                self._has_answered = True
                return replace(answer, text=self._hide_key(answer.text)[:_KEPT_CHARACTERS])
        return Failure(f"the reply is no chat completion: {self._hide_key(body)[:80]!r}")

    def stop(self) -> None:
        """Send no further request, not even one that waits to be tried again."""
        self._stopped.set()

    def close(self) -> None:
        """Close the connections."""
        self._client.close()

    def _post(self, question: str) -> str | TeacherAnswer | Failure:
        options, is_settled = dict(self._options), self._has_answered
        messages = [
            {"role": "system", "content": self._instructions},
            {"role": "user", "content": question},
        ]
        body = {"model": self.model, "messages": messages, **options}
        try:
            return self._client.post(_PATH, body=body, cast_to=str)
        except openai.APIStatusError as error:
            if not is_settled and error.status_code < 429 and self._yield_to(error, options):
                return self._post(question)
            return self._read_status(error)
        except openai.APITimeoutError:
            return Failure("the server took too long. Raise --timeout, or lower --parallel")
        except openai.APIConnectionError as error:
            reason = self._hide_key(first_line(error.__cause__ or error))
            # By name, since the client's versions bring different HTTP libraries.
            if type(error.__cause__).__name__ == "ConnectError" and not is_settled:
                raise DeadpanError(
                    f"{self.url} can't be reached: {reason}.\nStart the server, or correct --url."
                ) from None
            return Failure(f"the connection broke: {reason}")

    def _yield_to(self, error: openai.APIStatusError, sent: dict[str, Any]) -> bool:
        """Go on without an option that the server refused by name. Say whether there was one."""
        message, added = error.response.text, {}
        if "max_completion_tokens" in message and "max_tokens" in sent:
            dropped, added = ["max_tokens"], {"max_completion_tokens": self.max_tokens}
        elif re.search("log.?prob", message, re.IGNORECASE) and "logprobs" in sent:
            dropped = ["logprobs", "top_logprobs"]
        elif "temperature" in message and "temperature" in sent:
            dropped = ["temperature"]
        else:
            return False
        with self._lock:
            if dropped[0] in self._options:
                instead = f"have {next(iter(added))} instead" if added else "go without it"
                log.info(f"The server refuses {dropped[0]}, so requests {instead}.")
                self._options = {n: v for n, v in self._options.items() if n not in dropped} | added
        return True

    def _read_status(self, error: openai.APIStatusError) -> TeacherAnswer | Failure:
        status, said = error.status_code, self._hide_key(" ".join(error.response.text.split()))
        problem = f"the server answered {status}: {said[:300]}"
        if error.code == "content_filter":
            return TeacherAnswer("refused", None, said[:_KEPT_CHARACTERS])
        if status == 401 or (status == 403 and not self._has_answered):
            # What a server says here often quotes a part of the key.
            problem = f"the server answered {status}"
            fix = f"Put a key that it accepts in the environment variable {self._key_variable}."
        elif status in (404, 405) or 300 <= status < 400:
            fix = "Check --teacher, and --url, which usually ends in /v1. No redirect is followed."
        elif status == 402 or error.code == "insufficient_quota":
            fix = "Add credit to the account, and run the same command again."
        else:
            return Failure(problem)
        raise DeadpanError(f"{self.url}: {problem}.\n{fix}")

    def _note_pause(self, response: Any) -> None:
        """When one request is told to wait, hold the others back as well."""
        if response.status_code in (429, 503):
            with suppress(ValueError):
                seconds = min(float(response.headers.get("retry-after", 0)), _LONGEST_PAUSE)
                self._resume_at = max(self._resume_at, time.monotonic() + seconds)

    def _wait(self, _: Any) -> None:
        if self._stopped.wait(max(self._resume_at - time.monotonic(), 0)):
            raise openai.OpenAIError("stopped")

    def _hide_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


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


def _read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise DeadpanError(f"{variable} holds a character that no key has. Set it again.")
    return key
