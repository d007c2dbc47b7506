// How many calls came, and how many of them were not scored.

import { barChart } from "../charts/bars.js";
import { h } from "../dom.js";
import { count, label, percent } from "../format.js";
import { dates, to } from "../route.js";
import { moreLink, panel, swatch } from "./widgets.js";

export function trafficPanel({ series: [{ points }], interval, coverage }) {
  const { scored, skipped } = coverage;
  const starts = points.map((point) => point.start);
  const layer = (title, colour, field, order) => ({
    name: title,
    colour,
    values: points.map((point) => point[field]),
    linkAt: (index) => to("replies", { order, ...dates(starts[index].slice(0, 10)) }),
  });
  const figure = (title, value) => h("div", {}, h("dt", {}, title), h("dd", {}, value));
  const reasons = Object.entries(coverage.skipped_by_reason)
    .map(([reason, calls]) => `${label(reason).toLowerCase()}: ${count(calls)}`);
  return panel(
    { title: "Traffic", action: skipped > 0 && moreLink(to("replies", { order: "skipped" }), "Skipped calls") },
    h("dl", { class: "figures" },
      figure("Calls", count(scored + skipped)),
      figure("With context", percent(coverage.with_context / scored)),
      figure("Skipped", percent(skipped / (scored + skipped)))),
    barChart({
      id: "traffic",
      title: "Calls over time",
      starts,
      interval,
      series: [
        layer("Scored", "scored", "event_count", null),
        layer("Skipped", "skipped", "skipped_count", "skipped"),
      ],
      height: 128,
    }),
    h("div", { class: "legend" },
      h("span", {}, swatch("scored"), "Scored"),
      skipped > 0 && h("span", {}, swatch("skipped"), "Skipped ", h("small", {}, reasons.join(", ")))));
}
