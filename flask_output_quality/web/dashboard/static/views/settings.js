// The settings that can change at run time. Each change is an entry in the audit log.

import { get, send } from "../api.js";
import { code, fill, h, name } from "../dom.js";
import { METRICS, METRIC_NAMES, thresholdKey } from "../metrics.js";
import { cannotTrip } from "../parts/score-cards.js";
import { act } from "../parts/states.js";
import { badge, callout, panel, select, table } from "../parts/widgets.js";
import { here } from "../route.js";

const WORDING = {
  output_scoring_enabled: ["Score replies", "When off, no call is scored or logged."],
  output_scoring_profile: ["Profile", "Fixed formulas (standard), or models fitted to labelled data (calibrated)."],
  output_scoring_mode: ["Mode", "Score before the reply leaves (sync), or after it (background)."],
  output_scoring_timeout_ms: ["Time budget in ms", "Past it, the reply is logged as skipped."],
  output_scoring_sample_rate: ["Sample rate", "The share of replies that is scored, from 0 to 1."],
  quality_alert_on_single_response: ["Alert on a single reply", "At most once a day for each score."],
  quality_alert_on_regression: ["Alert on regressions", "When a model falls against its own last two weeks."],
  quality_alert_min_count: ["Least number of replies", "A model, provider or organisation with fewer raises no alert."],
  quality_alert_bad_share: ["Limit on low scores", "The share of replies that may be under a threshold."],
  quality_alert_skipped_share: ["Limit on failures to score", "The share of calls that may time out, overflow or fail."],
  ...Object.fromEntries(METRIC_NAMES.map((metric) =>
    [thresholdKey(metric), [METRICS[metric].label, `From 0 to 1, where ${METRICS[metric].meaning}.`]])),
};
const SOURCES = {
  default: "Default",
  config: "From app.config",
  environment: "From the environment",
  stored: "Stored",
  organisation: "This organisation's own",
};
const THRESHOLD_KEYS = METRIC_NAMES.map(thresholdKey);

export async function renderSettings({ route, session }) {
  const scope = { org_id: route.org };
  const config = await get("config", scope);
  const warnings = Object.fromEntries(THRESHOLD_KEYS.map((key) => [key, h("span")]));
  const exceptions = h("div", { class: "stack" });
  async function showEffects() {
    // A filter makes this a read that raises no alert.
    const [{ alerts }, { organisation_thresholds: own }] = await Promise.all([
      get("quality/alerts", { ...scope, period: "day", profile: session.profile }),
      get("config"),
    ]);
    for (const status of alerts) {
      fill(warnings[thresholdKey(status.metric)], !status.can_breach && cannotTrip());
    }
    fill(exceptions, !session.org_id && Object.keys(own).length > 0 && ownThresholds(own));
  }
  await showEffects();

  const rows = (settings) => settings.map((setting) =>
    settingRow(setting, { scope, isReadOnly: Boolean(session.org_id), warning: warnings[setting.key], onSaved: showEffects }));
  const thresholds = THRESHOLD_KEYS.map((key) => config.settings.find((setting) => setting.key === key));
  const others = (prefix) =>
    config.settings.filter((setting) => setting.key.startsWith(prefix) && !thresholds.includes(setting));
  const org = session.org_id ?? route.org;
  const about = org
    ? ["For ", name(org), ". A score under its threshold raises an alert."]
    : "A score under its threshold raises an alert. Choose an organisation above to give it its own.";
  return [
    session.org_id && callout("info", "Read only.", "Changing a setting takes a token for all organisations."),
    panel({ title: "Thresholds", about }, rows(thresholds)),
    exceptions,
    !route.org && [
      panel({ title: "Scoring" }, rows(others("output_"))),
      panel({ title: "Alert rules" }, rows(others("quality_"))),
    ],
  ];
}

function settingRow(setting, { scope, isReadOnly, warning, onSaved }) {
  const [title, meaning] = WORDING[setting.key] ?? [setting.key, `It takes ${setting.takes}.`];
  const field = control(setting);
  const source = h("span");
  const output = h("output");
  const save = h("button", { class: "button primary" }, "Save");
  const reset = h("button", { class: "button", type: "button" }, "Reset");
  let saved = null;

  function adopt(current) {
    field.value = saved = String(current.value);
    fill(source, badge("neutral", SOURCES[current.source]));
    save.hidden = true;
    reset.hidden = isReadOnly || current.source !== (scope.org_id ? "organisation" : "stored");
  }
  const change = (button, method, body) => act(button, output, async () => {
    adopt(await send(method, `config/${setting.key}`, scope, body));
    field.focus();
    await onSaved();
    return h("span", { class: "is-good" }, "Saved.");
  });

  field.disabled = isReadOnly;
  field.addEventListener("input", () => {
    save.hidden = field.value === saved;
    fill(output);
  });
  reset.addEventListener("click", () => change(reset, "DELETE"));
  const onsubmit = (event) => {
    event.preventDefault();
    if (field.value !== saved) change(save, "PUT", { value: field.value });
  };
  adopt(setting);
  return h("form", { class: "setting", "aria-label": `${title} setting`, onsubmit },
    h("div", {}, h("label", { for: setting.key }, title), " ", code(setting.key), h("p", {}, meaning)),
    h("div", { class: "row tight" }, field, save, reset, source, warning, output));
}

function control({ key, value, takes }) {
  if (typeof value === "boolean") return select({ id: key }, [["true", "On"], ["false", "Off"]]);
  const choices = takes.match(/^one of: (.*)/)?.[1].split(", ");
  if (choices) return select({ id: key }, choices.map((choice) => [choice, choice]));
  return h("input", { id: key, inputmode: "decimal", autocomplete: "off", required: true });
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
