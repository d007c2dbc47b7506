// The replies that wait for this reviewer's label, and the steps that can be undone.

import { send } from "./api.js";

const BATCH = 10;
const STEPS_KEPT = 200;

const pathOf = (id, part = "") => `quality/events/${encodeURIComponent(id)}${part}`;

/** With null for `good`, the reviewer's own label is taken back. */
export const setLabel = (id, metric, good) =>
  (good == null ? send("DELETE", pathOf(id, "/label"), { metric }) : send("PUT", pathOf(id, "/label"), {}, { metric, good }));

export class ReviewQueue {
  #waiting = [];
  #query;
  #key;
  #done;

  /** `query()` gives the metric, the window and the filters. The steps stay in the tab under `name`. */
  constructor(query, name) {
    this.#query = query;
    this.#key = `output-quality review ${location.pathname} ${name}`;
    this.#done = JSON.parse(sessionStorage.getItem(this.#key)) ?? [];
  }

  get current() {
    return this.#waiting[0];
  }

  get canUndo() {
    return this.#done.length > 0;
  }

  async fill() {
    if (!this.current) this.#waiting = (await send("GET", "quality/review", { ...this.#query(), limit: BATCH })).events;
  }

  async label(good) {
    await setLabel(this.current.event_id, this.#query().metric, good);
    this.#moveOn("/label");
  }

  async skip() {
    await send("PUT", pathOf(this.current.event_id, "/skip"), { metric: this.#query().metric });
    this.#moveOn("/skip");
  }

  async undo() {
    const { id, part } = this.#done.at(-1);
    await send("DELETE", pathOf(id, part), { metric: this.#query().metric });
    this.#waiting = [await send("GET", pathOf(id)), ...this.#waiting.filter((event) => event.event_id !== id)];
    this.#remember(this.#done.slice(0, -1));
  }

  #moveOn(part) {
    this.#remember([...this.#done, { id: this.#waiting.shift().event_id, part }].slice(-STEPS_KEPT));
  }

  #remember(steps) {
    this.#done = steps;
    sessionStorage.setItem(this.#key, JSON.stringify(steps));
  }
}
