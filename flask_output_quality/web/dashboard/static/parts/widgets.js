// Small pieces that every view uses.

import { fill, h } from "../dom.js";
import { score } from "../format.js";
import { icon } from "./icons.js";
import { act } from "./states.js";

const TONE_ICONS = { good: "good", bad: "bad", warning: "bad", info: "info" };

export const brand = () =>
  h("div", { class: "brand" }, h("img", { src: "static/icon.svg", alt: "" }), "Output quality");

export const iconButton = (kind, title, onclick) =>
  h("button", { class: "icon-button", title, "aria-label": title, onclick }, icon(kind));

export const badge = (tone, text) => h("span", { class: ["badge", tone] }, text);

export const callout = (tone, title, text, action) =>
  h("div", { class: ["callout", tone] },
    icon(TONE_ICONS[tone]),
    h("p", {}, h("strong", {}, title), " ", text),
    action);

export const swatch = (colour) => h("i", { class: ["swatch", colour] });

export const note = (...text) => h("p", { class: "note" }, text);

export const moreLink = (href, text) => h("a", { class: "more", href }, text, icon("next"));

export const panel = ({ title, about, action }, ...body) =>
  h("section", { class: "panel", "aria-label": title },
    h("header", {}, h("div", {}, h("h2", {}, title), about && h("p", {}, about)), action),
    body);

/** One of a few links. Their ids let the keyboard's focus outlast the change. */
export const tabs = (title, choices, current, linkTo) =>
  h("div", { class: "tabs", role: "group", "aria-label": title },
    Object.entries(choices).map(([key, choice]) =>
      h("a", { id: `${title}-${key}`.replaceAll(" ", "-"), href: linkTo(key), "aria-current": String(key === current) },
        choice.label ?? choice)));

/** `options` are pairs of a value and its text. */
export const select = (attributes, options, current) =>
  h("select", attributes,
    options.map(([value, text]) => h("option", { value, selected: value === current }, text)));

/** Each column has a `title`, a `cell(row)` and perhaps a `kind`, which is its class. */
export const table = (columns, rows) =>
  h("div", { class: "table" }, h("table", {},
    h("thead", {}, h("tr", {}, columns.map((c) => h("th", { class: c.kind, scope: "col" }, c.title)))),
    h("tbody", {}, rows.map((row) =>
      h("tr", {}, columns.map((c) => h("td", { class: c.kind, "data-title": c.kind !== "plot" && c.title }, c.cell(row))))))));

export const scoreChip = (value, threshold) => {
  const isLow = value != null && value < threshold;
  return h("span", { class: ["score", isLow && "is-low"], title: isLow && `Under the threshold of ${threshold}` },
    score(value));
};

/** Shows `draw(items)`, and a button that adds the next page. A page has `items` and `cursor`. */
export function paged(firstPage, loadPage, draw) {
  const container = h("div");
  const items = [];
  function add({ items: added, cursor }) {
    items.push(...added);
    const output = h("output");
    const loadMore = async () => {
      add(await loadPage(cursor));
      container.querySelector("footer button")?.focus({ preventScroll: true });
    };
    const button = h("button", { class: "button", onclick: () => act(button, output, loadMore) }, "Show more");
    fill(container, draw(items), cursor && h("footer", { class: "row" }, button, output));
  }
  add(firstPage);
  return container;
}
