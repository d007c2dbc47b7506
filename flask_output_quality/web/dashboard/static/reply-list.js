// The list of calls that a route asks for. The list and its replies share it, so both keep the place.

import { get } from "./api.js";
import { METRICS } from "./metrics.js";
import { OUTCOMES } from "./outcomes.js";
import { oneOf, reportQuery } from "./route.js";

export const ORDERS = { worst: "Worst", latest: "Latest", skipped: "Skipped" };
export const ONLY = { flagged: "under a threshold", scored: "with scores", failed: "that failed" };
/** What only this list can be narrowed by, as keys of the route. */
export const NARROWED_BY = {
  q: { label: "Words", parameter: "q" },
  user: { label: "User", parameter: "user_id" },
  subject: { label: "Subject", parameter: "subject" },
  route: { label: "Route", parameter: "route" },
  tool: { label: "Last tool", parameter: "last_tool" },
};
export const PAGE_SIZE = 25;
const LARGEST_PAGE = 200;

let current = null;

export const forgetList = () => (current = null);

/** What the route asks to see, with anything unknown left out. */
export function selectionOf(route) {
  const order = route.request ? "latest" : oneOf(ORDERS, route.order, "worst");
  return {
    order,
    metric: order === "worst" ? oneOf(METRICS, route.metric, null) : null,
    outcome: oneOf(OUTCOMES, route.outcome, null),
    check: route.check,
    only: oneOf(ONLY, route.only, null),
  };
}

function queryOf(route) {
  if (route.request) return { id: route.request, all_calls: true };
  const { order, metric, outcome, check, only } = selectionOf(route);
  const skipped = order === "skipped" || (only === "scored" ? false : null);
  return {
    ...reportQuery(route),
    ...Object.fromEntries(Object.entries(NARROWED_BY).map(([key, { parameter }]) => [parameter, route[key]])),
    order: order === "worst" ? "worst" : "latest",
    all_calls: (order === "latest" && skipped === null) || null,
    skipped,
    metric,
    outcome,
    failed_check: check,
    flagged: only === "flagged" || null,
    failed: only === "failed" || null,
  };
}

export function listFor(route) {
  const { view, id, row, ...ofList } = route;
  const key = JSON.stringify(Object.entries(ofList).sort());
  if (current?.key !== key) current = new ReplyList(key, queryOf(route));
  return current;
}

class ReplyList {
  events = [];
  /** The API's first reply, which has the counts. */
  first = null;
  /** The id of the reply that was last opened from it. */
  opened = null;
  #cursor = null;
  #loading = Promise.resolve();

  constructor(key, query) {
    this.key = key;
    this.query = query;
  }

  get hasMore() {
    return !this.first || this.#cursor !== null;
  }

  /** Loads until there are this many rows, or no more. Loads take turns, so none adds a page twice. */
  loadUpTo(rows) {
    const load = async () => {
      while (this.hasMore && this.events.length < rows) {
        const limit = Math.min(LARGEST_PAGE, Math.max(PAGE_SIZE, rows - this.events.length));
        const page = await get("quality/events", { ...this.query, limit, cursor: this.#cursor });
        this.first ??= page;
        this.#cursor = page.next_cursor;
        this.events.push(...page.events);
      }
    };
    this.#loading = this.#loading.then(load, load);
    return this.#loading;
  }
}
