// Health, and the audit log: verifying it and taking a copy.

import { download, get } from "../api.js";
import { code, h } from "../dom.js";
import { count, counted, label, sentence } from "../format.js";
import { act, explain } from "../parts/states.js";
import { badge, callout, panel, select, table } from "../parts/widgets.js";
import { filterQuery, hasDates } from "../route.js";

const STATUSES = {
  ok: ["good", "OK"],
  off: ["neutral", "Off"],
  warning: ["warning", "Warning"],
  failing: ["bad", "Failing"],
};
const CHECK_NAMES = { nli: "NLI service", admin_api: "Admin API", prune: "Pruning" };

export async function renderSystem({ route, session }) {
  if (!session.is_global_admin) {
    return [
      exportPanel(route),
      callout("info", "Health and the chain concern all organisations.", "Seeing them takes an admin's token for all of them."),
    ];
  }
  return [
    h("div", { class: "columns even" }, chainPanel(), exportPanel(route)),
    healthPanel(await get("quality/health")),
  ];
}

function healthPanel({ status, checks }) {
  const isOff = status === "ok" && checks.some((check) => check.name === "scoring" && check.status === "off");
  const overall = isOff ? badge("warning", "Scoring is off") : badge(...STATUSES[status]);
  return panel({ title: "Health", about: "As the worker that answered sees it.", action: overall },
    h("div", { class: "health" }, table([
      { title: "Part", kind: "strong when", cell: (check) => CHECK_NAMES[check.name] ?? label(check.name) },
      { title: "State", cell: (check) => badge(...STATUSES[check.status]) },
      { title: "Finding", kind: "prose", cell: (check) => [check.detail, " ", h("span", { class: "muted" }, withCode(check.remedy))] },
    ], checks)));
}

const withCode = (text) => text?.split("`").map((part, index) => (index % 2 ? code(part) : part));

function chainPanel() {
  const output = h("output", { class: "stack" });
  const verify = async () => verdict(await get("audit/verify"));
  const button = h("button", { class: "button primary", onclick: () => act(button, output, verify) }, "Verify the chain");
  return panel(
    { title: "Audit chain", about: "Each entry is signed together with the one before, so a change, a gap or an insertion shows." },
    h("div", { class: "stack" }, h("div", {}, button), output));
}

function verdict({ valid, entries, message, first_invalid_sequence: broken, missing_keys: missing }) {
  if (valid) return callout("good", "The chain is intact.", `${counted(entries, "entry", "entries")} verified.`);
  if (broken == null && missing.length) {
    return callout("warning", "Part of the chain cannot be checked.",
      `Add the secret of key ${missing.join(", ")} to OUTPUT_QUALITY_AUDIT_KEYS, and verify again.`);
  }
  return callout("bad", broken == null ? "Verification failed." : `The chain breaks at entry ${count(broken)}.`,
    `${sentence(message)} Keep a copy of the database as it is, and compare it with a backup or an export.`);
}

// Choosing a filter builds the view anew, and must not clear the form.
const typed = {};

function exportPanel(route) {
  const keep = (key) => (event) => (typed[key] = event.target.value);
  const date = (key) => h("input", { type: "date", value: typed[key] ?? (hasDates(route) && route[key]), oninput: keep(key) });
  const [from, until] = [date("from"), date("to")];
  const format = select({ onchange: keep("format") }, [["jsonl", "JSON Lines"], ["csv", "CSV"]], typed.format);
  const output = h("output");
  const button = h("button", { class: "button primary" }, "Export");

  async function save() {
    if (until.value && from.value > until.value) return h("span", { class: "is-bad" }, "The first day must not be after the last.");
    const query = { ...filterQuery(route), date_from: from.value, date_to: until.value, format: format.value };
    try {
      const file = await download("audit/export", query, `audit-log.${format.value}`);
      return file.size ? `Downloaded ${count(Math.ceil(file.size / 1000))} kB.` : "No entry matches, so the file is empty.";
    } catch (error) {
      return callout("bad", "The export failed.", `${explain(error)} Nothing was saved.`, h("button", { class: "button" }, "Try again"));
    }
  }
  const onsubmit = (event) => {
    event.preventDefault();
    act(button, output, save);
  };
  const field = (title, control) => h("label", { class: "field" }, title, control);
  return panel({ title: "Export", about: "The entries that pass the filters above. Leave the dates empty for all of them." },
    h("form", { class: "stack", onsubmit },
      h("div", { class: "row bottom" }, field("From", from), field("To", until), field("Format", format), button),
      output));
}
