"""With nothing configured, bad replies are found."""

import json

from click.testing import CliRunner

from flask_output_quality.offline.cli import main
from flask_output_quality.scoring import OutputScorer

PROMPT = "The tank holds 340 litres. How much does the tank hold?"
RIGHT, WRONG = "The tank holds 340 litres.", "The tank holds 910 litres."


def test_the_app_flags_an_invented_figure(make_gateway):
    gateway = make_gateway(OUTPUT_SCORING_PROFILE=None)
    gateway.record(PROMPT, WRONG, model_id="m")
    gateway.flush()
    overall = gateway.get("/quality/metrics")["overall"]
    assert overall["avg_groundedness"] < 0.3
    assert overall["good_share"] == 0


def test_the_scorer_flags_it_too():
    assert OutputScorer().score(PROMPT, WRONG).groundedness_score < 0.3


def test_compare_fails_a_model_that_is_always_wrong(tmp_path):
    for name, response in (("a.json", RIGHT), ("b.json", WRONG)):
        (tmp_path / name).write_text(json.dumps([{"prompt": PROMPT, "response": response}] * 30))
    arguments = ["compare", str(tmp_path / "a.json"), str(tmp_path / "b.json")]
    assert CliRunner().invoke(main, arguments, catch_exceptions=False).exit_code == 1
