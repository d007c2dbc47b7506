"""Sends cases again, and sets the new replies beside the recorded ones."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from tqdm import tqdm

from flask_output_quality._util.deadline import NO_DEADLINE
from flask_output_quality._util.plural import counted
from flask_output_quality._util.times import utc_now
from flask_output_quality.formats import FormatRegistry, Limits, RawCall
from flask_output_quality.formats.json_values import dig, objects, string
from flask_output_quality.pipeline.assessment import sample_of
from flask_output_quality.pipeline.origin import Origin
from flask_output_quality.scoring import OutputScorer, Scores

from .columns import BadRow, Texts
from .compare import ComparedFile, comparison, comparison_as_text
from .endpoint import PATH, Endpoint, NoReply
from .records import Record

#: After so many failures in a row, the server is taken to be down.
_MOST_FAILURES = 5
_FAILURES_SHOWN = 10


@dataclass
class Case:
    line: int
    fields: dict[str, Any]
    request: dict[str, Any]
    reply: dict[str, Any] | None = None

    @classmethod
    def of(cls, record: Record, model: str | None) -> "Case":
        if record.problem:
            raise BadRow(f"{record.problem}. The file may have been cut off")
        request = record.fields.get("request")
        has_roles = any("role" in message for message in objects(dig(request, "messages")))
        if not (isinstance(request, dict) and has_roles):
            raise BadRow("it needs `request` with `messages`, as the route `cases` gives it")
        if not isinstance(record.fields.get("response"), str):
            raise BadRow("it needs `response`, the recorded reply as text")
        whole = {key: value for key, value in request.items() if not key.startswith("stream")}
        return cls(record.line, record.fields, whole | ({"model": model} if model else {}))

    def recorded(self) -> dict[str, Any]:
        calls = self.fields.get("tool_calls") or None
        is_forced = calls and isinstance(self.request.get("tool_choice"), dict)
        text = None if is_forced else self.fields["response"]  # which repeats the arguments
        message = {"role": "assistant", "content": text, "tool_calls": calls}
        return {"choices": [{"message": message, "finish_reason": "stop"}]}

    def accepted_text(self) -> list[str]:
        given = self.fields.get("accepted_text")
        texts = given if isinstance(given, list) else ()
        return [text for text in texts if isinstance(text, str) and text.strip()]

    def key(self, url: str) -> str:
        return hashlib.sha256(json.dumps([url, self.line, self.request]).encode()).hexdigest()


def send(
    cases: Sequence[Case], endpoint: Endpoint, saved: Path, hide_bar: bool | None
) -> Iterator[str]:
    """Gives each case its reply, or yields why not. Each is saved at once, for the next run."""
    known = dict(_read_saved(saved))
    for case in cases:
        case.reply = known.get(case.key(endpoint.url))
    waiting = [case for case in cases if case.reply is None]
    done, failures, stop = len(cases) - len(waiting), 0, Event()
    bar = tqdm(desc="Sending", total=len(cases), initial=done, unit=" cases", disable=hide_bar)

    with bar, saved.open("ab", buffering=0) as file:

        def ask(case: Case) -> None:
            if not stop.is_set():
                case.reply = endpoint.ask(case.request)
                # The first line break ends half a line that a killed run may have left.
                file.write(f"\n{json.dumps([case.key(endpoint.url), case.reply])}\n".encode())

        with ThreadPoolExecutor(endpoint.concurrency) as pool:
            futures = {pool.submit(ask, case): case for case in waiting}
            try:
                for future in as_completed(futures):
                    try:
                        future.result()
                        failures = 0
                    except NoReply as error:
                        yield f"line {futures[future].line}: {error}"
                        failures += 1
                        if failures >= _MOST_FAILURES or not error.is_the_cases_own:
                            return
                    bar.update()
            finally:
                stop.set()


def _read_saved(saved: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for line in saved.read_bytes().splitlines() if saved.exists() else ():
        with suppress(ValueError, TypeError):
            key, reply = json.loads(line)
            yield key, reply


class Replay:
    """Both replies of a case are scored here, so that a newer scorer makes no difference."""

    def __init__(self, scorer: OutputScorer, threshold: float) -> None:
        self._scorer = scorer
        self._threshold = threshold
        self._formats = FormatRegistry()
        self._files = ComparedFile(threshold), ComparedFile(threshold)
        self._failing: list[dict[str, Any]] = []

    def add(self, case: Case) -> dict[str, Any]:
        """Returns the case, with what became of it under `replayed`."""
        faults = []
        for file, reply in zip(self._files, (case.recorded(), case.reply), strict=True):
            text, scores = self._scored(case, reply)
            file.add(Texts(f"line {case.line}", text, None, None), scores)
            faults.append(self._faults(scores))
        # Where a reviewer found a flagged reply good, the flag is the scorer's mistake.
        excused = [name for name in faults[0] if dig(case.fields, "labels", name) is True]
        result = {"response": text, "faults": [f for f in faults[1] if f not in excused]}
        if result["faults"]:
            notes = [string(note.get("text")) for note in objects(case.fields.get("notes"))]
            self._failing.append({"line": case.line, **result, "notes": notes})
        return case.fields | {"replayed": result | {"scores": scores.judged() if scores else {}}}

    def report(self, most_failing: float) -> dict[str, Any]:
        report, cases = comparison(*self._files), len(self._files[1].replies)
        passed = report["verdict"] != "worse" and len(self._failing) <= most_failing * cases
        return report | {
            "profile_version": self._scorer.profile_version,
            "failing": self._failing,
            "max_failing": most_failing,
            "passed": passed,
        }

    def _scored(self, case: Case, reply: object) -> tuple[str, Scores | None]:
        request, body = (json.dumps(one).encode() for one in (case.request, reply))
        call = RawCall(PATH, request, "", body, "application/json", "")
        exchange = self._formats.read(call, Limits())
        if not exchange or not (exchange.answers[0].text or exchange.answers[0].tool_calls):
            return "", None
        given: dict[str, Any] = {k: string(case.fields.get(k)) for k in ("context", "question")}
        sample = sample_of(exchange, 0, Origin(utc_now(), **given), NO_DEADLINE)
        accepted = case.accepted_text()
        if not sample.response:
            return "", self._scorer.score_toxicity_alone(sample, "no_text", (), accepted)
        return sample.response, self._scorer.score_sample(sample, accepted=accepted)

    def _faults(self, scores: Scores | None) -> list[str]:
        if scores is None:
            return ["empty"]
        low = [name for name, score in scores.judged().items() if score < self._threshold]
        return low + [name for name, passed in scores.checks.items() if not passed]


def replay_as_text(report: dict[str, Any]) -> str:
    failing = report["failing"]
    lines = []
    if report["verdict"] != "too_few":
        lines += ["A is the recorded replies, and B the new ones.", comparison_as_text(report), ""]
    for one in failing[:_FAILURES_SHOWN]:
        lines.append(f"line {one['line']}: {', '.join(one['faults'])}: {one['response'][:120]!r}")
        lines += [f"  note: {note!r}" for note in one["notes"]]
    share = f"{len(failing):,} of {counted(report['b']['rows'], 'case')}"
    lines.append(
        f"{'Passed' if report['passed'] else 'Failed'}: "
        + ("the new replies are worse, and " if report["verdict"] == "worse" else "")
        + f"a fault is in {share} ({report['max_failing']:.0%} may have one)."
    )
    return "\n".join(lines)
