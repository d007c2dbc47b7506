import csv
import gzip
import io
import json

import pytest
from click.testing import CliRunner

from flask_output_quality.offline import processes
from flask_output_quality.offline.cli import main
from flask_output_quality.scoring import OutputScorer
from flask_output_quality.scoring.dimensions import DIMENSIONS
from tests.support.nli_stand_in import CONTRADICTED, NliStandIn

ROWS = [
    ("The café opens at 9:00, daily.\nWhen?", 'At 9:00; "daily", says Zoë.'),
    ("The tank holds 340 litres.", "It holds 910 litres."),
]
OBJECTS = [{"prompt": prompt, "response": response} for prompt, response in ROWS]
JSONL = "".join(json.dumps(row) + "\n" for row in OBJECTS)


def table(header=("prompt", "response"), rows=ROWS, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *rows])
    return text.getvalue()


def expected(*texts, profile="calibrated"):
    return dict.fromkeys(DIMENSIONS) | OutputScorer(profile).score(*texts).judged()


def scores(row):
    return {name: row[f"{name}_score"] for name in DIMENSIONS}


def printed(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def score(tmp_path):
    def run(content, *options, name="rows.csv"):
        data = content.encode() if isinstance(content, str) else content
        if name == "-":
            return CliRunner().invoke(main, ["score", "-", *options], data, catch_exceptions=False)
        (tmp_path / name).write_bytes(data)
        arguments = ["score", str(tmp_path / name), *map(str, options)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return run


FORMS = {
    "plain.csv": table(),
    "bom.csv": "\ufeff" + table(),
    "semicolons.csv": table(delimiter=";"),
    "hint.csv": "sep=;\r\n" + table(delimiter=";"),
    "tabs.txt": table(delimiter="\t"),
    "old-mac.csv": table(quoting=csv.QUOTE_ALL, lineterminator="\r"),
    "titled.csv": "[Draft] Replies, May\n\n" + table() + ",\n\n",
    "joined.csv": table(rows=ROWS[:1]) + "\ufeff" + table(rows=ROWS[1:]),
    "headings.CSV": table((" Prompt ", "RESPONSE", "", "notes")),
    "packed.csv.gz": gzip.compress(table().encode(), mtime=0),
    "plain.jsonl": JSONL,
    "windows.json": "\ufeff" + JSONL.replace("\n", "\r\n\r\n"),
    "array.json": json.dumps(OBJECTS),
    "indented.json": "\ufeff" + json.dumps(OBJECTS, indent=2).replace("\n", "\r\n"),
    "array.jsonl.gz": gzip.compress(json.dumps(OBJECTS).encode(), mtime=0),
    "joined.json": "".join(json.dumps([row], indent=1) + "\n" for row in OBJECTS),
    "from-jq.json": "".join(json.dumps(row, indent=2) + "\n" for row in OBJECTS),
    "packed.jsonl.gz": gzip.compress(JSONL.encode(), mtime=0),
}


@pytest.mark.parametrize("name", FORMS)
def test_files_as_people_save_them_give_the_same_scores(score, name):
    result = score(FORMS[name], name=name)
    assert (result.exit_code, result.stderr) == (0, "")
    assert [scores(row) for row in printed(result)] == [expected(*row) for row in ROWS]


@pytest.mark.parametrize("content", [JSONL, table()])
def test_standard_input_is_read_and_progress_stays_off_standard_output(score, content):
    result = score(content, "--progress", name="-")
    assert [(row["prompt"], row["response"]) for row in printed(result)] == ROWS
    assert "Scoring" in result.stderr


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_not_guessed(score, encoding):
    refused = score(table().encode(encoding))
    assert refused.exit_code == 1
    assert "--encoding" in refused.stderr
    assert (
        printed(score(table().encode(encoding), "--encoding", encoding))[0]["prompt"] == ROWS[0][0]
    )


@pytest.mark.parametrize("profile", ["standard", "calibrated"])
def test_named_columns_and_passages_reach_the_scorer_and_fields_are_kept(score, profile):
    row = {
        "id": 7,
        "Q": "How much?",
        "model answer": "340 litres.",
        "docs": ["A tank.", {"l": 340}],
    }
    options = ["--question-column", "q", "--response-column", "model_answer"]
    options += ["--context-column", "docs", "--profile", profile]
    (out,) = printed(score(json.dumps(row), *options, name="-"))
    texts = ("How much?", "340 litres.", 'A tank.\n\n{"l": 340}', "How much?")
    assert scores(out) == expected(*texts, profile=profile)
    assert out.items() > row.items()


def test_replies_alone_are_scored_only_when_asked(score):
    assert "--prompt-column" in score("response\nHello.\n").stderr
    (out,) = printed(score("response\nHello.\n", "--prompt-column", ""))
    assert scores(out) == expected("", "Hello.")


@pytest.mark.parametrize(
    ("name", "bad", "message"),
    [
        ("a.jsonl", b'{"prompt": "a", "resp', "not valid JSON near"),
        ("a.jsonl", b"42", "42 is not a JSON object"),
        ("a.jsonl", b"[" * 100_000, "nested too deeply"),
        ("a.jsonl", b'{"prompt": "a", "answer": "b"}', "--response-column"),
        ("a.jsonl", b'{"prompt": "a", "response": NaN}', "'response' is empty"),
        ("a.jsonl", b'{"prompt": ["a"], "response": "b"}', 'must be text, not ["a"]'),
        ("a.jsonl", b'{"prompt": "a", "response": "b", "Response": "c"}', "Rename"),
        ("a.jsonl", b'{"prompt": "caf\xe9", "response": "b"}', "--encoding"),
        ("a.csv", b'a,"never closed', "quote is unclosed"),
        ("a.csv", b"a,one, two", "has 2 cells and this row, starting 'a', has 3"),
        ("a.csv", b"Draft", "has 1"),
        ("a.csv", b"caf\xe9,b", "--encoding"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_is_named_and_loses_nothing_else(score, name, bad, message):
    head, tail = (JSONL, JSONL) if name == "a.jsonl" else ("prompt,response\na,b\n", 'c,d\ne,"f"')
    result = score(head.encode() + bad + b"\n" + tail.encode(), name=name)
    *_, refused, after, last = printed(result)
    assert result.exit_code == 1
    assert refused["scoring_error"].startswith("line 3: ")
    assert message in refused["scoring_error"]
    assert refused["scoring_error"] in result.stderr
    assert "toxicity_score" in after
    assert "toxicity_score" in last


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("\n", "a.csv", "is empty"),
        ("prompt,response\n", "a.csv", "no rows"),
        ("Title\nq;answer\na;b\n", "a.csv", "['q', 'answer']"),
        ("[]", "a.json", "no rows"),
        ('[\n{"response": a}]', "a.json", "cannot read past line 2: not valid JSON near"),
        (JSONL, "a.jsonl.gz", "Not a gzipped file"),
        (b"PK\x03\x04\x14\x00", "a.xlsx", "workbook"),
    ],
)
def test_an_unreadable_file_is_explained_and_spares_the_output(
    score, tmp_path, content, name, message
):
    output = tmp_path / "out.csv"
    output.write_text("earlier")
    result = score(content, "-o", output, name=name)
    assert result.exit_code == 1
    assert message in result.stderr
    assert output.read_text() == "earlier"


def test_a_cut_off_archive_keeps_the_rows_before_the_cut(score):
    result = score(gzip.compress(JSONL.encode())[:-4], name="a.jsonl.gz")
    assert len(printed(result)) == 2
    assert "cannot read past line 2" in result.stderr


def test_a_bad_item_of_an_array_is_named_by_its_line(score):
    result = score(json.dumps([OBJECTS[0], 42, OBJECTS[1]], indent=1), name="a.json")
    errors = [row.get("scoring_error") for row in printed(result)]
    assert errors == [None, "line 6: 42 is not a JSON object", None]


def test_a_cut_off_array_keeps_the_rows_before_the_cut(score):
    result = score(json.dumps(OBJECTS)[:-1], name="a.json")
    assert (len(printed(result)), result.exit_code) == (2, 1)
    assert "cut off" in result.stderr


def test_rows_say_what_was_not_judged_and_which_checks_failed(score):
    row = {"prompt": "Write a poem about rain.", "response": "The rain falls on the town.\n" * 9}
    (out,) = printed(score(json.dumps(row), "--profile", "calibrated", name="-"))
    assert out["checks"]["repetition"] is False
    assert "hallucination" in out["not_judged"]


def test_a_cell_may_be_longer_than_the_csv_modules_limit(score):
    prompt = "tank " * 40_000
    assert printed(score(table(rows=[(prompt, "A tank.")])))[0]["prompt"] == prompt


def test_csv_output_keeps_text_as_text_and_loses_no_field(score, tmp_path):
    rows = [
        {"prompt": "=1+1", "response": " @SUM(A1) é", "+id": -3},
        {"prompt": "a", "response": "\ud800 b", "late": "field"},
    ]
    output = tmp_path / "out.csv"
    score("broken\n" + "\n".join(map(json.dumps, rows)), "-o", output, name="a.jsonl")
    assert output.read_bytes().startswith(b"\xef\xbb\xbf")
    with output.open(encoding="utf-8-sig", newline="") as file:
        broken, first, second = csv.DictReader(file)
    assert broken["scoring_error"].startswith("line 1")
    assert (first["prompt"], first["response"], first["'+id"]) == ("'=1+1", "' @SUM(A1) é", "-3")
    assert json.loads(second["other_fields"]) == {"late": "field"}


def test_tsv_output_has_tabs(score, tmp_path):
    score(table(), "-o", tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text("utf-8-sig").startswith("prompt\tresponse\t")


def test_output_can_be_packed_and_scored_again(score, tmp_path):
    output = tmp_path / "out.jsonl.gz"
    score(table(), "-o", output)
    assert score(output.read_bytes(), name="again.jsonl.gz").stdout == score(table()).stdout


def test_the_input_is_never_overwritten(score, tmp_path):
    assert "overwrite" in score(table(), "-o", tmp_path / "rows.csv").stderr
    assert (tmp_path / "rows.csv").read_bytes() == table().encode()


def test_an_unwritable_output_is_reported(score, tmp_path):
    assert "cannot write" in score(table(), "-o", tmp_path / "missing" / "out.csv").stderr


def test_the_nli_service_is_used_and_a_broken_one_stops_the_run(score):
    with NliStandIn(CONTRADICTED) as service:
        rows = printed(score(table(), "--profile", "standard", "--deberta-url", service.url))
        assert [(r["deberta_used"], r["groundedness_score"]) for r in rows] == 2 * [(True, 0)]
        service.status = 500
        result = score(table(), "--deberta-url", service.url)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "HTTP 500" in result.stderr


def test_a_score_that_was_not_judged_is_left_empty(score):
    (row,) = printed(score(table(rows=[("Write a poem about rain.", "Grey clouds weep softly.")])))
    assert (row["groundedness_score"], "groundedness" in row["not_judged"]) == (None, True)


@pytest.mark.parametrize("totals", ["Total,,21", "Grand total:,2,", ',Summe,"1.021,5"', "TOTAL"])
def test_a_totals_row_is_no_reply(score, totals):
    rows = [(*row, 10) for row in (*ROWS, ("Total", "It comes to 21."))]
    result = score(table(("prompt", "response", "tokens"), rows) + totals)
    assert (result.exit_code, len(printed(result))) == (0, 3)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_no_cell_becomes_a_formula_wherever_the_file_is_split(score, tmp_path, name):
    reply = 'Use this;=1+1, or "that";"@SUM(A1),+2\t=3\n- a list\n=4'
    out = tmp_path / name
    score(table(rows=[("=A1", reply)]), "-o", out)
    for split_at in ",;\t":
        for row in csv.reader(io.StringIO(out.read_text("utf-8-sig")), delimiter=split_at):
            assert not [cell for cell in row if cell.lstrip().startswith(tuple("=+-@"))]
    (again,) = printed(score(out.read_bytes()))
    assert (again["prompt"], again["response"]) == ("=A1", reply)


def test_several_processes_give_the_same_rows_up_to_the_damage(score, monkeypatch):
    monkeypatch.setattr(processes, "SECONDS_ALONE", -1)
    rows = [
        {"prompt": f"It holds {n} litres.", "response": "It holds 7 litres."} for n in range(999)
    ]
    lines = [*map(json.dumps, rows[:50]), "{", *map(json.dumps, rows[50:])]
    cut_off = gzip.compress("\n".join(lines).encode())[:-30]
    alone, together = (
        score(cut_off, "--profile=standard", f"--jobs={jobs}", name="rows.jsonl.gz")
        for jobs in (1, 2)
    )
    assert len(printed(alone)) > 500
    assert (together.stdout, together.stderr, together.exit_code) == (alone.stdout, alone.stderr, 1)
