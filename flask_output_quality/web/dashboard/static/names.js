// The names of models, organisations and other groups: which there are, their colours, their short forms.

import { get } from "./api.js";
import { windowQuery } from "./route.js";

const PALETTE_SIZE = 8;
const SHORT_LENGTH = 24;
const HEAD_LENGTH = 5;

/** Every group in a reply of /metrics, the busiest first. */
export const groupsIn = (report) => [...report.entries, ...report.unscored_entries];

export const alphabetical = new Intl.Collator("en", { numeric: true }).compare;

// Names change slowly, so they are not asked for again at every click.
const known = new Map();

export const forgetNames = () => known.clear();

/** The names that had traffic in the route's period, whatever its filters. */
export async function namesOf(by, route) {
  const key = JSON.stringify([by, route.period, route.from, route.to, route.start, route.end]);
  if (!known.has(key)) {
    const report = await get("quality/metrics", { ...windowQuery(route), group_by: by });
    known.set(key, groupsIn(report).map((group) => group.group_value));
  }
  return known.get(key);
}

const places = new Map();

/** Gives `colourOf(name)`. A name keeps the colour that it first got, whatever is chosen later. */
export async function coloursOf(by, route) {
  if (!places.has(by)) places.set(by, new Map());
  const taken = places.get(by);
  const placeOf = (name) => taken.get(name) ?? taken.set(name, taken.size).get(name);
  const names = await namesOf(by, route);
  [...names.slice(0, PALETTE_SIZE).sort(alphabetical), ...names].forEach(placeOf);
  return (name) => colourAt(placeOf(name));
}

/** Past the palette, hues are a golden angle apart, and avoid the red that is kept for faults. */
function colourAt(place) {
  if (place < PALETTE_SIZE) return `var(--series-${place})`;
  return `oklch(${0.56 + (place % 3) * 0.09} 0.13 ${50 + ((place * 137.5) % 290)})`;
}

/** A long name loses only what it shares with all that begin as it does, so no difference is cut. */
export function shortNames(names) {
  const sorted = names.toSorted().map((name) => Array.from(name));
  const families = Map.groupBy(sorted, (letters) => letters.slice(0, HEAD_LENGTH).join(""));
  return new Map([...families].flatMap(([head, family]) => {
    const shared = family.length > 1 ? sharedStart(family[0], family.at(-1)) : 0;
    const longest = Math.max(...family.map((letters) => letters.length));
    const from = Math.min(shared - HEAD_LENGTH, longest - (SHORT_LENGTH - HEAD_LENGTH - 1));
    const shorten = (letters) => (from > HEAD_LENGTH + 1 ? `${head}…${letters.slice(from).join("")}` : letters.join(""));
    return family.map((letters) => [letters.join(""), shorten(letters)]);
  }));
}

function sharedStart(letters, other = []) {
  const firstDifference = letters.findIndex((letter, index) => letter !== other[index]);
  return firstDifference < 0 ? letters.length : firstDifference;
}
