"""Asks the model service for whatever it can judge better than the base install."""

from contextlib import suppress
from dataclasses import replace

from flask_output_quality._util.deadline import BudgetExceeded, Deadline
from flask_output_quality.scoring.calibrated.grounding import Grounding
from flask_output_quality.scoring.nli_client import NliClient, models_of
from flask_output_quality.scoring.nli_protocol import RELEVANCE, TOXICITY
from flask_output_quality.scoring.profile import Verdicts
from flask_output_quality.scoring.result import Sample

from .claims import claims_task, grounding_by_service, has_claims
from .sentences import needs_relevance, relevance_by_service, toxicity_by_service


def refine_verdicts(
    sample: Sample, base: Verdicts, grounding: Grounding, nli: NliClient
) -> Verdicts:
    """The verdicts in which the service had a part, each with its model's name."""
    refined: Verdicts = {}
    # The client's timeout is for the whole reply, not for each task.
    deadline = Deadline.after(min(nli.timeout, sample.deadline.remaining()))
    with suppress(BudgetExceeded):  # what was answered by then still counts
        is_unread = base["toxicity"].not_judged == "language"
        is_foreign = needs_relevance(sample, base["relevance"])
        if not (is_unread or is_foreign or has_claims(grounding)):
            return {}
        models = models_of(nli, deadline)

        # The quick tasks go first, since claims take whatever time is left.
        for is_needed, quick_task, by_service in (
            (is_foreign, RELEVANCE, relevance_by_service),
            (is_unread, TOXICITY, toxicity_by_service),
        ):
            name = quick_task.name  # also the name of the score
            is_offered = is_needed and name in models
            if is_offered and (verdict := by_service(sample, base[name], nli, deadline)):
                refined[name] = replace(verdict, judged_by=models[name])
        task = claims_task(sample, grounding, models)
        if task and (judged := grounding_by_service(sample, grounding, task, nli, deadline)):
            refined["hallucination"] = replace(judged.hallucination, judged_by=models[task.name])
            refined["groundedness"] = replace(judged.groundedness, judged_by=models[task.name])
    return refined
