"""The command, on tiny repositories of our own. Checksums guard the real sets' every row."""

import gzip
import hashlib
import json
import pkgutil
import subprocess
from inspect import signature

import pytest

from training.build_data import conversations, language, records
from training.build_data.__main__ import main
from training.build_data.checkout import Checkout
from training.build_data.rows import group_of, merged
from training.build_data.sets import SETS, PublicSet

# The group of "apple" is held out.
COMMENTS = '\ufefftext,is_toxic\r\n"a,\r\nb",Toxic\r\napple,Toxic\r\nkiwi,Not Toxic\r\n'
ROWS = "".join(
    json.dumps({"prompt": "", "response": text, "label": label, "group": group_of(text)}) + "\n"
    for text, label in (("a,\r\nb", 1), ("kiwi", 0))
).encode()


def commit(folder, files):
    def git(*arguments):
        settings = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "core.autocrlf=0"]
        return subprocess.check_output(["git", *settings, *arguments], cwd=folder, text=True)

    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        (folder / path).write_bytes(text.encode())
    git("init", "-q")
    git("add", ".")
    git("commit", "-qm", "files", "--no-gpg-sign")
    return Checkout(folder, git("rev-parse", "HEAD").strip())


@pytest.fixture
def pin(tmp_path, monkeypatch):
    def pin(folder, files):
        source = f"us/comments@{commit(folder, files).commit}"
        checksum = hashlib.sha256(ROWS).hexdigest()[:16]
        monkeypatch.setitem(SETS, "ours", PublicSet([source], "toxicity:surge", checksum, True))
        return [str(tmp_path / "check outs"), str(tmp_path / "data"), "--only", "ours"]

    return pin


def test_a_set_is_built_from_its_pinned_commit_though_others_are_missing(pin, tmp_path):
    folder = tmp_path / "check outs/us/comments"
    arguments = pin(folder, {"toxicity_en.csv": COMMENTS})
    commit(folder, {"toxicity_en.csv": COMMENTS.replace("Not ", "")})
    assert main([*arguments[:-1], "toxicity/surge", "ours"]) == 1
    (built,) = (tmp_path / "data").iterdir()
    assert gzip.decompress(built.read_bytes()) == ROWS


def test_the_printed_command_brings_a_missing_source(pin, tmp_path, capsys):
    arguments = pin(tmp_path / "remote/us/comments", {"toxicity_en.csv": COMMENTS})
    assert main(arguments) == 1
    _, command = capsys.readouterr().err.splitlines()
    before, after = command.split("https://github.com")
    subprocess.run(f"{before}{(tmp_path / 'remote').as_uri()}{after}", shell=True, check=True)
    assert main(arguments) == 0


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"README.md": ""}, "toxicity_en.csv"),
        ({"toxicity_en.csv": COMMENTS.replace("Not ", "")}, "checksum"),
    ],
)
def test_a_set_that_comes_out_wrong_is_not_written(pin, files, cause, tmp_path, capsys):
    assert main(pin(tmp_path / "check outs/us/comments", files)) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "data").exists()


def test_each_set_has_a_converter_that_takes_its_sources():
    for name, public_set in SETS.items():
        convert = pkgutil.resolve_name(f"training.build_data.{public_set.converter}")
        assert name.endswith(f"/{convert.__name__}")
        signature(convert).bind(*public_set.sources)


def test_spans_that_touch_or_overlap_are_joined():
    assert merged([(7, 9), (0, 2), (2, 4), (1, 3), (5, 5)]) == [[0, 4], [7, 9]]


def test_quintd_finds_misplaced_marks_and_ignores_style(tmp_path):
    marks = [{"type": 0, "text": "snow", "start": 0}, {"type": 3, "text": "Expect", "start": 0}]
    item = {"dataset": "weather", "model": "m", "table_idx": 0, "annotations": marks}
    outputs = {"generated": [{"in": "rain", "out": "Expect snow."}]}
    files = {
        "data/quintd-1/annotations/human/1.jsonl": item,
        "data/quintd-1/outputs/test/weather/default/m.json": outputs,
    }
    (row,) = records.quintd(commit(tmp_path, files))
    assert (row["label"], row["spans"]) == (1, [[7, 11]])


def test_the_telecom_agent_never_sees_the_customers_own_tools(tmp_path):
    calls = [{"id": "c", "name": "look", "arguments": {"line": 1}}]
    messages = [
        {"role": "assistant", "content": "a fixed greeting"},
        {"role": "user", "tool_calls": calls},
        {"role": "tool", "id": "c", "content": "on the phone", "requestor": "user"},
        {"role": "assistant", "tool_calls": calls},
        {"role": "tool", "id": "c", "content": "in the account", "requestor": "assistant"},
    ]
    run = {"task_id": "1", "policy": "rules", "messages": messages, "reward_info": {"reward": 1}}
    path = "src/experiments/model_training/results/gpt-4.1_telecom_default_gpt-4.1_1trials.json"
    (row,) = conversations.telecom_agent(commit(tmp_path, {path: [run]}))
    system, call, result = row["messages"]
    assert system == {"role": "system", "content": "rules"}
    assert call["tool_calls"][0]["function"] == {"name": "look", "arguments": '{"line": 1}'}
    assert result == {"role": "tool", "content": "in the account", "tool_call_id": "c"}


@pytest.mark.parametrize(
    ("sentence", "due", "verdict"),
    [
        ("Take the train from the old town. ", "de", True),
        ("Take the train from the old town. ", "ru", True),
        ("Nimm den Zug ab der Altstadt. ", "de", False),
        ("Садитесь на поезд в старом городе. ", "ru", False),
        ("Nimm den Zug ab der Altstadt, the fastest one. ", "de", None),
        ("Садитесь на поезд from the old town. ", "ru", None),
        ("the ", "de", None),
    ],
)
def test_only_a_clear_reply_gets_a_label_for_its_language(sentence, due, verdict):
    assert language.is_in_english(sentence * 4, due) is verdict
