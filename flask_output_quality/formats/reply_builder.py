"""What a wire format fills in from a reply. Every method takes JSON values of any type."""

from flask_output_quality._util.deadline import NO_DEADLINE, Deadline

from .choice import Choice, PendingCall
from .conversation_builder import ConversationBuilder
from .exchange import Answer, TooLarge
from .finish_reasons import meaning_of
from .json_values import JsonObject, string, text_of, token_count
from .usage import Usage

MOST_CHOICES = 128


class ReplyBuilder:
    """Collects a reply, from one object or from a stream's events. `index` names a choice."""

    def __init__(self, deadline: Deadline = NO_DEADLINE) -> None:
        self.model: str | None = None
        self.response_id: str | None = None
        self.usage = Usage()
        # For a stream whose later events give only the counts that have changed.
        self.counts_so_far: JsonObject = {}
        self.service_tier: str | None = None
        # The provider has only taken the request, and will answer it later.
        self.is_pending = False
        # What the provider fetched, and what its own tools returned.
        self.retrieved = ConversationBuilder(deadline)
        # Text that a later event may replace. It counts only once it is given to `add_text`.
        self.provisional: list[str] = []
        self.failed = False
        self._deadline = deadline
        self._is_final = True
        self._ended = False
        self._choices: dict[int, Choice] = {}

    def identify(self, model: object = None, response_id: object = None) -> None:
        """The last value that is not empty wins."""
        if model and isinstance(model, str):
            self.model = model
        if response_id and isinstance(response_id, str):
            self.response_id = response_id

    def count_tokens(self, input_tokens: object = None, output_tokens: object = None) -> None:
        self.add_usage(Usage(token_count(input_tokens), token_count(output_tokens)))

    def add_usage(self, usage: Usage) -> None:
        """Later counts take the place of earlier ones."""
        if usage.input is not None:
            self.usage = usage._replace(output=self.usage.output)
        if usage.output is not None:
            self.usage = self.usage._replace(output=usage.output)

    def add_text(self, content: object, index: object = 0) -> None:
        """More of the answer: a string, or a list of parts."""
        choice = self.choice(index)
        if content and (text := text_of(content, "")):
            choice.pieces.append(text)

    def add_break(self, index: object = 0) -> None:
        """Something other than text came here, so any text that follows is a new paragraph."""
        self.choice(index).add_break()

    def add_media(self, index: object = 0) -> None:
        """The model answered with an image or with speech."""
        self.choice(index).other_output = "answered"

    def add_tool_call(
        self, name: object, arguments: object = None, index: object = 0, number: object = None
    ) -> PendingCall:
        """A call for the client to make. In a stream, later pieces name it by its `number`."""
        choice, call = self.choice(index), PendingCall(string(name))
        call.add_arguments(arguments)
        choice.calls.append(call)
        choice.numbered_calls[_number(number)] = call
        return call

    def numbered_call(self, number: object, index: object = 0) -> PendingCall | None:
        return self.choice(index).numbered_calls.get(_number(number))

    def add_arguments(self, piece: object, index: object = 0, number: object = None) -> None:
        """More of the arguments of a call that has begun."""
        if call := self.numbered_call(number, index):
            call.add_arguments(piece)

    def add_context(self, value: object, title: object = None) -> None:
        """Text that the provider itself retrieved for this reply."""
        if value:
            self.retrieved.add_quotation(value, title)

    def start_again(self) -> None:
        """Forget the reply so far, because an event repeats the whole of it."""
        self._choices.clear()
        self.retrieved = ConversationBuilder(self._deadline)
        self.provisional.clear()

    def has_text(self) -> bool:
        return any(choice.pieces for choice in self._choices.values())

    def has_output(self) -> bool:
        calls = any(choice.made_calls() for choice in self._choices.values())
        return calls or self.has_text() or any(self.provisional)

    def refuse(self, index: object = 0) -> None:
        """The provider marks this choice as the model's refusal."""
        choice = self.choice(index)
        choice.withheld = choice.withheld or "refused"

    def block(self, index: object = 0) -> None:
        """The provider's filter stopped this choice."""
        self.choice(index).withheld = "filtered"

    def finish(self, reason: object, index: object = 0) -> None:
        """With a reason that is not empty, this choice is whole."""
        if reason and isinstance(reason, str):
            choice = self.choice(index)
            choice.finish_reason = reason
            # A format of the host's own has reasons that nobody has listed.
            choice.meaning = "truncated" if meaning_of(reason) == "truncated" else "normal"

    def finish_by_meaning(self, reason: object, index: object = 0) -> None:
        """As `finish`, for a provider's reason. One that is not known to be normal is a failure."""
        if not reason or not isinstance(reason, str):
            return
        self.finish(reason, index)
        meaning = meaning_of(reason)
        if meaning == "filtered":
            self.block(index)
        elif meaning == "refused":
            self.refuse(index)
        elif meaning == "broken":
            self.fail()
        else:
            self.choice(index).meaning = meaning

    def end(self) -> None:
        """The format's end marker came."""
        self._ended = True

    def fail(self) -> None:
        """The provider reported an error."""
        self.failed = True

    def leave_unfinished(self) -> None:
        """Nothing went wrong, but this is not the final reply."""
        self._is_final = False

    def is_whole(self) -> bool:
        reasons = [choice.finish_reason for choice in self._choices.values()]
        return self._is_final and not self.failed and (self._ended or all(reasons or [None]))

    def answers(self) -> tuple[Answer, ...]:
        choices = [self._choices[number] for number in sorted(self._choices)] or [Choice()]
        return tuple(choice.answer() for choice in choices)

    def choice(self, index: object = 0) -> Choice:
        number = _number(index)
        choice = self._choices.get(number)
        if choice is None:
            if len(self._choices) == MOST_CHOICES:
                raise TooLarge
            choice = self._choices[number] = Choice()
        return choice


def _number(value: object) -> int:
    return value if isinstance(value, int) else 0
