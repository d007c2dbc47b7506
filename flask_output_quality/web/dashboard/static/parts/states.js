// What is shown in place of figures. Each says what to do next.

import { ApiError } from "../api.js";
import { code, fill, h } from "../dom.js";
import { counted, sentence } from "../format.js";
import { GROUPS, NO_FILTERS, hasDates, here, periodOf, to } from "../route.js";

const state = (title, ...body) => h("div", { class: "panel state" }, h("h2", {}, title), body);

const action = (href, text) => h("a", { class: "button", href }, text);

export const loading = () =>
  h("div", { class: "skeleton", role: "status" },
    h("span", { class: "visually-hidden" }, "Loading…"),
    Array.from({ length: 6 }, () => h("div")));

export function noTraffic(route, skipped = 0) {
  const isFiltered = Object.keys(GROUPS).some((key) => route[key]);
  const canWiden = hasDates(route) || periodOf(route) !== "month";
  return state(isFiltered ? "No replies match these filters" : "No replies in this period",
    h("p", {}, skipped
      ? `${counted(skipped, "call was", "calls were")} logged but not scored.`
      : ["Replies appear here seconds after the gateway carries them. If you expected some, run ",
        code("flask output-quality doctor"), "."]),
    h("div", { class: "row" },
      skipped > 0 && action(to("replies", { order: "skipped" }), "See why they were skipped"),
      isFiltered && action(here(NO_FILTERS), "Clear the filters"),
      canWiden && action(here({ period: "month", from: null, to: null }), "Show the last 30 days")));
}

const REMEDIES = {
  0: "Check your connection and that the app is running.",
  400: "Choose another period, or start again from the overview.",
  404: "Check the link, or start again from the overview.",
  503: "Scored replies wait in the spool until the database is back.",
};

export function failure(error, retry) {
  if (!(error instanceof ApiError)) console.error(error);
  const isOurRequest = error.status === 400 || error.status === 404;
  const shown = state("This could not be loaded",
    h("p", {}, `${sentence(error.message)} ${REMEDIES[error.status] ?? "If it goes on, see the app's log."}`),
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
    fill(output, h("span", { class: "is-bad" }, sentence(error.message)));
  } finally {
    button.ariaDisabled = null;
  }
}
