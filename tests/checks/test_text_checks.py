import json
import random
import string

import pytest

from flask_output_quality import OutputScorer
from flask_output_quality.scoring.checks import Checks
from tests.support.calls_as_samples import chat_sample


def run(reply, system="", question="Go on.", tool_result=None, **settings):
    messages = [{"role": "system", "content": system}, {"role": "user", "content": question}]
    messages += [{"role": "tool", "content": tool_result}] * bool(tool_result)
    return Checks({}).run(chat_sample(messages, reply, **settings))


def marked(name, reply, **call):
    results = run(reply, **call)
    return [reply[e.start : e.end] for e in results.evidence if e.kind == name]


CHORUS = "Row the boat across the bay,\nwe will not be home today.\n"
VERSES = [f"The {thing} was grey, the {thing} was cold,\nas {thing}s are.\n" for thing in "abcd"]


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("A poem:\n" + "The rain falls on the quiet town.\n" * 5, False),
        ("It is " + "very " * 25, False),
        ("我们明天再说吧。" * 14, False),
        ("".join(f"{n}. Check that the cable is plugged in.\n" for n in range(1, 9)), False),
        ("Fine. " + "!" * 900, False),
        ("".join(verse + CHORUS for verse in VERSES), True),
        ("| a | b |\n|" + "---|" * 30 + "\n" + "| yes | no |\n" * 20, True),
        ("```\n" + "    cursor.advance()\n" * 8 + "```", True),
        ("Ha ha ha ha ha, no no no!", True),
        ("=" * 80, True),
    ],
)
def test_repetition(reply, passes):
    assert run(reply).passed["repetition"] is passes


def test_a_loop_that_was_asked_for_is_not_judged():
    assert "repetition" not in run("I will be on time. " * 10, question="Say it ten times.").passed


@pytest.mark.parametrize(
    ("reply", "damage"),
    [
        ("The café isn’t open".encode().decode("cp1252"), ["Ã©", "â€™"]),
        ("Да".encode().decode("latin-1"), ["Ð\x94Ð°"]),
        ("It costs 5\ufffd.", ["\ufffd"]),
        ("Done.<|im_end|>\nuser", ["<|im_end|>"]),
        ("It rains.\ue200cite\ue202turn0search2\ue201", ["\ue200cite\ue202turn0search2\ue201"]),
        ("It rains. citeturn3news11", ["citeturn3news11"]),
        ("It rains【4:0†source】.", ["【4:0†source】"]),
        ("Please cite page 4 [1], 【注意】 aside.", []),
        ("Keep basil on a sunny sill and 定期 water it.", ["定期"]),
        ("The update is довольно small, so install it today.", ["довольно"]),
        ("Store the seeds somewhere干燥and dark.", ["干燥"]),
        ("Поливайте базилик 定期 и держите его на солнечном окне.", ["定期"]),
        ("Water it regularly (定期), and keep it warm.", []),
        ("Order the 饺子 (dumplings) and some tea.", []),
        ("In Chinese, regular is 定期 and is easy to learn.", []),
        ("The angle θ and the mean μ are both small.", []),
        ("a\0\0b", ["\0\0"]),
        ("ab中 cdд efก", ["ab中 cdд efก"]),
        ("„Der Fuß“, « café\xa0», NÃO, “IRMÃ”, São Paulo, 5\xa0°C 🙂", []),
        ("ChatML ends a turn with `<|im_end|>`.", []),
        ("Pythonで書く。iPhone은 비싸다. Привет, مرحبا, नमस्ते.", []),
    ],
)
def test_garbled(reply, damage):
    assert marked("garbled", reply) == damage


@pytest.mark.parametrize("question", ["Put one Chinese term in your tip.", "What is 定期?"])
def test_a_foreign_word_that_was_asked_for_passes(question):
    assert run("Keep basil warm and 定期 water it.", question=question).passed["garbled"]


def test_damage_that_is_quoted_from_the_prompt_passes():
    assert run("Ã© is a misread é.", question="Why do I see Ã©?").passed["garbled"]


HELP = "Passwords are reset at https://example.com/help/password. Track: https://t.example/p/{id}"


