// One reply: its scores, and its doubtful spans beside what they were checked against.

import { get } from "../api.js";
import { code, h, name } from "../dom.js";
import { count, label, score, time } from "../format.js";
import { METRICS, METRIC_NAMES, isJudged, thresholdsFrom } from "../metrics.js";
import { SKIP_REASONS, describe } from "../parts/evidence.js";
import { textAndFindings } from "../parts/findings.js";
import { icon } from "../parts/icons.js";
import { callout, note, panel, table } from "../parts/widgets.js";
import { here } from "../route.js";
import { listed, toReply } from "./replies.js";

export async function renderReply({ route, session }) {
  const [event, config] = await Promise.all([
    get(`quality/events/${encodeURIComponent(route.id || "none")}`),
    get("config"),
  ]);
  const { scoring_skipped: skipped } = event.extra_metadata;
  const scored = event.extra_metadata.output_scores && [
    scoreMeters(event, thresholdsFrom(config)),
    event.content ? textAndFindings(event.content) : evidenceAlone(event.evidence, session),
  ];
  return [
    steps(event, route),
    skipped && callout("info", "This call was not scored.", SKIP_REASONS[skipped]),
    scored,
    details(event),
  ];
}

function steps(event, route) {
  const place = listed.indexOf(event.event_id);
  const step = (id, neighbour, ...content) =>
    place >= 0 && neighbour && h("a", { id, class: "button", href: toReply(neighbour, route) }, content);
  return h("div", { class: "row spread" },
    h("a", { class: "button", href: here({ view: "replies", id: null }) }, icon("previous"), "All replies"),
    h("p", { class: "byline" },
      h("b", {}, name(event.model_id)), " to ", name(event.org_id), `, ${time(event.timestamp)} UTC`),
    h("div", { class: "row tight" },
      step("previous-reply", listed[place - 1], icon("previous"), "Previous"),
      step("next-reply", listed[place + 1], "Next", icon("next"))));
}

function scoreMeters({ org_id: org, extra_metadata: { output_scores: scores, quality } }, thresholdOf) {
  return h("div", { class: "cards" }, METRIC_NAMES.map((metric) => {
    const [value, threshold] = [scores[`${metric}_score`], thresholdOf(org, metric)];
    const judged = isJudged(metric, quality);
    const isLow = judged && value < threshold;
    const meter = h("div", { class: "meter" });
    meter.style.setProperty("--value", judged ? value : 0);
    meter.style.setProperty("--threshold", threshold);
    return h("div", { class: ["panel card", isLow && "is-low"] },
      h("header", {}, h("h2", {}, METRICS[metric].label), h("small", {}, METRICS[metric].meaning)),
      h("div", { class: "card-figure" },
        h("strong", {}, score(judged ? value : null)),
        h("small", {}, judged ? `${isLow ? "Under threshold" : "Threshold"} ${threshold}` : "No context to judge by")),
      meter);
  }));
}

function evidenceAlone(evidence, session) {
  const range = (start, end) => (start == null ? "–" : `${count(start)} to ${count(end)}`);
  const setting = (value) => code(`OUTPUT_QUALITY_STORE_CONTENT=${value}`);
  const howToKeep = {
    none: ["To keep the text of future replies, start the app with ", setting("flagged"),
      " (those under a threshold) or ", setting("all"), "."],
    flagged: ["Text is kept only for replies under a threshold, and until it expires or is erased. ",
      setting("all"), " keeps every reply's."],
    all: "It has expired or been erased, or the reply came before text was kept.",
  };
  return [
    callout("info", "The text is not stored.", howToKeep[session.store_content]),
    panel({ title: "Findings", about: "Places count characters from 0, for use with your own record of the call." },
      evidence.length
        ? table([
          { title: "Finding", cell: describe },
          { title: "Score", cell: (piece) => label(piece.dimension) },
          { title: "In the reply", kind: "number", cell: (piece) => range(piece.start, piece.end) },
          { title: "In the prompt", kind: "number", cell: (piece) => range(piece.passage_start, piece.passage_end) },
        ], evidence)
        : note("The scorers found nothing doubtful.")),
  ];
}

function details(event) {
  const { quality = {}, output_scores: scores } = event.extra_metadata;
  const yesOrNo = (flag) => (flag == null ? null : flag ? "Yes" : "No");
  const facts = {
    "Event id": event.event_id,
    "Request id": quality.request_id,
    "Time (UTC)": time(event.timestamp, "second"),
    Provider: event.provider,
    Profile: quality.profile_version ?? quality.profile,
    "NLI used": yesOrNo(scores?.deberta_used),
    "Had context": yesOrNo(quality.has_context),
    Refusal: yesOrNo(quality.refusal),
    Format: quality.format,
    Streamed: yesOrNo(quality.streamed),
    "Finish reason": quality.finish_reason,
    "Tokens in": quality.input_tokens,
    "Tokens out": quality.output_tokens,
    "Scored in": scores && `${scores.scoring_latency_ms} ms`,
    "Place in the chain": count(event.sequence),
  };
  return panel({ title: "Audit entry" },
    h("dl", { class: "facts" }, Object.entries(facts).map(([title, value]) =>
      value != null && h("div", {}, h("dt", {}, title), h("dd", {}, h("bdi", {}, value))))));
}
