// All that surrounds a view: navigation, title, notices and the time of the last update.

import { token } from "../api.js";
import { fill, h, name } from "../dom.js";
import { label, time } from "../format.js";
import { to } from "../route.js";
import { VIEWS } from "../views/index.js";
import { icon } from "./icons.js";
import { switchTheme } from "./theme.js";
import { brand, callout, iconButton } from "./widgets.js";

function scoringIsOff(session) {
  const remedy = !session.is_global_admin
    ? "An admin of all organisations can turn it on."
    : [h("a", { href: to("settings", { org: null }) }, "Turn it on in Settings"),
      ", unless System shows that it is forced off."];
  return callout("warning", "Scoring is off.", ["No new replies are logged. ", remedy]);
}

export function createFrame({ onSignOut, onRefresh }) {
  const links = Object.keys(VIEWS).filter((key) => !VIEWS[key].under).map((key) =>
    [key, h("a", {}, icon(key), VIEWS[key].title)]);
  const title = h("h1", { tabindex: -1 });
  const identity = h("div", { class: "identity" });
  const notice = h("p", { class: "notice" });
  const updated = h("span", { class: "updated" });
  const controls = h("div", { class: "toolbar" });
  const warnings = h("div", { class: "stack" });
  const content = h("div", { class: "view stack" });
  let lastUpdate = null;

  fill(document.body, h("div", { class: "frame" },
    h("button", { class: "skip", onclick: () => title.focus() }, "Skip to content"),
    h("header", { class: "sidebar" },
      brand(),
      h("nav", { "aria-label": "Views" }, links.map(([, link]) => link)),
      h("div", { class: "account" },
        identity,
        iconButton("theme", "Switch between light and dark", switchTheme),
        token.get() && iconButton("signOut", "Sign out", onSignOut))),
    h("main", {},
      notice,
      h("div", { class: "page-head" },
        title,
        h("div", { class: "freshness" }, updated, iconButton("refresh", "Refresh", onRefresh)),
        controls),
      warnings,
      content)));

  function setBusy(isBusy) {
    content.setAttribute("aria-busy", String(isBusy));
    for (const [key, link] of links) link.setAttribute("href", to(key));
  }

  function replace(newControls, newContent, { scroll, isRefresh } = {}) {
    const focused = document.activeElement?.id;
    const scrolled = scroll ?? scrollY;
    const offsets = isRefresh ? scrollingBoxes().map((box) => [box.scrollLeft, box.scrollTop]) : [];
    if (newControls) fill(controls, newControls);
    fill(content, newContent);
    setBusy(false);
    scrollTo(0, scrolled);
    scrollingBoxes().forEach((box, index) => offsets[index] && box.scrollTo(...offsets[index]));
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    // In a list of names, a shortcut's letter would choose another name.
    if (document.activeElement.matches("select")) content.querySelector("[data-takes-keys]")?.focus({ preventScroll: true });
    // A view marks the row that the admin has come back from.
    const place = content.querySelector("[data-place]");
    place?.focus({ preventScroll: true });
    place?.scrollIntoView({ block: scroll === undefined ? "center" : "nearest" });
  }

  const scrollingBoxes = () => [...content.querySelectorAll(".table, .tabs, .text-box")];

  return {
    setBusy,
    presentFailure: replace,

    open(viewName, placeholder) {
      const view = VIEWS[viewName];
      const isFirst = !title.textContent;
      document.title = `${view.title} · Output quality`;
      fill(title, view.title);
      fill(controls);
      fill(content, placeholder);
      for (const [key, link] of links) {
        link.setAttribute("aria-current", key === (view.under ?? viewName) ? "page" : "false");
      }
      scrollTo(0, 0);
      if (!isFirst) title.focus();
    },

    setSession(session) {
      fill(identity, name(session.subject),
        h("small", {}, session.orgs ? name(session.orgs.join(", ")) : "All organisations"),
        session.role !== "admin" && h("small", {}, label(session.role)));
      for (const [key, link] of links) link.hidden = key === "review" && session.role === "viewer";
      fill(notice, session.notice);
      fill(warnings, !session.scoring_enabled && scoringIsOff(session));
    },

    present(newControls, newContent, placing) {
      replace(newControls, newContent, placing);
      lastUpdate = `${time(Date.now(), "clock")} UTC`;
      updated.classList.remove("is-bad");
      fill(updated, `Updated ${lastUpdate}`);
    },

    markStale() {
      updated.classList.add("is-bad");
      fill(updated, lastUpdate ? `Not updated since ${lastUpdate}; retrying` : "Retrying");
    },
  };
}
