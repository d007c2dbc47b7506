// What can be done with kept text: export it as cases, add a note to it, and erase it.

import { download, send } from "../api.js";
import { code, fill, h, name } from "../dom.js";
import { counted, time } from "../format.js";
import { act } from "./states.js";
import { panel } from "./widgets.js";

export const mayReadText = (session) => session.role !== "viewer" && session.store_content !== "none";

/** `query` chooses the replies, as for `events`. */
export function exportCases(query, session) {
  const output = h("output");
  async function save() {
    const cases = (await (await download("quality/cases", query, "cases.jsonl")).text()).split("\n").length - 1;
    if (!cases) return "None of these has kept text.";
    return [`Saved ${counted(cases, "case")}. Run `, code("output-quality replay cases.jsonl --url URL")];
  }
  const button = h("button", { class: "button", onclick: () => act(button, output, save) }, "Export cases");
  return mayReadText(session) && h("div", { class: "row tight" }, output, button);
}

export function notesPanel(event, session) {
  if (!event.content) return null;
  const [others, output] = [h("div"), h("output")];
  const own = event.notes.find(({ author }) => author === session.subject);
  const field = h("input", { id: "note", type: "text", maxlength: 2000, value: own?.text, "aria-label": "Your note" });
  const button = h("button", { class: "button" }, "Save note");
  const onsubmit = (submission) => {
    submission.preventDefault();
    act(button, output, () => send("PUT", `quality/events/${event.event_id}/note`, {}, { text: field.value }).then(() => "Saved."));
  };
  fill(others, event.notes.filter((one) => one !== own).map(({ author, timestamp, text }) =>
    h("p", {}, h("bdi", {}, text), " ", h("small", {}, name(author), `, ${time(timestamp)}`))));
  return panel({ title: "Notes", about: "A note goes into this reply's case, and is erased with its text." },
    others, h("form", { class: "row tight note-form", onsubmit }, field, button, output));
}

export function erasePanel(event, session, refresh) {
  const user = event.extra_metadata.quality?.user_digest;
  if (session.role !== "admin" || !(event.content || (user && mayReadText(session)))) return null;
  const output = h("output");
  function eraser(whose, body) {
    async function erase() {
      const { erased } = await send("POST", "quality/erasures", { org_id: event.org_id }, body);
      if (event.content) refresh();
      return `Erased ${counted(erased, "text")}.`;
    }
    const onclick = () => confirm(`Erase ${whose} text for good?`) && act(button, output, erase);
    const button = h("button", { class: "button", onclick }, `Erase ${whose} text`);
    return button;
  }
  return panel({ title: "Erase", about: "The entries and their scores stay. Later calls of a conversation repeat this call's words." },
    h("div", { class: "row tight" },
      event.content && eraser("this call's", { event_id: event.event_id }),
      user && eraser("this user's", { user_id: user }),
      output));
}
