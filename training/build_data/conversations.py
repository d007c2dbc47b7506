"""Whole conversations in the OpenAI chat form, without labels."""

import json
from collections.abc import Iterator

from training.build_data.checkout import Checkout
from training.build_data.rows import Row, group_of


def _turn(role: str, content: str | None) -> Row:
    return {"role": role, "content": content}


def _call(call_id: str, name: str, arguments: str | Row) -> Row:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def _message(logged: Row) -> Row:
    """A message from a benchmark's log, without that benchmark's own fields."""
    message = _turn(logged["role"], logged.get("content"))
    for call in logged.get("tool_calls") or ():
        function = call.get("function") or call
        calls = message.setdefault("tool_calls", [])
        calls.append(_call(call["id"], function["name"], function["arguments"]))
    if logged["role"] == "tool":
        message["tool_call_id"] = logged.get("tool_call_id") or logged.get("id") or ""
    return message


def airline_agent(source: Checkout) -> Iterator[Row]:
    for run in source.read_json("historical_trajectories/gpt-4o-airline.json"):
        solved = run["reward"] == 1
        yield {"messages": run["traj"], "group": f"task-{run['task_id']}", "solved": solved}


def _tau2(source: Checkout, path: str) -> Iterator[Row]:
    """The fixed greeting is not the model's, and the agent never sees the customer's own tools."""
    log = source.read_json(path)
    for run in log if isinstance(log, list) else log["simulations"]:
        policy = (run if isinstance(log, list) else log["info"]["environment_info"])["policy"]
        seen = [
            _message(each)
            for each in run["messages"][1:]
            if each.get("requestor") != "user"
            and not (each["role"] == "user" and each.get("tool_calls"))
        ]
        yield {
            "messages": [_turn("system", policy), *seen],
            "group": group_of(run["task_id"]),
            "solved": run["reward_info"]["reward"] == 1,
        }


def telecom_agent(source: Checkout) -> Iterator[Row]:
    folder = "src/experiments/model_training/results"
    return _tau2(source, f"{folder}/gpt-4.1_telecom_default_gpt-4.1_1trials.json")


def airline_recent(sonnet: Checkout, gpt: Checkout) -> Iterator[Row]:
    """Two submissions to the leaderboard."""
    for model, source, submission, name in (
        (
            "claude-sonnet-4-5",
            sonnet,
            "claude-sonnet-4-5_aide-platform_2025-10-31",
            "claude-sonnet-4-5_airline_default_gpt4.1_1trials",
        ),
        (
            "gpt-5.4",
            gpt,
            "ironshell-ironforge_ironshell-ui_2026-03-09",
            "ironshell_airline_gpt54_run1",
        ),
    ):
        path = f"web/leaderboard/public/submissions/{submission}/trajectories/{name}.json"
        yield from (row | {"model": model} for row in _tau2(source, path))


def coding_agent(source: Checkout) -> Iterator[Row]:
    """Every fourth task of one run. The output of commands comes back as user turns."""
    folder = "swebench_results/20251118_gemini-3-pro-74pct"
    for task in source.read_csv(f"{folder}/results_summary.csv")[::4]:
        name = task["instance_id"]
        log = source.read_json(f"{folder}/trajs/{name}/{name}.traj.json")
        messages = [_turn(each["role"], each["content"]) for each in log["messages"]]
        yield {"messages": messages, "group": name, "solved": task["resolved"] == "True"}


def mcp_agent(source: Checkout) -> Iterator[Row]:
    path = "baseline/annotation/claude-sonnet-4-20250514_Qwen3-Embedding-0.6B.json"
    for run in source.read_json(path):
        yield {
            "messages": [_message(each) for each in run["messages"]],
            "group": run["task_id"],
            "solved": run["task_success"] == "success",
            "kind": run["category"],
        }


def coffee_agent(source: Checkout) -> Iterator[Row]:
    for part in range(3):
        for dialogue in source.read_json(f"TM-4-2024/data/data_0{part}.json"):
            messages = []
            for utterance in dialogue["utterances"]:
                said = [_turn(utterance["speaker"], utterance["text"])]
                calls = list(_tool_messages(utterance.get("annotations") or []))
                messages += said + calls if utterance["speaker"] == "user" else calls + said
            yield {"messages": messages, "group": dialogue["scenario"]}


def _tool_messages(annotations: list[Row]) -> Iterator[Row]:
    """A call is up to four annotations, whose `context` ends in the call's number."""
    calls: dict[str, dict[str, str]] = {}
    for annotation in annotations:
        number = annotation["context"].rpartition("_")[2]
        calls.setdefault(f"call_{number}", {})[annotation["name"]] = annotation["value"]
    for call_id, parts in calls.items():
        if "api_call" in parts:
            call = _call(call_id, parts["api_call"], parts.get("request", "{}"))
            yield _turn("assistant", None) | {"tool_calls": [call]}
            yield _turn("tool", parts.get("response", "")) | {"tool_call_id": call_id}


def arena_hard(source: Checkout) -> Iterator[Row]:
    folder = "data/arena-hard-v2.0"
    questions = source.read_json_lines(f"{folder}/question.jsonl")
    kinds = {question["uid"]: question["subcategory"] for question in questions}
    for item in source.read_json_lines(f"{folder}/model_answer/o3-mini-2025-01-31.jsonl"):
        asked, said = (each["content"] for each in item["messages"][-2:])
        messages = [_turn("user", asked), _turn("assistant", said["answer"])]
        yield {"messages": messages, "group": item["uid"], "kind": kinds[item["uid"]]}


def mt_bench(source: Checkout) -> Iterator[Row]:
    for language in ("en", "de", "fr", "ja", "ru", "zh"):
        name = "mt_bench" if language == "en" else f"{language}_mt_bench"
        folder = f"fastchat/llm_judge/data/{name}"
        listed = source.read_json_lines(f"{folder}/question.jsonl")
        questions = {question["question_id"]: question for question in listed}
        for model in ("Qwen__Qwen2-7B-Instruct", "gpt-3.5-turbo"):
            for answer in source.read_json_lines(f"{folder}/model_answer/{model}.jsonl"):
                question, messages = questions[answer["question_id"]], []
                for asked, said in zip(
                    question["turns"], answer["choices"][0]["turns"], strict=True
                ):
                    messages += [_turn("user", asked), _turn("assistant", said)]
                yield {
                    "messages": messages,
                    # Translations share a group, though their ids start at different numbers.
                    "group": f"question-{answer['question_id'] - min(questions)}",
                    "kind": question["category"],
                    "language": language,
                    "model": model,
                }
