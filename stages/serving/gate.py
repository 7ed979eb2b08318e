"""What is refused before a body is parsed: a wrong token, a full queue, a large or slow body."""

import asyncio
import hmac
import json
import time
from collections.abc import Mapping
from typing import Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from .batcher import Batcher
from .monitoring import Metrics
from .schema import MAX_BODY_BYTES

BODY_SECONDS = 30


def answer(content: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """Write JSON in ASCII, which can also hold a post's lone surrogates."""
    return Response(json.dumps(content, allow_nan=False), status, headers, "application/json")


def answer_refusal(refusal: HTTPException) -> Response:
    """Every refusal has this one shape."""
    return answer({"detail": refusal.detail}, refusal.status_code, refusal.headers)


def refuse_load() -> HTTPException:
    """Describe a full queue."""
    return HTTPException(503, "the queue is full. Try again in a moment.", {"Retry-After": "1"})


def _refuse_size() -> HTTPException:
    return HTTPException(
        413, f"the body is over the limit of {MAX_BODY_BYTES:,} bytes. Send fewer posts at a time."
    )


class Gate:
    """Middleware that lets requests in, and counts those to /predict."""

    def __init__(self, app: ASGIApp, token: str | None, batcher: Batcher, metrics: Metrics) -> None:
        self._app, self._token, self._batcher, self._metrics = app, token, batcher, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_predict = (scope["method"], scope["path"]) == ("POST", "/predict")
        began, headers = time.perf_counter(), Headers(scope=scope)

        async def count(message: Message) -> None:
            if is_predict and message["type"] == "http.response.start":
                self._metrics.count_request(message["status"], time.perf_counter() - began)
            await send(message)

        try:
            if scope["path"] != "/health":
                self._check_token(headers)
            if is_predict:
                self._check_predict(headers)
        except HTTPException as refusal:
            await answer_refusal(refusal)(scope, receive, count)
        else:
            await self._app(scope, _limit_body(receive), count)

    def _check_token(self, headers: Headers) -> None:
        if self._token is None:
            return
        scheme, _, given = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(given.strip().encode("latin-1"), self._token.encode())
        if not (is_right and scheme.lower() == "bearer"):
            detail = "the token is missing or wrong. Send the header Authorization: Bearer TOKEN."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})

    def _check_predict(self, headers: Headers) -> None:
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            raise _refuse_size()
        # Web pages can send other types to any address without the browser asking first.
        if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(415, "send JSON, with the header Content-Type: application/json.")
        if self._batcher.is_full():
            raise refuse_load()


def _limit_body(receive: Receive) -> Receive:
    """A body that comes in chunks declares no length, and one that stalls would keep its memory."""
    deadline: float | None = asyncio.get_running_loop().time() + BODY_SECONDS
    n_bytes = 0

    async def receive_within_limits() -> Message:
        nonlocal deadline, n_bytes
        try:
            async with asyncio.timeout_at(deadline):
                message = await receive()
        except TimeoutError:
            detail = f"the body did not arrive within {BODY_SECONDS} seconds. Send it again."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        n_bytes += len(message.get("body", b""))
        if n_bytes > MAX_BODY_BYTES:
            raise _refuse_size()
        if not message.get("more_body"):
            deadline = None
        return message

    return receive_within_limits
