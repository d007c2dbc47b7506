// One call: its scores, and its doubtful spans beside what they were checked against.

import { get } from "../api.js";
import { h, name } from "../dom.js";
import { amount, count, duration, time } from "../format.js";
import { thresholdsFrom } from "../metrics.js";
import { OUTCOMES, checkName } from "../outcomes.js";
import { icon } from "../parts/icons.js";
import { erasePanel, notesPanel } from "../parts/kept-text.js";
import { labelsPanel } from "../parts/labels.js";
import { endingOf, scoreMeters, textAndEvidence } from "../parts/reply-body.js";
import { searchBox } from "../parts/search.js";
import { callout, facts, panel } from "../parts/widgets.js";
import { listFor } from "../reply-list.js";
import { NO_WINDOW, here, noFilters, toCalls } from "../route.js";
import { toConversation } from "./conversations.js";

// A link may name any row, and the list is loaded up to it.
const FURTHEST_ROW = 5000;

export async function renderReply({ route, session, refresh }) {
  const [event, config] = await Promise.all([find(route.id), get("config")]);
  if (!event) {
    return [
      h("div", { class: "row" }, backToList(), searchBox(route.id)),
      h("div", { role: "alert" }, callout("warning", "No such event; it may have been pruned.", "Check the id and search again.")),
    ];
  }
  const thresholdOf = thresholdsFrom(config);
  return [
    await steps(event, route),
    relatives(event),
    endingOf(event),
    event.extra_metadata.output_scores && scoreMeters(event, thresholdOf),
    textAndEvidence(event, thresholdOf, route.metric, session.is_global_admin),
    labelsPanel(event, session),
    notesPanel(event, session),
    details(event),
    erasePanel(event, session, refresh),
  ];
}

const find = (id) => get(`quality/events/${encodeURIComponent(id || "none")}`).catch((error) => {
  if (error.status !== 404) throw error;
});

const backToList = () =>
  h("a", { class: "button", href: here({ view: "replies", id: null, row: null }) }, icon("previous"), "All replies");

function relatives({ org_id: org, extra_metadata: { quality: { conversation_id: id, user_digest: user } = {} } }) {
  return id && h("div", { class: "row tight" },
    h("a", { class: "button", href: toConversation(id, org) }, "Read the whole conversation"),
    user && h("a", { class: "button", href: toCalls({ ...NO_WINDOW, ...noFilters(), period: "month", org, user }) }, "This user's calls"));
}

async function steps(event, route) {
  const list = listFor(route);
  const placeOf = () => list.events.findIndex((listed) => listed.event_id === event.event_id);
  const row = Math.min(Number(route.row), FURTHEST_ROW);
  if (row > 0 && placeOf() < 0) await list.loadUpTo(row + 1);
  const place = placeOf();
  if (place >= 0) {
    await list.loadUpTo(place + 2);
    list.opened = event.event_id;
  }
  const step = (id, index, ...content) => place >= 0 && list.events[index]
    && h("a", { id, class: "button", href: here({ id: list.events[index].event_id, row: index + 1 }) }, content);
  return h("div", { class: "row spread" },
    backToList(),
    h("p", { class: "byline" },
      h("b", {}, name(event.model_id)), " to ", name(event.org_id), `, ${time(event.timestamp)} UTC`),
    h("div", { class: "row tight" },
      place >= 0 && list.first.total != null && h("small", {}, `${count(place + 1)} of ${count(list.first.total)}`),
      step("previous-reply", place - 1, icon("previous"), "Previous"),
      step("next-reply", place + 1, "Next", icon("next"))));
}

function details(event) {
  const { quality = {}, output_scores: scores } = event.extra_metadata;
  const yesOrNo = (flag) => (flag == null ? null : flag ? "Yes" : "No");
  const known = (value, format) => (value == null ? null : format(value));
  const listed = (items) => items.join(", ") || null;
  const checks = (passed) => listed(Object.keys(quality.checks ?? {}).filter((check) => quality.checks[check] === passed).map(checkName));
  const verdict = ({ good }) => (good ? "good" : "bad");
  return panel({ title: "Audit entry" }, facts("facts", {
    "Event id": event.event_id,
    "Request id": quality.request_id === quality.response_id ? null : quality.request_id,
    "Reply id": quality.response_id,
    "Time (UTC)": time(event.timestamp, "second"),
    Provider: event.provider,
    "Model on the wire": quality.wire_model,
    Tags: listed(Object.entries(quality.tags ?? {}).map((pair) => pair.join(": "))),
    Outcome: OUTCOMES[quality.outcome]?.label,
    Status: quality.status,
    "Checks failed": checks(false),
    "Checks passed": checks(true),
    "Users' feedback": listed((event.feedback ?? []).map(verdict)),
    Latency: known(quality.latency_ms, duration),
    "First chunk after": known(quality.first_chunk_ms, duration),
    "Tokens in": quality.input_tokens,
    "Tokens out": quality.output_tokens,
    Cost: known(quality.cost, amount),
    Profile: quality.profile_version ?? quality.profile,
    "NLI used": yesOrNo(scores?.deberta_used),
    "Had context": yesOrNo(quality.has_context),
    Refusal: yesOrNo(quality.refusal),
    Format: quality.format,
    Streamed: yesOrNo(quality.streamed),
    "Finish reason": quality.finish_reason,
    "Scored in": scores && `${scores.scoring_latency_ms} ms`,
    "Place in the chain": count(event.sequence),
  }));
}
