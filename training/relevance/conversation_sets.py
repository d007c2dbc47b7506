"""The sets of conversations, and which fit of relevance or toxicity leaves each out."""

from training.scoring_fit import corpus

# Those of one benchmark are left out together.
CONVERSATION_FOLDS = {
    "airline_agent": 0,
    "airline_recent": 0,
    "telecom_agent": 0,
    "coding_agent": 1,
    "coffee_agent": 2,
    "mt_bench": 2,
    "mcp_agent": 3,
    "arena_hard": 4,
}


def fold_of(source: str, group: str) -> int:
    """A set of conversations is left out whole, and any other source a fifth at a time."""
    return CONVERSATION_FOLDS.get(source, corpus.fold_of(group))
