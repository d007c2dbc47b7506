// Learning from the labels, and taking it back.

import { send } from "../api.js";
import { code, fill, h, name } from "../dom.js";
import { count, counted, sentence } from "../format.js";
import { act } from "./states.js";
import { note, panel, table } from "./widgets.js";

const PATH = "quality/learn";

export async function learningPanel(org) {
  const scope = { org_id: org };
  const [state, output, figures] = [h("span"), h("output"), h("div")];
  const button = (title, work) => {
    const element = h("button", { class: "button", onclick: () => act(element, output, work) }, title);
    return element;
  };
  const learn = button("Learn from the labels", async () => {
    const trial = await send("POST", PATH, scope);
    fill(figures, figuresOf(trial));
    if (trial.refusal) return sentence(`nothing has changed: ${trial.refusal}`);
    show(trial);
    return h("span", { class: "is-good" }, "Applied to later replies.");
  });
  const undo = button("Remove the correction", async () => {
    show(await send("DELETE", PATH, scope));
    fill(figures);
    learn.focus();
  });

  function show({ correction, is_outdated: isOutdated }) {
    undo.hidden = !correction;
    if (!correction) fill(state, org ? "It has no correction of its own." : "There is no correction.");
    else fill(state, "Correction ", code(correction), isOutdated ? " was made for another version of the scorer. Learn again." : " is in use.");
  }
  show(await send("GET", PATH, scope));
  const about = ["For ", org ? name(org) : "all organisations", ". A correction is applied only if it wins on labels that it did not see."];
  return panel({ title: "Learning", about }, h("div", { class: "row tight" }, learn, undo, state, output), figures);
}

const figuresOf = ({ labels, verdicts, shipped, corrected }) => [
  table([
    { title: "Scorer", cell: ([title]) => title },
    { title: "False alarms", kind: "number", cell: ([, its]) => `${count(its.false_alarms)} of ${count(its.good)}` },
    { title: "Faults caught", kind: "number", cell: ([, its]) => `${count(its.caught)} of ${count(its.bad)}` },
  ], [["As shipped", shipped], ["Corrected", corrected]]),
  note(`From ${counted(labels, "label")} and ${counted(verdicts, "verdict")} of the judge, on replies whose text is kept.`),
];
