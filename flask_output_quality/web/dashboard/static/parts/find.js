// Narrows a list by words or by a user, and shows what it has been narrowed by.

import { h, name } from "../dom.js";
import { NARROWED_BY } from "../reply-list.js";
import { here, navigate } from "../route.js";
import { mayReadText } from "./kept-text.js";
import { select } from "./widgets.js";

export function findBox(session) {
  const kinds = [...(mayReadText(session) ? [["q", "Words"]] : []), ["user", "User id"]];
  const kind = select({ id: "find-by", "aria-label": "Find by" }, kinds, kinds[0][0]);
  const field = h("input", { id: "find", type: "text", maxlength: 200, placeholder: "Find…", "aria-label": "What to find" });
  const onsubmit = (event) => {
    event.preventDefault();
    navigate(here({ [kind.value]: field.value.trim(), request: null }));
  };
  return h("form", { class: "row tight", onsubmit }, kind, field);
}

export const narrowings = (route) => Object.entries(NARROWED_BY).map(([key, { label }]) => route[key]
  && h("a", { class: "button", href: here({ [key]: null }), title: "Remove this filter" }, `${label}: `, name(route[key]), " ×") || null);
