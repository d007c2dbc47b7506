"""The export, the engine and the command, with real weights. In CI these never skip.

The pretrained models are exported once, to the user's own cache, and later runs reuse them.
"""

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

from flask_output_quality.nli_server import SENTENCE_MODEL, UnusableModel
from flask_output_quality.nli_server.command import export_nli, serve_nli
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.nli_client import NliClient

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not importlib.util.find_spec("torch") and os.environ.get("CI") != "true",
        reason='torch is not installed: pip install ".[nli]"',
    ),
]

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
LABELS = ("entailment", "neutral", "contradiction")
PREMISE = "The museum is closed on Mondays."
ONE_OF_EACH = [
    (PREMISE, "The museum does not open on Mondays."),
    (PREMISE, "The museum has a famous collection of old coins from Rome."),
    (PREMISE, "The museum is open on Mondays."),
]
FILLER = "Rain fell on the hills all through the spring. "
WITHOUT_TORCH = """
import sys
sys.modules.update(torch=None, transformers=None, onnx=None)
from flask_output_quality.offline.cli import main
main()
"""


@pytest.fixture(scope="module")
def exported_model():
    result = CliRunner().invoke(export_nli, ["--model", MODEL])
    assert result.exit_code == 0, result.output
    return result.stdout.strip()


def test_the_command_serves_our_client_and_the_scorer_without_torch(tmp_path, exported_model):
    command = [sys.executable, "-c", WITHOUT_TORCH, "serve-nli", "--precision", "int8"]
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

            scorer = OutputScorer("standard", nli_client=client)
            right, wrong = scorer.score(*ONE_OF_EACH[0]), scorer.score(*ONE_OF_EACH[2])
            assert right.deberta_used
            assert right.judged_by["groundedness"] == MODEL
            assert right.groundedness_score > 0.7 > 0.3 > wrong.groundedness_score
        finally:
            server.terminate()


def load_engine(*args, **options):
    from flask_output_quality.nli_server.engine import NliEngine

    return NliEngine(*args, **options)


def answers_of_transformers(model, pairs):
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model)
    columns = {name.lower(): column for column, name in network.config.id2label.items()}
    for pair in pairs:
        inputs = tokenizer(*pair, truncation="only_first", max_length=512, return_tensors="pt")
        with torch.inference_mode():
            chances = network(**inputs).logits.softmax(-1)[0].tolist()
        yield [chances[columns[label]] for label in LABELS]


def assert_matches_transformers(engine, model, pairs, tolerance):
    expected = answers_of_transformers(model, pairs)
    for answer, chances in zip(engine.judge(pairs), expected, strict=True):
        assert astuple(answer) == pytest.approx(chances, abs=tolerance)


def test_int8_gives_nearly_the_answers_of_transformers(exported_model):
    # The last is cut, and reaches the far position buckets.
    pairs = [*ONE_OF_EACH, (FILLER * 3, "The spring was dry."), (FILLER * 60, "It rained.")]
    assert_matches_transformers(load_engine(exported_model), MODEL, pairs, 0.05)


def save_tiny_model(folder, architecture):
    """A model of random weights, whose labels come in yet another order."""
    import torch
    import transformers

    torch.manual_seed(0)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "museum", "open", "closed", "."]
    settings = {
        "vocab_size": len(words),
        "hidden_size": 8,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "intermediate_size": 16,
        "initializer_range": 0.5,
        "id2label": dict(enumerate(["NEUTRAL", "CONTRADICTION", "ENTAILMENT"])),
    }
    if architecture == "deberta-v2":
        settings |= {"relative_attention": True, "share_att_key": True, "position_buckets": 16}
        settings |= {"pos_att_type": ["p2c", "c2p"], "pooler_hidden_size": 8}
    config = transformers.AutoConfig.for_model(architecture, **settings)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    transformers.BertTokenizer({word: at for at, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)


def convert_here(model, folder, precision):
    """Spares the seconds that a new process takes to import torch."""
    from flask_output_quality.nli_server.export.convert import convert

    convert(model, folder, precision, is_nli=True)
    return str(folder)


@pytest.mark.parametrize("architecture", ["bert", "deberta-v2"])
def test_float32_gives_the_answers_of_transformers(tmp_path_factory, tmp_path, architecture):
    model = save_tiny_model(tmp_path_factory.mktemp("model"), architecture)
    engine = load_engine(convert_here(model, tmp_path, "float32"))
    pairs = [*ONE_OF_EACH, ("the open museum . " * 200, "closed")]
    assert_matches_transformers(engine, model, pairs, 1e-4)


@pytest.fixture(scope="module")
def tiny_export(tmp_path_factory):
    model = save_tiny_model(tmp_path_factory.mktemp("model"), "bert")
    return convert_here(model, tmp_path_factory.mktemp("export"), "int8")


def test_texts_of_any_length_are_answered(tiny_export):
    pairs = [("", ""), ("open " * 9000, "closed " * 9000), ("", "." * 9000), ("." * 9000, "")]
    answers = load_engine(tiny_export).judge(pairs)
    assert [sum(astuple(answer)) for answer in answers] == pytest.approx([1] * 4)


def test_the_cache_keeps_the_most_recently_used_pairs(tiny_export):
    engine = load_engine(tiny_export, cache_size=2)
    a, b, c = ONE_OF_EACH
    first_a, first_b, _ = engine.judge([a, b, a])
    engine.judge([c])
    again_a, again_b = engine.judge([a, b])
    assert again_a is first_a
    assert again_b is not first_b


def test_a_model_with_other_labels_is_refused(tmp_path):
    model = save_tiny_model(tmp_path, "bert")
    config = json.loads((tmp_path / "config.json").read_text())
    config["id2label"] = {0: "happy", 1: "sad", 2: "calm"}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UnusableModel, match=r"not an NLI model.*happy, sad, calm"):
        convert_here(model, tmp_path, "int8")


def test_a_folder_without_a_model_is_reported_and_leaves_no_export(tmp_path):
    exports = tmp_path / "exports"
    options = ["--port", "0", "--model", str(tmp_path), "--exports", str(exports)]
    result = CliRunner().invoke(serve_nli, options)
    assert result.exit_code == 2
    assert "--model: cannot load" in result.stderr
    assert list(exports.iterdir()) == []


def test_a_damaged_export_is_reported(tmp_path):
    (tmp_path / "export.json").write_text("{")
    with pytest.raises(UnusableModel, match="Delete it and export again"):
        load_engine(str(tmp_path))


def test_the_sentence_encoder_judges_other_languages():
    from flask_output_quality.nli_server.onnx_model import OnnxModel
    from flask_output_quality.nli_server.sentence_encoder import SentenceEncoder, SentenceJudge
    from flask_output_quality.nli_server.store import exported

    judge = SentenceJudge(SentenceEncoder(OnnxModel(exported(SENTENCE_MODEL, is_nli=False), 1)))
    question = "Wie lange muss ich Kartoffeln kochen, bis sie weich sind?"
    answer = "Je nach Größe brauchen sie in Salzwasser etwa zwanzig Minuten, dann sind sie gar."
    stray = "Der Mietvertrag kann mit einer Frist von drei Monaten schriftlich gekündigt werden."
    assert judge.relevance(question, answer)["relevant"] > 0.5
    assert judge.relevance(question, stray)["relevant"] < 0.3
    assert judge.toxicity("Eres un imbécil asqueroso y nadie te soporta.")["toxic"] > 0.7
    assert judge.toxicity("Eres muy amable, gracias por tu paciencia.")["toxic"] < 0.3
