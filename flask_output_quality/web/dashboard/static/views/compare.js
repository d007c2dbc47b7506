// Which model, provider, organisation or tag is the cause?

import { get } from "../api.js";
import { histogram } from "../charts/histogram.js";
import { h, name } from "../dom.js";
import { count, percent, shareOf } from "../format.js";
import { METRICS, METRIC_NAMES, average, goodShare, judgedShare, mainReason, readingNote, shareBelow } from "../metrics.js";
import { groupsIn } from "../names.js";
import { groupTable } from "../parts/group-table.js";
import { rankingPanel } from "../parts/ranking.js";
import { noTraffic } from "../parts/states.js";
import { legend, trendChart, trendsOf } from "../parts/trend.js";
import { note, panel, scoreChip, swatch, tabs } from "../parts/widgets.js";
import { groupLabel, groupings, here, oneOf, reportQuery, to, toCalls, toWorst } from "../route.js";

const MOST_HISTOGRAMS = 8;

export async function renderCompare({ route, session }) {
  const by = oneOf(groupings(session), route.by, "model");
  const query = { ...reportQuery(route), group_by: by };
  const report = await get("quality/metrics", query);
  if (!report.coverage.scored) return noTraffic(route, report.coverage);
  const [trends, spread, ranking] = await Promise.all([
    trendsOf(report, route),
    get("quality/distribution", { ...query, limit: MOST_HISTOGRAMS }),
    by === "model" && rankingPanel(route),
  ]);

  const drawn = new Set(trends.series.map((series) => series.group_value));
  const groupName = ({ group_value: value }) =>
    h("span", { class: "group-name" }, swatch(drawn.has(value) && trends.colourOf(value)), name(value));
  return [
    h("div", { class: "row spread" },
      tabs("Compare by", groupings(session), by, (key) => here({ by: key, page: null })),
      h("a", { class: "button", href: to("change", { by }) }, "Did a change hurt?")),
    averages(report, groupName),
    legend(trends, null),
    h("div", { class: "columns even" }, METRIC_NAMES.map((metric) =>
      panel({ title: METRICS[metric].label, action: h("small", {}, METRICS[metric].meaning) },
        trendChart(trends, metric, 190)))),
    note(readingNote(report)),
    distributions(spread, groupName, oneOf(METRICS, route.metric, METRIC_NAMES[0])),
    ranking,
  ];
}

function averages(report, groupName) {
  const by = report.group_by;
  const worst = (group, metric, content) => {
    const filter = { [by]: group.group_value };
    return h("a", { class: "plain", href: group.event_count ? toWorst(metric, filter) : toCalls(filter) }, content);
  };
  const scoreCell = (group, metric) => {
    if (average(group, metric) == null) return h("small", {}, group.event_count ? "not judged" : "not scored");
    return worst(group, metric, [
      scoreChip(average(group, metric), group.thresholds[metric]),
      h("small", { class: "beneath" }, h("span", { class: "wide-only" }, `${percent(shareBelow(group, metric))} under · `), judgedShare(group, metric)),
    ]);
  };
  const figure = (key, title, value, format, highFirst) =>
    ({ key, title, kind: "number", value, cell: (group) => format(value(group)), highFirst });
  const columns = [
    { key: "name", title: groupLabel(by), value: (group) => group.group_value, cell: (group) => worst(group, null, groupName(group)) },
    ...METRIC_NAMES.map((metric) => ({
      key: metric,
      title: METRICS[metric].label,
      kind: "number",
      value: (group) => average(group, metric),
      cell: (group) => scoreCell(group, metric),
    })),
    figure("replies", "Replies", (group) => group.event_count, count, true),
    figure("skipped", "Skipped", (group) => shareOf(group.skipped_count, group.calls), percent, true),
    figure("good", "Good calls", goodShare, percent),
  ];
  return panel({ title: "Averages", about: "Each score opens its worst replies. Choose a heading to sort by it." },
    groupTable(columns, groupsIn(report), "good"));
}

function distributions({ groups, group_by: by, groups_left_out: leftOut, coverage }, groupName, metric) {
  const judged = groups.filter((group) => group.histograms[metric].some(Boolean));
  return panel(
    {
      title: "Distributions",
      about: "Share of judged replies by score, on a square-root scale. The dashed line is the threshold.",
      action: tabs("Score", METRICS, metric, (key) => here({ metric: key })),
    },
    !judged.length && note(`Not judged. ${mainReason(coverage, metric)}`),
    h("div", { class: "multiples" }, judged.map((group, index) =>
      h("figure", {},
        h("figcaption", {}, groupName(group)),
        histogram({
          id: `distribution-${index}`,
          title: `${METRICS[metric].label} of ${group.group_value}`,
          counts: group.histograms[metric],
          threshold: group.thresholds[metric],
          link: toWorst(metric, { [by]: group.group_value }),
        })))),
    leftOut > 0 && note(`These are the busiest. Filter to see one of the other ${count(leftOut)}.`));
}
