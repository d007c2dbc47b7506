// The time axis and the tooltip of charts whose columns are hours or days.

import { h, name } from "../dom.js";
import { time, timeRange } from "../format.js";
import { shortNames } from "../names.js";

const LABEL_WIDTH = 62;

export function timeLabels({ points, interval }, area) {
  const needed = Math.ceil(LABEL_WIDTH / area.step);
  const fits = (column) => area.x(column) < area.right - 8;
  const labels = points.map(({ start }, column) => [column, start]).filter(([column]) => fits(column));
  if (interval === "day") {
    return labels.filter(([column]) => column % needed === 0).map(([column, start]) => [column, time(start, "day")]);
  }
  const hours = [1, 2, 3, 4, 6, 12].find((every) => every >= needed) ?? 24;
  const hourOf = (start) => new Date(start).getUTCHours();
  return labels
    .filter(([, start]) => hourOf(start) % hours === 0)
    .map(([column, start]) => [column, time(start, hourOf(start) ? "clock" : "day")]);
}

/** Each row has a `series`, a `text`, a `link` and perhaps a `detail`. */
export function timeTooltip({ points, interval, series: all }, column, rows, picked) {
  const point = points[column];
  const short = shortNames(all.map((series) => series.name));
  const until = Math.min(new Date(point.to), Date.now());
  return [
    h("b", {}, interval === "day" ? time(point.start, "weekday") : `${time(point.start)} UTC`),
    point.partial && h("small", {}, `Part of the ${interval}: ${timeRange(point.from, until)}`),
    rows.map(({ series, text, detail, link }) =>
      h("a", { class: ["tooltip-row", series === picked?.series && "is-picked"], href: link, tabindex: -1 },
        h("i", { class: "swatch", style: { "--colour": series.colour } }),
        name(series.name, short.get(series.name)),
        h("small", {}, detail), h("span", {}, text))),
    h("small", {}, picked ? "Click to see these replies" : "No replies"),
  ];
}
