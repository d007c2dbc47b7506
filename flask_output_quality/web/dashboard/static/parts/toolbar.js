// The period and the filters. They change the URL, and nothing else.

import { get } from "../api.js";
import { h } from "../dom.js";
import { DAY_MS, isoDate } from "../format.js";
import { GROUPS, PERIODS, dates, hasDates, here, navigate, periodOf, windowQuery } from "../route.js";
import { select, tabs } from "./widgets.js";

const filtersOf = (view, session) => view.filters.filter((key) => key !== "org" || !session.org_id);

// Names change slowly, so they are not asked for again at every click.
const knownNames = new Map();

export const forgetChoices = () => knownNames.clear();

/** The names that had traffic, for each filter of the view. */
export async function filterChoices(view, route, session) {
  const period = view.hasPeriod ? windowQuery(route) : { period: "month" };
  const namesOf = async (key) => {
    const query = { ...period, group_by: key };
    const id = JSON.stringify(query);
    if (!knownNames.has(id)) {
      const { entries } = await get("quality/metrics", query);
      knownNames.set(id, entries.map((entry) => entry.group_value));
    }
    return [key, knownNames.get(id)];
  };
  return Object.fromEntries(await Promise.all(filtersOf(view, session).map(namesOf)));
}

export function toolbar(view, route, session, choices = {}) {
  return [
    view.hasPeriod && periodTabs(route),
    view.hasPeriod && hasDates(route) && dateFields(route),
    filtersOf(view, session).map((key) => filter(key, route[key], choices[key] ?? [])),
  ];
}

function periodTabs(route) {
  const lastTwoWeeks = dates(isoDate(Date.now() - 13 * DAY_MS), isoDate(Date.now()));
  const linkTo = (period) => {
    if (period !== "custom") return here({ period, from: null, to: null });
    return here(hasDates(route) ? {} : lastTwoWeeks);
  };
  const current = hasDates(route) ? "custom" : periodOf(route);
  return tabs("Period", { ...PERIODS, custom: "Dates" }, current, linkTo);
}

function dateFields(route) {
  const field = (id, title) =>
    h("input", { id, type: "date", value: route[id], required: true, "aria-label": title });
  const [from, until] = [field("from", "First day"), field("to", "Last day")];
  const apply = (event) => {
    event.preventDefault();
    navigate(here(dates(...[from.value, until.value].sort())));
  };
  return h("form", { class: "dates", onsubmit: apply },
    from, until, h("button", { id: "apply-dates", class: "button" }, "Apply"));
}

function filter(key, current, names) {
  const { label } = GROUPS[key];
  const known = [...new Set(current ? [current, ...names] : names)].sort();
  const attributes = {
    id: `filter-${key}`,
    class: current && "is-set",
    "aria-label": label,
    onchange: (event) => navigate(here({ [key]: event.target.value })),
  };
  const options = [["", `All ${label.toLowerCase()}s`], ...known.map((name) => [name, name])];
  return select(attributes, options, current ?? "");
}
