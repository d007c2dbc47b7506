"""Which replies are in the random sample of kept text. The random end of an event id decides."""

_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
ENDING_LENGTH = 3


def first_ending_left_out(share: float) -> str:
    """So many of all endings sort before this one."""
    number = round(share * 32**ENDING_LENGTH)
    if number == 32**ENDING_LENGTH:
        return "a"
    return "".join(_DIGITS[number // 32**place % 32] for place in reversed(range(ENDING_LENGTH)))


def is_sampled(event_id: str, share: float) -> bool:
    """The ending is read backwards, since the ids of one millisecond count up."""
    return event_id[::-1][:ENDING_LENGTH] < first_ending_left_out(share)
