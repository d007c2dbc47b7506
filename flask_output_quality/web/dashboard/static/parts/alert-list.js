// Alerts as rows, each leading to the replies behind it.

import { h } from "../dom.js";
import { label, time } from "../format.js";
import { METRICS } from "../metrics.js";
import { NO_FILTERS, dates, to, toWorst } from "../route.js";
import { icon } from "./icons.js";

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
  const start = new Date(data.date);
  start.setUTCDate(start.getUTCDate() - { day: 1, week: 7, month: 30 }[data.period]);
  const scope = {
    ...NO_FILTERS,
    ...(data.group_by && { [data.group_by]: data.group_value }),
    ...(since
      ? { period: data.period, from: null, to: null }
      : dates(start.toISOString().slice(0, 10), data.date)),
  };
  return data.metric in METRICS
    ? toWorst(data.metric, scope)
    : to("replies", { ...scope, order: "skipped" });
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
