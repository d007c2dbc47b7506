// Accepting the words of a finding, so that they are no fault in later replies.

import { send } from "../api.js";
import { h, name } from "../dom.js";
import { act } from "./states.js";

export const ACCEPTED_TEXT = "output_accepted_text";
const PATH = `config/${ACCEPTED_TEXT}`;
const LONGEST_FOOTER = 400;
const sentences = new Intl.Segmenter(undefined, { granularity: "sentence" });

/** For an organisation with no list of its own, the API tells everyone's. */
export const ownList = ({ value, source }, org) => (org && source !== "organisation" ? [] : value);

/** A name, a word or a link is accepted alone. A number takes its sentence or footer along, or it would pass anywhere. */
export function textToAccept({ kind, dimension, nature, quote, start }, response) {
  if (!quote || nature === "supported" || dimension === "relevance") return null;
  if (dimension === "check" || /_(name|entity|term)$/.test(kind)) return quote;
  const from = Array.from(response).slice(0, start).join("").length;
  const gap = [...response.trimEnd().matchAll(/\n\s*\n/g)].at(-1)?.index;
  if (gap < from && response.length - gap <= LONGEST_FOOTER) return response.slice(gap).trim();
  const [first, last] = [from, from + quote.length - 1].map((at) => sentences.segment(response).containing(at));
  return response.slice(first.index, last.index + last.segment.length).trim();
}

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
