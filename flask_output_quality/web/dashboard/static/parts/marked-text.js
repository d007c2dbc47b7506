// Text as it was written, with spans marked. Each line has its own direction, and columns keep a fixed width.

import { h } from "../dom.js";

const FENCE = /^\s*```/;
const RULE_ROW = /^[\s|:]*--[\s|:-]*$/;
const TABLE_ROW = /^\s*\|.*\||\S \| \S|\S\t|\S {2,}\S/;
const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

/** By most of its words. The browser's own choice goes by the first, which may be a Latin name. */
export function directionOf(text) {
  const words = text.match(/\p{L}+/gu) ?? [];
  const lead = words.filter((word) => RIGHT_TO_LEFT.test(word)).length - words.length / 2;
  return lead > 0 || (lead === 0 && words.length > 0) ? "rtl" : "ltr";
}

/**
 * Each span has `start` and `end` in code points, a `key` and a `nature`. Spans may overlap: each
 * stretch between two ends gets one mark, with the keys of all over it and the first one's nature.
 */
export function markedText(text, spans) {
  const characters = Array.from(text);

  function marked({ start: from, end: until }) {
    const inside = spans.filter((span) => span.start < until && span.end > from);
    const ends = inside.flatMap((span) => [Math.max(span.start, from), Math.min(span.end, until)]);
    const cuts = [...new Set([from, ...ends, until])].sort((a, b) => a - b);
    return cuts.slice(1).map((end, index) => {
      const start = cuts[index];
      const stretch = characters.slice(start, end).join("");
      const over = inside.filter((span) => span.start <= start && end <= span.end);
      if (!over.length) return stretch;
      return h("mark", { class: [over[0].nature, over.length > 1 && "overlap"], "data-keys": over.map((span) => span.key).join(" ") }, stretch);
    });
  }

  const paragraph = (line) => h("p", { dir: directionOf(line.text) }, marked(line));
  const draw = {
    prose: (lines) => lines.map(paragraph),
    fixed: (lines) => h("div", { class: "fixed-width" }, lines.map(paragraph)),
  };
  return h("div", { class: "text" }, blocksOf(pieces(text.split(/(?<=\n)/))).map(({ layout, lines }) => draw[layout](lines)));
}

/** Texts that follow each other, each with its place. */
function pieces(texts) {
  let next = 0;
  return texts.map((text) => ({ text, start: next, end: (next += Array.from(text).length) }));
}

/** Runs of lines that are laid out alike. One row alone is no table. */
function blocksOf(lines) {
  const blocks = [];
  let isInCode = false;
  for (const line of lines) {
    const isFence = FENCE.test(line.text);
    const last = blocks.at(-1);
    const layout = isInCode || isFence ? "fixed" : layoutOf(line.text, last?.layout);
    if (isFence) isInCode = !isInCode;
    if (last?.layout === layout) last.lines.push(line);
    else blocks.push({ layout, lines: [line] });
  }
  return blocks.map((block) => (block.lines.length > 1 ? block : { ...block, layout: "prose" }));
}

function layoutOf(text, above) {
  // Two spaces after a sentence are a habit of typing, not a column.
  return TABLE_ROW.test(text.replace(/[.!?] {2}/g, "")) || (above === "fixed" && RULE_ROW.test(text)) ? "fixed" : "prose";
}
