// One score over time, with a line for each model, provider or organisation.

import { lineChart } from "../charts/lines.js";
import { h, name } from "../dom.js";
import { counted } from "../format.js";
import { METRICS, readingOf } from "../metrics.js";
import { dates, toWorst } from "../route.js";
import { note, swatch } from "./widgets.js";

/** As many as there are colours that can be told apart. */
export const MOST_SERIES = 8;

/** Colours go by name, so that a model keeps its own when the period changes. */
export function colourOf(groups, value) {
  return `series-${groups.map((group) => group.group_value).sort().indexOf(value)}`;
}

/** `report` is a grouped reply of /timeseries. */
export function trendChart(report, metric, height) {
  const { average, size } = readingOf(report.coverage);
  const starts = report.series[0].points.map((point) => point.start);
  const series = report.series.map(({ group_value: value, points }) => ({
    name: value,
    colour: colourOf(report.series, value),
    values: points.map((point) => average(point, metric)),
    counts: points.map((point) => size(point, metric)),
    linkAt: (index) => toWorst(metric, { [report.group_by]: value, ...dates(starts[index].slice(0, 10)) }),
  }));
  if (series.every((line) => line.values.every((value) => value == null))) {
    return h("p", { class: "quiet" }, "No reply had context, so there is nothing to draw.");
  }
  return lineChart({
    id: `trend-${metric}`,
    title: `${METRICS[metric].label} over time`,
    starts,
    interval: report.interval,
    series,
    thresholds: [...new Set(report.series.map((group) => group.thresholds[metric]))],
    height,
  });
}

export function legend(report, metric) {
  return h("div", { class: "legend" },
    report.series.map(({ group_value: value }) =>
      h("a", { href: toWorst(metric, { [report.group_by]: value }) },
        swatch(colourOf(report.series, value)), name(value))),
    report.groups_left_out > 0
      && note(`${counted(report.groups_left_out, "quieter one")} left out: filter to see them.`));
}
