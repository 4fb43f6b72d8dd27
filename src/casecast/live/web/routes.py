"""The routes. Those that may read a long case, or wait for one, run in threads."""

from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request, Response
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json
from starlette.concurrency import run_in_threadpool
from starlette.convertors import PathConvertor, register_url_convertor

from casecast.live.monitor import Monitor
from casecast.live.store import StorageError
from casecast.live.web import schemas
from casecast.live.web.schemas import LARGEST_BATCH, LARGEST_BODY, LARGEST_PAGE, documented
from casecast.log.read_options import ReadOptions

JSON = "application/json"

Limit = Annotated[int, Query(ge=0, le=LARGEST_PAGE)]
Place = Annotated[int, Query(ge=0, le=2**53)]


class AnyText(PathConvertor):
    regex = "(?s:.*)"  # An id may hold slashes and line breaks.


register_url_convertor("any_text", AnyText())


def add_routes(router: APIRouter, monitor: Monitor) -> None:
    model = monitor.model

    @router.post(
        "/events",
        responses=documented(list[schemas.Answer], 400, 409, 413, 415, 422, 507),
        openapi_extra=schemas.events_body(model.read_options),
    )
    async def post_events(request: Request) -> Response:
        """Store events, all or none, and answer each as of its own time.

        They are on disk before the answer is sent. A late event is put in its place.
        """
        _require_json(request.headers.get("content-type", ""))
        return _json(await run_in_threadpool(monitor.observe, await _events_in(request)))

    @router.get("/cases", responses=documented(schemas.CasePage, 422))
    async def list_cases(
        limit: Limit = 1000,
        offset: Place = 0,
        search: Annotated[str, Query(max_length=1000, description="Part of a case id")] = "",
        at_risk: Annotated[bool, Query(description="Only those at or above the threshold")] = False,
    ) -> Response:
        """The open cases as of now, the running ones first by falling probability."""
        return _json(monitor.cases(limit, offset, search, at_risk))

    @router.get("/cases/{id:any_text}", responses=documented(schemas.Case, 404, 422))
    def get_case(id: str) -> Response:
        """One case, open or not: its answer, its reasons, and the answer at each event."""
        return _json(monitor.case(id))

    @router.post(
        "/cases/{id:any_text}/close", responses=documented(schemas.Answer, 404, 415, 422, 507)
    )
    def close_case(id: str, request: Request) -> Response:
        """Declare a case finished. A later event reopens it."""
        _require_json(request.headers.get("content-type", JSON))
        return _json(monitor.close(id))

    @router.get("/alarms", responses=documented(schemas.AlarmPage, 422))
    async def list_alarms(cursor: Place = 0, limit: Limit = 1000) -> Response:
        """The alarms after a cursor, the oldest first. A case has at most one for each rule."""
        return _json(monitor.alarms(cursor, limit))

    @router.get("/model", responses=documented(schemas.About))
    async def describe_model() -> Response:
        """What is predicted, and how events are read."""
        return _json(
            {
                "outcome": model.outcome,
                "predicts_outcome": model.predictor.outcome is not None,
                "targets": model.predictor.titles(monitor.within),
                "threshold": model.predictor.threshold,
                "clock": monitor.clock,
                "reading": TypeAdapter(ReadOptions).dump_python(model.read_options),
            }
        )

    @router.get("/health", responses=documented(schemas.Health, 503))
    async def health() -> Response:
        """Whether the service is up and can write its state. It needs no token."""
        try:
            monitor.check_state()
        except StorageError as error:
            raise HTTPException(503, str(error)) from error
        return _json({"status": "ok", "clock": monitor.clock})


def _json(content: object) -> Response:
    return Response(to_json(content, inf_nan_mode="null"), media_type=JSON)


def _require_json(content_type: str) -> None:
    # A form on another site can send only other types.
    if content_type.partition(";")[0].strip().lower() != JSON:
        raise HTTPException(415, f"Send the header Content-Type: {JSON}.")


async def _events_in(request: Request) -> Any:
    too_large = f"The body is over {LARGEST_BODY // 2**20} MiB. Send smaller batches."
    if int(request.headers.get("content-length", 0)) > LARGEST_BODY:
        raise HTTPException(413, too_large)
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise HTTPException(413, too_large)
    try:
        events = from_json(body.removeprefix(b"\xef\xbb\xbf"))  # as PowerShell writes files
    except ValueError as error:
        raise HTTPException(400, f"The body is not JSON in UTF-8: {error}.") from error
    if isinstance(events, list) and len(events) > LARGEST_BATCH:
        raise HTTPException(413, f"A batch has at most {LARGEST_BATCH:,} events. Send fewer.")
    return events
