from itertools import product

import pytest

from flask_output_quality.formats import FormatRegistry
from tests.support import rich_requests as rich
from tests.support import wire
from tests.support.wire import APIS, read, read_json

SYSTEM, QUESTION = "Das Café öffnet um 9.", "Wann öffnet es?"
ANSWER = 'Um 9 ☕\u2028 {"data:": "[DONE]"}\n\ndata: 🙂'
PATHS = {api.format: api.path for api in APIS.values()}

every_api = pytest.mark.parametrize("api", APIS.values(), ids=APIS)
both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["complete", "streamed"])


@every_api
@both_ways
def test_an_exchange_reads_the_same(api, streamed):
    exchange = read(api.call(SYSTEM, QUESTION, ANSWER, streamed))

    assert (exchange.format, exchange.streamed, exchange.problem) == (api.format, streamed, None)
    assert exchange.conversation.prompt == f"{SYSTEM}\n\n{QUESTION}"
    assert exchange.conversation.question.endswith(QUESTION)
    assert [(answer.text, answer.refusal) for answer in exchange.answers] == [(ANSWER, False)]
    assert exchange.answers[0].finish_reason
    assert exchange.model == wire.MODEL
    assert (exchange.input_tokens, exchange.output_tokens) == (wire.TOKENS_IN, wire.TOKENS_OUT)


@every_api
@both_ways
def test_the_bodies_alone_show_the_format(api, streamed):
    call = api.call(SYSTEM, QUESTION, ANSWER, streamed)
    exchange = read(call, path="/ask", reply_content_type="text/html; charset=utf-8")

    assert exchange.format == api.format
    assert exchange.conversation.prompt == read(call).conversation.prompt
    assert exchange.answers == read(call).answers


@pytest.mark.parametrize("name", rich.RICH_REQUESTS)
def test_any_request_is_read_with_any_reply_on_any_path(name):
    for (reply_name, reply), path in product(rich.RICH_REPLIES.items(), [PATHS[name], "/ask"]):
        exchange = read_json(path, rich.RICH_REQUESTS[name], reply)
        conversation = exchange.conversation

        assert exchange.format == reply_name
        assert conversation.prompt == f"{rich.SYSTEM}\n\n{rich.GREETING}\n\n{rich.QUESTION}"
        assert conversation.context == rich.CONTEXT
        assert conversation.question == rich.QUESTION
        assert conversation.history == (rich.GREETING, rich.OFFER)
        assert [answer.text for answer in exchange.answers] == [rich.ANSWER]


@every_api
@both_ways
@pytest.mark.parametrize("padding", [0, 3000], ids=["short", "long"])
@pytest.mark.parametrize("known_path", [True, False], ids=["known path", "other path"])
def test_a_glance_agrees_with_a_reading(api, streamed, padding, known_path):
    call = api.call(SYSTEM + " and so on" * padding, QUESTION, ANSWER + " etc." * padding, streamed)
    call.path = call.path if known_path else "/ask"
    peeked, whole = FormatRegistry().peek(call), read(call)

    assert (peeked.model, peeked.streamed) == (whole.model, streamed)
    assert peeked.format == whole.format or (padding and not known_path)
    assert (peeked.conversation.prompt, peeked.answers[0].text) == ("", "")


@every_api
def test_a_stream_cut_anywhere_is_incomplete_or_whole_never_partly_scored(api):
    call = api.call(SYSTEM, QUESTION, "Um 9 ☕", streamed=True)
    problems = []
    for length in range(len(call.reply_body) + 1):
        exchange = read(call, reply_body=call.reply_body[:length], ended=False)
        problems.append(exchange.problem)
        assert exchange.problem == "incomplete" or exchange.answers[0].text == "Um 9 ☕"

    first_whole = problems.index(None)
    assert set(problems[first_whole:]) == {None}


@every_api
def test_a_stream_that_stops_without_its_end_is_incomplete(api):
    call = api.call(SYSTEM, QUESTION, ANSWER, streamed=True)
    assert read(call, reply_body=b"".join(api.stream(ANSWER)[:3])).problem == "incomplete"


@every_api
@pytest.mark.parametrize("events_before", [0, 3])
def test_an_error_in_a_stream_makes_it_incomplete(api, events_before):
    events = [*api.events(wire.words(ANSWER))[:events_before], api.error]
    call = api.call(SYSTEM, QUESTION, ANSWER, streamed=True)
    exchange = read(call, reply_body=b"".join(api.frame(events)))

    assert (exchange.problem, exchange.model) == ("incomplete", wire.MODEL)


@every_api
@both_ways
@pytest.mark.parametrize(
    ("text", "scored"),
    [
        ("<think>Maybe 99.50?</think>The fee is 12 euros.", "The fee is 12 euros."),
        ("Maybe 99.50?\n</think>\n\nThe fee is 12 euros.", "The fee is 12 euros."),
        ("<thinking>a</thinking>One. <think>b</think>Two.", "One. Two."),
        ("<think>Maybe 99.50? The fee is 12 euros.", ""),
        ("Wrap it in `<think>` and `</think>`.", "Wrap it in `<think>` and `</think>`."),
        (" ", ""),
    ],
)
def test_inline_reasoning_is_left_out(api, streamed, text, scored):
    assert read(api.call(SYSTEM, QUESTION, text, streamed)).answers[0].text == scored
