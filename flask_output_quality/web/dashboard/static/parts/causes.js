// What sets the flagged replies apart. Each cause narrows the list to its own replies.

import { get } from "../api.js";
import { h, name } from "../dom.js";
import { count, percent, replies } from "../format.js";
import { groupLabel, here, reportQuery } from "../route.js";
import { NARROWED_BY } from "../reply-list.js";
import { icon } from "./icons.js";
import { keepText } from "./reply-body.js";
import { note, panel } from "./widgets.js";

const MOST_SHOWN = 5;

const kindOf = (kind) => NARROWED_BY[kind]?.label ?? groupLabel(kind);

/** Null for a list that is not one of faults. The list is shown even if this cannot be had. */
export async function causesPanel(route, { order, metric, outcome, check, only }, session) {
  const fault = { outcome: only === "failed" ? "failed" : outcome, failed_check: check };
  const byScore = !fault.outcome && !check;
  const isOfFaults = byScore ? order === "worst" || only === "flagged" : outcome !== "answered";
  if (!isOfFaults || route.request || route.q || route.subject || route.user) return null;
  const query = { ...reportQuery(route), ...fault, metric: byScore ? metric : null, route: route.route, last_tool: route.tool };
  const report = await get("quality/causes", query).catch(() => null);
  if (!report?.flagged) return null;

  const row = (cause) => h("li", {},
    h("a", { href: here({ [cause.kind]: cause.value, only: byScore ? "flagged" : only }) },
      h("span", {},
        h("b", {}, `${kindOf(cause.kind)}: `, name(cause.value)), " ",
        `${percent(cause.flagged_share)} (${cause.estimated ? "about " : ""}${count(cause.flagged)} of ${count(cause.calls)}), `,
        `against ${percent(cause.rest_flagged_share)} of the rest. `,
        cause.alike.length > 0 && h("small", {}, "Nearly all also have the ",
          cause.alike.map(({ kind, value }, index) => [index > 0 && ", ", `${kindOf(kind).toLowerCase()} `, name(value)]), ".")),
      icon("next")));
  const lacksText = !report.subjects_tried && session.role !== "viewer" && byScore;
  return panel(
    { title: "What the failures share", about: `${count(report.flagged)} of ${replies(report.calls)} ${byScore ? "are flagged" : "are of this kind"}.` },
    report.causes.length ? h("ul", { class: "causes" }, report.causes.slice(0, MOST_SHOWN).map(row)) : note(report.summary),
    lacksText && h("small", {}, "Subjects are compared where the text of good replies is kept too, as with ", keepText("all"), "."));
}
