// Groups in order of their share of good calls, with the uncertainty of each one's place.

import { get } from "../api.js";
import { intervalPlot } from "../charts/intervals.js";
import { h, name } from "../dom.js";
import { count, percent, shareOf } from "../format.js";
import { METRICS, METRIC_NAMES, goodShare, judgedCount, shareBelow } from "../metrics.js";
import { groupsIn } from "../names.js";
import { OUTCOMES, checkName } from "../outcomes.js";
import { groupLabel, reportQuery, to, toWorst } from "../route.js";
import { badge, moreLink, note, panel, table } from "./widgets.js";

export const GOOD_CALL = "A good call was answered or called a tool, with no score under its threshold and no failed check.";
const BAD_OUTCOMES = ["failed", "refused", "truncated", "empty", "filtered"];
const MOST_TAG_VALUES = 6;

/** With `most`, only that many are shown, from both ends. */
export async function rankingPanel(route, most = Infinity) {
  const report = await get("quality/model-comparison", { ...reportQuery(route), rank_by: "good_share" });
  const models = report.models.filter((model) => model.good_share != null);
  const sharing = Map.groupBy(models, (model) => model.rank);
  const isCut = models.length > most;
  const shown = isCut ? [...models.slice(0, most / 2), ...models.slice(-most / 2)] : models;
  const columns = [
    { title: "#", kind: "place", cell: (model) => model.rank },
    {
      title: "Model",
      cell: (model) => groupCell({ model: model.model_id }, sharing.get(model.rank).length > 1 && badge("neutral", "tied")),
    },
  ];
  return panel(
    {
      title: "Model ranking",
      about: `${GOOD_CALL} Models that chance could swap share a place.`,
      action: isCut && moreLink(to("compare"), `All ${count(models.length)}`),
    },
    models.length ? goodShares(columns, shown) : note("A model is ranked once it has 10 calls with a known outcome. Try a longer period."),
    report.warnings.map((warning) => note(warning)));
}

/** The busiest values of a tag, from a reply of /metrics. One that is clearly behind the best leads to their comparison. */
export function tagPanel(report) {
  const by = report.group_by;
  const values = groupsIn(report)
    .filter((group) => group.good_share != null && group.group_value !== "(none)")
    .slice(0, MOST_TAG_VALUES)
    .sort((a, b) => b.good_share - a.good_share);
  if (values.length < 2) return null;
  const [best] = values;
  const toChange = (group) => to("change", { by, a: best.group_value, b: group.group_value });
  const cell = (group) => groupCell({ [by]: group.group_value },
    group.good_share_interval[1] < best.good_share_interval[0]
      && h("a", { class: "badge bad", href: toChange(group) }, "worse than ", name(best.group_value)));
  return panel(
    { title: `Good calls by ${groupLabel(by).toLowerCase()}`, action: moreLink(to("change", { by }), "Compare two") },
    goodShares([{ title: groupLabel(by), cell }], values));
}

function groupCell(filter, remark) {
  const [value] = Object.values(filter);
  return h("span", { class: "row tight" }, h("a", { class: "row-link", href: toWorst(null, filter) }, name(value)), remark);
}

function goodShares(firstColumns, groups) {
  const plot = intervalPlot(groups.map((group) => group.good_share_interval));
  return table([
    ...firstColumns,
    { title: "Good", kind: "number strong", cell: (group) => percent(goodShare(group)) },
    { title: "95% interval", heading: plot.axis, kind: "plot", cell: (group) => plot.mark(group.good_share, group.good_share_interval) },
    { title: "Calls", kind: "number wide-only", cell: (group) => count(group.good_share_count) },
    { title: "Main fault", kind: "when wide-only", cell: mainFault },
  ], groups);
}

/** What spoils most of a group's calls. */
function mainFault(group) {
  const faults = [
    ...BAD_OUTCOMES.map((outcome) => [OUTCOMES[outcome].label, group.outcomes[outcome] ?? 0]),
    ...Object.entries(group.checks).map(([check, { failed }]) => [checkName(check), failed]),
    ...METRIC_NAMES.map((metric) => [METRICS[metric].label, shareBelow(group, metric) * judgedCount(group, metric)]),
  ];
  const [[title, calls]] = faults.sort(([, a], [, b]) => b - a);
  return calls > 0 && h("small", {}, `${title} ${percent(shareOf(calls, group.calls))}`);
}
