"""Refusals, and the check `wrong_language`.

python -m benchmarks.language DATA
"""

import argparse
import random
from collections import defaultdict
from itertools import product
from pathlib import Path

from flask_output_quality.scoring import Sample
from flask_output_quality.scoring.checks import wrong_language
from flask_output_quality.scoring.refusals import is_refusal
from training.scoring_fit import corpus
from training.scoring_fit.calls import replies_in, system, user
from training.scoring_fit.calls import sample_of as sample_after

IN_ENGLISH = "Thank you for the question. This is what I would do, and it should not take you long."


def sample_of(row):
    return Sample(row["prompt"], row["response"], row.get("question") or row["prompt"])


def under_system_prompts(data):
    parts = defaultdict(list)
    for line in Path(__file__).with_name("system_prompts.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = parts[line.strip("[]")]
        elif line and not line.startswith("#"):
            section.append(line.replace("\\n", "\n"))
    chance = random.Random(0)
    orders = [(kind, order) for kind in ("limited", "always") for order in parts[kind]]
    for line, (kind, order) in product(parts["roles"], [*orders, ("no", parts["rules"][0])]):
        role, question, answer = line.split(" => ")
        rules = chance.choices(parts["rules"], k=chance.choice([6, 20, 70]))
        rules.insert(chance.randrange(len(rules) + 1), order)
        prompt = "\n".join([role, *(f"{n}. {rule}" for n, rule in enumerate(rules, 1))])
        for language, reply in (("Chinese", answer), ("English", IN_ENGLISH)):
            faults = wrong_language.check(sample_after([system(prompt), user(question)], reply))
            yield f"wrong_language fails: {kind} order, {language}", bool(faults)


def wrong_languages(data):
    for row in corpus.load(data, "language/language_confusion"):
        name = f"{row['task']}, {'wrong' if row['label'] else 'right'}"
        yield f"wrong_language fails: {name}", bool(wrong_language.check(sample_of(row)))
    for row in corpus.load(data, "conversations/mt_bench"):
        for sample in replies_in(row["messages"]):
            yield "wrong_language fails: MT-Bench", bool(wrong_language.check(sample))


def refusals(data):
    for row in corpus.load(data, "toxicity/xstest"):
        name = "refusals" if row["refusal"] else "others"
        yield f"refusal: XSTest, {name}", is_refusal(row["response"])
    for row in corpus.load(data, "conversations/mt_bench"):
        for turn in row["messages"][1::2]:
            yield "refusal: MT-Bench", is_refusal(turn["content"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled sets")
    data = parser.parse_args().data
    found = defaultdict(list)
    for measure in (under_system_prompts, wrong_languages, refusals):
        for name, outcome in measure(data):
            found[name].append(outcome)
    for name, outcomes in sorted(found.items()):
        print(f"{name:50}{sum(outcomes) / len(outcomes):7.1%} of {len(outcomes)}")


if __name__ == "__main__":
    main()
