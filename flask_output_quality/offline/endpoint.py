"""An OpenAI-compatible server that cases are sent to."""

import json
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

PATH = "/chat/completions"
_WORTH_ANOTHER_TRY = (408, 409, 429, 500, 502, 503, 504, 529)
_HINTS = {
    401: " Set --api-key.",
    403: " Check --api-key.",
    404: " Check --url, which usually ends in /v1, and --model.",
}


class NoReply(Exception):
    def __init__(self, cause: str, is_the_cases_own: bool = False) -> None:
        super().__init__(cause)
        #: Other cases may yet get one.
        self.is_the_cases_own = is_the_cases_own


class Endpoint:
    def __init__(
        self, url: str, key: str | None, concurrency: int, retries: int, timeout: float
    ) -> None:
        base, mark, query = url.partition("?")
        self.url = base.rstrip("/").removesuffix(PATH) + PATH + mark + query
        self.concurrency = concurrency
        self._timeout = timeout
        self._session = requests.Session()
        if key:
            self._session.headers["Authorization"] = f"Bearer {key.strip()}"
        retry = Retry(
            retries,
            allowed_methods=None,
            status_forcelist=_WORTH_ANOTHER_TRY,
            backoff_factor=0.5,
            raise_on_status=False,
        )
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=concurrency, max_retries=retry))

    def ask(self, request: dict[str, Any]) -> dict[str, Any]:
        try:
            response = self._session.post(
                self.url, json=request, timeout=self._timeout, allow_redirects=False
            )
        except requests.exceptions.InvalidHeader:  # its message would show the key
            raise NoReply("--api-key has a character that no header may have.") from None
        except requests.RequestException as error:
            raise NoReply(f"the server did not answer: {_first_cause(error)}") from error
        status, said = response.status_code, json.dumps(response.text[:300])
        if status != 200:
            hint = _HINTS.get(status, "")
            raise NoReply(f"the server answered {status}: {said}.{hint}", not hint)
        try:
            reply: dict[str, Any] = response.json()
            reply["choices"][0]["message"].keys()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise NoReply(f"the answer is no chat completion: {said}.", True) from None
        return reply

    def close(self) -> None:
        self._session.close()


def _first_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return f"{error}."
