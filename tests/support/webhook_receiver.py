"""A webhook receiver on loopback that checks signatures as a user's would."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.waiting import wait_until

SECRET = "whsec_" + base64.b64encode(b"a webhook secret for the tests").decode()


class Delivery(NamedTuple):
    path: str
    id: str
    event: dict
    verified: bool


class WebhookReceiver:
    """`statuses` are the answers to the first requests; later ones get 200.

    Every answer has `answer_headers`, and waits for `gate` if that is an event.
    """

    def __init__(self, statuses=()):
        self.deliveries = []
        self.statuses = list(statuses)
        self.answer_headers = {"Location": "/elsewhere"}
        self.gate = None
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                try:
                    verified = bool(Webhook(SECRET).verify(body, dict(self.headers)))
                except WebhookVerificationError:
                    verified = False
                delivery = Delivery(
                    self.path, self.headers["webhook-id"], json.loads(body), verified
                )
                receiver.deliveries.append(delivery)
                if receiver.gate:
                    receiver.gate.wait(60)
                self.send_response(receiver.statuses.pop(0) if receiver.statuses else 200)
                for name, value in receiver.answer_headers.items():
                    self.send_header(name, value)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/hook"
        #: For `app.config` or the environment.
        self.settings = {
            "OUTPUT_QUALITY_WEBHOOK_URL": self.url,
            "OUTPUT_QUALITY_WEBHOOK_SECRET": SECRET,
        }

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def matching(self, type="quality.threshold_breached", **data):
        return [
            delivery
            for delivery in self.deliveries
            if delivery.event.get("type") == type and data.items() <= delivery.event["data"].items()
        ]

    def wait_for(self, type="quality.threshold_breached", **data):
        return wait_until(lambda: self.matching(type, **data))
