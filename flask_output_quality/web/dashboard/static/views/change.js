// Did the change hurt? Two models, tag values or ranges of dates, side by side.

import { get } from "../api.js";
import { h, name } from "../dom.js";
import { DAY_MS, count, dateRange, isoDate, percent, score } from "../format.js";
import { METRICS } from "../metrics.js";
import { alphabetical, groupsIn } from "../names.js";
import { checkName } from "../outcomes.js";
import { badge, callout, nameSelect, note, panel, table, tabs } from "../parts/widgets.js";
import { dates, filterQuery, groupings, here, navigate, oneOf, toCalls, toWorst, windowQuery } from "../route.js";

const VERDICTS = {
  worse: { tone: "bad", word: "Worse", answer: "The change hurt." },
  better: { tone: "good", word: "Better", answer: "The change helped." },
  no_clear_difference: { tone: "neutral", word: "No clear difference", answer: "There is no clear difference." },
  too_few: { tone: "neutral", word: "Too few calls", answer: "There are too few calls to tell." },
};
const SIDES = { a: "Before (A)", b: "After (B)" };
const RANGE = /^\d{4}-\d\d-\d\d\.\.\d{4}-\d\d-\d\d$/;

export async function renderChange({ route, session }) {
  const kinds = { ...groupings(session), dates: "Dates" };
  const by = oneOf(kinds, route.by, "model");
  // A filter on what is being compared would leave one side empty, so it chooses a side instead.
  const query = { ...(by !== "dates" && windowQuery(route)), ...filterQuery({ ...route, [by]: null }) };
  const names = by === "dates" ? [] : groupsIn(await get("quality/metrics", { ...query, group_by: by })).map((group) => group.group_value);
  let sides = by === "dates" ? chosenDates(route) : chosenNames(route, by, names);
  const compare = () => get("quality/compare", { ...query, a: `${by}:${sides.a}`, b: `${by}:${sides.b}` });
  let result = sides.a && sides.b && sides.a !== sides.b && await compare();
  if (result?.first === "b") {
    sides = { a: sides.b, b: sides.a };
    result = await compare();
  }
  const controls = panel({ title: "What changed", about: "Before is the one that came first." },
    h("div", { class: "row bottom sides" },
      tabs("Compare by", kinds, by, (key) => here({ by: key, a: null, b: null })),
      by === "dates" ? dateFields(sides) : nameFields(sides, names)));
  if (!result) return [controls, note("Choose two that differ. If there is only one, try a longer period or fewer filters.")];
  const { tone, answer } = VERDICTS[result.verdict];
  return [
    controls,
    callout(tone === "neutral" ? "info" : tone, answer, `${result.summary} ${result.basis}`),
    result.warnings.map((warning) => callout("warning", "Read this with care.", warning)),
    differences(result, by, sides),
  ];
}

/** At first, the two busiest in the order of their names. */
function chosenNames(route, by, names) {
  const known = new Set([route[by], ...names].filter((value) => value && value !== "(none)"));
  const [first, second] = [...known].slice(0, 2).sort(alphabetical);
  return { a: route.a ?? first, b: route.b ?? second };
}

const nameFields = (sides, names) => Object.entries(SIDES).map(([side, title]) => h("label", { class: "field" }, title,
  nameSelect({ id: `side-${side}`, onchange: (event) => navigate(here({ ...sides, [side]: event.target.value })) }, names, sides[side])));

/** At first, the last seven days against the seven before. */
function chosenDates(route) {
  const week = (daysAgo) => [daysAgo + 6, daysAgo].map((days) => isoDate(Date.now() - days * DAY_MS)).join("..");
  return { a: RANGE.test(route.a) ? route.a : week(7), b: RANGE.test(route.b) ? route.b : week(0) };
}

function dateFields(sides) {
  const inputsOf = (side) => sides[side].split("..").map((value) => h("input", { type: "date", value, required: true }));
  const inputs = { a: inputsOf("a"), b: inputsOf("b") };
  const range = (side) => inputs[side].map((input) => input.value).sort().join("..");
  const onsubmit = (event) => {
    event.preventDefault();
    navigate(here({ a: range("a"), b: range("b") }));
  };
  return h("form", { class: "row bottom", onsubmit },
    Object.entries(SIDES).map(([side, title]) => inputs[side].map((input, isLast) =>
      h("label", { class: "field" }, `${title}: ${isLast ? "last" : "first"} day`, input))),
    h("button", { id: "compare-dates", class: "button" }, "Compare"));
}

function differences(result, by, sides) {
  const isScore = (row) => Object.hasOwn(METRICS, row.name);
  const signed = (row, value) => {
    const size = isScore(row) ? score(Math.abs(value)) : (Math.abs(value) * 100).toFixed(1);
    return `${Number(size) === 0 ? "" : value < 0 ? "−" : "+"}${size}`;
  };
  const side = (key) => {
    const filter = by === "dates" ? dates(...sides[key].split("..")) : { [by]: sides[key] };
    return {
      title: SIDES[key],
      heading: [`${SIDES[key]}: `, by === "dates" ? dateRange(filter.from, filter.to) : h("span", { class: "side-name" }, name(sides[key]))],
      kind: "number",
      cell(row) {
        if (row[key] == null) return h("small", {}, isScore(row) ? "not judged" : "unknown");
        return h("a", { class: "plain", href: callsBehind(row, filter) }, isScore(row) ? score(row[key]) : percent(row[key]));
      },
    };
  };
  return panel(
    { title: "Differences", about: `${count(result.a.calls)} calls before and ${count(result.b.calls)} after. The figures give both sides the same mix, and each opens all its calls of the period. Checks that never failed are left out.` },
    h("div", { class: "group-table" }, table([
      { title: "Figure", cell: (row) => (checkOf(row) ? `Failed the check “${checkName(checkOf(row))}”` : row.label) },
      { title: "Verdict", cell: (row) => badge(VERDICTS[row.verdict].tone, VERDICTS[row.verdict].word) },
      side("a"),
      side("b"),
      { title: "Difference", kind: "number strong", cell: (row) => row.difference != null && [signed(row, row.difference), !isScore(row) && " points"] },
      { title: "95% interval", kind: "number muted", cell: (row) => row.interval?.map((end) => signed(row, end)).join(" to ") },
    ], result.differences.filter((row) => !checkOf(row) || row.a || row.b))));
}

const checkOf = (row) => row.name.match(/^check:(.*)/)?.[1];

function callsBehind(row, filter) {
  if (checkOf(row)) return toCalls({ ...filter, check: checkOf(row) });
  const outcome = { failed_share: "failed", refused_share: "refused" }[row.name];
  return outcome ? toCalls({ ...filter, outcome }) : toWorst(oneOf(METRICS, row.name, null), filter);
}
