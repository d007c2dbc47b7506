// Each person's label on one reply, and the buttons for one's own.

import { fill, h, name } from "../dom.js";
import { METRICS, METRIC_NAMES, scoreOf } from "../metrics.js";
import { setLabel } from "../review-queue.js";
import { act } from "./states.js";
import { badge, panel } from "./widgets.js";

export function labelsPanel(event, session) {
  const mayLabel = session.role !== "viewer";
  const metrics = METRIC_NAMES.filter((metric) => event.labels[metric] || opinionOn(event, metric) != null || (mayLabel && scoreOf(event, metric) != null));
  return metrics.length > 0 && panel(
    { title: "Labels", about: mayLabel && "Choose your label again to take it back." },
    h("div", { class: "label-rows" }, metrics.map((metric) => row(event, metric, session, mayLabel))));
}

const opinionOn = (event, metric) => event.second_opinion?.verdicts[metric];

function row(event, metric, { subject }, mayLabel) {
  const [given, output] = [h("span", { class: "row tight" }), h("output")];
  const buttons = [true, false].map((good) => {
    const press = async () => show((await setLabel(event.event_id, metric, button.ariaPressed === "true" ? null : good)).labels);
    const button = h("button", { class: ["button verdict", good ? "good" : "bad"], onclick: () => act(button, output, press) }, good ? "Good" : "Bad");
    return [good, button];
  });

  function show(labels) {
    const all = labels[metric]?.reviewers ?? [];
    for (const [good, button] of buttons) button.ariaPressed = String(all.some((one) => one.author === subject && one.good === good));
    fill(given, all.map(({ author, good }) => badge(good ? "good" : "bad", [name(author), good ? ": good" : ": bad"])));
  }
  show(event.labels);
  const judged = opinionOn(event, metric);
  const opinion = judged != null && h("small", {}, "Second opinion of ", name(event.second_opinion.judge), judged ? ": good" : ": bad");
  return h("div", { class: "row tight", role: "group", "aria-label": `${METRICS[metric].label} label` },
    h("b", {}, METRICS[metric].label), mayLabel && buttons.map(([, button]) => button), given, opinion, output);
}
