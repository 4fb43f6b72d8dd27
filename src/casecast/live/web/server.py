"""Listening on an address."""

import gc
import ipaddress
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from threadpoolctl import threadpool_limits

from casecast.errors import InputError
from casecast.live.monitor import Monitor
from casecast.live.web.app import make_app


def bind(host: str, port: int, token: str | None) -> socket.socket:
    """Take the address, before the slow part of starting. Only loopback may do without a token."""
    with _listening_on(host, port):
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found)  # IPv4, where the name has both
        if token is None and not ipaddress.ip_address(address[0]).is_loopback:
            raise InputError(
                f"Other machines can reach {host}, so it needs a token. Set CASECAST_TOKEN to a "
                "long random text, or leave --host out."
            )
        listener = socket.socket(family, kind, protocol)
        if os.name == "posix":  # So that a restart need not wait for old connections to expire
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    return listener


def listen(listener: socket.socket) -> None:
    """Two services that start at once can both bind an address, but only one can listen."""
    with _listening_on(*listener.getsockname()[:2]):
        listener.listen()


@contextmanager
def _listening_on(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port."
        ) from error


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def run(monitor: Monitor, listener: socket.socket, token: str | None) -> None:
    """Serve until interrupted."""
    config = uvicorn.Config(
        make_app(monitor, token),
        log_level="warning",
        access_log=False,
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=5,
    )
    # Uvicorn passes the signal on after it has stopped. Leave so that the state is tidied.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    gc.freeze()  # or each full collection would stall an event while it walks the libraries
    with threadpool_limits(1):  # On so few rows, threads only wait for each other.
        uvicorn.Server(config).run([listener])
