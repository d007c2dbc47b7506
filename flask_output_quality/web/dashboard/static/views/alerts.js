// The incidents, every alert that was raised, and how its delivery went.

import { get, pause, send } from "../api.js";
import { code, fill, h, name } from "../dom.js";
import { counted, time } from "../format.js";
import { incidentList, isOpen, kindOf, withBreaches } from "../parts/alert-list.js";
import { act } from "../parts/states.js";
import { badge, note, paged, panel, select, table } from "../parts/widgets.js";
import { NO_WINDOW, filtersIn, here, isRolling, noFilters, reportQuery } from "../route.js";

const DELIVERY = {
  delivered: ["good", "Delivered"],
  pending: ["warning", "Pending"],
  failed: ["bad", "Failed"],
  none: ["neutral", "Not sent"],
  grouped: ["neutral", "Sent with others"],
  muted: ["neutral", "Muted"],
};
const MUTE_HOURS = [["1", "for an hour"], ["24", "for a day"], ["168", "for a week"], ["720", "for 30 days"]];
const POLL_MS = 400;
// A little longer than the server waits for a receiver.
const MOST_POLLS = 95;
const MOST_ATTEMPTS_SHOWN = 10;

export async function renderAlerts({ route, session, refresh }) {
  // These reads may raise alerts, so the history is read after them.
  const [{ incidents: found, is_complete: isComplete }, { alerts }] = await Promise.all(
    ["quality/incidents", "quality/alerts"].map((path) => get(path, reportQuery(route))));
  const incidents = withBreaches(found, alerts);
  const history = h("div");
  const showHistory = async () => fill(history, await historyPages(route.org, session, showHistory));
  await showHistory();
  const isNarrowed = filtersIn(route).length > 0 || !isRolling(route);
  const about = ["One for each cause. Each opens the replies behind it.",
    !isComplete && " These are the most serious; filter to see the others.",
    isNarrowed && [" Only alerts about the chosen replies are shown. ", h("a", { href: here({ ...noFilters(), ...NO_WINDOW }) }, "Show all")]];
  const ended = incidents.filter((incident) => !isOpen(incident));
  return [
    panel({ title: "Open alerts", about },
      incidentList(incidents.filter(isOpen), (incident) => session.role === "admin" && actions(incident, refresh))),
    ended.length > 0 && panel({ title: "Ended" }, incidentList(ended)),
    session.is_global_admin && webhookPanel(session, showHistory),
    panel({ title: "History", about: "Every alert that was raised. Of the filters above, only the organisation applies." }, history),
  ];
}

/** Each button keeps its place and its id, so that the keyboard's focus outlasts the change. */
function actions({ id, acknowledged_by: acknowledged, muted_until: muted }, refresh) {
  const output = h("output");
  const hours = select({ "aria-label": "How long to mute" }, MUTE_HOURS, "24");
  function toggle(path, isSet, titles, about, body = () => undefined) {
    const change = async () => {
      await (isSet ? send("DELETE", `quality/alerts/${id}/${path}`) : send("PUT", `quality/alerts/${id}/${path}`, {}, body()));
      await refresh();
    };
    // The second click of a double click would undo the first.
    const onclick = (event) => event.detail < 2 && act(button, output, change);
    const button = h("button", { id: `${path}-${id}`, class: "button", title: about, onclick }, titles[isSet ? 1 : 0]);
    return button;
  }
  return h("div", { class: "row tight alert-actions" },
    toggle("acknowledgement", acknowledged, ["Acknowledge", "Take back"], "An acknowledged alert sends no reminders. Its recovery is still sent."),
    toggle("mute", muted, ["Mute", "Unmute"], "A muted alert sends nothing but its recovery.", () => ({ hours: Number(hours.value) })),
    !muted && hours,
    output);
}

