// One reply: its scores, and its doubtful spans beside what they were checked against.

import { get } from "../api.js";
import { code, h, name } from "../dom.js";
import { count, label, score, time } from "../format.js";
import { METRICS, METRIC_NAMES, isJudged, thresholdsFrom } from "../metrics.js";
import { SKIP_REASONS, describe, isAboutWholeReply } from "../parts/evidence.js";
import { icon } from "../parts/icons.js";
import { locate, markedText } from "../parts/marked-text.js";
import { badge, callout, note, panel, table } from "../parts/widgets.js";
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
    h("div", { class: "row" },
      h("a", { class: "button", href: here({ view: "replies", id: null }) }, icon("previous"), "All replies"),
      h("p", { class: "byline" },
        h("b", {}, name(event.model_id)), " to ", name(event.org_id), `, ${time(event.timestamp)} UTC`)),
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
        h("small", {}, judged ? `${isLow ? "Under the threshold of" : "Threshold"} ${threshold}` : "No context to judge by")),
      meter);
  }));
}

/** Evidence of one kind at one place is one finding, however many scores it lowers. */
function findingsOf({ spans, prompt, response }) {
  const characters = Array.from(response);
  const byPlace = Map.groupBy(spans, (span) => `${span.kind} ${span.start} ${span.end}`);
  return [...byPlace.values()].map((alike, key) => {
    const [span] = alike;
    const isMarked = span.start != null && !isAboutWholeReply(span);
    return {
      ...span,
      key,
      dimensions: alike.map((piece) => piece.dimension),
      quote: isMarked ? characters.slice(span.start, span.end).join("") : null,
      inPrompt: span.passage && locate(prompt, span.passage),
    };
  });
}

function textAndFindings(content) {
  const findings = findingsOf(content);
  const passages = findings.filter((found) => found.inPrompt).map(({ key, inPrompt }) => ({ key, ...inPrompt }));
  const reply = markedText(content.response, findings.filter((found) => found.quote));
  const prompt = markedText(content.prompt, passages);
  const rows = findings.map((finding) => findingRow(finding, () => choose(finding.key)));

  function choose(key) {
    rows.forEach((row, index) => row.setAttribute("aria-pressed", String(index === key)));
    for (const text of [reply, prompt]) {
      for (const mark of text.querySelectorAll("mark")) {
        mark.classList.toggle("is-chosen", mark.matches(`[data-keys~="${key}"]`));
      }
      // Only the text's own box scrolls: the page must not jump away from the list.
      const first = text.querySelector(".is-chosen");
      if (first) text.scrollTop = first.offsetTop - text.clientHeight / 3;
    }
  }
  for (const text of [reply, prompt]) {
    text.addEventListener("click", ({ target: { dataset } }) => dataset.keys && choose(parseInt(dataset.keys, 10)));
  }
  if (findings.length) requestAnimationFrame(() => choose(0));

  return [
    content.truncated && callout("info", "The text was cut.", "Only its beginning is stored; all of it was scored."),
    h("div", { class: "columns even exchange" },
      panel({ title: "Reply", about: "Doubtful spans are marked." },
        content.question !== content.prompt
          && h("div", { class: "question" }, h("small", {}, "Question"), h("p", { class: "text", dir: "auto" }, content.question)),
        h("div", { class: "reply-text" }, reply)),
      panel({ title: "Prompt and context", about: "The passages that they were checked against are marked." },
        h("div", { class: "prompt-text" }, prompt))),
    panel({ title: "Findings", about: findings.length > 0 && "Choose one to see it in the text." },
      findings.length ? h("div", { class: "findings-list" }, rows) : note("The scorers found nothing doubtful.")),
  ];
}

function findingRow(finding, onclick) {
  const quoted = (title, kind, text) =>
    h("span", { class: ["quoted", kind] }, h("small", {}, title), h("span", { dir: "auto" }, text));
  const unmarked = finding.start == null ? "A part that is not in the stored text" : "The reply as a whole";
  return h("button", { class: "finding", "aria-pressed": "false", onclick },
    h("span", { class: "finding-kind" },
      h("b", {}, describe(finding)),
      h("span", { class: "row tight" }, finding.dimensions.map((metric) => badge("neutral", label(metric))))),
    finding.quote ? quoted("The reply says", "claim", finding.quote) : h("small", {}, unmarked),
    finding.passage && quoted("Checked against", "passage", finding.passage));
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
