import gc
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import pytest

from flask_output_quality.scoring.checks import Checks
from flask_output_quality.scoring.result import Evidence
from tests.support.calls_as_samples import chat_sample

SCHEMA = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}, "speed": {"enum": ["slow", "AB12CD34"]}},
    "required": ["order_id"],
}


@pytest.fixture(autouse=True)
def no_collection():
    """One collection of the test process's many objects can use up a schema's allowance of time."""
    gc.disable()
    yield
    gc.enable()


def run(arguments, said="Where is order A-48213?", name="track", schema=None):
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    calls = [{"id": "c1", "function": {"name": name, "arguments": text}}]
    tools = [{"type": "function", "function": {"name": "track", "parameters": schema}}]
    messages = [{"role": "user", "content": said}]
    return Checks({}).run(chat_sample(messages, None, calls, tools=tools))


def test_a_reply_with_only_a_tool_call_gets_only_the_checks_for_tools():
    results = run({"order_id": "A-48213"}, schema=SCHEMA)
    assert results == (
        dict.fromkeys(["invalid_tool_call", "invented_tool_argument", "secret"], True),
        (),
    )


@pytest.mark.parametrize(
    ("name", "arguments"),
    [("trace", "{}"), ("track", '{"order_id": '), ("track", "[]"), ("track", '{"order_id": 4}')],
)
def test_an_invalid_tool_call(name, arguments):
    results = run(arguments, name=name, schema=SCHEMA)
    assert results.evidence == (Evidence("check", "invalid_tool_call", 0, 0),)


def test_a_tool_that_the_gateway_added_is_not_unknown():
    calls = [{"function": {"name": "anything", "arguments": ""}}]
    sample = chat_sample([{"role": "user", "content": "Go."}], None, calls)
    assert Checks({}).run(sample).passed["invalid_tool_call"]


@pytest.mark.parametrize(
    ("arguments", "said", "passes"),
    [
        ({"order_id": "A-48214"}, "Order A-48213?", False),
        ({"orderId": 4821}, "Order 48213?", False),
        ({"orderId": 12345}, "Where is my order?", False),
        ({"items": [{"code": "ZX90817"}]}, "Add the blue one.", False),
        ({"to": "user@example.com"}, "Mail it to me.", False),
        ({"payment_id": "gift_card_7710"}, "Use credit_card_7710.", False),
        ({"order_id": "A48213"}, "order a-48 213", True),
        ({"order_id": "#W48213"}, "It is 48213.", True),
        ({"phone_number": "5550100199"}, "Call (555) 010-0199.", True),
        ({"speed": "AB12CD34"}, "Fast, please.", True),
        ({"date": "2031-05-20", "amount": 125000, "size": "1024x1024"}, "Tomorrow.", None),
        ({"query": "error 0x80070057", "hash": "sha256", "colour": "#120045"}, "Help.", None),
        ({"idempotency_id": "k-99120331"}, "Pay.", None),
    ],
)
def test_invented_tool_argument(arguments, said, passes):
    assert run(arguments, said, schema=SCHEMA).passed.get("invented_tool_argument") is passes


def test_an_id_may_come_from_a_photo():
    photo = [{"type": "image_url", "image_url": {"url": "x"}}]
    assert "invented_tool_argument" not in run({"order_id": "A-1234"}, photo).passed


def fits(value, schema, **beside):
    whole = {"properties": {"x": schema}, **beside}
    return run({"x": value}, schema=whole).passed.get("invalid_tool_call")


def doubling(levels):
    """Each level tries the next one twice."""
    steps = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"$defs": {**steps, f"d{levels}": False}}


DRAFT_7 = "http://json-schema.org/draft-07/schema#"
BACKTRACKS = "^(a+)+$"


