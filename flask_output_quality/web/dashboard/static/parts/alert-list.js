// Incidents as rows, each leading to the replies behind it.

import { h, name } from "../dom.js";
import { label, time, timeRange } from "../format.js";
import { groupLabel, toWorst } from "../route.js";
import { icon } from "./icons.js";

const MOST_NAMES = 3;
const KINDS = {
  "quality.regression_detected": { title: "Regression", tone: "bad" },
  "quality.threshold_breached": { title: "Under threshold", tone: "bad" },
  "quality.failed_share_exceeded": { title: "Many failures", tone: "bad" },
  "quality.traffic_stopped": { title: "Traffic stopped", tone: "bad" },
  "quality.bad_share_exceeded": { title: "Many low scores", tone: "warning" },
  "quality.refused_share_exceeded": { title: "Many refusals", tone: "warning" },
  "quality.check_share_exceeded": { title: "Check failing", tone: "warning" },
  "quality.skip_share_exceeded": { title: "Many skipped", tone: "warning" },
  "quality.relapsed": { title: "Relapsed", tone: "bad" },
  "quality.recovered": { title: "Recovered", tone: "good" },
  "quality.test": { title: "Test", tone: "neutral" },
};

export const kindOf = ({ type }) => KINDS[type] ?? { title: label(type.replace("quality.", "")), tone: "neutral" };

export const isOpen = (incident) => incident.until === null;

export const when = ({ since, until }) => (until ? timeRange(since, until) : since && `since ${time(since)}`);

/** An average alerts however few its replies are, which an incident does not. Takes the rows of /alerts. */
export function withBreaches(incidents, statuses) {
  const alone = statuses.filter(({ metric, breached }) => breached && !incidents.some((incident) => incident.metric === metric));
  const breaches = alone.map(({ metric, current_value: value, threshold }) => ({
    type: "quality.threshold_breached",
    metric,
    until: null,
    affects: [],
    summary: `In this period, ${metric} averages ${value} (threshold ${threshold}).`,
    link: toWorst(metric),
  }));
  return [...incidents.filter(isOpen), ...breaches, ...incidents.filter((incident) => !isOpen(incident))];
}

/** `actions(incident)` gives the buttons beside each. */
export function incidentList(incidents, actions) {
  if (!incidents.length) {
    return h("p", { class: "quiet" }, icon("good"), "No alert is open.");
  }
  return h("ul", { class: "alert-list" }, incidents.map((incident) => {
    const { title, tone } = kindOf(incident);
    const isQuiet = incident.until || incident.acknowledged_by || incident.muted_until;
    return h("li", { class: isQuiet ? "neutral" : tone },
      h("a", { href: incident.link },
        h("span", { class: "alert-head" }, h("b", {}, title), h("small", {}, when(incident))),
        h("span", {}, incident.summary),
        remarks(incident)),
      incident.id && actions?.(incident));
  }));
}

function remarks({ group_by: by, group_value: value, affects, ...marks }) {
  const isOwn = (other) => other.group_by === by && other.group_value === value;
  const [scores, groups] = [affects.filter(isOwn), affects.filter((other) => !isOwn(other))];
  const named = groups.slice(0, MOST_NAMES).map((group, index) =>
    [index > 0 && ", ", group.group_by ? [`${groupLabel(group.group_by).toLowerCase()} `, name(group.group_value)] : "all traffic"]);
  return [
    scores.length > 0 && h("small", {}, `It is also worse on: ${scores.map((other) => other.metric).join(", ")}.`),
    groups.length > 0 && h("small", {}, "It shows in ", named, groups.length > MOST_NAMES ? " and others." : "."),
    marks.acknowledged_by && h("small", {}, "Acknowledged by ", name(marks.acknowledged_by), "."),
    marks.muted_until && h("small", {}, "Muted by ", name(marks.muted_by), ` until ${time(marks.muted_until)}.`),
  ];
}
