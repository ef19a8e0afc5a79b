"""Asks a browser for the token, and lets no request through to the app until it has given it."""

import hmac
from urllib.parse import parse_qs, quote

from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from recsys.present import markup

COOKIE_SECONDS = 30 * 24 * 3600
MOST_FORM_BYTES = 4096
FORM_TYPE = "application/x-www-form-urlencoded"
PAGE_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'",
}


class RequireToken:
    """This ASGI middleware answers every address with the sign-in page until a cookie admits it.

    The page posts the token to the address that was asked for, so a link keeps its study, and the
    token is never a part of any address.
    """

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app = app
        self.cookie = _cookie_for(token)
        # Browsers share cookies among a host's ports, so apps with other tokens need other names.
        self.cookie_name = f"songlab-{_cookie_for(self.cookie)[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await (await self._responder(scope, receive))(scope, receive, send)

    async def _responder(self, scope: Scope, receive: Receive) -> ASGIApp:
        if scope["type"] == "lifespan":
            return self.app
        # A form can come from a browser that has signed in meanwhile, in another tab.
        if scope["type"] == "http" and _is_form(request := Request(scope, receive)):
            return await self._sign_in(request)
        if self._admits(HTTPConnection(scope).cookies.get(self.cookie_name, "")):
            return self.app
        return _page(was_wrong=False) if scope["type"] == "http" else WebSocketClose()

    def _admits(self, cookie: str) -> bool:
        return hmac.compare_digest(cookie.encode(errors="replace"), self.cookie.encode())

    async def _sign_in(self, request: Request) -> Response:
        if not self._admits(_cookie_for(await _token_in(request))):
            return _page(was_wrong=True)
        response = RedirectResponse(_own_address(request), status_code=303)
        response.set_cookie(
            self.cookie_name,
            self.cookie,
            max_age=COOKIE_SECONDS,
            httponly=True,
            samesite="lax",  # With "strict", a link in a mail or a chat would ask again.
            secure="https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto")),
        )
        return response


def _cookie_for(token: str) -> str:
    """Returns a digest that stands for a token, so that no browser stores the token itself."""
    return hmac.new(token.encode(errors="surrogateescape"), b"songlab cookie", "sha256").hexdigest()


def _is_form(request: Request) -> bool:
    kind = request.headers.get("content-type", "")
    return request.method == "POST" and kind.startswith(FORM_TYPE)


async def _token_in(request: Request) -> str:
    """Returns the token in a posted form, or empty text if the form is too long or cut off."""
    body = b""
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MOST_FORM_BYTES:
                return ""
    except ClientDisconnect:
        return ""
    return parse_qs(body.decode(errors="replace")).get("token", [""])[0].strip()


def _own_address(request: Request) -> str:
    """Returns a request's address relative to itself, which can never lead to another site."""
    page = request.scope["path"].rpartition("/")[2]
    query = request.scope["query_string"].decode(errors="replace")
    return f"./{quote(page)}?{query}" if query else f"./{quote(page)}"


def _page(was_wrong: bool) -> Response:
    return HTMLResponse(markup.document("sign_in.html", was_wrong=was_wrong), 403, PAGE_HEADERS)
