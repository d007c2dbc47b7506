// One score over time, with a line for each of a few groups.

import { get } from "../api.js";
import { lineChart } from "../charts/lines.js";
import { roundTicks, scoreLabels } from "../charts/scales.js";
import { h, name } from "../dom.js";
import { counted, score } from "../format.js";
import { METRICS, METRIC_NAMES, average, goodShare, isUnder, judgedCount, mainReason } from "../metrics.js";
import { coloursOf } from "../names.js";
import { reportQuery, toWorst, windowOf } from "../route.js";
import { note, swatch } from "./widgets.js";

/** As many as there are colours that can be told apart. */
const MOST_SERIES = 8;
const FEWEST_TO_TELL = 10;

/** A reply of /timeseries, without the hours or days that are still to come. */
export async function timeseries(query) {
  const report = await get("quality/timeseries", query);
  const hasBegun = (point, index) => !index || point.event_count > 0 || new Date(point.start) <= Date.now();
  const shown = Math.max(...report.series.map(({ points }) => points.findLastIndex(hasBegun) + 1));
  return { ...report, series: report.series.map((series) => ({ ...series, points: series.points.slice(0, shown) })) };
}

/** The trends of a reply of /metrics: the `wanted` groups, the worst on each figure, and then the busiest. */
export async function trendsOf({ entries, group_by: by }, route, wanted = []) {
  const worstBy = (groups, figure) => groups.filter((group) => figure(group) != null).sort((a, b) => figure(a) - figure(b));
  const lowest = (group) => Math.min(...METRIC_NAMES.map((metric) => average(group, metric) ?? 1));
  const under = worstBy(entries.filter((group) => METRIC_NAMES.some((metric) => isUnder(group, metric))), lowest);
  const telling = entries.filter((group) => group.event_count >= FEWEST_TO_TELL);
  const figures = [goodShare, ...METRIC_NAMES.map((metric) => (group) => average(group, metric))];
  const worst = figures.flatMap((figure) => worstBy(telling, figure).slice(0, 1));
  const names = (groups) => groups.map((group) => group.group_value);
  const troubled = [...new Set([...wanted.slice(0, 3), ...names(worst), ...names(under), ...wanted])];
  const group = [...new Set([...troubled.slice(0, MOST_SERIES - 1), ...names(entries)])].slice(0, MOST_SERIES);
  const [report, colourOf] = await Promise.all([
    timeseries({ ...reportQuery(route), group_by: by, group, limit: MOST_SERIES }),
    coloursOf(by, route),
  ]);
  return { ...report, colourOf, leftOut: entries.length - report.series.length };
}

export function trendChart({ series: groups, group_by: by, interval, coverage, colourOf }, metric, height) {
  const series = groups.map(({ group_value: value, points }) => ({
    name: value,
    colour: colourOf(value),
    values: points.map((point) => average(point, metric)),
    counts: points.map((point) => judgedCount(point, metric)),
    linkAt: (index) => toWorst(metric, { [by]: value, ...windowOf(points[index], interval) }),
  }));
  const values = series.flatMap((line) => line.values).filter((value) => value != null);
  if (!values.length) return h("p", { class: "quiet" }, `Not judged. ${mainReason(coverage, metric)}`);
  const thresholds = [...new Set(groups.map((group) => group.thresholds[metric]))];
  // A little room below, so that a threshold is never drawn on the axis itself.
  const yTicks = roundTicks(Math.max(0, Math.min(...values, ...thresholds) - 0.02), 1, 6, 0.01);
  return lineChart({
    id: `trend-${metric}`,
    title: `${METRICS[metric].label} over time`,
    points: groups[0].points,
    interval,
    series,
    thresholds,
    height,
    yTicks,
    yLabel: scoreLabels(yTicks),
    format: score,
  });
}

export function legend({ series, group_by: by, colourOf, leftOut }, metric) {
  return h("div", { class: "legend" },
    series.map(({ group_value: value }) =>
      h("a", { href: toWorst(metric, { [by]: value }) }, swatch(colourOf(value)), name(value))),
    leftOut > 0 && note(`${counted(leftOut, "other")} not drawn: filter to see one.`));
}
