// People's labels, one reply at a time, and what they say of the scorer.

import { send } from "../api.js";
import { code, fill, h, name } from "../dom.js";
import { score, time } from "../format.js";
import { METRICS, METRIC_NAMES, scoreOf } from "../metrics.js";
import { agreementPanel } from "../parts/agreement.js";
import { learningPanel } from "../parts/learning.js";
import { keepText, textAlone } from "../parts/reply-body.js";
import { explain } from "../parts/states.js";
import { callout, tabs } from "../parts/widgets.js";
import { ReviewQueue } from "../review-queue.js";
import { here, oneOf, reportQuery, to } from "../route.js";

const ACTIONS = [["g", "Good", "good"], ["b", "Bad", "bad"], ["s", "Skip", null], ["u", "Undo", null]];

export async function renderReview({ route, session }) {
  const metric = oneOf(METRICS, route.metric, METRIC_NAMES[0]);
  const query = () => ({ ...reportQuery(route), metric });
  const second = route.second === "true" || null;
  const queue = new ReviewQueue(() => ({ ...query(), second }), `${session.subject} ${location.search}`);
  const [figures, current] = [h("div"), h("div", { class: "stack review-reply" })];
  const said = h("output", { "aria-live": "polite" });

  async function showFigures() {
    const agreement = await send("GET", "quality/agreement", query());
    fill(figures, agreementPanel(agreement, { metric, session, org: route.org, onApplied: showFigures }));
  }

  function showReply(problem) {
    const event = queue.current;
    current.dataset.eventId = event?.event_id ?? "";
    const retry = h("button", { class: "button", onclick: () => perform() }, "Try again");
    if (event) fill(current, byline(event, metric), textAlone(event));
    else if (problem) fill(current, callout("bad", "The next reply could not be loaded.", problem, retry));
    else fill(current, callout("info", "No reply is waiting for a label.", "Choose a longer period, another score or other filters to get more."));
    for (const [key, button] of buttons) button.ariaDisabled = String(key === "u" ? !queue.canUndo : !event);
  }

  /** Our score is told only now, so that it cannot sway the label. */
  async function label(good) {
    const ours = score(scoreOf(queue.current, metric));
    await queue.label(good);
    return `Labelled ${good ? "good" : "bad"}. The scorer gave it ${ours}.`;
  }
  const steps = {
    g: () => label(true),
    b: () => label(false),
    s: () => queue.skip().then(() => "Skipped."),
    u: () => queue.undo().then(() => "Undone."),
  };
  // A key pressed before the next reply is on show must not label a reply that nobody has read.
  async function perform(key) {
    if (current.ariaBusy === "true" || buttons.get(key)?.ariaDisabled === "true") return;
    current.ariaBusy = "true";
    let problem = null;
    try {
      fill(said, await steps[key]?.());
      await queue.fill();
      await showFigures();
    } catch (error) {
      problem = explain(error);
      fill(said, h("span", { class: "is-bad" }, problem));
    }
    showReply(problem);
    current.ariaBusy = "false";
  }

  const buttons = new Map(ACTIONS.map(([key, title, tone]) => [key,
    h("button", { class: ["button", tone && `verdict ${tone}`], "aria-keyshortcuts": key, onclick: () => perform(key) },
      title, h("kbd", { class: "wide-only", "aria-hidden": "true" }, key.toUpperCase()))]));
  await Promise.all([queue.fill(), showFigures()]);
  showReply();
  return [
    h("div", { class: "row" }, tabs("Score", METRICS, metric, (key) => here({ metric: key })),
      tabs("Queue", { first: "New replies", second: "Others' replies" }, second ? "second" : "first", (key) => here({ second: key === "second" || null }))),
    whatIsKept(session),
    figures,
    h("div", { class: "panel row review-bar", tabindex: -1, "data-takes-keys": true },
      h("h2", {}, `Is this reply good on ${metric}? `, h("small", {}, `Good means: ${METRICS[metric].sense}.`)),
      said,
      h("div", { class: "row tight" }, [...buttons.values()])),
    current,
    metric === "hallucination" && session.is_global_admin && session.profile === "calibrated" && await learningPanel(route.org),
  ];
}

function byline(event, metric) {
  return h("p", { class: "byline" },
    h("b", {}, name(event.model_id)), " to ", name(event.org_id), `, ${time(event.timestamp)} UTC · `,
    h("a", { href: to("reply", { id: event.event_id, metric }) }, `Open ${event.event_id}`));
}

function whatIsKept({ store_content: kept, store_sample: sample }) {
  if (kept === "all" || (kept === "flagged" && sample > 0)) return null;
  if (kept === "flagged") {
    return callout("warning", "Only the text of flagged replies is kept.",
      ["Your labels will show how many flags are right, but not what the scorer misses or the true bad share. For those, start the app with ",
        code("OUTPUT_QUALITY_STORE_SAMPLE=0.02"), ", which also keeps a random 2% of the others."]);
  }
  return callout("warning", "No text is kept.",
    ["To read every reply here, start the app with ", keepText("all"),
      ". Until then, look each one up by its id in your own records. Labels can also be given through the API."]);
}
