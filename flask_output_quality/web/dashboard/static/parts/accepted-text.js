// Accepting the words of a finding, so that they are no fault in later replies.

import { send } from "../api.js";
import { h, name } from "../dom.js";
import { act } from "./states.js";

export const ACCEPTED_TEXT = "output_accepted_text";
const PATH = `config/${ACCEPTED_TEXT}`;
const LONGEST_FOOTER = 400;
// A footer follows the last rule, such as --- or a signature's --, or else the last blank line.
const FOOTER_MARKS = [/\n[-_*=]{2,}\s*\n/g, /\n\s*\n/g];
const sentences = new Intl.Segmenter(undefined, { granularity: "sentence" });

/** For an organisation with no list of its own, the API tells everyone's. */
export const ownList = ({ value, source }, org) => (org && source !== "organisation" ? [] : value);

/** A footer is offered whole, and a name or a link alone. A number takes its footer or sentence along, or it would pass anywhere. */
export function textsToAccept({ kind, dimension, nature, quote, start }, response) {
  if (!quote || nature === "supported" || dimension === "relevance") return [];
  const from = Array.from(response).slice(0, start).join("").length;
  const footers = FOOTER_MARKS.map((mark) => [...response.trimEnd().matchAll(mark)].at(-1)?.index)
    .filter((gap) => gap < from && response.length - gap <= LONGEST_FOOTER).slice(0, 1).map((gap) => response.slice(gap));
  if (dimension === "check" || /_(name|entity|term)$/.test(kind)) return [...footers, quote].map(onOneLine);
  const [first, last] = [from, from + quote.length - 1].map((at) => sentences.segment(response).containing(at));
  return [onOneLine(footers[0] ?? response.slice(first.index, last.index + last.segment.length))];
}

const onOneLine = (text) => text.trim().replace(/\s+/g, " ");

export function acceptButtons(text, org) {
  const output = h("output");
  const button = (orgId, whom) => {
    const toggle = async () => {
      const scope = { org_id: orgId };
      const others = ownList(await send("GET", PATH, scope), orgId).filter((one) => one !== text);
      const isUndo = element.ariaPressed === "true";
      await send("PUT", PATH, scope, { value: isUndo ? others : [...others, text] });
      element.ariaPressed = String(!isUndo);
      return isUndo ? "Taken back." : "Accepted in later replies. Choose it again, or go to Settings, to take it back.";
    };
    const element = h("button", { class: "button", "aria-pressed": "false", onclick: () => act(element, output, toggle) }, "Accept for ", whom);
    return element;
  };
  return h("div", { class: "row tight accept", role: "group", "aria-label": "Accept this text" },
    h("q", { class: "muted" }, h("bdi", {}, text)), org !== "unknown" && button(org, name(org)), button(null, "all"), output);
}
