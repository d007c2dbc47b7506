// How did the calls end, how long did they take, what did they cost, and which checks failed?

import { get } from "../api.js";
import { lineChart } from "../charts/lines.js";
import { roundTicks } from "../charts/scales.js";
import { code, h, name } from "../dom.js";
import { amount, compact, count, duration, percent, shareOf } from "../format.js";
import { goodShare } from "../metrics.js";
import { groupsIn } from "../names.js";
import { OUTCOMES, checkFault, checkName } from "../outcomes.js";
import { groupTable } from "../parts/group-table.js";
import { GOOD_CALL } from "../parts/ranking.js";
import { noTraffic } from "../parts/states.js";
import { callsChart } from "../parts/traffic.js";
import { timeseries } from "../parts/trend.js";
import { figureCard, note, panel, swatch, table, tabs } from "../parts/widgets.js";
import { groupLabel, groupings, here, oneOf, reportQuery, toCalls, windowOf } from "../route.js";

const PERCENTILES = [["p50", "Median", "var(--series-0)"], ["p95", "95th percentile", "var(--series-1)"]];

/** Calls that were logged before outcomes were recorded count on neither side. */
const outcomeShare = ({ outcomes, calls }, outcome) => shareOf(outcomes[outcome], calls - (outcomes.unknown ?? 0));

export async function renderCalls({ route, session }) {
  const by = oneOf(groupings(session), route.by, "model");
  const query = reportQuery(route);
  const [report, overTime] = await Promise.all([
    get("quality/metrics", { ...query, group_by: by }),
    timeseries({ ...query, calls: true }),
  ]);
  if (!report.coverage.calls) return noTraffic(route, report.coverage);
  return [
    cards(report.overall),
    note(GOOD_CALL),
    h("div", { class: "columns" }, outcomesPanel(overTime), latencyPanel(overTime)),
    panel(
      {
        title: `Calls by ${groupLabel(by).toLowerCase()}`,
        about: "Choose a heading to sort by it. A dash means that the figure was not recorded.",
        action: tabs("Group by", groupings(session), by, (key) => here({ by: key, page: null })),
      },
      groupTable(columns(by, report.overall), groupsIn(report), "good")),
    checksPanel(report),
  ];
}

function cards(overall) {
  const { good_share_interval: interval, latency_ms: latency, tokens } = overall;
  const spent = `${compact(tokens?.input)} tokens in, ${compact(tokens?.output)} out`;
  return h("div", { class: "cards" },
    figureCard("Good calls", percent(goodShare(overall)), interval ? `95% interval: ${interval.map(percent).join(" to ")}` : "Not recorded"),
    figureCard("Failed calls", percent(outcomeShare(overall, "failed")),
      `${count(overall.outcomes.failed ?? 0)} of ${count(overall.calls)}`, toCalls({ outcome: "failed" })),
    figureCard("Median latency", duration(latency?.p50), latency?.p95 == null ? "Not recorded" : `95% within ${duration(latency.p95)}`),
    figureCard("Cost", amount(overall.cost), [spent, ". ", whatIsPriced(overall)]));
}

function whatIsPriced({ priced_calls: priced, calls }) {
  if (!priced) return ["For a cost, set ", code("OUTPUT_QUALITY_PRICES"), "."];
  return priced < calls ? `It covers ${count(priced)} of ${count(calls)} calls; the others have no price or no token count.` : "It covers every call.";
}

function outcomesPanel(overTime) {
  const layers = Object.entries(OUTCOMES).map(([outcome, { label, colour }]) => ({
    name: label,
    colour,
    count: (point) => point.outcomes[outcome] ?? 0,
    list: { order: "latest", outcome },
  }));
  return panel({ title: "Outcomes" }, callsChart(overTime, layers, { id: "outcomes", title: "Outcomes over time", height: 210 }));
}

function latencyPanel({ series: [{ points }], interval }) {
  const series = PERCENTILES.map(([key, title, colour]) => ({
    name: title,
    colour,
    values: points.map((point) => point.latency_ms?.[key] ?? null),
    counts: points.map((point) => point.calls),
    linkAt: (index) => toCalls(windowOf(points[index], interval)),
  }));
  const values = series.flatMap((line) => line.values).filter((value) => value != null);
  if (!values.length) return panel({ title: "Latency" }, h("p", { class: "quiet" }, "No latency was recorded."));
  const axis = { yTicks: roundTicks(0, Math.max(1, ...values), 4, 1), yLabel: duration, format: duration };
  return panel({ title: "Latency" },
    lineChart({ id: "latency", title: "Latency over time", points, interval, series, height: 210, ...axis }),
    h("div", { class: "legend" }, series.map((line) => h("span", {}, swatch(line.colour), line.name))));
}

function columns(by, overall) {
  const link = (group, changes, content) => h("a", { class: "plain", href: toCalls({ [by]: group.group_value, ...changes }) }, content);
  const figure = (key, title, value, format) =>
    ({ key, title, kind: "number", value, cell: (group) => format(value(group), group), highFirst: key !== "good" });
  const ofOutcome = (outcome) => figure(outcome, OUTCOMES[outcome].label, (group) => outcomeShare(group, outcome),
    (share, group) => (share ? link(group, { outcome }, percent(share)) : percent(share)));
  const failedChecks = ({ checks }) =>
    (Object.keys(checks).length ? Object.values(checks).reduce((sum, { failed }) => sum + failed, 0) : null);
  return [
    { key: "name", title: groupLabel(by), value: (group) => group.group_value, cell: (group) => link(group, {}, name(group.group_value)) },
    figure("calls", "Calls", (group) => group.calls, count),
    figure("good", "Good", goodShare, percent),
    ...["failed", "refused", "truncated"].map(ofOutcome),
    figure("checks", "Failed checks", failedChecks, count),
    figure("median", "Median", (group) => group.latency_ms?.p50, duration),
    figure("slow", "95% within", (group) => group.latency_ms?.p95, duration),
    figure("tokens", "Tokens out", (group) => group.tokens?.output, compact),
    overall.priced_calls > 0 && figure("cost", "Cost", (group) => group.cost, (cost, group) => [amount(cost),
      cost != null && group.priced_calls < group.calls && h("small", { class: "beneath" }, `${count(group.priced_calls)} priced`)]),
  ].filter(Boolean);
}

function checksPanel(report) {
  const by = report.group_by;
  const checks = Object.entries(report.overall.checks)
    .map(([check, counts]) => ({ check, ...counts }))
    .filter(({ checked }) => checked)
    .sort((a, b) => b.failed - a.failed);
  function mostFailures({ check, failed }) {
    const failures = (group) => group.checks[check]?.failed ?? 0;
    const [group] = groupsIn(report).sort((a, b) => failures(b) - failures(a));
    return failed > 0 && h("a", { class: "plain", href: toCalls({ check, [by]: group.group_value }) },
      name(group.group_value), h("small", {}, ` ${count(failures(group))} of its ${count(group.checks[check].checked)}`));
  }
  const title = ({ check, failed }) => (failed ? h("a", { href: toCalls({ check }) }, checkName(check)) : checkName(check));
  return panel({ title: "Checks", about: "Exact tests of each reply. A check counts only the replies that it applies to." },
    checks.length
      ? table([
        { title: "Check", cell: title },
        { title: "It fails when", kind: "wide-only muted", cell: ({ check }) => checkFault(check) },
        { title: "Failed", kind: "number", cell: ({ checked, failed }) => `${count(failed)} of ${count(checked)}` },
        { title: "Most failures", cell: mostFailures },
      ], checks)
      : note("No check ran on these calls."));
}
