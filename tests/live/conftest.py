import threading
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
import uvicorn

import casecast
from casecast.live.web.app import make_app
from casecast.live.web.server import listen, url_of
from tests.live.processes import client_for
from tests.live.streams import stream_of


@pytest.fixture(scope="session")
def watchful(model):
    """The default model, with a threshold that some cases reach and others do not."""
    return replace(model, predictor=replace(model.predictor, threshold=0.6))


@pytest.fixture(scope="session")
def model_file(watchful, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "claims.casecast"
    watchful.save(path)
    return path


@pytest.fixture(scope="session")
def log(model, claims):
    """The latest cases, open and finished."""
    whole = model.read(claims)
    return whole.cases(np.arange(whole.case_count) >= whole.case_count - 70)


@pytest.fixture(scope="session")
def events(log):
    return stream_of(log)


@pytest.fixture
def monitor(watchful):
    with casecast.Monitor(watchful, clock="events") as monitor:
        yield monitor


@pytest.fixture
def serve():
    """Serves a monitor from a thread, and returns a client of it."""

    def start(monitor, token=None):
        listener = stack.enter_context(listen("127.0.0.1", 0, token))
        client = client_for(url_of(listener))
        config = uvicorn.Config(make_app(monitor, token), log_config=None, ws="none")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return stack.enter_context(client)

    with ExitStack() as stack:
        yield start


@pytest.fixture
def client(monitor, serve):
    return serve(monitor)
