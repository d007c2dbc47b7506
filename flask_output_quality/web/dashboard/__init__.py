"""The dashboard: static files that talk to the admin API from the browser.

They hold no data, so they need no token. Every URL in them is relative, which keeps them working
behind a proxy that strips a path prefix without saying so.
"""

import html
import posixpath
from pathlib import Path
from string import Template
from urllib.parse import quote, urlencode

from flask import Blueprint, Response, current_app, request
from werkzeug.exceptions import NotFound
from werkzeug.utils import redirect, send_from_directory
from werkzeug.wrappers import Response as BaseResponse

from flask_output_quality.web.responses import ApiError

_FOLDER = Path(__file__).parent
# Not from `mimetypes`: some systems call .js plain text, and browsers then refuse the modules.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
        " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
        " require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def add_routes(blueprint: Blueprint, admin_path: str, api_root: str) -> None:
    """`api_root` is `<prefix>/admin`, without the server's script root."""

    def shell() -> BaseResponse:
        values = {
            "api_root": f"./{quote(posixpath.relpath(api_root, admin_path))}/",
            "token_header": current_app.config.get("JWT_HEADER_NAME", "Authorization"),
            "token_type": current_app.config.get("JWT_HEADER_TYPE", "Bearer") or "",
        }
        page = Template((_FOLDER / "index.html").read_text("utf-8"))
        text = page.substitute({name: html.escape(value) for name, value in values.items()})
        return Response(text, mimetype="text/html", headers=_HEADERS)

    def add_slash() -> BaseResponse:
        query = urlencode(list(request.args.items(multi=True)))
        return redirect(f"./{quote(posixpath.basename(admin_path))}/{query and '?'}{query}")

    blueprint.add_url_rule(f"{admin_path}/", "dashboard", shell)
    blueprint.add_url_rule(admin_path, "dashboard_without_slash", add_slash)
    blueprint.add_url_rule(f"{admin_path}/static/<path:name>", "dashboard_file", _static_file)


def _static_file(name: str) -> BaseResponse:
    media_type = _MEDIA_TYPES.get(posixpath.splitext(name)[1])
    try:
        response = send_from_directory(
            _FOLDER / "static", name, request.environ, mimetype=media_type
        )
    except NotFound:
        return ApiError(404, "not_found", "the dashboard has no such file").response()
    response.headers.update(_HEADERS)
    return response
