// The settings that can change at run time. Each change is an entry in the audit log.

import { ApiError, get, send } from "../api.js";
import { code, fill, h, name } from "../dom.js";
import { label } from "../format.js";
import { METRICS, METRIC_NAMES, thresholdKey } from "../metrics.js";
import { checkName } from "../outcomes.js";
import { ACCEPTED_TEXT, ownList } from "../parts/accepted-text.js";
import { cannotTrip } from "../parts/score-cards.js";
import { act } from "../parts/states.js";
import { badge, callout, panel, select, table } from "../parts/widgets.js";
import { here } from "../route.js";

const WORDING = {
  output_scoring_enabled: ["Score replies", "When off, no call is scored or logged."],
  output_scoring_profile: ["Profile", "Models fitted to labelled data (calibrated), or fixed formulas that flag little (standard)."],
  output_scoring_mode: ["Mode", "Score before the reply leaves (sync), or after it (background)."],
  output_scoring_timeout_ms: ["Time budget in ms", "Past it, the reply is logged as skipped."],
  output_scoring_sample_rate: ["Sample rate", "The share of replies that is scored, from 0 to 1."],
  quality_alert_on_single_response: ["Alert on a single reply", "At most once a day for each score."],
  quality_alert_on_regression: ["Alert on regressions", "When a group falls against its own recent past."],
  quality_alert_min_count: ["Least number of replies", "A model, provider or organisation with fewer raises no alert."],
  quality_alert_bad_share: ["Limit on low scores", "The share of replies that may be under a threshold."],
  quality_alert_skipped_share: ["Limit on failures to score", "The share of calls that may time out, overflow or fail."],
  quality_alert_failed_share: ["Limit on failed calls", "The share of a group's calls that may end in an error."],
  quality_alert_refused_share: ["Limit on refusals", "The share of a group's calls that may be refused."],
  quality_alert_check_share: ["Limit on failed checks", "The share of a group's replies that may fail one check."],
  quality_judge_daily_calls: ["Second opinions a day", "The most calls to your judge in a UTC day, from all hosts together."],
  output_checks_off: ["Checks to leave out", "A ticked check is not run."],
  [ACCEPTED_TEXT]: ["Accepted text", "Never a fault, such as a footer or a product's name. One text a line. An organisation's list adds to everyone's."],
};
const SOURCES = {
  default: "Default",
  config: "From app.config",
  environment: "From the environment",
  stored: "Stored",
  organisation: "This organisation's own",
};

function wordingOf({ key, takes }) {
  const metric = METRIC_NAMES.find((one) => thresholdKey(one) === key);
  if (metric) return [METRICS[metric].label, `From 0 to 1, where ${METRICS[metric].meaning}.`];
  return WORDING[key] ?? [label(key), `It takes ${takes}.`];
}

export async function renderSettings({ route, session, readSession }) {
  const scope = { org_id: route.org };
  const thresholdKeys = METRIC_NAMES.map(thresholdKey);
  const config = await get("config", scope);
  const warnings = Object.fromEntries(thresholdKeys.map((key) => [key, h("span")]));
  const exceptions = h("div", { class: "stack" });
  async function showEffects() {
    // A filter makes this a read that raises no alert.
    const [{ alerts }, { organisation_thresholds: own }] = await Promise.all([
      send("GET", "quality/alerts", { ...scope, period: "day", profile: session.profile }),
      send("GET", "config"),
    ]);
    for (const status of alerts) {
      fill(warnings[thresholdKey(status.metric)], !status.can_breach && cannotTrip());
    }
    fill(exceptions, !session.org_id && Object.keys(own).length > 0 && ownThresholds(own));
  }
  await showEffects();

  // The frame says whether scoring is on.
  const onSaved = () => Promise.all([showEffects(), readSession()]);
  const rows = (settings) => settings.map((setting) =>
    settingRow(setting, { scope, session, warning: warnings[setting.key], onSaved }));
  const thresholds = thresholdKeys.map((key) => config.settings.find((setting) => setting.key === key));
  const accepted = config.settings.find(({ key }) => key === ACCEPTED_TEXT);
  const others = (prefix) =>
    config.settings.filter((setting) => setting.key.startsWith(prefix) && ![...thresholds, accepted].includes(setting));
  const org = session.org_id ?? route.org;
  const about = org
    ? ["For ", name(org), ". A score under its threshold raises an alert."]
    : "A score under its threshold raises an alert. Choose an organisation above to give it its own.";
  return [
    !session.is_global_admin && callout("info", "Read only.", "Changing a setting takes an admin's token for all organisations."),
    panel({ title: "Thresholds", about }, rows(thresholds)),
    exceptions,
    panel({ title: "Findings" }, rows([accepted])),
    !route.org && [
      panel({ title: "Scoring" }, rows(others("output_"))),
      panel({ title: "Alert rules" }, rows(others("quality_alert_"))),
      panel({ title: "Second opinion" }, rows(others("quality_judge_"))),
    ],
  ];
}