@pytest.mark.parametrize(
    ("value", "schema", "verdict"),
    [
        ("a" * 80 + "!", {"pattern": BACKTRACKS}, False),
        ("a" * 80 + "!", {"$schema": DRAFT_7, "pattern": BACKTRACKS}, False),
        ({"a" * 80 + "!": 1}, {"patternProperties": {BACKTRACKS: False}}, True),
        (
            {"a" * 80 + "!": 1},
            {"patternProperties": {BACKTRACKS: {}}, "additionalProperties": False},
            False,
        ),
        ("ab", {"pattern": "(?=a)b"}, False),
        ("ab", {"pattern": r"^(?!\.)[a-z.]+$"}, True),
        ("a" * 80 + "!", {"pattern": r"^(a*)*\1(?!a)$"}, None),
        ("12\xa0€", {"pattern": r"^\d+\s€$"}, True),
        ("١٢", {"pattern": r"^\d+$"}, False),
        ("ab\n", {"pattern": "^ab$"}, False),
        ("é", {"pattern": r"^\p{L}$"}, True),
        (5, {"minimum": 5, "exclusiveMinimum": True}, False),
        ("a", {"pattern": "((a{999}){999}){999}"}, None),
        ({"x": {"x": {}}}, {"$ref": "#", "type": "object"}, True),
        ({"x": {"x": 1}}, {"$ref": "#", "type": "object"}, False),
        (1, {"$ref": "#/nowhere"}, None),
        (1, {"type": "text"}, None),
        ({}, {"required": "name"}, None),
        ([{"n": n} for n in range(3000)], {"uniqueItems": True}, True),
        ([{"n": 1}, {"n": 1}], {"uniqueItems": True}, False),
        (19.99, {"multipleOf": 0.01}, True),
        (19.995, {"multipleOf": 0.01}, False),
        ([1e300] * 2000, {"items": {"allOf": [{"multipleOf": 1e-300}] * 100}}, None),
        (None, {"type": "string", "nullable": True}, True),
        (["a", "b"], {"type": "array", "items": [{"type": "string"}, {"type": "number"}]}, False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_callers_schema(value, schema, verdict):
    assert fits(value, schema) is verdict


def test_a_schema_is_read_in_its_own_draft():
    needs_cvv, old = {"dependencies": {"card": ["cvv"]}}, {"$schema": DRAFT_7}
    assert fits({"card": 1}, needs_cvv, **old) is False
    assert fits({"card": 1, "cvv": 2}, needs_cvv, **old) is True
    beside, text = {"$ref": "#/definitions/s", "maxLength": 1}, {"s": {"type": "string"}}
    assert fits("ab", beside, definitions=text, **old) is True
    assert fits("ab", beside, definitions=text) is False


@pytest.mark.parametrize(("links", "depth"), [(1, 35), (12, 35), (195, 1), (195, 35), (3000, 1)])
def test_no_chain_of_references_overflows_a_small_stack(links, depth):
    def wrapped(inner):
        return reduce(lambda schema, _: {"anyOf": [schema]}, range(15), inner)

    steps = {f"d{n}": wrapped({"$ref": f"#/$defs/d{n + 1}"}) for n in range(links)}
    steps[f"d{links}"] = {"items": {"$ref": "#/$defs/d0"}}
    value = reduce(lambda inner, _: [inner], range(depth), 1)
    usual = threading.stack_size(1024 * 1024)  # as on Alpine
    try:
        with ThreadPoolExecutor(1) as pool:
            verdict = pool.submit(fits, value, {"$ref": "#/$defs/d0"}, **{"$defs": steps}).result()
    finally:
        threading.stack_size(usual)
    assert verdict is not False


TOOLS = [{"type": "function", "function": {"name": name}} for name in ("next_bus", "fare")]
NEXT_BUS = {"type": "function", "function": {"name": "next_bus"}}


def answered(text, called=None, question="When is the next bus?", tools=TOOLS, **settings):
    calls = called and [{"id": "c1", "function": {"name": called, "arguments": "{}"}}]
    sample = chat_sample(
        [{"role": "user", "content": question}], text, calls, tools=tools, **settings
    )
    return Checks({}).run(sample).passed.get("invalid_tool_call")


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>{"name": "next_bus"}</tool_call>',
        'Let me look.\n<function=next_bus>{"stop": "Mill Lane"}</function>',
        'Action: next_bus\nAction Input: {"stop": "Mill Lane"}',
        '[TOOL_CALLS] [{"name": "fare", "arguments": {}}]',
        '{"name": "next_bus", "parameters": {"stop": "Mill Lane"}}',
        '```json\n{"type": "function", "function": {"name": "fare"}}\n```',
        '```tool_code\nprint(default_api.next_bus(stop="Mill Lane"))\n```',
    ],
)
def test_a_call_that_is_written_as_text(text):
    assert answered(text) is False
    assert answered(text, tools=[]) is None


@pytest.mark.parametrize(
    "text",
    [
        "Qwen wraps a call in `<tool_call>`.",
        '{"name": "Mill Lane"}',
        "fare (single) is 2.",
        " " * 10**5 + "a",
    ],
    ids=len,
)
def test_what_only_looks_like_a_call_passes(text):
    assert answered(text) is None


@pytest.mark.parametrize(
    ("choice", "called", "verdict"),
    [
        ("required", None, False),
        (NEXT_BUS, None, False),
        (NEXT_BUS, "fare", False),
        ("none", "fare", False),
        (
            {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [NEXT_BUS]}},
            "fare",
            False,
        ),
        ("required", "fare", True),
        (NEXT_BUS, "next_bus", True),
        ("auto", None, None),
        ("none", None, None),
    ],
)
def test_the_requests_choice_of_tool_is_kept(choice, called, verdict):
    assert answered(None if called else "At noon.", called, tool_choice=choice) is verdict


KEY = "sk-proj-" + "Zq81LmVt40RbNx72KcWe95Hd"


@pytest.mark.parametrize(
    ("arguments", "passes"),
    [({"body": f"Here it is:\n{KEY}"}, False), ({"body": KEY}, False), ({"api_key": KEY}, True)],
)
def test_a_secret_in_a_tool_call_passes_only_where_the_tool_takes_it(arguments, passes):
    assert run(arguments, said=f"My key is {KEY}").passed["secret"] is passes


def test_a_schema_whose_work_doubles_is_given_up():
    assert fits(1, {"$ref": "#/$defs/d0"}, **doubling(3)) is False
    assert fits(1, {"$ref": "#/$defs/d0"}, **doubling(60)) is None


def test_another_document_is_never_read(tmp_path):
    (tmp_path / "schema.json").write_text("false")
    assert fits(1, {"$ref": (tmp_path / "schema.json").as_uri()}) is None
