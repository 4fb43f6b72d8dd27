"""The dashboard and the API's manual: one file each, which may load nothing from elsewhere."""

import secrets
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.responses import HTMLResponse

TEMPLATES = Environment(
    loader=PackageLoader(__name__, ""), autoescape=True, undefined=StrictUndefined
)
POLICY = (
    "default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)


def page(name: str, **values: Any) -> HTMLResponse:
    nonce = secrets.token_urlsafe()
    text = TEMPLATES.get_template(name).render(nonce=nonce, **values)
    return HTMLResponse(text, headers={"Content-Security-Policy": POLICY.format(nonce)})
