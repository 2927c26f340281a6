"""Only the user's own pages may talk to the server."""

import secrets
from collections.abc import Callable

from flask import Flask, Response, abort, request

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data: blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_NO_TOKEN = (
    "Open the whole address that `peakmeans open` printed. It changes at each start. "
    "请打开 peakmeans open 显示的完整网址；每次启动，网址都会改变。"
)


class Keys:
    """The token starts every path. A cookie would not do: browsers send it to every port of this machine."""

    def __init__(self, on_new_ticket: Callable[["Keys"], None] = lambda _: None) -> None:
        self.token, self.ticket, self._on_new_ticket = secrets.token_urlsafe(18), _new_ticket(), on_new_ticket

    def redeem(self, ticket: str) -> bool:
        """A ticket leads to the token once. The browser is started with it, as other users can read command lines."""
        if not _are_equal(ticket, self.ticket):
            return False
        self.ticket = _new_ticket()
        self._on_new_ticket(self)
        return True


def guard(app: Flask, keys: Keys) -> None:
    # A name of someone else's that has been pointed at this machine would make their pages ours.
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]

    @app.before_request
    def admit() -> Response | None:
        own_origin = f"http://{request.host}"
        if request.headers.get("Origin", own_origin) != own_origin:
            abort(403, "The workbench answers only its own pages.")
        first = request.path.split("/")[1]
        if keys.redeem(first):
            return Response(status=303, headers={"Location": f"/{keys.token}/"})
        if not _are_equal(first, keys.token):
            abort(403, _NO_TOKEN)
        return None

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _new_ticket() -> str:
    return secrets.token_urlsafe(18)


def _are_equal(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
