"""The server's routes."""

import asyncio
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from ...features.errors import DeadpanError, log
from ...pipeline.prediction.predictor import Pace, Predictor
from ...pipeline.version import __version__
from .batcher import Batcher, PredictionError
from .gate import Gate, answer, answer_refusal, refuse_load
from .jobs import Job, Rows, make_warm_up, predict_jobs
from .monitoring import Metrics
from .schema import Answer, Identity, Post, Question, Refusal

_REFUSALS = {
    400: "The body can't be read.",
    408: "The body came too slowly.",
    413: "The request is over a limit.",
    415: "The body is not marked as JSON.",
    422: "The body is broken JSON, or does not fit the schema.",
    500: "The detector failed on this request.",
    503: "The queue is full.",
}
_N_FAULTS_SHOWN = 5


@contextmanager
def open_app(
    predictor: Predictor, content_hash: str, capacity: int, token: str | None
) -> Iterator[FastAPI]:
    """Warm the detector up, and yield the application that serves it."""

    def predict(jobs: Sequence[Job], pace: Pace) -> list[Rows]:
        answers = predict_jobs(predictor.with_pace(pace), jobs)
        metrics.count_batch([row for rows in answers for row in rows])
        return answers

    predict_jobs(predictor, [make_warm_up(predictor.manifest)])
    batcher, stamp = Batcher(predict, capacity), {"detector": content_hash, "version": __version__}
    metrics = Metrics(
        stamp, batcher.count_waiting, [200, 401, 499, *_REFUSALS], predictor.manifest.task.classes
    )
    app = FastAPI(
        title="deadpan",
        version=__version__,
        # These pages load scripts from other hosts, and telemetry would record refused posts.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={
            HTTPException: _answer_refused,
            RequestValidationError: _answer_invalid,
        },
    )
    app.add_middleware(Gate, token, batcher, metrics)
    _add_routes(app, predictor, stamp, batcher, metrics, has_token=token is not None)
    with batcher:
        yield app


def _add_routes(
    app: FastAPI,
    predictor: Predictor,
    stamp: dict[str, str],
    batcher: Batcher,
    metrics: Metrics,
    *,
    has_token: bool,
) -> None:
    manifest = predictor.manifest
    # The gate checks the token. This only describes it.
    guarded = [Depends(HTTPBearer(auto_error=False))] * has_token
    locked = {401: "The token is missing or wrong."} if has_token else {}

    @app.post(
        "/predict",
        response_model=Answer,
        dependencies=guarded,
        responses=_describe(_REFUSALS | locked),
    )
    async def predict(question: Question, request: Request) -> Response:
        """Judge posts."""
        if excess := question.find_excess():
            raise HTTPException(413, excess)
        try:
            job = Job.read(question, manifest)
        except DeadpanError as error:
            raise HTTPException(422, error.cause) from None
        return answer({"results": await _wait_for_rows(batcher, job, request), **stamp})

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Say that the server is ready. It takes no connection until it is."""
        return {"status": "ready"}

    @app.get(
        "/detector", response_model=Identity, dependencies=guarded, responses=_describe(locked)
    )
    async def detector() -> dict[str, Any]:
        """Say what judges the posts."""
        return stamp | {
            "threshold": manifest.threshold,
            "task": manifest.task_name,
            "labels": manifest.task.classes,
            "languages": manifest.languages,
            "features": manifest.feature_columns or (),
        }

    @app.get("/metrics", response_class=PlainTextResponse, dependencies=guarded)
    async def read_metrics() -> Response:
        """Give the metrics in Prometheus's format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)


async def _wait_for_rows(batcher: Batcher, job: Job, request: Request) -> Rows:
    # The gate did not know the job's size.
    if batcher.is_full(job.size):
        raise refuse_load()
    predicted = asyncio.wrap_future(batcher.submit(job))
    # After the body, the only thing to receive is that the client has left.
    left = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([predicted, left], return_when=asyncio.FIRST_COMPLETED)
        if not predicted.done():
            raise HTTPException(499, "the client left.")
        return predicted.result()
    except PredictionError as failure:
        frames = "".join(traceback.format_tb(failure.cause.__traceback__))
        log.error(f"a request failed with {failure}, whose message may quote a post:\n{frames}")
        reason = failure.cause if isinstance(failure.cause, DeadpanError) else failure
        raise HTTPException(500, f"the detector failed on this request: {reason}") from None
    finally:
        predicted.cancel()
        left.cancel()


async def _answer_refused(_: Request, refusal: HTTPException) -> Response:
    """FastAPI's own answer fails where a refusal quotes a lone surrogate."""
    return answer_refusal(refusal)


async def _answer_invalid(_: Request, error: RequestValidationError) -> Response:
    """Name the faults' places. FastAPI's own answer would repeat the input, however large."""
    faults = error.errors()[:_N_FAULTS_SHOWN]
    status = 413 if any(fault["type"] == "too_long" for fault in faults) else 422
    lines = [f"{'.'.join(map(str, fault['loc'])):.200}: {fault['msg']}." for fault in faults]
    if faults[0]["type"] == "json_invalid":
        lines = [f"the body is not valid JSON: see character {faults[0]['loc'][1] + 1}."]
    if any(fault["type"] == "extra_forbidden" for fault in faults):
        outer, inner = (", ".join(schema.model_fields) for schema in (Question, Post))
        lines.append(f"A request takes the keys {outer}. A post takes {inner}.")
    return answer_refusal(HTTPException(status, " ".join(lines)))


def _describe(refusals: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"description": text, "model": Refusal} for status, text in refusals.items()}
