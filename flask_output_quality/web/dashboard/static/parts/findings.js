// A reply and its prompt side by side, with each finding marked in both.

import { h } from "../dom.js";
import { needsContext } from "../metrics.js";
import { describe, isAboutWholeReply } from "./evidence.js";
import { locate, markedText } from "./marked-text.js";
import { callout, note, panel } from "./widgets.js";

/** Evidence of one kind at one place is one finding, however many scores it lowers. */
function findingsOf({ spans, prompt, response }) {
  const characters = Array.from(response);
  const byPlace = Map.groupBy(spans, (span) => `${span.kind} ${span.start} ${span.end}`);
  return [...byPlace.values()].map((alike, key) => {
    const [span] = alike;
    const isMarked = span.start != null && !isAboutWholeReply(span);
    return {
      ...span,
      key,
      dimensions: alike.map((piece) => piece.dimension),
      quote: isMarked ? characters.slice(span.start, span.end).join("") : null,
      inPrompt: span.passage && locate(prompt, span.passage),
    };
  });
}

export function textAndFindings(content) {
  const findings = findingsOf(content);
  const passages = findings.filter((found) => found.inPrompt).map(({ key, inPrompt }) => ({ key, ...inPrompt }));
  const reply = markedText(content.response, findings.filter((found) => found.quote));
  const prompt = markedText(content.prompt, passages);
  const rows = findings.map((finding) => findingRow(finding, () => choose(finding.key)));

  function choose(key) {
    rows.forEach((row, index) => row.setAttribute("aria-pressed", String(index === key)));
    for (const text of [reply, prompt]) {
      for (const mark of text.querySelectorAll("mark")) {
        mark.classList.toggle("is-chosen", mark.matches(`[data-keys~="${key}"]`));
      }
      // Only the text's own box scrolls: the page must not jump away from the list.
      const first = text.querySelector(".is-chosen");
      if (first) text.scrollTop = first.offsetTop - text.clientHeight / 3;
    }
  }
  for (const text of [reply, prompt]) {
    text.addEventListener("click", ({ target: { dataset } }) => dataset.keys && choose(parseInt(dataset.keys, 10)));
  }
  if (findings.length) requestAnimationFrame(() => choose(0));

  // With no context a claim is not doubtful, only unchecked, and red would say otherwise.
  const isUnchecked = findings.length > 0 && findings.every(({ kind }) => kind === "unverifiable_claim");
  const about = isUnchecked
    ? { reply: "The marked claims could not be checked.", prompt: "It gives nothing to check them against." }
    : { reply: "Doubtful spans are marked.", prompt: "The passages that they were checked against are marked." };
  return h("div", { class: ["stack", isUnchecked && "unchecked"] },
    content.truncated && callout("info", "The text was cut.", "Only its beginning is stored; all of it was scored."),
    h("div", { class: "columns even" },
      panel({ title: "Reply", about: about.reply },
        content.question !== content.prompt
          && h("div", { class: "question" }, h("small", {}, "Question"), h("p", { class: "text", dir: "auto" }, content.question)),
        h("div", { class: "reply-text" }, reply)),
      panel({ title: "Prompt and context", about: about.prompt },
        h("div", { class: "prompt-text" }, prompt))),
    panel({ title: "Findings", about: findings.length > 0 && "Choose one to see it in the text." },
      findings.length ? h("div", { class: "findings-list" }, findingsHead(), rows) : note("The scorers found nothing doubtful.")));
}

const findingsHead = () =>
  h("div", { class: "findings-head", "aria-hidden": "true" },
    ["Finding", "The reply says", "Checked against"].map((title) => h("span", {}, title)));

function findingRow(finding, onclick) {
  const unmarked = finding.start == null ? "A part that is not in the stored text" : "The reply as a whole";
  const quoted = (kind, text) => h("span", { class: ["quoted", kind], dir: "auto" }, text);
  return h("button", { class: "finding", "aria-pressed": "false", onclick },
    h("span", {}, h("b", {}, describe(finding)), " ", h("small", {}, finding.dimensions.join(", "))),
    finding.quote ? quoted("claim", finding.quote) : h("span", { class: "muted" }, unmarked),
    finding.passage
      ? quoted("passage", finding.passage)
      : finding.quote && needsContext(finding.dimension) && h("span", { class: "muted" }, "No matching passage"));
}
