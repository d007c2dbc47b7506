"""One JSON request to the model service or the judge, bounded in time and in size."""

import json
import math
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from flask_output_quality._util.deadline import Deadline

from .nli_protocol import BadAnswer

MAX_ANSWER_BYTES = 256 * 1024
TOO_SLOW = "did not answer in time"


class Unreachable(Exception):
    """No whole answer came. The message is ours, so it is safe to log."""


class Transport:
    def __init__(self, url: str, timeout: float, headers: dict[str, str] | None = None) -> None:
        try:
            self._url = urlsplit(requests.Request("POST", url).prepare().url or "")
            usable = self._url.scheme in ("http", "https")
        except ValueError:
            usable = False
        if not usable:
            raise ValueError("the NLI service's URL must look like http://host:port")
        if not 0 < timeout < math.inf:
            raise ValueError(f"the NLI timeout must be a positive number of seconds, not {timeout}")
        self._timeout = timeout
        self._headers = headers
        with requests.Session() as session:  # proxies and CA bundle, from the environment
            settings = session.merge_environment_settings(url, {}, True, None, None)
        self._settings: dict[str, Any] = dict(settings)

    def send(self, adapter: HTTPAdapter, route: str, body: object = None) -> object:
        """POST the body, or GET if there is none. Raises `BadAnswer` or `Unreachable`."""
        try:
            status, content = self._exchange(adapter, route, body)
        except requests.Timeout:
            raise Unreachable(TOO_SLOW) from None
        except Exception as error:  # its message may quote the URL or the body
            raise Unreachable(f"could not be reached ({type(error).__name__})") from None
        if len(content) > MAX_ANSWER_BYTES:
            raise BadAnswer("sent an oversized answer")
        if status != 200:
            raise BadAnswer(f"answered with HTTP {status}")
        try:
            return json.loads(content)
        except (ValueError, RecursionError):
            raise BadAnswer("did not answer with JSON") from None

    def _exchange(self, adapter: HTTPAdapter, route: str, body: object) -> tuple[int, bytearray]:
        url = self._url._replace(path=self._url.path.rstrip("/") + route).geturl()
        method = "GET" if body is None else "POST"
        request = requests.Request(method, url, self._headers, json=body).prepare()
        give_up = Deadline.after(self._timeout)
        content = bytearray()
        with adapter.send(request, timeout=self._timeout, **self._settings) as reply:
            while piece := reply.raw.read1(16384, decode_content=False):
                content += piece
                if len(content) > MAX_ANSWER_BYTES:
                    break
                if not give_up.remaining():
                    raise requests.Timeout
        return reply.status_code, content
