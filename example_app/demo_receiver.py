"""A webhook receiver to copy: it accepts only what carries a valid signature."""

from collections.abc import Callable
from typing import Any

from flask import Flask, request
from standardwebhooks import Webhook, WebhookVerificationError


def create_app(secret: str, on_alert: Callable[[dict[str, Any]], None]) -> Flask:
    app = Flask(__name__)

    @app.post("/")
    def receive() -> tuple[str, int]:
        try:
            event = Webhook(secret).verify(request.get_data(), dict(request.headers))
        except (WebhookVerificationError, ValueError):
            return "The signature is wrong.", 401
        on_alert(event)
        return "", 204

    return app
