// What is shown in place of figures. Each says what to do next.

import { ApiError } from "../api.js";
import { code, fill, h } from "../dom.js";
import { counted, sentence } from "../format.js";
import { NO_WINDOW, filtersIn, here, isRolling, noFilters, periodOf, to, toCalls } from "../route.js";

const state = (title, ...body) => h("div", { class: "panel state" }, h("h2", {}, title), body);

const action = (href, text) => h("a", { class: "button", href }, text);

export const loading = () =>
  h("div", { class: "skeleton", role: "status" },
    h("span", { class: "visually-hidden" }, "Loading…"),
    Array.from({ length: 6 }, () => h("div")));

/** For a report in which nothing was scored. */
export function noTraffic(route, { skipped, failed }) {
  const isFiltered = filtersIn(route).length > 0;
  const canWiden = !isRolling(route) || periodOf(route) !== "month";
  const title = isFiltered ? "No replies match these filters" : "No replies in this period";
  return state(skipped || failed ? "No reply was scored" : title,
    failed > 0 && h("p", {}, `${counted(failed, "call")} failed.`),
    skipped > 0 && h("p", {}, `${counted(skipped, "call was", "calls were")} logged but not scored.`),
    !skipped && !failed && h("p", {}, "Replies appear here seconds after the gateway carries them. If you expected some, run ",
      code("flask output-quality doctor"), "."),
    h("div", { class: "row" },
      failed > 0 && action(toCalls({ outcome: "failed" }), "See the failed calls"),
      skipped > 0 && action(to("replies", { order: "skipped" }), "See why they were skipped"),
      isFiltered && action(here(noFilters()), "Clear the filters"),
      canWiden && action(here({ ...NO_WINDOW, period: "month" }), "Show the last 30 days")));
}

// The API's messages are for programmers, and name its parameters.
const PARAMETERS = {
  date_from: "the first day",
  date_to: "the last day",
  org_id: "the organisation",
  model_id: "the model",
  group_by: "the grouping",
  failed_check: "the check",
};
const MESSAGES = { database_unavailable: "The audit database is unavailable.", busy: "The server is busy with another report." };

/** Why a request failed, as a sentence. */
export function explain(error) {
  if (!(error instanceof ApiError)) return "The page ran into a fault of its own.";
  const inWords = (parameter) => PARAMETERS[parameter] ?? parameter;
  return MESSAGES[error.code] ?? sentence(error.message.replace(/\b[a-z]+_[a-z]+\b/g, inWords));
}

const REMEDIES = {
  0: "Check your connection and that the app is running.",
  400: "Choose another period or filter, or start again from the overview.",
  403: "Ask an admin for a token that allows it.",
  404: "Check the link, or start again from the overview.",
  busy: "Try again in a moment.",
  503: "Scored replies wait in the spool until the database is back.",
};

export function failure(error, retry) {
  if (!(error instanceof ApiError)) console.error(error);
  const isOurRequest = [400, 403, 404].includes(error.status);
  const shown = state("This could not be loaded",
    h("p", {}, `${explain(error)} ${REMEDIES[error.code] ?? REMEDIES[error.status] ?? "If it goes on, see the app's log."}`),
    h("div", { class: "row" },
      isOurRequest
        ? action("./", "Go to the overview")
        : h("button", { class: "button primary", onclick: retry }, "Try again"),
      error.status === 503 && action(to("system"), "See health")));
  shown.setAttribute("role", "alert");
  return shown;
}

/** Runs `work` for a button, and puts what it returns, or why it failed, in `output`. */
export async function act(button, output, work) {
  if (button.ariaDisabled === "true") return;
  // Not `disabled`, which would take the keyboard's focus away.
  button.ariaDisabled = "true";
  fill(output, h("span", { class: "muted" }, "Working…"));
  try {
    fill(output, await work());
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    fill(output, h("span", { class: "is-bad" }, explain(error)));
  } finally {
    button.ariaDisabled = null;
  }
}
