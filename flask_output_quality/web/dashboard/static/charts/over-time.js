// The time axis and the tooltip of charts whose columns are hours or days.

import { h, name } from "../dom.js";
import { time } from "../format.js";

const LABEL_WIDTH = 62;

export function timeLabels({ starts, interval }, area) {
  const needed = Math.ceil(LABEL_WIDTH / area.step);
  const fits = (column) => area.x(column) < area.right - 8;
  const labels = starts.map((start, column) => [column, start]).filter(([column]) => fits(column));
  if (interval === "day") {
    return labels.filter(([column]) => column % needed === 0).map(([column, start]) => [column, time(start, "day")]);
  }
  const hours = [1, 2, 3, 4, 6, 12].find((every) => every >= needed) ?? 24;
  const hourOf = (start) => new Date(start).getUTCHours();
  return labels
    .filter(([, start]) => hourOf(start) % hours === 0)
    .map(([column, start]) => [column, time(start, hourOf(start) ? "clock" : "day")]);
}

/** Each row has a `series`, a `text` and perhaps a `detail`. */
export function timeTooltip({ starts, interval }, column, rows, picked) {
  const start = starts[column];
  return [
    h("b", {}, interval === "day" ? time(start, "weekday") : `${time(start)} UTC`),
    rows.map(({ series, text, detail }) =>
      h("div", { class: ["tooltip-row", series === picked?.series && "is-picked"] },
        h("i", { class: ["swatch", series.colour] }), name(series.name),
        h("small", {}, detail), h("span", {}, text))),
    h("small", {}, picked ? "Click to see that day's replies" : "No replies"),
  ];
}
