// Alerts as rows, each leading to the replies behind it.

import { h } from "../dom.js";
import { DAY_MS, isoDate, label, time } from "../format.js";
import { METRICS } from "../metrics.js";
import { NO_FILTERS, dates, to, toWorst } from "../route.js";
import { icon } from "./icons.js";

const PERIOD_DAYS = { day: 1, week: 7, month: 30 };
const KINDS = {
  "quality.regression_detected": { title: "Regression", tone: "bad" },
  "quality.threshold_breached": { title: "Under threshold", tone: "bad" },
  "quality.bad_share_exceeded": { title: "Many low scores", tone: "warning" },
  "quality.skip_share_exceeded": { title: "Many skipped", tone: "warning" },
  "quality.recovered": { title: "Recovered", tone: "good" },
  "quality.test": { title: "Test", tone: "neutral" },
};

export const kindOf = ({ type }) => KINDS[type] ?? { title: label(type), tone: "neutral" };

/** An open alert is about the period up to now; a past one about the days up to its date. */
export function repliesBehind({ data, since }) {
  if (data.event_id) return to("reply", { id: data.event_id });
  if (!data.metric) return null;
  const start = new Date(data.date) - PERIOD_DAYS[data.period] * DAY_MS;
  const scope = {
    ...NO_FILTERS,
    ...(data.group_by && { [data.group_by]: data.group_value }),
    ...(since
      ? { period: data.period, from: null, to: null }
      : dates(isoDate(start), data.date)),
  };
  return data.metric in METRICS
    ? toWorst(data.metric, scope)
    : to("replies", { ...scope, order: "skipped" });
}

/** One fault raises alerts of several kinds and periods. This keeps the most telling of each. */
export function distinctFaults(alerts) {
  const rank = ({ type }) => Object.keys(KINDS).indexOf(type);
  const faults = Map.groupBy(alerts.toSorted((a, b) => rank(a) - rank(b)),
    ({ data }) => JSON.stringify([data.group_by, data.group_value, data.metric]));
  return [...faults.values()].map(([first]) => first);
}

export function openAlertList(alerts) {
  if (!alerts.length) {
    return h("p", { class: "quiet" }, icon("good"), "No alert is open.");
  }
  return h("ul", { class: "alert-list" }, alerts.map((alert) => {
    const { title, tone } = kindOf(alert);
    return h("li", {}, h("a", { class: tone, href: repliesBehind(alert) },
      h("span", { class: "alert-head" }, h("b", {}, title), h("small", {}, `since ${time(alert.since)}`)),
      h("span", {}, alert.summary)));
  }));
}
