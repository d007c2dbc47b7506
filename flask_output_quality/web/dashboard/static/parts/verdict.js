// The overview's banner: the incidents of the replies that the page shows, each with a link to them.

import { h } from "../dom.js";
import { count, counted, dateRange, score } from "../format.js";
import { METRIC_NAMES, average, judgedCount } from "../metrics.js";
import { to, toWorst } from "../route.js";
import { isOpen, kindOf, when } from "./alert-list.js";
import { icon } from "./icons.js";
import { callout, moreLink } from "./widgets.js";

const MOST_LINES = 5;
const LEAST_REPLIES = 10;
const LARGE_DROP = 0.1;

export function verdict({ incidents, overall, earlier }) {
  const lines = [
    ...incidents.map((incident) => ({
      link: incident.link,
      text: [incident.summary, " ", h("small", {}, isOpen(incident) ? when(incident) : `${when(incident)}, ended`)],
    })),
    ...(incidents.length ? [] : drops(overall, earlier)),
  ];
  if (!lines.length) return allIsWell(overall);

  const open = incidents.filter(isOpen);
  const ended = incidents.length - open.length;
  const counts = [open.length ? `${counted(open.length, "incident is", "incidents are")} open` : "No alert is open",
    ended > 0 && `${counted(ended, "incident has", "incidents have")} ended`];
  const banner = callout(open.some((incident) => kindOf(incident).tone === "bad") ? "bad" : "warning",
    open.length || !ended ? "Quality needs attention." : "There was trouble in this period.",
    `${counts.filter(Boolean).join(", and ")}.`,
    moreLink(lines[0].link, "Find the cause"));
  const more = lines.length > MOST_LINES ? [{ link: to("alerts"), text: `And ${count(lines.length - MOST_LINES)} more.` }] : [];
  banner.append(h("ul", { class: "problems", "aria-label": "What needs attention" },
    [...lines.slice(0, MOST_LINES), ...more].map(({ text, link }) => h("li", {}, h("a", { href: link }, text, icon("next"))))));
  return banner;
}

function allIsWell(overall) {
  const unjudged = METRIC_NAMES.filter((metric) => average(overall, metric) == null);
  if (!unjudged.length) return callout("good", "Quality is fine.", "No alert is open, and no overall average is under its threshold.");
  return callout("info", "No fault was found in what could be judged.",
    `No alert is open. Not judged on any reply: ${unjudged.join(", ")}.`);
}

/** A card can be red with no incident, as when traffic has moved to a weaker model. */
function drops(overall, earlier) {
  return METRIC_NAMES.flatMap((metric) => {
    const link = toWorst(metric);
    const drop = average(earlier.overall, metric) - average(overall, metric);
    const hasEnough = [overall, earlier.overall].every((figures) => judgedCount(figures, metric) >= LEAST_REPLIES);
    const before = dateRange(earlier.window.date_from, earlier.window.date_to);
    return hasEnough && drop >= LARGE_DROP ? { link, text: `The ${metric} score is ${score(drop)} lower than it was on ${before}.` } : [];
  });
}
