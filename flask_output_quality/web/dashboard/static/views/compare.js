// Which model, provider or organisation is the cause?

import { get } from "../api.js";
import { histogram } from "../charts/histogram.js";
import { h, name } from "../dom.js";
import { count, percent } from "../format.js";
import { METRICS, METRIC_NAMES, readingOf } from "../metrics.js";
import { rankingPanel } from "../parts/ranking.js";
import { noTraffic } from "../parts/states.js";
import { MOST_SERIES, colourOf, legend, trendChart } from "../parts/trend.js";
import { note, panel, scoreChip, swatch, table, tabs } from "../parts/widgets.js";
import { GROUPS, here, oneOf, reportQuery, toWorst } from "../route.js";

const MOST_ROWS = 50;

export async function renderCompare({ route, session }) {
  const groupings = { ...GROUPS };
  if (session.org_id) delete groupings.org;
  const by = oneOf(groupings, route.by, "model");
  const query = { ...reportQuery(route), group_by: by };
  const [overTime, spread, ranking] = await Promise.all([
    get("quality/timeseries", { ...query, limit: MOST_SERIES }),
    get("quality/distribution", { ...query, limit: MOST_ROWS }),
    by === "model" && rankingPanel(route),
  ]);
  if (!spread.coverage.scored) return noTraffic(route, spread.coverage.skipped);

  const drawn = new Set(overTime.series.map((series) => series.group_value));
  const groupName = ({ group_value: value }) =>
    [swatch(drawn.has(value) && colourOf(overTime.series, value)), name(value)];
  return [
    h("div", { class: "row spread" },
      tabs("Compare by", groupings, by, (key) => here({ by: key })),
      legend(overTime, null)),
    h("div", { class: "columns even" }, METRIC_NAMES.map((metric) =>
      panel({ title: METRICS[metric].label, action: h("small", {}, METRICS[metric].meaning) },
        trendChart(overTime, metric, 190)))),
    note(readingOf(spread.coverage).note),
    averages(spread, groupName),
    distributions(spread, groupName, oneOf(METRICS, route.metric, METRIC_NAMES[0])),
    ranking,
  ];
}

function averages({ groups, group_by: by, groups_left_out: leftOut, coverage }, groupName) {
  const { average } = readingOf(coverage);
  const worst = (group, metric, content) =>
    h("a", { class: "plain", href: toWorst(metric, { [by]: group.group_value }) }, content);
  const columns = [
    { title: GROUPS[by].label, cell: (group) => worst(group, null, groupName(group)) },
    ...METRIC_NAMES.map((metric) => ({
      title: METRICS[metric].label,
      kind: "number",
      cell: (group) => worst(group, metric, [
        scoreChip(average(group, metric), group.thresholds[metric]),
        h("small", { class: "share wide-only" }, average(group, metric) != null && percent(group.share_below[metric])),
      ]),
    })),
    { title: "Replies", kind: "number", cell: (group) => count(group.event_count) },
    {
      title: "Skipped",
      kind: "number",
      cell: (group) => percent(group.skipped_count / (group.skipped_count + group.event_count)),
    },
  ];
  const about = [
    "Each figure opens its worst replies.",
    h("span", { class: "wide-only" }, " Beside it is the share of replies under the threshold."),
  ];
  return panel({ title: "Averages", about },
    table(columns, groups),
    leftOut > 0 && note(`${count(leftOut)} more have less traffic. Filter to see one.`));
}

function distributions({ groups, group_by: by }, groupName, metric) {
  const judged = groups.slice(0, MOST_SERIES).filter((group) => group.histograms[metric].some(Boolean));
  return panel(
    {
      title: "Distributions",
      about: "Share of replies by score, on a square-root scale. The dashed line is the threshold.",
      action: tabs("Score", METRICS, metric, (key) => here({ metric: key })),
    },
    !judged.length && note("No reply had context to check against."),
    h("div", { class: "multiples" }, judged.map((group, index) =>
      h("figure", {},
        h("figcaption", {}, groupName(group)),
        histogram({
          id: `distribution-${index}`,
          title: `${METRICS[metric].label} of ${group.group_value}`,
          counts: group.histograms[metric],
          threshold: group.thresholds[metric],
          link: toWorst(metric, { [by]: group.group_value }),
        })))));
}
