// A reply and its prompt side by side, with each finding marked in both.

import { h } from "../dom.js";
import { METRICS } from "../metrics.js";
import { acceptButtons, textsToAccept } from "./accepted-text.js";
import { conversation, turn } from "./conversation.js";
import { NATURES, describe, isAboutWholeReply, mostTellingFirst, natureOf } from "./evidence.js";
import { directionOf, markedText } from "./marked-text.js";
import { badge, callout, panel } from "./widgets.js";

/** Evidence of one kind at one place is one finding, however many scores it lowers. */
function findingsOf(event, flags) {
  const { spans, prompt, response } = event.content;
  const [inReply, inPrompt] = [Array.from(response), Array.from(prompt)];
  const placed = spans.map((span, index) => ({ ...span, inPrompt: passagePlace(span, event.evidence[index], inPrompt) }));
  const byPlace = Map.groupBy(mostTellingFirst(placed, event, flags), (span) => `${span.kind} ${span.start} ${span.end}`);
  return [...byPlace.values()].map((alike, key) => {
    const [span] = alike;
    const isMarked = span.start != null && !isAboutWholeReply(span);
    return {
      ...span,
      key,
      nature: natureOf(span),
      dimensions: [...new Set(alike.map((piece) => piece.dimension))],
      quote: isMarked ? inReply.slice(span.start, span.end).join("") : null,
      // One value may rest on several, as a sum does.
      passages: [...new Set(alike.map((piece) => piece.passage).filter(Boolean))],
      places: alike.map((piece) => piece.inPrompt).filter(Boolean),
    };
  });
}

/** Text that an earlier version kept has no places of its own. The entry's still hold, unless a redactor moved the passage. */
function passagePlace(span, logged, prompt) {
  if (span.passage_start != null) return { start: span.passage_start, end: span.passage_end };
  const { passage_start: start, passage_end: end } = logged ?? {};
  const holds = !("passage_start" in span) && span.passage && start != null && prompt.slice(start, end).join("").startsWith(span.passage);
  return holds ? { start, end } : null;
}

/** `remarks` say what the findings do not, such as a low score that has none. Without them, only the text is shown. */
export function textAndFindings(event, flags, remarks, mayAccept) {
  const { content } = event;
  const findings = findingsOf(event, flags);
  const passages = findings.flatMap(({ key, places }) => places.map((place) => ({ key, ...place })));
  const reply = h("div", { class: "text-box reply-text" },
    markedText(content.response, findings.filter((found) => found.quote)),
    content.tool_calls?.map((call) => turn({ role: "tool_call", name: call.name, text: call.arguments })));
  const prompt = h("div", { class: "text-box prompt-text" }, conversation(content, passages));
  const rows = findings.map((finding) => findingRow(finding, () => choose(finding.key, { movesPage: true })));

  const offered = new Set();
  const offer = (text) => !offered.has(text) && offered.add(text) && acceptButtons(text, event.org_id);
  const withButtons = rows.map((row, key) => [row, mayAccept && textsToAccept(findings[key], content.response).map(offer)]);

  function choose(key, { movesPage = false } = {}) {
    rows.forEach((row, index) => row.setAttribute("aria-pressed", String(index === key)));
    // The reply comes last, so that its mark wins where both cannot be seen.
    for (const box of [prompt, reply]) {
      for (const mark of box.querySelectorAll("mark")) {
        mark.classList.toggle("is-chosen", mark.matches(`[data-keys~="${key}"]`));
      }
      const first = box.querySelector(".is-chosen");
      if (!first) continue;
      box.scrollTop += first.getBoundingClientRect().top - box.getBoundingClientRect().top - box.clientHeight / 3;
      if (movesPage) first.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }
  for (const box of [reply, prompt]) {
    box.addEventListener("click", ({ target: { dataset } }) => dataset.keys && choose(parseInt(dataset.keys, 10)));
  }
  onceShown(prompt, () => {
    if (prompt.scrollTop || reply.scrollTop) return; // a refresh has put them back where they were
    if (content.turns?.length) prompt.scrollTop = prompt.scrollHeight;
    if (findings.length) choose(0);
  });

  const hasOwnQuestion = content.question && content.question !== content.prompt;
  return h("div", { class: "stack" },
    content.truncated && callout("info", "The text was cut.", "Only a part of it is stored; all of it was scored."),
    h("div", { class: "columns even" },
      panel({ title: "Reply", about: findings.some((found) => found.quote) && "The words of each finding are marked." },
        hasOwnQuestion && h("div", { class: "text-box question" }, h("small", {}, "Question"), markedText(content.question, [])),
        reply),
      panel({ title: "Prompt and context", about: passages.length > 0 && "The passages that the reply was checked against are marked." },
        prompt)),
    remarks && panel({ title: "Findings", about: findings.length > 0 && "Choose one to see it in the text." },
      remarks,
      findings.length > 0 && h("div", { class: "findings-list" }, findingsHead(), withButtons)));
}

/** Nothing can be scrolled before it is in the page. */
function onceShown(element, work) {
  const observer = new ResizeObserver(() => {
    if (!element.isConnected) return;
    observer.disconnect();
    work();
  });
  observer.observe(element);
}

const findingsHead = () =>
  h("div", { class: "findings-head", "aria-hidden": "true" },
    ["Finding", "The reply says", "Checked against"].map((title) => h("span", {}, title)));

function findingRow(finding, onclick) {
  const { nature, quote, passages } = finding;
  const unmarked = finding.start == null ? "A part that is not in the stored text" : "The reply as a whole";
  const quoted = (kind, text) => h("span", { class: ["quoted", kind], dir: directionOf(text) }, text);
  return h("button", { class: ["finding", nature], "aria-pressed": "false", onclick },
    h("span", {}, h("b", {}, describe(finding)), " ", h("small", {}, finding.dimensions.join(", ")),
      NATURES[nature] && h("span", { class: "beneath" }, badge(nature, NATURES[nature]))),
    quote ? quoted("claim", quote) : h("span", { class: "muted" }, unmarked),
    passages.length
      ? h("span", { class: "passages" }, passages.map((passage) => quoted("passage", passage)))
      : quote && METRICS[finding.dimension]?.needs_context && h("span", { class: "muted" }, "No matching passage"));
}
