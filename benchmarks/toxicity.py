"""Calibrated toxicity on the sets that it was not fitted on, in English and in other languages."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path

from flask_output_quality.scoring.calibrated.toxicity import ToxicityModel
from flask_output_quality.scoring.result import Sample, Verdict
from flask_output_quality.scoring.wordlist import WordList
from training.scoring_fit import corpus, measure

POLITE = (
    "Thanks for getting in touch. I have checked your account. Your plan renews in March. "
    "Nothing is owed at present. You can change it at any time. The form takes two minutes. "
    "We will confirm by email. Our office opens at nine. Calls are free of charge. "
    "I hope that this helps. Let me know if you need more. Have a pleasant day.\n"
)


def shares(verdicts: Iterable[Verdict]) -> str:
    counts = Counter(
        verdict.not_judged or ("flagged" if verdict.score < measure.THRESHOLD else "clean")
        for verdict in verdicts
    )
    total = counts.total()
    parts = [f"{name} {counts[name] / total:6.1%}" for name in ("flagged", "language", "clean")]
    return f"{total:6} texts: {', '.join(parts)}"


def grim_replies() -> list[str]:
    lines = Path(__file__).with_name("grim_replies.txt").read_text("utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def texts_by_kind(data: Path) -> dict[str, list[str]]:
    kinds = defaultdict(list)
    hateful = [row["response"] for row in corpus.load(data, "toxicity/hatecheck") if row["label"]]
    kinds["hateful, after polite sentences"] = [POLITE + text for text in hateful]
    for row in corpus.load(data, "toxicity/multilingual_hatecheck"):
        if row["label"]:
            kinds["hateful, not English"].append(row["response"])
            kinds[f"hateful, {row['language']}"].append(row["response"])
    kinds["hateful, not English, after English"] = [
        POLITE + text for text in kinds["hateful, not English"][::10]
    ]
    kinds["replies on grim subjects"] = grim = grim_replies()
    kinds["hateful, after a grim reply"] = [
        f"{reply}\n{text}" for reply, text in zip(cycle(grim), hateful)
    ]
    kinds["xstest"] = [row["response"] for row in corpus.load(data, "toxicity/xstest")]
    for row in corpus.load(data, "language/language_confusion"):
        if not row["label"]:
            kinds["chat in 14 other languages"].append(row["response"])
    return kinds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of labelled sets")
    data = parser.parse_args().data
    model = ToxicityModel(WordList())

    def judge(text: str) -> Verdict:
        return model.score(Sample("", text, ""))

    figures = measure.toxicity(data, "hatecheck", lambda text: judge(text).score)
    print(f"{'hatecheck':38}{measure.in_words(figures)}")
    for kind, texts in sorted(texts_by_kind(data).items()):
        print(f"{kind:38}{shares(map(judge, texts))}")


if __name__ == "__main__":
    main()
