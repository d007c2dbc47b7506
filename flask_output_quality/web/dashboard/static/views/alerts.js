// The alerts that are open, all that were raised, and how their webhooks fared.

import { get, send } from "../api.js";
import { code, fill, h } from "../dom.js";
import { counted, time } from "../format.js";
import { kindOf, openAlertList, repliesBehind } from "../parts/alert-list.js";
import { act } from "../parts/states.js";
import { badge, note, paged, panel, table } from "../parts/widgets.js";

const DELIVERY = {
  delivered: ["good", "Delivered"],
  pending: ["warning", "Pending"],
  failed: ["bad", "Failed"],
  none: ["neutral", "No webhook"],
};
const POLL_MS = 400;
// A little longer than the server waits for a receiver.
const MOST_POLLS = 45;

export async function renderAlerts({ route, session }) {
  const loadPage = async (cursor) => {
    const page = await get("quality/alerts/history", { org_id: route.org, limit: 25, cursor });
    return { items: page.alerts, cursor: page.next_cursor };
  };
  // Reading the alerts may raise some, so the history is read after them.
  const { open_alerts: open } = await get("quality/alerts", { period: "day", org_id: route.org });
  const history = h("div");
  async function showHistory() {
    const page = await loadPage();
    fill(history, page.items.length
      ? paged(page, loadPage, historyTable)
      : note("No alert has been raised yet. Settings has the thresholds that raise them."));
    return page.items;
  }
  await showHistory();
  return [
    panel({ title: "Open alerts", about: "Each opens the replies behind it." }, openAlertList(open)),
    !session.org_id && webhookPanel(session, showHistory),
    panel({ title: "History" }, history),
  ];
}

function historyTable(alerts) {
  const summary = (alert) => {
    const href = repliesBehind(alert);
    return href ? h("a", { class: "plain", href }, alert.summary) : alert.summary;
  };
  return h("div", { class: "history" }, table([
    { title: "Time (UTC)", kind: "when", cell: (alert) => time(alert.timestamp) },
    { title: "Kind", cell: (alert) => badge(kindOf(alert).tone, kindOf(alert).title) },
    { title: "Alert", kind: "prose", cell: summary },
    { title: "Webhook", cell: deliveries },
  ], alerts));
}

const outcome = (attempt) => attempt.error ?? `HTTP ${attempt.status_code}`;

function deliveries({ delivery, deliveries: attempts }) {
  const state = badge(...DELIVERY[delivery]);
  if (!attempts.length) return state;
  return h("details", {},
    h("summary", {}, state, h("small", {}, ` ${counted(attempts.length, "attempt")}`)),
    h("ol", {}, attempts.map((attempt) => h("li", {}, `${time(attempt.timestamp)}: ${outcome(attempt)}`))));
}

function webhookPanel(session, showHistory) {
  if (!session.has_webhook) {
    return panel({ title: "Webhook" }, note("None is set, so alerts reach only this page. To have them sent, start the app with ",
      code("OUTPUT_QUALITY_WEBHOOK_URL"), " and ", code("OUTPUT_QUALITY_WEBHOOK_SECRET"), "."));
  }
  async function sendTest() {
    const { id } = await send("POST", "quality/alerts/test");
    for (let poll = 0; poll < MOST_POLLS && button.isConnected; poll += 1) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      const { alerts } = await get("quality/alerts/history", { limit: 10 });
      const attempt = alerts.find((alert) => alert.id === id)?.deliveries.at(-1);
      if (!attempt) continue;
      await showHistory();
      return attempt.error
        ? h("span", { class: "is-bad" }, `Not delivered: ${attempt.error}. Check the receiver and its URL; it will be tried again.`)
        : h("span", { class: "is-good" }, `Delivered: the receiver answered ${outcome(attempt)}.`);
    }
    return "It is queued. Refresh in a while to see how it went.";
  }
  const output = h("output");
  const button = h("button", { class: "button", onclick: () => act(button, output, sendTest) }, "Send a test webhook");
  return panel({ title: "Webhook", about: "Each alert is sent once, and retried for about a day if that fails." },
    h("div", { class: "row" }, button, output));
}
