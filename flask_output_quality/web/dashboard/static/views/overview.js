// Is quality all right now?

import { get } from "../api.js";
import { h } from "../dom.js";
import { DAY_MS, counted, isoDate } from "../format.js";
import { METRICS, METRIC_NAMES, readingOf } from "../metrics.js";
import { distinctFaults, openAlertList } from "../parts/alert-list.js";
import { rankingPanel } from "../parts/ranking.js";
import { scoreCards } from "../parts/score-cards.js";
import { noTraffic } from "../parts/states.js";
import { trafficPanel } from "../parts/traffic.js";
import { MOST_SERIES, legend, trendChart } from "../parts/trend.js";
import { callout, moreLink, note, panel, tabs } from "../parts/widgets.js";
import { filterQuery, here, oneOf, periodOf, reportQuery, to } from "../route.js";

const MOST_ALERTS = 3;

export async function renderOverview({ route }) {
  const query = reportQuery(route);
  const whole = get("quality/distribution", query);
  const [{ groups: [now], coverage }, earlier, overTime, byModel, alerts, ranking] = await Promise.all([
    whole,
    whole.then(({ window }) => get("quality/metrics", { ...query, ...daysBefore(window) })),
    get("quality/timeseries", query),
    get("quality/timeseries", { ...query, group_by: "model", limit: MOST_SERIES }),
    get("quality/alerts", { period: periodOf(route), ...filterQuery(route) }),
    rankingPanel(route),
  ]);
  const open = alerts.open_alerts;
  const shown = open.length > MOST_ALERTS ? distinctFaults(open).slice(0, MOST_ALERTS) : open;
  const alertsPanel = panel(
    { title: "Open alerts", action: moreLink(to("alerts"), open.length > MOST_ALERTS ? `All ${open.length}` : "History") },
    openAlertList(shown));
  if (!coverage.scored) return [noTraffic(route, coverage.skipped), open.length > 0 && alertsPanel];

  const reading = readingOf(coverage);
  const metric = oneOf(METRICS, route.metric, METRIC_NAMES.find((key) => reading.average(now, key) != null));
  return [
    verdict(now, reading, open),
    scoreCards({ now, series: overTime.series[0], earlier, coverage, statuses: alerts.alerts }),
    note(reading.note),
    h("div", { class: "columns" },
      panel(
        { title: `${METRICS[metric].label} by model`, action: tabs("Score", METRICS, metric, (key) => here({ metric: key })) },
        trendChart(byModel, metric, 232),
        legend(byModel, metric)),
      alertsPanel,
      ranking,
      trafficPanel(overTime)),
  ];
}

/** As many whole days as the window is long, ending just before it. */
function daysBefore({ start, end, date_from: first }) {
  const length = Math.round((new Date(end) - new Date(start)) / DAY_MS) * DAY_MS;
  const before = (span) => isoDate(Math.max(0, new Date(first) - span));
  return { date_from: before(length), date_to: before(DAY_MS) };
}

function verdict(now, { average }, open) {
  const low = METRIC_NAMES.filter((metric) => (average(now, metric) ?? 1) < now.thresholds[metric]);
  const alerts = open.length ? `${counted(open.length, "alert is", "alerts are")} open` : "No alert is open";
  if (!low.length && !open.length) {
    return callout("good", "Quality is fine.", `${alerts}, and no average is under its threshold.`);
  }
  const averages = low.length
    ? `Under the threshold: ${low.join(", ")}.`
    : "No overall average is under its threshold.";
  return callout(low.length ? "bad" : "warning", "Quality needs attention.", `${alerts}. ${averages}`,
    moreLink(to("compare"), "Find the cause"));
}
