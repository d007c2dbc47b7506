"""Which requests are watched at all."""

import fnmatch
import re
from collections.abc import Sequence

from flask import Flask, Request

from flask_output_quality.integration.hooks import EXEMPT_MARK, Hooks
from flask_output_quality.integration.runtime import EXTENSION_NAME
from flask_output_quality.settings.table import Options


class RouteFilter:
    def __init__(self, app: Flask, options: Options, hooks: Hooks) -> None:
        self._app = app
        self._hooks = hooks
        self._included = _any_of(options.include_paths)
        self._excluded = _any_of(options.exclude_paths)

    def watches(self, request: Request) -> bool:
        path = request.path
        view = self._app.view_functions.get(request.endpoint or "")
        if view is None or request.blueprint == EXTENSION_NAME or _is_exempt(view, request.method):
            return False
        exempt = self._hooks.exempt_blueprints
        if exempt and any(self._app.blueprints.get(name) in exempt for name in request.blueprints):
            return False
        if self._included and not self._included.match(path):
            return False
        return not (self._excluded and self._excluded.match(path))


def _is_exempt(view: object, method: str) -> bool:
    """A class-based view may be marked on its class or on one of its methods."""
    if view_class := getattr(view, "view_class", None):
        for marked in (view_class, getattr(view_class, method.lower(), None)):
            if hasattr(marked, EXEMPT_MARK):
                return True
    return hasattr(view, EXEMPT_MARK)


def _any_of(globs: Sequence[str]) -> re.Pattern[str] | None:
    return re.compile("|".join(map(fnmatch.translate, globs))) if globs else None
