// Show me: the worst replies, the latest calls, or those that were skipped.

import { get } from "../api.js";
import { h, name } from "../dom.js";
import { count, counted, replies, time } from "../format.js";
import { METRICS, METRIC_NAMES, countedReasons, scoreOf, shortReason, thresholdsFrom, whyNotJudged } from "../metrics.js";
import { OUTCOMES, checkFault, checkName, failedChecks, whyNotScored } from "../outcomes.js";
import { causesPanel } from "../parts/causes.js";
import { describe, flagsOf, isAboutWholeReply, isFault, mostTellingFirst } from "../parts/evidence.js";
import { findBox, narrowings } from "../parts/find.js";
import { exportCases } from "../parts/kept-text.js";
import { searchBox } from "../parts/search.js";
import { noTraffic } from "../parts/states.js";
import { badge, note, paged, panel, scoreChip, select, table, tabs } from "../parts/widgets.js";
import { NARROWED_BY, ONLY, ORDERS, PAGE_SIZE, listFor, selectionOf } from "../reply-list.js";
import { here, navigate, remember, remembered, to } from "../route.js";

const EVERY_KIND = { outcome: null, check: null, only: null };

const isNarrowed = (route) => Object.keys(NARROWED_BY).some((key) => route[key]);

export async function renderReplies({ route, session }) {
  const selection = selectionOf(route);
  const list = listFor(route);
  const [config, causes] = await Promise.all([get("config"), causesPanel(route, selection, session), list.loadUpTo(remembered().rows ?? PAGE_SIZE)]);
  const { coverage } = list.first;
  const top = controls(route, selection, session);
  if (coverage && !list.events.length && (!coverage.calls || (selection.order === "worst" && !coverage.scored))) {
    return [top, noTraffic(route, coverage)];
  }

  const columns = columnsFor({ list, session, selection, thresholdOf: thresholdsFrom(config) });
  const address = location.search;
  const pages = {
    draw: () => h("div", { class: "reply-list" }, table(columns, list.events)),
    hasMore: () => list.hasMore,
    async loadMore() {
      await list.loadUpTo(list.events.length + PAGE_SIZE);
      if (location.search === address) remember({ rows: list.events.length });
    },
  };
  if (list.events.length > PAGE_SIZE) remember({ rows: list.events.length });
  return [
    top,
    causes,
    panel({ ...heading(route, selection, list.first), action: list.events.length > 0 && exportCases(list.query, session) },
      list.events.length ? paged(pages) : note(whyEmpty(route, selection, list.first))),
  ];
}

function controls(route, { order, metric, outcome, check, only }, session) {
  const narrow = (changes) => navigate(here({ ...changes, request: null }));
  const choice = (key, title, current, options) => select(
    { id: `choose-${key}`, "aria-label": title, class: current && "is-set", onchange: (event) => narrow({ [key]: event.target.value, only: null }) },
    [["", `Any ${title.toLowerCase()}`], ...options], current ?? "");
  const checks = [...new Set([...session.checks, check].filter(Boolean))];
  const flagged = h("input", {
    id: "only-flagged",
    type: "checkbox",
    checked: only === "flagged",
    onchange: () => narrow({ only: flagged.checked ? "flagged" : null }),
  });
  const kinds = h("div", { class: "row list-controls" },
    tabs("Order", ORDERS, !route.request && order, (key) => here({ order: key, request: null, ...EVERY_KIND })),
    order === "worst" && tabs("Worst by", { lowest: "Any score", ...METRICS }, metric ?? "lowest",
      (key) => here({ metric: key === "lowest" ? null : key })),
    order !== "worst" && choice("outcome", "Outcome", outcome, Object.entries(OUTCOMES).map(([key, { label }]) => [key, label])),
    order !== "worst" && choice("check", "Check result", check, checks.map((key) => [key, `Failed: ${checkName(key)}`])),
    order !== "skipped" && h("label", { class: "tick" }, flagged, "Under a threshold"),
    searchBox(route.request));
  return [kinds, h("div", { class: "row" }, h("a", { class: "button", href: to("conversations") }, "Conversations"), findBox(session), narrowings(route))];
}

function heading(route, selection, { coverage, total, total_is_minimum: hasMore, left_out: leftOut }) {
  if (route.request) return { title: "Replies to one request", about: "From the whole log, whatever the period." };
  const { order, metric } = selection;
  const kind = kindInWords(selection);
  const calls = counted(total, "call") + kind;
  const parts = `: ${count(coverage.scored)} scored, ${count(coverage.skipped)} skipped and ${count(coverage.failed)} failed`;
  const { title, about } = {
    worst: {
      title: metric ? `Worst replies by ${metric}` : "Worst replies",
      about: `${replies(total)}${kind}, lowest first. Higher is better on every score.`,
    },
    latest: { title: "Latest calls", about: `${calls}${kind || isNarrowed(route) ? "" : parts}.` },
    skipped: { title: "Skipped calls", about: `${calls} logged without scores. They move no average.` },
  }[order];
  return { title, about: (hasMore ? "At least " : "") + about + whatIsLeftOut(leftOut) };
}

