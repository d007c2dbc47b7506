import { svg } from "../dom.js";
import { linear, pathThrough } from "./scales.js";

const [WIDTH, HEIGHT] = [200, 40];
// A narrower range would make noise look like a trend.
const LEAST_RANGE = 0.15;

/** The shape of a trend, with its threshold where that is near. */
export function sparkline(all, threshold) {
  const values = all.slice(all.findIndex((value) => value != null));
  const known = values.filter((value) => value != null);
  const high = Math.max(...known);
  const low = Math.min(...known, high - LEAST_RANGE);
  const x = linear([0, Math.max(1, values.length - 1)], [0, WIDTH]);
  const y = linear([low, high], [HEIGHT - 6, 3]);
  const outline = values.flatMap((value, index) => (value == null ? [] : [[x(index), y(value)]]));
  return svg("svg",
    { class: "sparkline", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    known.length > 0 && [
      svg("polygon", { points: [[outline[0][0], HEIGHT], ...outline, [outline.at(-1)[0], HEIGHT]].join(" ") }),
      threshold >= low && threshold <= high && svg("g", { class: "threshold" },
        svg("line", { x1: 0, x2: WIDTH, y1: y(threshold), y2: y(threshold) })),
      svg("path", { class: "line", d: pathThrough(values, x, y) }),
      svg("path", { class: "line latest", d: `M${outline.at(-1).join(" ")}h0` }),
    ]);
}
