// What is shown is decided by the URL's query alone, so any view can be shared.

import { queryString } from "./api.js";

export const PERIODS = { day: "24 hours", week: "7 days", month: "30 days" };

/** What traffic is grouped and filtered by: its label, and its parameter in the API. */
export const GROUPS = {
  model: { label: "Model", parameter: "model_id" },
  provider: { label: "Provider", parameter: "provider" },
  org: { label: "Organisation", parameter: "org_id" },
};
export const NO_FILTERS = { model: null, provider: null, org: null };
const KEPT_BETWEEN_VIEWS = ["period", "from", "to", ...Object.keys(GROUPS)];

export const currentRoute = () => Object.fromEntries(new URLSearchParams(location.search));

/** The link to this view with some changes. */
export const here = (changes) => queryString({ ...currentRoute(), ...changes }) || "./";

/** The link to another view, with the same period and filters. */
export function to(view, changes = {}) {
  const route = currentRoute();
  const kept = Object.fromEntries(KEPT_BETWEEN_VIEWS.map((key) => [key, route[key]]));
  return queryString({ view, ...kept, ...changes });
}

export const toWorst = (metric, changes = {}) => to("replies", { metric, ...changes });

export const dates = (from, until = from) => ({ period: null, from, to: until });

/** `value` if it is one of the keys of `choices`: a URL may hold anything. */
export const oneOf = (choices, value, otherwise) =>
  Object.hasOwn(choices, value ?? "") ? value : otherwise;

export const hasDates = (route) => Boolean(route.from && route.to);

export const periodOf = (route) => oneOf(PERIODS, route.period, "week");

export const windowQuery = (route) =>
  hasDates(route) ? { date_from: route.from, date_to: route.to } : { period: periodOf(route) };

export const filterQuery = (route) =>
  Object.fromEntries(Object.entries(GROUPS).map(([key, group]) => [group.parameter, route[key]]));

export const reportQuery = (route) => ({ ...windowQuery(route), ...filterQuery(route) });

export function navigate(link) {
  history.pushState(null, "", link);
  dispatchEvent(new PopStateEvent("popstate"));
}

/** Follows our own links without loading the page again. */
export function interceptLinks() {
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a")?.getAttribute("href");
    const wantsNewTab = event.metaKey || event.ctrlKey || event.shiftKey || event.altKey;
    if (!(link?.startsWith("?") || link === "./") || wantsNewTab) return;
    event.preventDefault();
    navigate(link);
  });
}
