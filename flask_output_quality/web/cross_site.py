"""Refuses what a page of another site makes a browser send.

A sign-in proxy turns the browser's cookie into a token, so a token alone does not show that its
owner meant the request. Reads are refused too, since the host's CORS rules may lay them open.
"""

from urllib.parse import urlsplit

from flask import request

from flask_output_quality.settings.table import Options

from .errors import ApiError


def refuse_other_sites(options: Options) -> None:
    if _is_from_another_site(options):
        message = "this request comes from another site; OUTPUT_QUALITY_TRUSTED_ORIGINS allows one"
        raise ApiError(403, "cross_site", message)


def _is_from_another_site(options: Options) -> bool:
    origin = request.headers.get("Origin")
    trusted = map(urlsplit, filter(None, (*options.trusted_origins, options.public_url)))
    if origin in [f"{url.scheme}://{url.netloc}".lower() for url in trusted]:
        return False
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    # Over plain HTTP, browsers send only the origin. Other clients send neither.
    own_hosts = (request.host, request.headers.get("X-Forwarded-Host"))
    return origin is not None and origin.partition("://")[2] not in own_hosts