/** Save and Reset keep their places, so that the second click of a double click cannot land on the other. */
function settingRow(setting, { scope, session, warning, onSaved }) {
  const [title, meaning] = wordingOf(setting);
  const ofLists = () => (setting.key === ACCEPTED_TEXT ? lines(setting) : ticks(setting, session.checks));
  const field = Array.isArray(setting.value) ? ofLists() : singleValue(setting);
  const source = h("span");
  const output = h("output");
  const save = h("button", { class: "button primary" }, "Save");
  const reset = h("button", { class: "button", type: "button" }, "Reset");
  let saved = null;
  const isChanged = () => String(field.read()) !== saved;

  function adopt(current) {
    field.write(setting.key === ACCEPTED_TEXT ? ownList(current, scope.org_id) : current.value);
    saved = String(field.read());
    fill(source, badge("neutral", SOURCES[current.source]));
    save.classList.add("is-idle");
    reset.hidden = current.source !== (scope.org_id ? "organisation" : "stored");
  }
  const change = (button, method, body, done) => act(button, output, async () => {
    try {
      adopt(await send(method, `config/${setting.key}`, scope, body));
    } catch (error) {
      throw error.code === "invalid_value" ? new ApiError(400, `the value must be ${setting.takes}`) : error;
    }
    if (reset.hidden && button === reset) save.focus();
    await onSaved();
    return h("span", { class: "is-good" }, done);
  });

  field.element.disabled = !session.is_global_admin;
  field.element.addEventListener("input", () => {
    save.classList.toggle("is-idle", !isChanged());
    fill(output);
  });
  reset.addEventListener("click", () => change(reset, "DELETE", undefined, "The stored value was removed."));
  const onsubmit = (event) => {
    event.preventDefault();
    if (isChanged()) change(save, "PUT", { value: field.read() }, "Saved.");
  };
  adopt(setting);
  return h("form", { class: "setting", "aria-label": `${title} setting`, onsubmit },
    h("div", {}, h("label", { for: setting.key }, title), " ", code(setting.key), h("p", {}, meaning)),
    h("div", { class: "row tight" }, field.element, session.is_global_admin && [save, reset], source, warning, output));
}

function singleValue(setting) {
  const element = control(setting);
  return { element, read: () => element.value, write: (value) => (element.value = String(value)) };
}

function control({ key, value, takes }) {
  if (typeof value === "boolean") return select({ id: key }, [["true", "On"], ["false", "Off"]]);
  const choices = takes.match(/^one of: (.*)/)?.[1].split(", ");
  if (choices) return select({ id: key }, choices.map((choice) => [choice, choice]));
  return h("input", { id: key, inputmode: "decimal", autocomplete: "off", required: true });
}

function lines({ key }) {
  const element = h("textarea", { id: key, class: "text-list", rows: 4, dir: "auto" });
  return {
    element,
    read: () => element.value.split("\n"),
    write: (texts) => (element.value = texts.map((text) => text.replace(/\s+/g, " ")).join("\n")),
  };
}

function ticks({ key, value }, checks) {
  const boxes = [...new Set([...checks, ...value])].map((check) => h("input", { type: "checkbox", value: check }));
  return {
    element: h("fieldset", { id: key }, boxes.map((box) => h("label", { class: "tick" }, box, checkName(box.value)))),
    read: () => boxes.filter((box) => box.checked).map((box) => box.value),
    write: (chosen) => boxes.forEach((box) => (box.checked = chosen.includes(box.value))),
  };
}

function ownThresholds(own) {
  return panel({ title: "Organisations with their own thresholds" }, table([
    { title: "Organisation", cell: ([org]) => h("a", { class: "row-link", href: here({ org }) }, name(org)) },
    ...METRIC_NAMES.map((metric) => ({
      title: METRICS[metric].label,
      kind: "number",
      cell: ([, values]) => values[thresholdKey(metric)] ?? "–",
    })),
  ], Object.entries(own)));
}
