// Show me: the worst replies, the latest, or the calls that were skipped.

import { get } from "../api.js";
import { h, name } from "../dom.js";
import { counted, label, time } from "../format.js";
import { METRICS, METRIC_NAMES, isJudged, thresholdsFrom } from "../metrics.js";
import { SKIP_REASONS, describe } from "../parts/evidence.js";
import { noTraffic } from "../parts/states.js";
import { badge, note, paged, panel, scoreChip, table, tabs } from "../parts/widgets.js";
import { here, navigate, oneOf, reportQuery, to } from "../route.js";

const ORDERS = { worst: "Worst", latest: "Latest", skipped: "Skipped" };
const PAGE_SIZE = 25;

/** The ids in the list last shown, by which one reply leads on to the next. */
export let listed = [];

export const toReply = (id, { order, metric, request }) => to("reply", { order, metric, request, id });

export async function renderReplies({ route, session }) {
  const order = route.request ? "latest" : oneOf(ORDERS, route.order, "worst");
  const metric = order === "worst" ? oneOf(METRICS, route.metric, null) : null;
  const query = {
    ...(route.request ? { request_id: route.request } : reportQuery(route)),
    order: order === "worst" ? "worst" : "latest",
    skipped: order === "skipped" || null,
    metric,
    limit: PAGE_SIZE,
  };
  const loadPage = async (cursor) => {
    const { events, next_cursor: next, coverage } = await get("quality/events", { ...query, cursor });
    return { items: events, cursor: next, coverage };
  };
  const [first, config] = await Promise.all([loadPage(), get("config")]);

  const columns = columnsFor({ route, session, order, metric, thresholdOf: thresholdsFrom(config) });
  const draw = (events) => {
    listed = events.map((event) => event.event_id);
    return h("div", { class: "reply-list" }, table(columns, events));
  };
  const { coverage } = first;
  const controls = h("div", { class: "row" },
    tabs("Order", ORDERS, !route.request && order, (key) => here({ order: key, request: null })),
    order === "worst" && tabs("Worst by", { lowest: "Any score", ...METRICS }, metric ?? "lowest",
      (key) => here({ metric: key === "lowest" ? null : key })),
    search(route.request));
  if (coverage && !coverage.scored && !first.items.length) {
    return [controls, noTraffic(route, coverage.skipped)];
  }
  return [
    controls,
    panel(heading(route, order, metric, coverage),
      first.items.length ? paged(first, loadPage, draw) : note(whyEmpty(route, order))),
  ];
}

function heading(route, order, metric, coverage) {
  if (route.request) return { title: "Replies to one request", about: "From the whole log, whatever the period." };
  const scored = counted(coverage.scored, "scored reply", "scored replies");
  return {
    worst: {
      title: metric ? `Worst replies by ${metric}` : "Worst replies",
      about: `Of ${scored}, lowest first. Higher is better on all four scores.`,
    },
    latest: { title: "Latest calls", about: `${scored}, and ${counted(coverage.skipped, "skipped call")}.` },
    skipped: { title: "Skipped calls", about: `${counted(coverage.skipped, "call")} logged without scores. They move no average.` },
  }[order];
}

function whyEmpty(route, order) {
  if (route.request) return "No call has this request id. Check it, or look for an event id (evt_…).";
  return order === "skipped"
    ? "Every call in this period was scored."
    : "No reply had context to check against. Choose another score.";
}

function search(current) {
  const title = "Event or request id";
  const field = h("input", { id: "search", type: "search", value: current, placeholder: title, "aria-label": title });
  const onsubmit = (event) => {
    event.preventDefault();
    const id = field.value.trim();
    navigate(id.startsWith("evt_") ? to("reply", { id }) : here({ request: id }));
  };
  return h("form", { class: "search", role: "search", onsubmit }, field);
}

function columnsFor({ route, session, order, metric, thresholdOf }) {
  const scoreColumn = (key) => ({
    title: METRICS[key].label,
    kind: ["number", key === metric && "strong"].filter(Boolean).join(" "),
    cell({ org_id: org, extra_metadata: { output_scores: scores, quality } }) {
      const isShown = scores && isJudged(key, quality);
      return scoreChip(isShown ? scores[`${key}_score`] : null, thresholdOf(org, key));
    },
  });
  return [
    {
      title: "Time (UTC)",
      kind: "when",
      cell: (event) => h("a", { class: "row-link", href: toReply(event.event_id, route) }, time(event.timestamp)),
    },
    { title: "Model", cell: (event) => name(event.model_id) },
    !session.org_id && { title: "Organisation", cell: (event) => name(event.org_id) },
    ...(order === "skipped" ? [] : METRIC_NAMES.map(scoreColumn)),
    { title: order === "skipped" ? "Reason" : "Findings", kind: "findings", cell: (event) => findings(event, metric) },
  ].filter(Boolean);
}

function findings({ extra_metadata: { quality, output_scores: scores, scoring_skipped: reason } }, metric) {
  if (reason) return [badge("neutral", label(reason)), " ", h("small", {}, SKIP_REASONS[reason])];
  const rank = ({ dimension }) => (dimension === metric ? -1 : scores[`${dimension}_score`]);
  const evidence = quality.evidence
    .filter((piece) => isJudged(piece.dimension, quality))
    .sort((a, b) => rank(a) - rank(b));
  const [first, ...others] = new Set(evidence.map(describe));
  if (!first) return !quality.has_context && h("small", {}, "No context");
  return [first, others.length > 0 && h("small", { title: others.join(", ") }, ` +${others.length}`)];
}
