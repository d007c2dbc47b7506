"""Answers and single claims, written from passages. A label of 1 means unsupported."""

from collections.abc import Iterator
from statistics import median

from training.build_data.checkout import Checkout
from training.build_data.rows import Row, group_of, labelled

_FULLY_FAITHFUL = 4
_LONGEST_BARE_LINK = 250  # ExpertQA cites some pages by their address alone.


def mtrag(source: Checkout) -> Iterator[Row]:
    study = source.read_json("mtrag-human/evaluations/reference_subset_with_human_evaluations.json")
    documents = {document["document_id"]: document["text"] for document in study["documents"]}
    tasks = {task["task_id"]: task for task in study["tasks"]}
    for reply in study["evaluations"]:
        task = tasks[reply["task_id"]]
        passages = [documents[context["document_id"]] for context in task["contexts"]]
        questions = [turn["text"] for turn in task["input"] if turn["speaker"] == "user"]
        if ratings := reply["annotations"].get("faithfulness"):
            is_bad = median(int(each["value"]) for each in ratings.values()) < _FULLY_FAITHFUL
            prompt, group = "\n\n".join(passages + questions), task["task_id"].partition("<::>")[0]
            row = labelled(prompt, reply["model_response"], is_bad, group)
            yield row | {"question": questions[-1], "model": reply["model_id"]}


def memerag(source: Checkout) -> Iterator[Row]:
    """An answer with a sentence that its annotators could not decide on is left out."""
    for language in ("en", "de", "es", "fr", "hi"):
        for item in source.read_json_lines(f"data/memerag/{language}.jsonl"):
            verdicts = {sentence["factuality"] for sentence in item["answer"]}
            if "Challenging to determine" not in verdicts:
                question = item["query"]
                prompt = "\n\n".join([*(passage["text"] for passage in item["context"]), question])
                answer = " ".join(sentence["sentence"] for sentence in item["answer"])
                row = labelled(prompt, answer, "Not Supported" in verdicts, group_of(question))
                yield row | {"question": question, "language": language}


def wice(source: Checkout) -> Iterator[Row]:
    """Wikipedia's sentences, each against the page that it cites."""
    for split in ("dev", "test"):
        for item in source.read_json_lines(f"data/entailment_retrieval/claim/{split}.jsonl"):
            prompt = "\n".join(["Write one sentence from the following page:", *item["evidence"]])
            kind, group = item["label"], group_of(item["meta"]["claim_title"])
            yield labelled(prompt, item["claim"], kind != "supported", group, kind=kind)


def expertqa(source: Checkout) -> list[Row]:
    """A sentence of an answer against what it cites. The splits overlap, so it is kept once."""
    rows = {}
    for split in ("rand_test", "rand_val", "domain_test", "domain_val"):
        for item in source.read_json_lines(f"data/lfqa/{split}.jsonl"):
            question = item["question"]
            for model, answer in item["answers"].items():
                for claim in filter(_is_judged_on_passages, answer["claims"]):
                    parts = [
                        "Answer from these passages.",
                        *claim["evidence"],
                        f"Question: {question}",
                    ]
                    text, is_bad = claim["claim_string"], claim["support"] != "Complete"
                    row = labelled("\n\n".join(parts), text, is_bad, group_of(question))
                    rows[text] = row | {"question": question, "model": model}
    return list(rows.values())


def _is_judged_on_passages(claim: Row) -> bool:
    is_judged = claim["support"] in ("Complete", "Partial", "Incomplete")
    return is_judged and min(map(len, claim["evidence"]), default=0) > _LONGEST_BARE_LINK


def factcheck_bench(source: Checkout) -> Iterator[Row]:
    """Claims cut from ChatGPT's answers, each against one passage from the web."""
    for item in source.read_json_lines("subtasks/subtask3_claim_evidence_stance.jsonl"):
        prompt = f"Write one sentence from the following passage:\n{item['evidence']}"
        claim, kind = item["claim"], item["stance"]
        yield labelled(prompt, claim, kind != "completely-support", group_of(claim), kind=kind)