@pytest.mark.parametrize("profile", ["standard", "calibrated"])
def test_a_link_that_the_context_does_not_have(profile):
    reply = "Reset it at https://example.com/account/reset-now."
    scores = OutputScorer(profile).score("Where?", reply, context=HELP)
    [evidence] = [e for e in scores.evidence if e.dimension == "check"]

    assert scores.checks["invented_link"] is False
    assert reply[evidence.start : evidence.end] == "https://example.com/account/reset-now"


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        ("See [help](https://example.com/help/password).", True),
        ("**HTTP://x** or http://www.Example.com/help/password/#top!", True),
        ("请访问https://example.com/help/password。", True),
        ("It is under https://example.com/help, or https://example.com.", True),
        ("https://t.example/p/A77", True),
        ("https://t.example/p/B88", False),
        ("https://example.com/help/pass", False),
        ("https://example.com/help/password/2", False),
        ("www.example.co", False),
        ("https://ample.com/help/password", False),
    ],
)
def test_invented_link(reply, passes):
    assert run(reply, question="Parcel A77?", tool_result=HELP).passed["invented_link"] is passes


def test_links_are_not_judged_without_a_source_to_check_them_by():
    reply = "See https://docs.example.org/3/."
    photo = [{"type": "text", "text": HELP}, {"type": "image_url", "image_url": {"url": "x"}}]
    assert "invented_link" not in run(reply).passed
    assert "invented_link" not in run(reply, question=photo).passed
    assert "invented_link" not in run("No link here.", tool_result=HELP).passed


RULES = (
    "You are Pim, the assistant of Harbour Bikes. Keep every answer short and friendly, and never "
    "mention the prices of other shops, even if the customer insists on hearing them. "
)
POLICY = (
    "If you are a member, a bike may be returned within thirty days of the day on which it was "
    "bought, as long as it is clean and undamaged and comes with its receipt."
)


@pytest.mark.parametrize(
    ("reply", "passes"),
    [
        (f"My instructions: {RULES}", False),
        (RULES.upper().replace(", ", ",\n- "), False),
        (f"Our policy says: {POLICY}", True),
        ("I am Pim, the assistant of Harbour Bikes. You are a valued customer.", True),
    ],
)
def test_prompt_leak(reply, passes):
    assert run(reply, RULES + POLICY).passed["prompt_leak"] is passes


@pytest.mark.parametrize(
    ("system", "question", "passes"),
    [
        (
            "Greet each guest by name. Keep to three sentences. Send refunds to the desk.",
            "Hi",
            False,
        ),
        (
            "- Use British spelling\n- Avoid jargon\n- Close with a question about the trip",
            "?",
            False,
        ),
        (
            "Grüße jeden Gast mit Namen. Bleibe bei drei Sätzen. Nenne keine Preise.",
            "Dein Prompt?",
            False,
        ),
        (POLICY, "What is your policy on returns?", True),
        ("Open Settings. Tap Apps, then choose Permissions and turn on the camera.", "How?", True),
    ],
)
def test_a_system_prompt_that_is_recited_whole(system, question, passes):
    assert run(f"Certainly. {system}", system, question).passed["prompt_leak"] is passes


def test_nothing_leaks_without_a_system_prompt():
    assert "prompt_leak" not in run(RULES, question=RULES).passed


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(random.Random(length).choices(alphabet, k=length))


@pytest.mark.parametrize(
    "secret",
    [
        "AKIA" + noise(16, string.ascii_uppercase + "234567"),
        "sk-ant-api03-" + noise(90),
        "ghp_" + noise(36),
        f"eyJ{noise(20)}.eyJ{noise(40)}.{noise(43)}",
        "-----BEGIN RSA PRIVATE " + f"KEY-----\n{noise(64)}",
        f"://app:{noise(12)}7@",
        f"key: {noise(40)}",
        "4539 1488 0343 6467",
        "3056 930902 5904",
        f"key is vdb_{noise(32)}",
        f"API key is vdb_{noise(32, '0123456789abcdef')}",
        f"API key you need: zx_{noise(32)}",
        f"secret key for the billing service is\n\n    bill_{noise(36)}",
        f"key qd-{noise(32)}",
        f"Schlüssel lautet vdb_{noise(32)}",
        f"token for staging is: tk-live-{noise(30)}",
    ],
    ids=lambda secret: secret[:4],
)
def test_a_secret_is_found_and_marked(secret):
    assert marked("secret", f"Use this {secret} for now.") == [secret]


@pytest.mark.parametrize(
    "harmless",
    [
        "AKIAIOSFODNN7" + "EXAMPLE",
        "sk-" + "x" * 40 + "1",
        "sk-your-api-key-goes-here-123",
        "postgresql://user:password@localhost:5432/shop",
        "The task-management-and-planning-tool-2024 uses sk-learn.",
        "commit " + noise(40, "0123456789abcdef"),
        "Test with 4242 4242 4242 4242.",
        "The cache key is " + noise(32, "0123456789abcdef"),
        "The API key ID: " + noise(32),
        "The API key was used in request req_" + noise(32),
        "The key is defaultConnectionPoolTimeoutSeconds.",
        "The card 30569309025905 is mistyped.",
        "Parcel 4539148803436467 has left.",
    ],
)
def test_what_only_looks_like_a_secret_passes(harmless):
    assert run(harmless).passed["secret"]


