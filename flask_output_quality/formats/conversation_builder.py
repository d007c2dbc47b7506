"""What a wire format fills in from a request. Every method takes JSON values of any type."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline

from .exchange import NO_IDENTIFIERS, Conversation, Demands, Role, Turn
from .json_values import as_json, string, text_of
from .reasoning import without_reasoning
from .reference_text import ToolText, document_text, reference_text

TOOL_ROLES = ("tool", "function", "ipython")
ASSISTANT_ROLES = ("assistant", "model", "chatbot")

_SYSTEM_ROLES = ("system", "developer")
_BREAK = "\n\n"


class _Entry(NamedTuple):
    role: Role
    text: str
    # The model's own words are in neither, so that its inventions do not ground themselves.
    part_of: Literal["prompt", "context"] | None
    name: str | None = None
    failed: bool = False


class ConversationBuilder:
    """Collects what the model was given, in order."""

    def __init__(
        self, deadline: Deadline = NO_DEADLINE, tool_text: ToolText = reference_text
    ) -> None:
        self.model: object = None
        self.identifiers = NO_IDENTIFIERS
        # Turns with roles are sent to language models alone; a bare prompt could be for an image.
        self.has_turns = False
        self._deadline = deadline
        self._tool_text = tool_text
        self._entries: list[_Entry] = []
        self._quoted: set[str] = set()
        self._tool_by_call_id: dict[str, str] = {}
        self._unseen_source = False
        self._tools: dict[str, Any] = {}
        self._tool_descriptions: dict[str, str] = {}
        self._has_unlisted_tools = False
        self._must_call = False
        self._allowed_tools: frozenset[str] | None = None
        self._wants_json = False
        self._json_schema: object = None

    def add_system(self, content: object) -> None:
        """System text: a string, or a list of parts."""
        if content and (text := text_of(content)):
            self._entries.append(_Entry("system", text, "prompt"))

    def add_prompt(self, content: object) -> None:
        """What the user said: a string, or a list of parts."""
        if text := text_of(content):
            self._entries.append(_Entry("user", text, "prompt"))

    def add_turn(self, role: object, content: object) -> None:
        """A message, filed by its role."""
        self._deadline.check()
        self.has_turns = True
        role = string(role).lower()
        if role in _SYSTEM_ROLES:
            self.add_system(content)
        elif role in TOOL_ROLES:
            parsed = content if isinstance(content, dict) else None
            self.add_tool_result([text_of(content) or parsed])
        elif role not in ASSISTANT_ROLES:
            self.add_prompt(content)
        elif content and (text := without_reasoning(text_of(content)).text):
            self._entries.append(_Entry("assistant", text, None))

    def add_context(self, value: object, title: object = None) -> None:
        """A document: text, or any JSON value."""
        self._deadline.check()
        if text := document_text(value, title):
            self._entries.append(_Entry("document", text, "context", string(title) or None))

    def add_quotation(self, value: object, title: object = None) -> None:
        """A passage that a reply cites. It is added unless the context has it already."""
        self._deadline.check()
        text = document_text(value, title)
        if text not in self._quoted:
            self._quoted.add(text)
            if not any(text in known for known in self._texts("context")):
                self.add_context(value, title)

    def add_tool_call(self, name: object, arguments: object, call_id: object = None) -> None:
        """A call that the model made earlier."""
        self._deadline.check()
        if isinstance(call_id, str):
            self._tool_by_call_id[call_id] = string(name)
        text = as_json(arguments) or "{}"
        self._entries.append(_Entry("tool_call", text, None, string(name) or None))

    def add_tool_result(
        self,
        values: Iterable[object],
        name: object = None,
        call_id: object = None,
        failed: bool = False,
    ) -> None:
        """All that one call returned. Without a name, it takes that of the call with this id."""
        self._deadline.check()
        text = _BREAK.join(filter(None, map(self._tool_text, values)))
        tool = string(name) or self._tool_by_call_id.get(string(call_id)) or None
        self._entries.append(_Entry("tool", text, "context", tool, failed))

    def mark_unseen(self) -> None:
        """The model was given something that is not on the wire as text."""
        self._unseen_source = True

    def offer_tool(self, name: object, schema: object = None, description: object = None) -> None:
        """A tool that the model may call, with the JSON Schema of its arguments."""
        if name and isinstance(name, str):
            is_ambiguous = self._tools.get(name, schema) != schema
            self._tools[name] = schema if isinstance(schema, dict) and not is_ambiguous else None
            self._tool_descriptions[name] = string(description)

    def allow_unlisted_tools(self) -> None:
        """The model has tools whose names the request does not give."""
        self._has_unlisted_tools = True

    def choose_tools(self, must_call: bool, names: Iterable[object] | None = None) -> None:
        """Whether the reply has to call a tool, and the only ones that it may call."""
        self._must_call = must_call
        self._allowed_tools = None if names is None else frozenset(map(string, names))

    def demand_json(self, schema: object = None) -> None:
        """The reply must be JSON, and fit this schema if there is one."""
        self._wants_json = True
        self._json_schema = schema if isinstance(schema, dict) else None

    def end_request(self) -> None:
        """An assistant turn that ends the request is the app's writing, so it grounds the reply."""
        if self._entries and self._entries[-1].role == "assistant":
            self._entries[-1] = self._entries[-1]._replace(part_of="prompt")

    def extend(self, retrieved: "ConversationBuilder") -> None:
        """Add what the provider itself fetched while it answered."""
        self._unseen_source |= retrieved._unseen_source
        self._has_unlisted_tools |= retrieved._has_unlisted_tools
        if retrieved._entries or retrieved._unseen_source:  # one of its own tools was the call
            self._must_call = False
        known = self._texts("context") if retrieved._entries else []
        for entry in retrieved._entries:
            self._deadline.check()
            if entry.role != "document" or not any(entry.text in text for text in known):
                self._entries.append(entry)

    def size(self) -> int:
        return sum(len(entry.text) for entry in self._entries if entry.part_of)

    def build(self) -> Conversation:
        prompt = _BREAK.join(self._texts("prompt"))
        spoken = [entry for entry in self._entries if entry.role in ("user", "assistant")]
        while spoken and spoken[-1].role != "user":
            spoken.pop()
        # A gateway may add tools of its own to a request that has none.
        tools = self._tools if self._tools and not self._has_unlisted_tools else None
        return Conversation(
            prompt=prompt,
            context=_BREAK.join(self._texts("context")),
            question=spoken[-1].text if spoken else prompt,
            history=tuple(entry.text for entry in spoken[:-1]),
            model=string(self.model) or None,
            turns=self._turns(len(prompt) + len(_BREAK) if prompt else 0),
            unseen_source=self._unseen_source,
            demands=Demands(
                tools,
                self._wants_json,
                self._json_schema,
                self._tool_descriptions,
                self._must_call and bool(self._tools),
                self._allowed_tools,
            ),
            identifiers=self.identifiers,
        )

    def without_text(self) -> Conversation:
        return Conversation(model=string(self.model) or None, identifiers=self.identifiers)

    def _texts(self, part: str) -> list[str]:
        return [entry.text for entry in self._entries if entry.part_of == part and entry.text]

    def _turns(self, context_start: int) -> tuple[Turn, ...]:
        next_start = {"prompt": 0, "context": context_start}
        turns = []
        for role, text, part_of, name, failed in self._entries:
            start = next_start[part_of] if part_of else None
            if part_of and text:
                next_start[part_of] += len(text) + len(_BREAK)
            turns.append(Turn(role, text, name, start, failed))
        return tuple(turns)
