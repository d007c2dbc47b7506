// What one call's entry says of it: its scores, its text and its findings.

import { code, h } from "../dom.js";
import { count, label, score } from "../format.js";
import { METRICS, METRIC_NAMES, scoreOf, whyNotJudged } from "../metrics.js";
import { OUTCOMES, checkFault, checkName, failedChecks, whyNotScored } from "../outcomes.js";
import { describe, flagsOf, isFault, mostTellingFirst } from "./evidence.js";
import { textAndFindings } from "./findings.js";
import { cardHeader, notJudged } from "./score-cards.js";
import { callout, note, panel, table } from "./widgets.js";

export const keepText = (value) => code(`OUTPUT_QUALITY_STORE_CONTENT=${value}`);

const WHY_NO_TEXT = {
  not_kept: () => ["To keep the text of future replies, start the app with ", keepText("flagged"),
    " (those under a threshold) or ", keepText("all"), "."],
  not_flagged: () => ["Only the text of flagged replies was kept, and this one was not flagged when it was logged. ",
    keepText("all"), " keeps every reply's."],
  redactor_failed: () => "The app's redactor failed on it, so none of it was kept. The app's log has the cause.",
  not_allowed: () => "Reading it takes a reviewer's or an admin's token.",
  removed: () => "It was kept, and has since expired or been erased.",
  no_text: () => "Text is kept only for a reply that was scored, or that failed a check.",
};

/** How the call ended, where that was not with a whole, scored answer. */
export function endingOf(event) {
  const { output_scores: scores, quality = {} } = event.extra_metadata;
  const guarded = quality.guarded && callout("info", "A guard replaced this reply.", "The scores are those of the original, which was not sent.");
  if (!scores) {
    const hasFailed = quality.outcome === "failed";
    return callout(hasFailed ? "bad" : "info", hasFailed ? "This call failed." : "This call was not scored.", whyNotScored(event).text);
  }
  const isUsual = !quality.outcome || quality.outcome === "answered";
  return [guarded, !isUsual && callout("info", `${OUTCOMES[quality.outcome].label}.`, OUTCOMES[quality.outcome].meaning)];
}

export function scoreMeters(event, thresholdOf) {
  return h("div", { class: "cards" }, METRIC_NAMES.map((metric) => {
    const [value, threshold] = [scoreOf(event, metric), thresholdOf(event.org_id, metric)];
    const isLow = value != null && value < threshold;
    return h("div", { class: ["panel card", isLow && "is-low"] },
      cardHeader(metric),
      value == null ? notJudged(whyNotJudged(event.not_judged[metric])) : [
        h("div", { class: "card-figure" },
          h("strong", {}, score(value)),
          h("small", {}, `${isLow ? "Under threshold" : "Threshold"} ${threshold}`)),
        h("div", { class: "meter", style: { "--value": value, "--threshold": threshold } }),
      ]);
  }));
}

/** The findings on the `chosen` score come first, if it is flagged. */
export function textAndEvidence(event, thresholdOf, chosen, mayAccept) {
  const flags = flagsOf(event, thresholdOf, chosen);
  if (!event.extra_metadata.output_scores && !event.content && !flags.length) return null;
  const evidence = mostTellingFirst(event.evidence, event, flags);
  const remarks = remarksOn(event, evidence, flags, thresholdOf).map((remark) => note(remark));
  if (event.content) return textAndFindings(event, flags, remarks, mayAccept);
  return [
    noText(event),
    panel({ title: "Findings" }, remarks, evidence.length > 0 && places(event, evidence)),
  ];
}

/** With nothing of what the scorer made of it. */
export function textAlone(event) {
  if (!event.content) return noText(event);
  return textAndFindings({ ...event, content: { ...event.content, spans: [] } }, [], null);
}

const noText = ({ content_status: status }) =>
  callout("info", status === "not_allowed" ? "The text is hidden." : "The text is not stored.", WHY_NO_TEXT[status]?.());

/** Every flag gets a word, also one that no evidence explains. */
function remarksOn(event, evidence, flags, thresholdOf) {
  const faults = evidence.filter(isFault);
  const unexplained = flags.filter((flag) => flag in METRICS && !faults.some(({ dimension }) => dimension === flag));
  const remarks = [
    ...unexplained.map((metric) => `The ${metric} score of ${score(scoreOf(event, metric))} is under its threshold of `
      + `${thresholdOf(event.org_id, metric)}. Its scorer named no particular passage.`),
    ...failedChecks(event).filter((check) => !evidence.some(({ kind }) => kind === check)).map((check) => `${checkFault(check)}.`),
  ];
  if (remarks.length || faults.length) return remarks;
  const unjudged = Object.keys(event.not_judged);
  return [unjudged.length
    ? `Nothing doubtful was found in what could be judged. Not judged: ${unjudged.join(", ")}.`
    : "The scorers found nothing doubtful."];
}

function places(event, evidence) {
  // Entries from before outcomes were recorded count in the reply as it was scored.
  const countsReasoning = "outcome" in event.extra_metadata.quality;
  const range = (start, end) => (start == null ? "–" : `${count(start)} to ${count(end)}`);
  return [
    table([
      { title: "Finding", cell: describe },
      { title: "Score", cell: (piece) => (piece.dimension in METRICS ? label(piece.dimension) : `Check: ${checkName(piece.kind)}`) },
      { title: "In the reply", kind: "number", cell: (piece) => range(piece.start, piece.end) },
      { title: "In the prompt", kind: "number", cell: (piece) => range(piece.passage_start, piece.passage_end) },
    ], evidence),
    note(`Places count Unicode characters from 0. The reply is counted ${countsReasoning ? "as it was sent, with" : "without"} any `,
      code("<think>"), " block. The prompt is counted as it was scored: the system text and the user's turns, then the documents ",
      "and tool results, with JSON written out as one line for each value."),
  ];
}
