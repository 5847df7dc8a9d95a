"""The static pages: `/console`, `/capture` and `/docs`. They load nothing from any other host."""

import mimetypes
from importlib.resources import files
from pathlib import Path
from typing import Any, override

from fastapi import FastAPI, Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.staticfiles import StaticFiles

_WEB_DIRECTORY = Path(__file__).parent
# Inside the package in a wheel; at the top of a checkout.
_CLIENT_DIRECTORY = _WEB_DIRECTORY / "client"
if not _CLIENT_DIRECTORY.is_dir():
    _CLIENT_DIRECTORY = _WEB_DIRECTORY.parents[2] / "client_sdk/js/src"

_SAME_ORIGIN_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# No string can become markup, apart from the constant templates that lit-html parses.
_TRUSTED_TYPES_POLICY = "; require-trusted-types-for 'script'; trusted-types lit-html"
_CONTENT_SECURITY_POLICIES = {
    "console": _SAME_ORIGIN_POLICY + _TRUSTED_TYPES_POLICY,
    # The page's default policy allows only the URL of its frame worker.
    "capture": _SAME_ORIGIN_POLICY + _TRUSTED_TYPES_POLICY + " default; worker-src 'self'",
    "docs": _SAME_ORIGIN_POLICY,
}
_CACHE_HEADERS = {"Cache-Control": "no-cache"}  # Otherwise a browser could mix the modules of two releases.


class _Assets(StaticFiles):
    def __init__(self, directory: Path | str, extra_headers: dict[str, str] | None = None) -> None:
        super().__init__(directory=directory)
        self._headers = _CACHE_HEADERS | (extra_headers or {})

    @override
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(*arguments, **options)
        response.headers.update(self._headers)
        return response


def mount_pages(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")  # The Windows registry may say text/plain, which browsers do not run.
    # Links and redirects are relative, so that a proxy may add a path prefix.
    _add_redirect(app, "/", "console")
    for name in _CONTENT_SECURITY_POLICIES:
        _add_page(app, name)
        _add_redirect(app, f"/{name}/", f"../{name}")
    app.mount("/static/client", _Assets(_CLIENT_DIRECTORY, {"Access-Control-Allow-Origin": "*"}))
    app.mount("/static/swagger", _Assets(str(files("fastapi_offline") / "static")))
    app.mount("/static", _Assets(_WEB_DIRECTORY / "static"))


def _add_page(app: FastAPI, name: str) -> None:
    headers = {"Content-Security-Policy": _CONTENT_SECURITY_POLICIES[name], "Referrer-Policy": "no-referrer"}

    async def serve_page(_request: Request) -> Response:
        return FileResponse(_WEB_DIRECTORY / "pages" / f"{name}.html", headers=headers | _CACHE_HEADERS)

    app.add_route(f"/{name}", serve_page, include_in_schema=False)


def _add_redirect(app: FastAPI, path: str, location: str) -> None:
    async def serve_redirect(_request: Request) -> Response:
        return RedirectResponse(location)

    app.add_route(path, serve_redirect, include_in_schema=False)
