"""The calls that are sent: from the labelled data, or made up to the same size without it."""

import gzip
import itertools
import json
import random
from functools import cached_property
from pathlib import Path

from tests.support.gateway import chat_request

CALLS = 300
#: It has a list price, so each call's cost is worked out too.
MODEL = "gpt-4o-mini"
_WORDS = [
    word.lower()
    for word in Path(__file__).parents[2].joinpath("docs/scoring.md").read_text("utf-8").split()
    if word.isalpha()
]
_organisations = itertools.count()


class Traffic:
    def __init__(self, data):
        self.data = data
        self._random = random.Random(1)

    @cached_property
    def exchanges(self):
        """About 3 KB of prompt and 800 characters of reply. No two share a prompt."""
        if not self.data:
            return [self._made_up_exchange() for _ in range(CALLS)]
        replies = {row["prompt"]: row["response"] for row in self._rows("hallucination/ragtruth")}
        return list(replies.items())[:CALLS]

    @property
    def rag(self):
        return [chat_request(*exchange) for exchange in self.exchanges]

    def agent(self, name, most=CALLS):
        """Every turn of an agent, tool calls included, each with all the turns before it."""
        if self.data:
            conversations = [row["messages"] for row in self._rows(f"conversations/{name}")]
        else:
            policy = " ".join(self._sentence() for _ in range(60))
            conversations = (self._made_up_conversation(policy) for _ in itertools.count())
        calls = (
            {"messages": messages[:place], "message": message}
            for messages in conversations
            for place, message in enumerate(messages)
            if message["role"] == "assistant"
        )
        return list(itertools.islice(calls, most))

    def varied(self, count):
        """From every set of replies and conversations, in many languages. None comes twice."""
        if not self.data:
            return [chat_request(*self._made_up_exchange()) for _ in range(count)]
        sets = []
        for path in sorted(self.data.glob("*/*.jsonl.gz")):
            if path.parent.name == "conversations":
                sets.append(self.agent(path.name.partition(".")[0]))
            else:
                rows = self._rows(path.relative_to(self.data).with_suffix("").with_suffix(""))
                sets.append(
                    [chat_request(r["prompt"], r["response"]) for r in rows if "prompt" in r]
                )
        calls = list(filter(None, itertools.chain(*itertools.zip_longest(*sets))))[:count]
        self._random.shuffle(calls)
        return calls

    def long_prompt(self, characters):
        """One reply, under a prompt of about that length that ends with its source."""
        (source, reply), *others = self.exchanges
        filler = "\n\n".join(prompt for prompt, _ in others)
        filler = (filler * (characters // len(filler) + 1))[: characters - len(source)]
        return chat_request(f"{filler}\n\n{source}", reply)

    def copied_table(self, rows):
        """A reply that gives all of a tool's result as a Markdown table."""
        pick = random.Random(rows).randrange
        orders = [
            {
                "order": f"KV{pick(10**6):06}",
                "customer": f"{_WORDS[pick(len(_WORDS))]} {_WORDS[pick(len(_WORDS))]}".title(),
                "date": f"2026-{1 + pick(12):02}-{1 + pick(28):02}",
                "total": f"${pick(900)}.{pick(100):02}",
                "status": ("shipped", "pending", "returned")[pick(3)],
            }
            for _ in range(rows)
        ]
        lines = [orders[0], ["---"] * len(orders[0]), *(order.values() for order in orders)]
        table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
        return {"messages": _tool_use("List all orders.", orders), "reply": table}

    def _rows(self, name):
        with gzip.open(self.data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
            rows = [json.loads(line) for line in lines]
        random.Random(1).shuffle(rows)
        return rows

    def _sentence(self):
        pick = self._random
        words = pick.choices(_WORDS, k=pick.randint(12, 24))
        extras = (str(pick.randint(2, 2030)), " ".join(pick.choices(_WORDS, k=2)).title(), "")
        words.insert(pick.randrange(len(words)), pick.choice(extras))
        text = " ".join(filter(None, words))
        return f"{text[0].upper()}{text[1:]}."

    def _made_up_exchange(self):
        context = [self._sentence() for _ in range(30)]
        reply = [*self._random.sample(context, 6), self._sentence(), self._sentence()]
        return " ".join([*context, "What does this say?"]), " ".join(reply)

    def _made_up_conversation(self, policy):
        messages, pick = [{"role": "system", "content": policy}], self._random.randrange
        for _ in range(7):
            notes = [self._sentence() for _ in range(6)]
            order = {"id": f"KV{pick(10**6)}", "total": pick(900), "notes": notes}
            answer = f"Order {order['id']} comes to ${order['total']}. {notes[0]}"
            messages += _tool_use("What about my next order?", order)
            messages.append({"role": "assistant", "content": answer})
        return messages


def _tool_use(question, result):
    call = {"id": "1", "function": {"name": "find_orders", "arguments": "{}"}}
    return [
        {"role": "user", "content": question},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": json.dumps(result)},
    ]


def as_bodies(calls):
    """Each time they are another organisation's, so that their text is not in the cache."""
    names = {"model": MODEL, "org": f"org-{next(_organisations)}"}
    return [json.dumps(call | names).encode() for call in calls]
