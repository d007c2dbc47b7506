"""The part of RAGTruth that other projects have copied, with most of its prompts rebuilt."""

import ast
import json
import re
from collections.abc import Iterator

from training.build_data.checkout import Checkout
from training.build_data.rows import Row, is_held_out, labelled, merged


def ragtruth(
    original: Checkout, redeep: Checkout, raglens: Checkout, faithjudge: Checkout
) -> Iterator[Row]:
    """Only the official test split is halved. ReDeEP's copy says which sources are in it."""
    tested = redeep.read_json("ReDeEP/log/test_llama2_7B/llama2_7B_response_chunk.json")
    group_by_reply = {reply["response"]: _group(reply) for reply in tested}
    test_groups = {_group(reply) for reply in tested}
    held_out = set(filter(is_held_out, test_groups))

    # RAGLens has the test split's answers with their prompts, but without their sources' ids.
    answers = raglens.read_json_lines("data/RAGTruth/QA-test.jsonl")
    group_by_prompt = {
        answer["input"]: group_by_reply[answer["output"]]
        for answer in answers
        if answer["model"] == "llama-2-7b-chat"
    }
    for answer in answers:
        if (group := group_by_prompt[answer["input"]]) not in held_out:
            reply = {"response": answer["output"], "labels": answer["hall_info"]}
            row = _row(answer["input"], reply | {"model": answer["model"]}, group, "QA")
            yield row | {"question": _context(answer)["question"]}

    # FaithJudge has replies to all three tasks with their sources, but without their prompts.
    instruction = _data_instruction(original)
    for task in ("QA", "Summary", "Data2txt"):
        for item in faithjudge.read_json_lines(f"eval_data/ragtruth_{task.lower()}.jsonl"):
            group, source, more = _group(item), item["source"], {}
            if group in (test_groups if task == "QA" else held_out):
                continue
            if task == "QA":
                prompt, more = _prompt_like(answers[-1], source), {"question": source["question"]}
            elif task == "Summary":
                words = min(200, len(source.split()) // 4)
                prompt = f"Summarize the following news within {words} words:\n{source}\noutput:"
            else:
                prompt = f"{instruction}Structured data:\n{source}\nOverview:"
            yield from (_row(prompt, reply, group, task) | more for reply in item["responses"])


def _group(item: Row) -> str:
    return f"ragtruth-{item['source_id']}"


def _row(prompt: str, reply: Row, group: str, task: str) -> Row:
    row = labelled(prompt, reply["response"], bool(reply["labels"]), group)
    spans = merged((label["start"], label["end"]) for label in reply["labels"])
    return row | {"task": task, "model": reply["model"], "spans": spans}


def _context(answer: Row) -> Row:
    context: str | Row = answer["context"]
    return dict(ast.literal_eval(context)) if isinstance(context, str) else context


def _prompt_like(answer: Row, source: Row) -> str:
    """The answer's prompt, with another source's question and passages in their places."""
    own = _context(answer)
    head, tail = answer["input"].split(own["passages"])
    return f"{head.replace(own['question'], source['question'], 1)}{source['passages']}{tail}"


def _data_instruction(original: Checkout) -> str:
    blocks = re.findall(r"```json\n(.*?)```", original.read("README.md").decode(), re.DOTALL)
    prompts = {each.get("task_type"): each.get("prompt", "") for each in map(json.loads, blocks)}
    return str(prompts["Data2txt"].partition("Structured data:\n")[0])
