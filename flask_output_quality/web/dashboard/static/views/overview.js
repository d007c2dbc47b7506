// Is quality all right now?

import { get } from "../api.js";
import { h } from "../dom.js";
import { DAY_MS, count, isoDate } from "../format.js";
import { METRICS, METRIC_NAMES, average, readingNote } from "../metrics.js";
import { incidentList, isOpen, withBreaches } from "../parts/alert-list.js";
import { rankingPanel, tagPanel } from "../parts/ranking.js";
import { scoreCards } from "../parts/score-cards.js";
import { noTraffic } from "../parts/states.js";
import { trafficPanel } from "../parts/traffic.js";
import { legend, timeseries, trendChart, trendsOf } from "../parts/trend.js";
import { verdict } from "../parts/verdict.js";
import { moreLink, note, panel, tabs } from "../parts/widgets.js";
import { filterQuery, groupings, here, isTag, oneOf, reportQuery, to } from "../route.js";

const MOST_ALERTS = 3;
const MOST_RANKED = 8;

export async function renderOverview({ route, session }) {
  const query = reportQuery(route);
  const reportBy = async (by) => [by, await get("quality/metrics", { ...query, group_by: by })];
  const [reports, traffic, alerts, found] = await Promise.all([
    Promise.all(Object.keys(groupings(session)).map(reportBy)).then(Object.fromEntries),
    timeseries({ ...query, calls: true }),
    get("quality/alerts", query),
    get("quality/incidents", query),
  ]);
  const now = reports.model;
  const thresholds = Object.fromEntries(alerts.alerts.map(({ metric, threshold }) => [metric, threshold]));
  const overall = { ...now.overall, thresholds };
  const incidents = withBreaches(found.incidents, alerts.alerts);
  const alertsPanel = openAlerts(incidents.filter(isOpen));
  if (!now.coverage.scored) return [incidents.length > 0 && verdict({ incidents }), noTraffic(route, now.coverage)];

  const falls = incidents.filter((incident) => Object.hasOwn(METRICS, incident.metric));
  const [earlier, trends, ranking] = await Promise.all([
    get("quality/metrics", { ...filterQuery(route), ...daysBefore(now.window) }),
    trendsOf(now, route, falls.filter((fall) => fall.group_by === "model").map((fall) => fall.group_value)),
    rankingPanel(route, MOST_RANKED),
  ]);
  const telling = falls[0]?.metric ?? METRIC_NAMES.find((key) => average(overall, key) != null);
  const metric = oneOf(METRICS, route.metric, telling ?? METRIC_NAMES[0]);
  const tagPanels = Object.keys(reports).filter(isTag).map((by) => tagPanel(reports[by])).filter(Boolean);
  return [
    verdict({ incidents, overall, earlier }),
    scoreCards({ overall, coverage: now.coverage, earlier, points: traffic.series[0].points, statuses: alerts.alerts }),
    note(readingNote(now)),
    h("div", { class: "columns" },
      panel(
        { title: `${METRICS[metric].label} by model`, action: tabs("Score", METRICS, metric, (key) => here({ metric: key })) },
        trendChart(trends, metric, 232),
        legend(trends, metric)),
      alertsPanel,
      ranking,
      trafficPanel(traffic)),
    tagPanels.length > 0 && h("div", { class: "columns fit" }, tagPanels),
  ];
}

function openAlerts(open) {
  return panel({ title: "Open alerts", action: moreLink(to("alerts"), open.length > MOST_ALERTS ? `All ${count(open.length)}` : "History") },
    incidentList(open.slice(0, MOST_ALERTS)));
}

/** As many whole days as the window is long, ending just before it. */
function daysBefore({ start, end, date_from: first }) {
  const days = Math.max(1, Math.round((new Date(end) - new Date(start)) / DAY_MS));
  const before = (span) => isoDate(Math.max(0, new Date(first) - span * DAY_MS));
  return { date_from: before(days), date_to: before(1) };
}
