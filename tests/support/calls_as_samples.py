"""A call on the wire, as the checks are given it."""

from flask_output_quality.scoring.result import Sample, join_premise
from tests.support import wire


def sample_of(exchange):
    conversation, answer = exchange.conversation, exchange.answers[0]
    return Sample(
        premise=join_premise(conversation.prompt, conversation.context),
        response=answer.text,
        question=conversation.question,
        history=conversation.history,
        context_given=bool(conversation.context),
        turns=conversation.turns,
        unseen_source=conversation.unseen_source,
        tool_calls=answer.tool_calls,
        demands=conversation.demands,
        truncated=answer.ending == "truncated",
        reasoning_removed=bool(answer.cuts),
    )


def chat_sample(messages, content=None, tool_calls=None, **settings):
    reply = wire.chat_reply(content, tool_calls=tool_calls)
    return sample_of(wire.read_json(wire.CHAT.path, {"messages": messages, **settings}, reply))
