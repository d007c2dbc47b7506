// The scores now: each with its trend and its threshold, and a link to its worst replies.

import { sparkline } from "../charts/sparkline.js";
import { h } from "../dom.js";
import { dateRange, percent, score } from "../format.js";
import { METRICS, METRIC_NAMES, average, countedReasons, isUnder, judgedShare, mainReason, shareBelow } from "../metrics.js";
import { toWorst } from "../route.js";
import { badge } from "./widgets.js";

// A smaller change is shown without colour.
const NOTABLE_CHANGE = 0.01;

export const cardHeader = (metric) =>
  h("header", {}, h("h2", {}, METRICS[metric].label), h("small", {}, METRICS[metric].meaning));

/** A score that was not judged is neither a number nor fine. */
export const notJudged = (reason) => [
  h("div", { class: "card-figure" }, h("strong", { class: "unjudged" }, "Not judged")),
  h("small", {}, reason),
];

/** `earlier` is the reply of /metrics for the days before, and `points` the overall time series. */
export function scoreCards({ overall, coverage, earlier, points, statuses }) {
  return h("div", { class: "cards" }, METRIC_NAMES.map((metric) => {
    const [value, threshold] = [average(overall, metric), overall.thresholds[metric]];
    const isLow = isUnder(overall, metric);
    const canBreach = statuses.find((status) => status.metric === metric).can_breach;
    const reasons = countedReasons(coverage.not_judged[metric] ?? {});
    return h("a", { id: `card-${metric}`, class: ["panel card", isLow && "is-low"], href: toWorst(metric) },
      cardHeader(metric),
      value == null ? notJudged(mainReason(coverage, metric)) : [
        h("div", { class: "card-figure" },
          h("strong", {}, score(value)),
          change(value, average(earlier.overall, metric), earlier.window)),
        sparkline(points, (point) => average(point, metric), threshold),
        h("footer", {},
          h("span", {}, `Threshold ${threshold}`),
          isLow && badge("bad", "Breached"),
          canBreach ? h("span", {}, `${percent(shareBelow(overall, metric))} of replies under`) : cannotTrip()),
        h("small", { class: "judged" }, judgedShare(overall, metric), reasons && ` (${reasons})`),
      ]);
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
