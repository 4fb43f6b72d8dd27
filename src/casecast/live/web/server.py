"""Listening on an address."""

import gc
import ipaddress
import signal
import socket
import sys

import uvicorn
from threadpoolctl import threadpool_limits

from casecast.errors import InputError
from casecast.live.monitor import Monitor
from casecast.live.web.app import make_app


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """Take the address, before the slow part of starting. Only loopback may do without a token."""
    try:
        family, *_, address = min(socket.getaddrinfo(host, port))  # IPv4, where the name has both
        if token is None and not ipaddress.ip_address(address[0]).is_loopback:
            raise InputError(
                f"Other machines can reach {host}, so it needs a token. Set CASECAST_TOKEN to a "
                "long random text, or leave --host out."
            )
        both = address[0] == "::" and socket.has_dualstack_ipv6()
        listener = socket.create_server(address, family=family, dualstack_ipv6=both)
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port."
        ) from error
    # Connections inherit it. Without it, an answer's body waits for its header's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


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
