"""Every way in which a provider ends a reply."""

import importlib
import typing

import pytest

from flask_output_quality.formats import FormatRegistry, RawCall
from flask_output_quality.formats.finish_reasons import MEANINGS
from tests.support import wire

# A type, or a model's field, in an installed SDK.
IN_THE_SDKS = [
    "openai.types.chat.chat_completion:Choice.finish_reason",
    "openai.types.completion_choice:CompletionChoice.finish_reason",
    "openai.types.responses.response:IncompleteDetails.reason",
    "openai.types.responses:ResponseStatus",
    "anthropic.types:StopReason",
    "anthropic.types.beta:BetaStopReason",
    "cohere:ChatFinishReason",
    "cohere:FinishReason",
    "google.genai._gaos.types.interactions.interaction:InteractionStatus",
]


def literals(annotation):
    if isinstance(annotation, str):
        return {annotation}
    return set().union(*map(literals, typing.get_args(annotation)))


def assert_known(reasons):
    assert reasons
    assert {reason.lower() for reason in reasons} - MEANINGS.keys() == set()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the clients' own
class TestTheInstalledSdksHaveNoReasonThatWeDoNotKnow:
    @pytest.mark.parametrize("place", IN_THE_SDKS)
    def test_in_their_types(self, place):
        module, _, path = place.partition(":")
        name, _, field = path.partition(".")
        found = getattr(importlib.import_module(module), name)
        assert_known(literals(found.model_fields[field].annotation if field else found))

    def test_gemini(self):
        from google.genai.types import FinishReason

        assert_known([reason.value for reason in FinishReason])

    def test_bedrock(self):
        from botocore.loaders import Loader

        shapes = Loader().load_service_model("bedrock-runtime", "service-2")["shapes"]
        assert_known(shapes["StopReason"]["enum"])


def ended_by(name, reason, text):
    reply = wire.APIS[name].reply(text)
    if name == "gemini":
        reply["candidates"][0]["finishReason"] = reason
    elif name == "chat":
        reply["choices"][0]["finish_reason"] = reason
    else:
        reply["stopReason" if name == "bedrock" else "stop_reason"] = reason
    api = wire.APIS[name]
    return RawCall(api.path, wire.dump(api.request("", "?")), "", wire.dump(reply), "", "")


@pytest.mark.parametrize(
    ("name", "reason", "ending"),
    [
        ("gemini", "MALFORMED_FUNCTION_CALL", "failed"),
        ("gemini", "OTHER", "failed"),
        ("gemini", "LANGUAGE", "filtered"),
        ("gemini", "CONTINUATION", "truncated"),
        ("bedrock", "malformed_model_output", "failed"),
        ("anthropic", "schema_enforcement_failed", "failed"),
        ("anthropic", "pause_turn", "tool_call"),
        ("chat", "a_reason_of_next_year", "failed"),
        ("chat", "eos_token", "answered"),
    ],
)
def test_only_a_normal_ending_is_an_answer(name, reason, ending):
    assert wire.read(ended_by(name, reason, "At 7.")).answers[0].ending == ending
    peeked = FormatRegistry().peek(ended_by(name, reason, "word " * 9000))
    assert peeked.answers[0].ending == ending


def test_a_background_call_that_is_still_queued_is_no_reply():
    queued = wire.responses_reply("") | {"status": "queued", "output": []}
    assert wire.read_json("/v1/responses", {"input": "When?", "background": True}, queued) is None
