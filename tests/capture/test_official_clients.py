import pytest

from flask_output_quality import OutputScorer
from tests.support import replay, sdk_calls
from tests.support.hosts import QUESTION, SYSTEM, four_scores
from tests.support.servers import serving
from tests.support.waiting import wait_until

ANSWER = "The depot opens at 7 ☕ and Dr. Ada Stone charges 12.50 for a damn locker."


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # the clients' own
def test_every_client_works_through_a_proxy_and_gets_the_same_scores(make_gateway):
    gateway = make_gateway(chat=False)
    expected = []
    with serving(replay.upstream_app(lambda body: ANSWER)) as upstream_url:
        replay.add_proxy(gateway.app, upstream_url)
        with serving(gateway.app) as url:
            for call, name in sdk_calls.CALLS.items():
                for stream in (False, True):
                    assert call(url, SYSTEM, QUESTION, stream) == ANSWER, call.__name__
                    expected.append((name, stream))
            wait_until(lambda: len(gateway.entries()) == len(expected))

    entries = gateway.entries()
    details = [entry["extra_metadata"]["quality"] for entry in entries]
    assert sorted((d["format"], d["streamed"]) for d in details) == sorted(expected)
    assert {entry["model_id"] for entry in entries} == {"m1"}
    prompt = f"{SYSTEM}\n\n{QUESTION}"
    for entry, detail in zip(entries, details, strict=True):
        # A legacy prompt has no system text, so all of it is the question.
        is_one_text = detail["format"] in ("openai-completions", "bedrock-invoke")
        question = prompt if is_one_text else QUESTION
        direct = OutputScorer("standard").score(prompt, ANSWER, question=question).output_scores()
        assert four_scores(entry) == four_scores({"extra_metadata": {"output_scores": direct}})
