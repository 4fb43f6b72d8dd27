"""The application: routes, pages, errors, and the task that lets time pass."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse

from casecast.errors import InputError
from casecast.live.monitor import Monitor, UnknownCase
from casecast.live.repeats import IdInUse
from casecast.live.store import StorageError
from casecast.live.web.guard import Guard, refuse
from casecast.live.web.metrics import Stopwatch, registry_of
from casecast.live.web.pages import page
from casecast.live.web.routes import add_routes

logger = logging.getLogger("casecast")

IDLE_SECONDS = 0.5
REST_PER_WORK = 4  # Ticks take at most a fifth of the time.
STATUS = {InputError: 422, UnknownCase: 404, IdInUse: 409, StorageError: 507, ClientDisconnect: 400}


def make_app(monitor: Monitor, token: str | None = None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        ticking = asyncio.create_task(_keep_ticking(monitor))
        yield
        ticking.cancel()

    app = FastAPI(
        title="casecast",
        summary="Scores events as they happen, and keeps the open cases ranked.",
        version=version("casecast"),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from the network.
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    add_routes(app.router, monitor)
    registry = registry_of(monitor)

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Counts and response times, for Prometheus."""
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def dashboard() -> Response:
        return page("dashboard.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return page("docs.html", api=app.openapi())

    for kind in (*STATUS, RequestValidationError):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(Guard, token=token)
    app.add_middleware(Stopwatch, registry=registry)
    return app


async def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        faults = (f'"{fault["loc"][-1]}": {fault["msg"]}.' for fault in error.errors())
        return refuse(422, " ".join(faults))
    if isinstance(error, StorageError):
        logger.error("%s", error)
        return refuse(507, f"{error} Nothing of this request was stored; send it again later.")
    return refuse(next(STATUS[kind] for kind in type(error).mro() if kind in STATUS), str(error))


async def _keep_ticking(monitor: Monitor) -> None:
    while True:
        began = time.perf_counter()
        try:
            is_busy = monitor.tick()
            rest = (time.perf_counter() - began) * REST_PER_WORK if is_busy else IDLE_SECONDS
        except Exception as error:  # If this task ended, alarms would stop without a word.
            logger.error("Waiting cases cannot be scored just now: %s", error)
            rest = 20 * IDLE_SECONDS
        await asyncio.sleep(rest)