function kindInWords({ outcome, check, only }) {
  return [
    outcome && ` with the outcome “${OUTCOMES[outcome].label}”`,
    check && ` that failed the check “${checkName(check)}”`,
    only && ` ${ONLY[only]}`,
  ].filter(Boolean).join(" and");
}

function whatIsLeftOut({ skipped, failed, pruned, not_judged: withNoScore = 0, ...byReason }) {
  const unjudged = Object.values(byReason).reduce((sum, number) => sum + number, withNoScore);
  const parts = [
    unjudged && `${replies(unjudged)} that could not be judged${withNoScore ? "" : ` (${countedReasons(byReason)})`}`,
    skipped && counted(skipped, "skipped call"),
    failed && counted(failed, "failed call"),
    pruned && `${count(pruned)} that were pruned`,
  ].filter(Boolean);
  return parts.length ? ` Left out: ${parts.join(", ")}.` : "";
}

function whyEmpty(route, { order, outcome, check, only }, { coverage, left_out: leftOut }) {
  if (route.request) return "No call has this id. Check it and search again; the call may also have been pruned.";
  if (leftOut.pruned) return "These calls have been pruned. Only their counts and averages are kept.";
  if (outcome || check || only || isNarrowed(route)) return "No call in this period is of this kind.";
  if (order === "worst") return "No reply could be judged on this score. Choose another.";
  if (!coverage.failed) return "No call was skipped in this period.";
  return ["No call was skipped, but ", h("a", { href: here({ order: "latest", outcome: "failed" }) }, `${counted(coverage.failed, "call")} failed`), "."];
}

function columnsFor({ list, session, selection: { order, metric }, thresholdOf }) {
  const scoreColumn = (key) => ({
    title: METRICS[key].label,
    kind: ["number", key === metric && "strong"].filter(Boolean).join(" "),
    cell(event) {
      const reason = event.not_judged[key];
      if (reason) return h("small", { class: "unjudged", title: `Not judged. ${whyNotJudged(reason)}` }, shortReason(reason));
      return scoreChip(scoreOf(event, key), thresholdOf(event.org_id, key));
    },
  });
  const link = (event) => h("a", {
    class: "row-link",
    href: here({ view: "reply", id: event.event_id, row: list.events.indexOf(event) + 1 }),
    "data-place": event.event_id === list.opened,
  }, time(event.timestamp));
  return [
    { title: "Time (UTC)", kind: "when", cell: link },
    { title: "Model", cell: (event) => name(event.model_id) },
    !session.org_id && { title: "Organisation", cell: (event) => name(event.org_id) },
    list.events.some((event) => event.excerpt)
      && { title: "Question", kind: "asked", cell: ({ excerpt }) => excerpt && h("bdi", { title: excerpt.question }, excerpt.question) },
    ...(order === "skipped" ? [] : METRIC_NAMES.map(scoreColumn)),
    { title: order === "skipped" ? "Reason" : "Findings", kind: "findings", cell: (event) => findings(event, metric, thresholdOf) },
  ].filter(Boolean);
}

function findings(event, metric, thresholdOf) {
  const { quality = {}, output_scores: scores } = event.extra_metadata;
  const checks = failedChecks(event).map(checkFault);
  if (!scores) {
    const { title, text } = whyNotScored(event);
    return [badge(quality.outcome === "failed" ? "bad" : "neutral", title), " ", checks[0] ?? h("small", {}, text)];
  }
  const flags = flagsOf(event, thresholdOf, metric);
  const evidence = mostTellingFirst(quality.evidence ?? [], event, flags).filter(isFault);
  const [first, ...others] = new Set([...evidence.map(describe), ...checks]);
  const doubted = event.excerpt?.doubted.find(({ kind }) => kind === evidence[0]?.kind && !isAboutWholeReply({ kind }));
  const isUsual = !quality.outcome || quality.outcome === "answered";
  return [
    !isUsual && [badge("neutral", OUTCOMES[quality.outcome].label), " "],
    first ?? (flags.length > 0 && h("small", {}, "Low score, with no passage named")),
    others.length > 0 && h("small", { title: others.join(", ") }, ` +${others.length}`),
    doubted && h("q", { class: "doubted", title: doubted.text }, h("bdi", {}, doubted.text)),
  ];
}
