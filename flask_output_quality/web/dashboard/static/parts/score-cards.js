// The four scores now: each with its trend and its threshold, and a link to its worst replies.

import { sparkline } from "../charts/sparkline.js";
import { h } from "../dom.js";
import { dateRange, percent, score } from "../format.js";
import { METRICS, METRIC_NAMES, readingOf } from "../metrics.js";
import { toWorst } from "../route.js";
import { badge } from "./widgets.js";

// A smaller change is shown without colour.
const NOTABLE_CHANGE = 0.01;

/** `now` and `series` are the overall groups of /distribution and /timeseries. */
export function scoreCards({ now, series, earlier, coverage, statuses }) {
  const { average } = readingOf(coverage);
  return h("div", { class: "cards" }, METRIC_NAMES.map((metric) => {
    const [value, threshold] = [average(now, metric), now.thresholds[metric]];
    const isLow = value != null && value < threshold;
    const canBreach = statuses.find((status) => status.metric === metric).can_breach;
    return h("a", { id: `card-${metric}`, class: ["panel card", isLow && "is-low"], href: toWorst(metric) },
      h("header", {}, h("h2", {}, METRICS[metric].label), h("small", {}, METRICS[metric].meaning)),
      h("div", { class: "card-figure" },
        h("strong", {}, score(value)),
        value == null
          ? h("small", {}, "No reply had context")
          : change(value, average(earlier.overall, metric), earlier.window)),
      sparkline(series.points.map((point) => average(point, metric)), threshold),
      h("footer", {},
        h("span", {}, `Threshold ${threshold}`),
        isLow && badge("bad", "Breached"),
        canBreach
          ? value != null && h("span", {}, `${percent(now.share_below[metric])} of replies under`)
          : cannotTrip()));
  }));
}

export const cannotTrip = () =>
  h("span", { class: "badge warning", title: "No score can fall below it as things are set. Raise it in Settings." },
    "Cannot trip");

function change(value, before, window) {
  if (before == null) return h("small", {}, "No earlier figure");
  const difference = value - before;
  const tone = Math.abs(difference) >= NOTABLE_CHANGE && (difference < 0 ? "is-bad" : "is-good");
  return h("small", {},
    h("b", { class: tone }, `${difference < 0 ? "▼" : "▲"} ${score(Math.abs(difference))}`),
    " ",
    h("span", {}, `vs ${dateRange(window.date_from, window.date_to)}`));
}