async function historyPages(org, session, showHistory) {
  const alerts = [];
  let cursor = null;
  async function loadMore() {
    const page = await send("GET", "quality/alerts/history", { org_id: org, limit: 25, cursor });
    alerts.push(...page.alerts);
    cursor = page.next_cursor;
  }
  function retry({ id, delivery, receiver }) {
    const isTheirs = session.is_global_admin || (session.role === "admin" && receiver !== "main");
    if (delivery !== "failed" || !isTheirs) return null;
    const output = h("output");
    const again = async () => {
      await send("POST", `quality/alerts/history/${id}/retry`);
      await showHistory();
    };
    const button = h("button", { class: "button", onclick: () => act(button, output, again) }, "Send again");
    return h("div", { class: "row tight" }, button, output);
  }
  await loadMore();
  if (!alerts.length) return note("No alert has been raised yet. Settings has the thresholds that raise them.");
  return paged({ draw: () => historyTable(alerts, retry), hasMore: () => cursor !== null, loadMore });
}

function historyTable(alerts, retry) {
  const summary = (alert) => (alert.link ? h("a", { class: "plain", href: alert.link }, alert.summary) : alert.summary);
  return h("div", { class: "history" }, table([
    { title: "Time (UTC)", kind: "when", cell: (alert) => time(alert.timestamp) },
    { title: "Kind", cell: (alert) => badge(kindOf(alert).tone, kindOf(alert).title) },
    { title: "Alert", kind: "prose", cell: summary },
    { title: "Webhook", cell: (alert) => [deliveries(alert), alert.receiver && alert.receiver !== "main" && h("small", {}, " to ", name(alert.receiver)), retry(alert)] },
  ], alerts));
}

const outcome = (attempt) => attempt.error ?? (attempt.status_code ? `HTTP ${attempt.status_code}` : "Accepted");

function deliveries({ delivery, deliveries: attempts }) {
  const state = badge(...DELIVERY[delivery]);
  if (!attempts.length) return state;
  return h("details", {},
    h("summary", {}, state, h("small", {}, ` ${counted(attempts.length, "attempt")}`)),
    h("ol", { start: attempts.slice(-MOST_ATTEMPTS_SHOWN)[0].attempt }, attempts.slice(-MOST_ATTEMPTS_SHOWN).map((attempt) => h("li", {}, `${time(attempt.timestamp)}: ${outcome(attempt)}`))));
}

function webhookPanel(session, showHistory) {
  if (!session.has_webhook) {
    return panel({ title: "Webhook" }, note("None is set, so alerts reach only this page. To have them sent, start the app with ",
      code("OUTPUT_QUALITY_WEBHOOK_URL"), " and ", code("OUTPUT_QUALITY_WEBHOOK_SECRET"), "."));
  }
  async function sendTest() {
    const { ids } = await send("POST", "quality/alerts/test");
    for (let poll = 0; poll < MOST_POLLS && button.isConnected; poll += 1) {
      await pause(POLL_MS);
      const { alerts } = await get("quality/alerts/history", { limit: 200 });
      const tests = alerts.filter((alert) => ids.includes(alert.id));
      if (!tests.every((test) => test.deliveries.length)) continue;
      await showHistory();
      const failed = tests.find((test) => test.deliveries.at(-1).error);
      if (failed) {
        return h("span", { class: "is-bad" }, `Not delivered: ${failed.deliveries.at(-1).error}. Check the receiver and its URL.`,
          failed.delivery === "pending" && " It will be tried again.");
      }
      const how = ids.length > 1 ? ` to all ${ids.length} receivers` : `: the receiver answered ${outcome(tests[0].deliveries.at(-1))}`;
      return h("span", { class: "is-good" }, `Delivered${how}.`);
    }
    return "It is queued. Refresh in a while to see how it went.";
  }
  const output = h("output");
  const button = h("button", { class: "button", onclick: () => act(button, output, sendTest) }, "Send a test webhook");
  return panel({ title: "Webhook", about: "Each alert is sent once, and retried for a day if that fails. A test that arrives releases the alerts that wait." },
    h("div", { class: "row" }, button, output));
}
