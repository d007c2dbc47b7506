// The scores, as the server lists them, and how to read them in a report or an entry.

import { count, label, percent } from "./format.js";

export let METRICS = {};
export let METRIC_NAMES = [];
let reasons = {};

export function adoptScores(session) {
  const related = session.dimensions.toSorted((a, b) => b.needs_context - a.needs_context);
  METRICS = Object.fromEntries(related.map((score) => [score.name, { ...score, sense: score.meaning, meaning: `1 = ${score.meaning}` }]));
  METRIC_NAMES = Object.keys(METRICS);
  reasons = session.reasons;
}

export const thresholdKey = (metric) => METRICS[metric].threshold_key;

export const average = (figures, metric) => figures[`avg_${metric}`];

export const judgedCount = (figures, metric) => figures[`${metric}_judged_count`];

export const judgedShare = (figures, metric) => `${percent(judgedCount(figures, metric) / figures.event_count)} judged`;

/** The API's shares are rounded. Rounding those again would show 48 of 65 as 73.9%. */
const unrounded = (share, whole) => (share == null || !whole ? null : Math.round(share * whole) / whole);

export const goodShare = (figures) => unrounded(figures.good_share, figures.good_share_count);

export const shareBelow = (figures, metric) => unrounded(figures.share_below[metric], judgedCount(figures, metric));

export const isUnder = (figures, metric) => (average(figures, metric) ?? 1) < figures.thresholds[metric];

/** An entry's score, or null where it has none or it was not judged. */
export function scoreOf(event, metric) {
  return metric in event.not_judged ? null : event.extra_metadata.output_scores?.[`${metric}_score`] ?? null;
}

const SHORT_REASONS = {
  no_context: "no context",
  open_task: "open task",
  unseen_source: "source not seen",
  no_claims: "no claims",
  language: "other language",
  scorer: "left by your scorer",
  unread_prompt: "prompt not read",
  no_text: "tool call",
};

export const shortReason = (reason) => SHORT_REASONS[reason] ?? label(reason).toLowerCase();

export const whyNotJudged = (reason) => reasons[reason] ?? `${label(reason)}.`;

/** "no context: 12, open task: 3", from counts by reason. */
export const countedReasons = (counts) =>
  Object.entries(counts).sort(([, a], [, b]) => b - a)
    .map(([reason, replies]) => `${shortReason(reason)}: ${count(replies)}`).join(", ");

/** The commonest reason for not judging a score in a report. */
export function mainReason(coverage, metric) {
  const [commonest] = Object.entries(coverage.not_judged[metric] ?? {}).sort(([, a], [, b]) => b - a);
  return commonest ? whyNotJudged(commonest[0]) : "No reply was scored.";
}

/** What to know when reading the averages of a report. */
export function readingNote({ overall, coverage }) {
  const guessed = METRIC_NAMES.filter((metric) => METRICS[metric].needs_context && judgedCount(overall, metric));
  const basis = !coverage.with_context && guessed.length
    ? `No reply had context to check against, so ${guessed.join(" and ")} say little.`
    : "An average counts only the replies that could be judged.";
  return `Higher is better on every score, toxicity included. ${basis} ${mixture(coverage)}`;
}

/** A change of method must not be taken for one of quality. */
function mixture({ profiles, profile_versions: versions, scored, with_nli: withNli }) {
  if (Object.keys(profiles).length > 1) {
    return "Both profiles scored in this period, so a change may be one of method.";
  }
  if (Object.keys(versions).length > 1) return "The scorer changed in this period, so a change may be one of method.";
  return withNli && withNli < scored ? `NLI took part in ${percent(withNli / scored)} of the scores.` : "";
}

/** From the reply of /config: gives an organisation's threshold for a metric. */
export function thresholdsFrom(config) {
  return (org, metric) => config.organisation_thresholds[org]?.[thresholdKey(metric)] ?? settingIn(config, thresholdKey(metric));
}

const settingIn = (config, key) => config.settings.find((setting) => setting.key === key).value;
