import { token } from "../api.js";
import { code, fill, h } from "../dom.js";
import { sentence } from "../format.js";
import { brand, callout } from "./widgets.js";

const JWT = /^[\w-]+\.[\w-]+\.[\w-]*$/;

/** `problem` is the API's reason for refusing the last token. */
export function signInPage(problem, onToken) {
  // The field has no name, so that no submission could ever put the token in a URL.
  const field = h("input", { id: "token", type: "password", autocomplete: "off", required: true });
  const refusal = h("div", { class: "stack", role: "alert" }, problem && refused(problem));

  function submit(event) {
    event.preventDefault();
    // A token copied from a terminal may come with line breaks, or with its header's scheme.
    const pasted = field.value.replace(/^\s*Bearer\s/i, "").replace(/[\s"']/g, "");
    if (!JWT.test(pasted)) {
      fill(refusal, callout("bad", "That is not a token.", "A token has three parts, joined by dots."));
      return;
    }
    token.set(pasted);
    onToken();
  }

  return h("main", { class: "sign-in" },
    h("form", { class: "panel stack", onsubmit: submit },
      brand(),
      h("h1", {}, "Sign in"),
      refusal,
      h("label", { class: "field" }, "Admin token", field),
      h("button", { class: "button primary" }, "Sign in"),
      h("p", { class: "muted" }, "To get one, run ", code("flask output-quality token"),
        " where the app is installed. It is kept in this tab until you close it.")));
}

function refused(problem) {
  const nextStep = "Paste a new admin token to carry on where you were.";
  return problem.includes("expired")
    ? callout("bad", sentence(problem), nextStep)
    : callout("bad", "The token was refused.", [h("q", {}, problem), ". ", nextStep]);
}
