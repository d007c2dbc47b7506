"""Apps often ask for a query or a function with no fence around it."""

import re

_OPENS_AS_CODE = re.compile(
    r"\s{0,9}(?:SELECT\s|WITH \w+ AS|INSERT INTO|UPDATE \w+\s+SET|DELETE FROM"
    r"|(?:CREATE|ALTER) TABLE|#include|#!/"
    r"|(?:def|function|func|fn) \w+\(|(?:const|let|var) \w+ =|from [\w.]+ import )"
)
# After a blank line, a capital and a small letter begin a sentence.
_PROSE = re.compile(r"\n\r?\n[A-Z][a-z]")


def bare_code_length(reply: str) -> int:
    """How much of the reply's beginning is such code."""
    if not _OPENS_AS_CODE.match(reply):
        return 0
    prose = _PROSE.search(reply)
    return prose.start() if prose else len(reply)
