// The four scores, and which of a report's averages stands for each.

import { percent } from "./format.js";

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

/** How to read a report with this coverage: a metric's `average`, its `size`, and a `note`. */
export function readingOf(coverage) {
  const overAll = !coverage.with_context && !coverage.profiles.calibrated;
  const inContext = (metric) => needsContext(metric) && !overAll;
  return {
    average: (figures, metric) => figures[`avg_${metric}${inContext(metric) ? "_with_context" : ""}`],
    size: (figures, metric) => (inContext(metric) ? figures.context_count : figures.event_count),
    note: `Higher is better on all four, toxicity included. ${basis(coverage)} ${mixture(coverage)}`,
  };
}

/** A change of method must not be taken for one of quality. */
function mixture({ profiles, scored, with_nli: withNli }) {
  if (Object.keys(profiles).length > 1) {
    return "Both profiles scored in this period, so a change may be one of method.";
  }
  return withNli && withNli < scored ? `NLI took part in ${percent(withNli / scored)} of the scores.` : "";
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
