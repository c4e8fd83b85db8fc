"""Only the user's own tab may use the app, and its pages may reach nothing else.

The token starts every path. A cookie would also be sent to other ports of this computer.
"""

from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from annlab.app.workspace import OUTPUTS

OWN_PAGES = "default-src 'self'; base-uri 'self'; form-action 'self'; frame-ancestors 'none'"
# A report has its scripts inline, and may have come from someone else. So it has no origin.
REPORTS = (
    "sandbox allow-scripts allow-downloads allow-modals; default-src 'none'; img-src data: blob: "
    "'self'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; frame-ancestors 'self'"
)


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    token: str
    hosts: set[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        token, _, path = str(scope["path"])[1:].partition("/")

        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                foreign = path.lstrip("/").partition("/")[0] in (OUTPUTS, "profiler")
                headers["Content-Security-Policy"] = REPORTS if foreign else OWN_PAGES
                headers["Referrer-Policy"] = "same-origin"
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Cache-Control"] = "no-cache"
            await send(message)

        refusal = self._refusal(Headers(scope=scope), token)
        await (PlainTextResponse(refusal, 403) if refusal else self.app)(
            scope, receive, with_policy
        )

    def _refusal(self, headers: Headers, token: str) -> str | None:
        if (host := headers.get("host")) not in self.hosts:
            return "annlab answers only at the address that `annlab app` printed."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "annlab answers only its own pages."
        if not compare_digest(token.encode(errors="replace"), self.token.encode()):
            return "Open the whole address that `annlab app` printed. It is new at each start."
        return None
