"""What a request must be before it reaches a route."""

import base64
import hmac
import ipaddress
import re
from contextlib import suppress
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

OPEN_TO_ALL = "/health"
PAGES = ("/", "/docs")


class Guard:
    """Keeps out other sites' pages in the user's browser, and whoever lacks the token, if any."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # A page can make its own name resolve to this machine, but then has no token.
        if self.token is None and not _names_loopback(host):
            return refuse(403, "Without a token, the Host must be localhost or 127.0.0.1.")
        follows_link = scope["path"] in PAGES and headers.get("sec-fetch-mode") == "navigate"
        from_elsewhere = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        if origin not in (None, f"http://{host}", f"https://{host}") or (
            from_elsewhere and not follows_link
        ):
            return refuse(403, "Pages of other sites may not use this service.")
        if self.token is not None and scope["path"] != OPEN_TO_ALL:
            given = _token_in(headers.get("authorization", ""))
            if not hmac.compare_digest(given, self.token.encode()):
                return refuse(
                    401,
                    "Send the token as `Authorization: Bearer TOKEN`. In a browser, give it as "
                    "the password, with any user name.",
                    {"WWW-Authenticate": 'Basic realm="casecast", charset="UTF-8"'},
                )
        return None


def refuse(status: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, status, headers)


@lru_cache(maxsize=8)
def _names_loopback(host: str) -> bool:
    name = re.sub(r":\d+$", "", host).strip("[]")
    with suppress(ValueError):
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    return False


def _token_in(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    if scheme.lower() == "bearer":
        return value.strip().encode("latin-1")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2]
    return b""
