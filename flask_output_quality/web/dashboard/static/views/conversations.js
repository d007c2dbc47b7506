// The worst or the latest conversations, and one of them as a timeline.

import { get } from "../api.js";
import { h, name } from "../dom.js";
import { amount, count, counted, duration, time } from "../format.js";
import { METRICS, METRIC_NAMES, scoreOf, thresholdsFrom } from "../metrics.js";
import { OUTCOMES, checkFault, checkName, failedChecks } from "../outcomes.js";
import { turn } from "../parts/conversation.js";
import { isAboutWholeReply, isFault, natureOf } from "../parts/evidence.js";
import { icon } from "../parts/icons.js";
import { exportCases } from "../parts/kept-text.js";
import { badge, facts, moreLink, note, paged, panel, scoreChip, table, tabs } from "../parts/widgets.js";
import { here, oneOf, reportQuery, to } from "../route.js";

const ORDERS = { worst: "Worst", latest: "Latest" };

export const toConversation = (id, owner) => to("conversation", { id, owner });

const failures = (failed) => Object.keys(failed).map(checkName).join(", ") || null;

export async function renderConversations({ route, session }) {
  const order = oneOf(ORDERS, route.order, "worst");
  const [{ conversations }, config] = await Promise.all([get("quality/conversations", { ...reportQuery(route), order, limit: 100 }), get("config")]);
  const thresholdOf = thresholdsFrom(config);
  const columns = [
    { title: "Began (UTC)", kind: "when", cell: (one) => h("a", { class: "row-link", href: toConversation(one.id, one.org_id) }, time(one.started)) },
    !session.org_id && { title: "Organisation", cell: (one) => name(one.org_id) },
    { title: "Calls", kind: "number", cell: (one) => count(one.calls) },
    ...METRIC_NAMES.map((metric) => ({
      title: METRICS[metric].label,
      kind: "number",
      cell: (one) => scoreChip(one.lowest_scores[metric], thresholdOf(one.org_id, metric)),
    })),
    { title: "Cost", kind: "number", cell: (one) => amount(one.cost) },
    { title: "Failed checks", kind: "findings", cell: (one) => failures(one.failed_checks) },
  ].filter(Boolean);
  return [
    h("div", { class: "row" },
      h("a", { class: "button", href: to("replies") }, icon("previous"), "Single replies"),
      tabs("Order", ORDERS, order, (key) => here({ order: key }))),
    panel({ title: `${ORDERS[order]} conversations`, about: "Up to 100, each with the lowest scores of all its calls." },
      conversations.length ? h("div", { class: "reply-list" }, table(columns, conversations)) : note("No conversation has a call in this period.")),
  ];
}

export async function renderConversation({ route, session }) {
  const load = (cursor) => get(`quality/conversations/${encodeURIComponent(route.id || "none")}`, { org_id: route.owner, cursor });
  const [first, config] = await Promise.all([load(), get("config")]);
  const { totals, calls } = first;
  let cursor = first.next_cursor;
  const thresholdOf = thresholdsFrom(config);
  return [
    h("div", { class: "row spread" },
      h("a", { class: "button", href: to("conversations") }, icon("previous"), "All conversations"),
      exportCases({ conversation_id: totals.id, org_id: totals.org_id }, session)),
    panel({ title: "Totals" }, facts("facts", {
      Id: totals.id,
      Organisation: totals.org_id,
      "Began (UTC)": time(totals.started),
      Calls: count(totals.calls),
      "Tokens in": totals.input_tokens,
      "Tokens out": totals.output_tokens,
      Cost: totals.cost && amount(totals.cost),
      "Failed checks": failures(totals.failed_checks),
    })),
    panel({ title: "Timeline", about: `${counted(totals.calls, "call")}, in order.` }, paged({
      draw: () => h("ol", { class: "timeline" }, calls.map((call) => step(call, thresholdOf))),
      hasMore: () => cursor !== null,
      async loadMore() {
        const page = await load(cursor);
        calls.push(...page.calls);
        cursor = page.next_cursor;
      },
    })),
  ];
}

function step(call, thresholdOf) {
  const { content, extra_metadata: { quality } } = call;
  const low = METRIC_NAMES.filter((metric) => (scoreOf(call, metric) ?? 1) < thresholdOf(call.org_id, metric));
  const faults = [...low.map((metric) => `${METRICS[metric].label} ${scoreOf(call, metric).toFixed(2)}`), ...failedChecks(call).map(checkFault)];
  const costs = [quality.latency_ms != null && duration(quality.latency_ms), quality.cost != null && `cost ${amount(quality.cost)}`];
  const doubted = (content?.spans ?? []).filter((span) => span.start != null && isFault(span) && !isAboutWholeReply(span));
  return h("li", { class: (faults.length > 0 || quality.outcome === "failed") && "is-low" },
    h("div", { class: "row tight" },
      h("b", {}, time(call.timestamp, "second")),
      name(call.model_id),
      quality.outcome !== "answered" && badge(quality.outcome === "failed" ? "bad" : "neutral", OUTCOMES[quality.outcome].label),
      !content && (quality.tool_calls ?? []).map((tool) => badge("neutral", name(tool))),
      faults.map((fault) => badge("bad", fault)),
      h("small", {}, costs.filter(Boolean).join(", ")),
      moreLink(to("reply", { id: call.event_id }), "Details")),
    content && [
      h("div", { class: "text-box" }, content.turns.map((one) => turn(one))),
      content.response !== "" && h("div", { class: "reply-text" },
        turn({ role: "assistant", text: content.response }, doubted.map((span, key) => ({ ...span, key, nature: natureOf(span) })))),
      content.tool_calls.map((one) => turn({ role: "tool_call", name: one.name, text: one.arguments })),
    ]);
}
