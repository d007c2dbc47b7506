"""Hosts that serve prepared bytes, and what tests ask of their entries."""

from flask import Response, request

from tests.support import wire

SYSTEM, QUESTION, ANSWER = "The depot opens at 7.", "When does it open?", "It opens at 7."
ASKED = wire.dump(wire.chat_request(SYSTEM, QUESTION))
ANSWERED = wire.dump(wire.chat_reply(ANSWER))
CHUNKS = wire.CHAT.stream(ANSWER)
JSON = "application/json"


class Upstream:
    """A stream that notes how much of it was taken, and whether it was closed."""

    def __init__(self, chunks):
        self.chunks = chunks
        self.taken = self.closed = 0

    def __iter__(self):
        for chunk in self.chunks:
            self.taken += 1
            if isinstance(chunk, Exception):
                raise chunk
            yield chunk

    def close(self):
        self.closed += 1


class Relay:
    """A gateway with one catch-all view, which answers with whatever the test hands it."""

    def __init__(self, make_gateway, before=None, **config):
        self.gateway = make_gateway(before, chat=False, **config)
        self.quality, self.entries = self.gateway.quality, self.gateway.entries
        self.gateway.app.post("/<path:path>")(self._view)

    def _view(self, path):
        request.get_data()
        return Response(self._reply, **self._options)

    def open(self, reply=ANSWERED, asked=ASKED, path=wire.CHAT.path, sent=None, **options):
        """`reply` is bytes, or a stream's chunks. `sent` are the request's headers."""
        self._reply = iter(reply) if isinstance(reply, list) else reply
        self._options = {"content_type": JSON if isinstance(reply, bytes) else wire.SSE} | options
        return self.gateway.client.post(path, data=asked, headers=sent, content_type=JSON)

    def send(self, reply=ANSWERED, *arguments, **options):
        """Like `open`, but reads the reply and checks that it came through unchanged."""
        with self.open(reply, *arguments, **options) as response:
            assert response.data == (reply if isinstance(reply, bytes) else b"".join(reply))
        return response

    def send_call(self, call, chunks=None):
        reply = call.reply_body if chunks is None else chunks
        return self.send(reply, call.request_body, call.path, content_type=call.reply_content_type)

    def outcomes(self):
        return outcomes(self.gateway)


def outcomes(gateway):
    return [e["extra_metadata"].get("scoring_skipped", "scored") for e in gateway.entries()]


def four_scores(entry):
    scores = entry["extra_metadata"]["output_scores"]
    return tuple(value for name, value in sorted(scores.items()) if name.endswith("_score"))
