import { svg } from "../dom.js";
import { compact, score } from "../format.js";
import { timeLabels, timeTooltip } from "./over-time.js";
import { plot } from "./plot.js";
import { pathThrough, roundTicks, scoreLabels } from "./scales.js";

const ROOM_FOR_DOTS = 14;

/** Scores over time. Each series has `name`, `colour`, `values`, `counts` and `linkAt(column)`. */
export function lineChart(chart) {
  const { series, thresholds } = chart;
  const values = series.flatMap((line) => line.values).filter((value) => value != null);
  // A little room below, so that a threshold is never drawn on the axis itself.
  const lowest = Math.max(0, Math.min(...values, ...thresholds) - 0.02);
  const yTicks = roundTicks(lowest, 1, 6, 0.01);

  const choices = (column) => series
    .filter((line) => line.values[column] != null)
    .map((line) => ({
      series: line,
      value: line.values[column],
      text: score(line.values[column]),
      detail: `n = ${compact(line.counts[column])}`,
      link: line.linkAt(column),
    }))
    .sort((a, b) => b.value - a.value);

  const dot = (area, column, value, colour, r) =>
    svg("circle", { class: ["dot", colour], cx: area.x(column), cy: area.y(value), r });

  return plot({
    ...chart,
    columns: chart.starts.length,
    yTicks,
    yLabel: scoreLabels(yTicks),
    xLabels: (area) => timeLabels(chart, area),
    choices,
    draw: (area) => [
      thresholds.map((threshold) => thresholdLine(area, threshold)),
      series.map(({ values: its, colour }) => [
        svg("path", { class: ["line", colour], d: pathThrough(its, area.x, area.y) }),
        area.step >= ROOM_FOR_DOTS
          && its.map((value, column) => value != null && dot(area, column, value, colour, 3)),
      ]),
    ],
    highlight: (area, column, picked) => [
      svg("line", { class: "crosshair", x1: area.x(column), x2: area.x(column), y1: area.top, y2: area.bottom }),
      picked && dot(area, column, picked.value, picked.series.colour, 6),
    ],
    tooltip: (column, picked) => timeTooltip(chart, column, choices(column), picked),
  });
}

function thresholdLine(area, threshold) {
  const y = Math.round(area.y(threshold)) + 0.5;
  return svg("g", { class: "threshold" },
    svg("line", { x1: area.left, x2: area.right, y1: y, y2: y }),
    svg("text", { x: area.left + 4, y: y < area.top + 14 ? y + 13 : y - 5 }, `Threshold ${threshold}`));
}