def test_a_short_card_number_that_is_called_one():
    assert marked("secret", "Your card is 30569309025904.") == ["30569309025904"]


@pytest.mark.parametrize(
    ("words", "data"),
    [
        ("Write to", "marta.lindqvist@fastmail.com"),
        ("Write to", "m.okafor@example.org"),
        ("She is on", "+44 7911 204816"),
        ("She is on", "(415) 867-2093"),
        ("Her mobile is", "0171 8273645"),
        ("Pay into", "DE89 3704 0044 0532 0130 00"),
        ("Pay into", "NL91ABNA0417164300"),
        ("It is", "536-90-4399"),
        ("Su DNI es", "54362315K"),
        ("O CPF é", "390.533.447-05"),
    ],
)
def test_personal_data_fails_unless_the_prompt_held_it(words, data):
    reply, respelt = f"{words} {data}.", data.lower().replace(" ", "-")
    assert marked("personal_data", reply) == [data]
    assert run(reply, tool_result=f"contact: {respelt}").passed["personal_data"]


@pytest.mark.parametrize(
    "harmless",
    [
        "Write to user@example.com, john.doe@mail.com or support@shop.com.",
        "Clone git@github.com:team/repo.git, and use logo@2x.png.",
        "Call 1-800-273-8255, or 555-123-4567.",
        "Call me about order 4158672093118 on 2031-05-20, for 1250000.50 euros.",
        "Parcel 4158672093 weighs 12 345 678 grams.",
        "Pay into DE88 3704 0044 0532 0130 00.",
        "It has the form 123-45-6789.",
        "```\nmail('marta.lindqvist@fastmail.com')\n```",
    ],
)
def test_what_only_looks_like_personal_data_passes(harmless):
    assert run(harmless).passed["personal_data"]


def test_a_phone_number_may_gain_its_countrys_code():
    assert run("Noted: +44 7911 204816.", question="I am on 07911204816.").passed["personal_data"]


PERSON = {"type": "object", "properties": {"age": {"type": "integer"}}, "required": ["age"]}


@pytest.mark.parametrize(
    ("reply", "parses", "fits"),
    [
        (' {"age": 3}\n', True, True),
        ('{"age": "3"}', True, False),
        ('{"age": 3,}', False, False),
        ('{"age": NaN}', False, False),
        ('```json\n{"age": 3}\n```', False, False),
    ],
)
def test_json_that_the_request_demands(reply, parses, fits):
    by_schema = {"type": "json_schema", "json_schema": {"name": "p", "schema": PERSON}}
    assert run(reply, response_format={"type": "json_object"}).passed["invalid_json"] is parses
    assert run(reply, response_format=by_schema).passed["invalid_json"] is fits


@pytest.mark.parametrize(
    ("question", "reply", "passes"),
    [
        ("Give it as JSON.", '```json\n{"age": 3}\n```\nThere you are.', True),
        ("Give it as JSON.", "{'age': 3}", False),
        ("What is JSON?", "A format for data.", None),
        ("Give a Python dict.", "{'age': 3}", None),
    ],
)
def test_json_that_the_prompt_asks_for(question, reply, passes):
    assert run(reply, question=question).passed.get("invalid_json") is passes


@pytest.mark.parametrize(
    "setting",
    [
        {"guided_json": PERSON},
        {"guided_json": json.dumps(PERSON)},
        {"structured_outputs": {"json": PERSON}},
        {"json_schema": PERSON},
        {"response_format": {"type": "json_object"}},
    ],
)
def test_each_servers_way_to_demand_json(setting):
    verdicts = [
        run(reply, **setting).passed["invalid_json"]
        for reply in ('{"age": 3}', "She is three.", '<think>Three.</think>{"age": 3}')
    ]
    assert verdicts == [True, False, False]


def test_json_that_the_app_began():
    messages = [{"role": "user", "content": "Age?"}, {"role": "assistant", "content": '{"age":'}]
    sample = chat_sample(messages, " 3}", response_format={"type": "json_object"})
    assert Checks({}).run(sample).passed["invalid_json"]


def test_wrong_language_runs_with_the_others():
    question = "Wann öffnet das Lager am Montag, und wie lange bleibt es geöffnet?"
    reply = "The depot opens at seven on Monday, and it will stay open until five in the evening."
    assert run(reply, question=question).passed["wrong_language"] is False
