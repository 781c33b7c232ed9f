"""Access control: the checks on Host, Origin, token and body size, and the security headers."""

import hmac
import ipaddress
import re
from dataclasses import dataclass

from starlette.datastructures import URL, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_UPLOAD_MEGABYTES = 200
MAX_FORM_MEGABYTES = 1
SESSION_COOKIE = "kg_session"
SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_HOST_HEADER = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")


def _parse_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    address = _parse_address(host)
    return address.is_loopback if address else host == "localhost"


@dataclass(frozen=True)
class AccessPolicy:
    """Without a `token`, only loopback addresses, localhost and `host_names` are served."""

    token: str | None = None
    host_names: frozenset[str] = frozenset()

    def is_host_allowed(self, header: str) -> bool:
        if not (match := _HOST_HEADER.fullmatch(header.lower())):
            return False
        host = match[1] or match[2]
        # DNS rebinding needs a name, so any address is safe; the token protects those that are not loopback.
        return is_loopback(host) or host in self.host_names or bool(self.token and _parse_address(host))

    def is_valid_token(self, text: str) -> bool:
        return hmac.compare_digest(text.encode(), (self.token or "").encode())

    def compute_session_cookie(self) -> str:
        """Return the value of the cookie, which does not reveal the token."""
        return hmac.new((self.token or "").encode(), b"session", "sha256").hexdigest()

    def is_authenticated(self, request: Request) -> bool:
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        return (
            not self.token
            or (scheme.lower() == "bearer" and self.is_valid_token(credentials))
            or hmac.compare_digest(
                request.cookies.get(SESSION_COOKIE, "").encode(), self.compute_session_cookie().encode()
            )
        )


def _is_cross_origin(request: Request) -> bool:
    headers = request.headers
    if origin := headers.get("origin"):
        return origin.lower() not in (f"{scheme}://{headers['host'].lower()}" for scheme in ("http", "https"))
    is_followed_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not is_followed_link


def _check_body_size(request: Request) -> Response | None:
    if "transfer-encoding" in request.headers:
        return PlainTextResponse("A request body needs a Content-Length header.", 411)
    limit = MAX_UPLOAD_MEGABYTES if request.scope["path"] == "/upload" else MAX_FORM_MEGABYTES
    if int(request.headers.get("content-length", 0)) > limit * 10**6:
        return PlainTextResponse(f"The request is over the limit of {limit} MB. `kg build` takes larger files.", 413)
    return None


class SecurityMiddleware:
    """Refuses a request before its body is read, and adds `SECURITY_HEADERS` to every response."""

    def __init__(self, app: ASGIApp, policy: AccessPolicy) -> None:
        self.app = app
        self.policy = policy

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(SECURITY_HEADERS)
                # An erased report must not remain in a browser's cache.
                headers["Cache-Control"] = "no-cache" if scope["path"].startswith("/static/") else "no-store"
            await send(message)

        return await (self._find_refusal(Request(scope)) or self.app)(scope, receive, send_with_headers)

    def _find_refusal(self, request: Request) -> Response | None:
        path, host = request.scope["path"], request.headers.get("host", "")
        if not self.policy.is_host_allowed(host):
            return PlainTextResponse(f"The host {host!r} is not allowed. Name it with `kg serve --allow-host`.", 400)
        if _is_cross_origin(request):
            return PlainTextResponse("The request came from another site. Open the workbench directly.", 403)
        if path in ("/health", "/login") or path.startswith("/static/") or self.policy.is_authenticated(request):
            return _check_body_size(request)
        if request.method == "GET" and "text/html" in request.headers.get("accept", ""):
            target = f"{path}?{request.url.query}".removesuffix("?")
            return RedirectResponse(URL("/login").include_query_params(next=target), 303)
        return PlainTextResponse("Send the token of KG_TOKEN, or sign in.", 401, {"WWW-Authenticate": "Bearer"})
