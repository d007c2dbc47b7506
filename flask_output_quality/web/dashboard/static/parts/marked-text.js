import { h } from "../dom.js";

/**
 * Text with its spans marked. Each span has `start` and `end` in code points, and `key`.
 * Spans may overlap: each stretch between two ends gets one mark, with the keys of all over it.
 */
export function markedText(text, spans) {
  const characters = Array.from(text);
  const ends = spans.flatMap((span) => [span.start, span.end]);
  const cuts = [...new Set([0, ...ends, characters.length])].sort((a, b) => a - b);
  return h("p", { class: "text", dir: "auto" }, cuts.slice(1).map((end, index) => {
    const start = cuts[index];
    const stretch = characters.slice(start, end).join("");
    const over = spans.filter((span) => span.start <= start && end <= span.end);
    if (!over.length) return stretch;
    const keys = over.map((span) => span.key).join(" ");
    return h("mark", { class: over.length > 1 && "overlap", "data-keys": keys }, stretch);
  }));
}

/** Where `part` is in `text`, in code points; null if it is not there. */
export function locate(text, part) {
  const index = text.indexOf(part);
  if (index < 0) return null;
  const start = Array.from(text.slice(0, index)).length;
  return { start, end: start + Array.from(part).length };
}
