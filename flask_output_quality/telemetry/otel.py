"""Each score as an OpenTelemetry `gen_ai.evaluation.result` event."""

from collections.abc import Sequence
from typing import Any

from flask_output_quality.audit.entry import Draft
from flask_output_quality.errors import SettingError
from flask_output_quality.scoring.dimensions import DIMENSIONS
from flask_output_quality.storage.log.derived_columns import not_judged_in

EVENT_NAME = "gen_ai.evaluation.result"
_LABEL, _VALUE = "gen_ai.evaluation.score.label", "gen_ai.evaluation.score.value"
#: Where OpenTelemetry's registry of providers has another name than the log.
_REGISTRY_NAMES = {
    "bedrock": "aws.bedrock",
    "google": "gcp.gemini",
    "vertex": "gcp.vertex_ai",
    "azure-openai": "azure.ai.openai",
    "mistral": "mistral_ai",
    "xai": "x_ai",
}


class EvaluationEvents:
    """Emits through the global logger provider, which is the host's to set up."""

    def __init__(self) -> None:
        try:
            from opentelemetry import context, logs
        except ImportError:
            raise SettingError("OUTPUT_QUALITY_OTEL needs the package's `otel` extra") from None
        self._logger = logs.get_logger("flask_output_quality")
        self.current_context = context.get_current

    def emit(self, entry: Draft, flagged: Sequence[str], trace_context: Any) -> None:
        metadata, quality = entry.extra_metadata, entry.extra_metadata["quality"]
        provider = entry.provider or ""
        common = {
            "gen_ai.response.model": quality.get("wire_model", entry.model_id),
            "gen_ai.provider.name": _REGISTRY_NAMES.get(provider, provider),
            "output_quality.event_id": entry.event_id,
            "output_quality.org_id": entry.org_id,
            "output_quality.profile": quality["profile"],
            "output_quality.outcome": quality["outcome"],
            **{
                f"output_quality.tag.{key}": value
                for key, value in quality.get("reported_tags", {}).items()
            },
        }
        if "response_id" in quality:
            common["gen_ai.response.id"] = quality["response_id"]
        results = {metric: _of_score(metadata, metric, flagged) for metric in DIMENSIONS}
        # A check that passed is no news, and there would be several for every call.
        for name, passed in quality.get("checks", {}).items():
            if not passed:
                results[name] = {_LABEL: "fail", _VALUE: 0.0}
        for name, result in results.items():
            attributes = common | {"gen_ai.evaluation.name": name} | result
            self._logger.emit(event_name=EVENT_NAME, attributes=attributes, context=trace_context)


def _of_score(metadata: dict[str, Any], metric: str, flagged: Sequence[str]) -> dict[str, Any]:
    if "output_scores" not in metadata:
        quality, skipped = metadata["quality"], metadata.get("scoring_skipped")
        if skipped == "sampled_out" or (skipped == "no_text" and quality["outcome"] == "tool_call"):
            return {_LABEL: skipped}
        return {"error.type": skipped or str(quality.get("status") or "failed")}
    if reason := not_judged_in(metadata).get(metric):
        return {_LABEL: reason}
    score = metadata["output_scores"][f"{metric}_score"]
    return {_LABEL: "fail" if metric in flagged else "pass", _VALUE: score}
