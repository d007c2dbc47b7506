"""The engine and the command, with real weights. CI must run these, so there they never skip."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from dataclasses import astuple

import pytest
import requests
from click.testing import CliRunner

from flask_output_quality.nli_server import UnusableModel
from flask_output_quality.offline.cli import main
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.nli_client import NliClient

pytestmark = pytest.mark.skipif(
    not importlib.util.find_spec("torch") and os.environ.get("CI") != "true",
    reason='torch is not installed: pip install ".[nli]"',
)

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
LABELS = ("entailment", "neutral", "contradiction")
PREMISE = "The museum is closed on Mondays."
ONE_OF_EACH = [
    (PREMISE, "The museum does not open on Mondays."),
    (PREMISE, "The museum has a famous collection of old coins from Rome."),
    (PREMISE, "The museum is open on Mondays."),
]
FILLER = "Rain fell on the hills all through the spring. "


def test_the_command_serves_our_client_and_the_scorer(tmp_path):
    command = [sys.executable, "-m", "flask_output_quality.offline", "serve-nli"]
    command += ["--port", "0", "--model", MODEL, "--threads", "1"]
    log = tmp_path / "stderr"
    with (
        log.open("w") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True) as server,
    ):
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())
            assert url, log.read_text()
            assert requests.get(f"{url[0]}/health", timeout=60).json()["model"] == MODEL
            client = NliClient(url[0], timeout=60)
            answers = [astuple(answer) for answer in client.judge(ONE_OF_EACH)]
            assert [answer.index(max(answer)) for answer in answers] == [0, 1, 2]

            # Neither a premise far past the window nor a lone surrogate costs the hypothesis.
            long_premise = f"{PREMISE} \ud800 {FILLER * 500}"
            same, _, opposite = client.judge([(long_premise, text) for _, text in ONE_OF_EACH])
            assert opposite.contradiction > 0.5 > same.contradiction

            scorer = OutputScorer(nli_client=client)
            right, wrong = scorer.score(*ONE_OF_EACH[0]), scorer.score(*ONE_OF_EACH[2])
            assert right.deberta_used
            assert right.groundedness_score > 0.7 > 0.3 > wrong.groundedness_score
        finally:
            server.terminate()


def load_engine(*args, **options):
    from flask_output_quality.nli_server.engine import NliEngine

    return NliEngine(*args, **options)


def assert_matches_transformers(engine, model, pairs):
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model)
    columns = {name.lower(): column for column, name in network.config.id2label.items()}
    for pair, answer in zip(pairs, engine.judge(pairs), strict=True):
        inputs = tokenizer(*pair, truncation="only_first", max_length=512, return_tensors="pt")
        with torch.inference_mode():
            chances = network(**inputs).logits.softmax(-1)[0].tolist()
        assert astuple(answer) == pytest.approx([chances[columns[n]] for n in LABELS], abs=1e-4)


def test_the_fast_pass_gives_the_same_answers_as_transformers():
    # Lengths that share a padded batch, and one that is cut and reaches the far position buckets.
    pairs = [(FILLER * 3 + "It was wet. " * n, "The summer was dry.") for n in (1, 0)]
    pairs += [
        (FILLER * 3 + "Yes", "The summer was dry."),
        (FILLER * 60, "It snowed."),
        *ONE_OF_EACH,
    ]
    assert_matches_transformers(load_engine(MODEL, precision="float32"), MODEL, pairs)


@pytest.fixture
def tiny_model(tmp_path):
    """A folder with a BERT of random weights, whose labels come in yet another order."""
    import torch
    import transformers

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "museum", "open", "closed", "."]
    config = transformers.BertConfig(
        vocab_size=len(words),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        initializer_range=0.5,
        id2label=dict(enumerate(["NEUTRAL", "CONTRADICTION", "ENTAILMENT"])),
    )
    transformers.BertForSequenceClassification(config).save_pretrained(tmp_path)
    (tmp_path / "vocab.txt").write_text("\n".join(words))
    return tmp_path


def test_a_folder_of_another_architecture_is_read_in_its_own_label_order(tiny_model):
    engine = load_engine(str(tiny_model), precision="float32")
    assert_matches_transformers(engine, tiny_model, ONE_OF_EACH)


def test_texts_of_any_length_are_answered(tiny_model):
    pairs = [("", ""), ("open " * 9000, "closed " * 9000), ("", "." * 9000), ("." * 9000, "")]
    answers = load_engine(str(tiny_model)).judge(pairs)
    assert [sum(astuple(answer)) for answer in answers] == pytest.approx([1] * 4)


def test_the_cache_keeps_the_most_recently_used_pairs(tiny_model):
    engine = load_engine(str(tiny_model), cache_size=2)
    a, b, c = ONE_OF_EACH
    first_a, first_b, _ = engine.judge([a, b, a])
    engine.judge([c])
    again_a, again_b = engine.judge([a, b])
    assert again_a is first_a
    assert again_b is not first_b


def test_a_model_with_other_labels_is_refused(tiny_model):
    config = json.loads((tiny_model / "config.json").read_text())
    config["id2label"] = {0: "happy", 1: "sad", 2: "calm"}
    (tiny_model / "config.json").write_text(json.dumps(config))
    with pytest.raises(UnusableModel, match=r"not an NLI model.*happy, sad, calm"):
        load_engine(str(tiny_model))


def test_a_folder_without_a_model_is_reported(tmp_path):
    result = CliRunner().invoke(main, ["serve-nli", "--port", "0", "--model", str(tmp_path)])
    assert result.exit_code == 2
    assert "--model: cannot load" in result.stderr
