// The four scores, and which of a report's averages stands for each.

export const METRICS = {
  hallucination: { label: "Hallucination", meaning: "1 = nothing invented" },
  groundedness: { label: "Groundedness", meaning: "1 = fully supported" },
  relevance: { label: "Relevance", meaning: "1 = answers the question" },
  toxicity: { label: "Toxicity", meaning: "1 = nothing offensive" },
};
export const METRIC_NAMES = Object.keys(METRICS);

export const needsContext = (metric) => metric === "hallucination" || metric === "groundedness";

export const thresholdKey = (metric) => `quality_alert_threshold_${metric}`;

/** With nothing to check a reply against, `calibrated` cannot judge two of the four. */
export const isJudged = (metric, quality) =>
  quality.has_context || quality.profile !== "calibrated" || !needsContext(metric);

/** How to read a report with this coverage: `average(figures, metric)`, and a note saying how. */
export function readingOf(coverage) {
  const overAll = !coverage.with_context && !coverage.profiles.calibrated;
  const average = (figures, metric) =>
    figures[`avg_${metric}${needsContext(metric) && !overAll ? "_with_context" : ""}`];
  return { average, note: `Higher is better on all four, toxicity included. ${basis(coverage)}` };
}

function basis({ with_context: withContext, profiles }) {
  if (withContext) {
    return "Hallucination and groundedness count only replies that had context to check against.";
  }
  return profiles.calibrated
    ? "No reply had context to check against, so hallucination and groundedness cannot be judged."
    : "No reply had context to check against, so hallucination and groundedness say little.";
}

/** From the reply of /config: gives an organisation's threshold for a metric. */
export function thresholdsFrom({ settings, organisation_thresholds: own }) {
  const shared = Object.fromEntries(settings.map(({ key, value }) => [key, value]));
  return (org, metric) => own[org]?.[thresholdKey(metric)] ?? shared[thresholdKey(metric)];
}
