// Signs in, then shows the view that the URL names and keeps it fresh.

import { TOKEN_REFUSED, get, token } from "./api.js";
import { fill } from "./dom.js";
import { adoptScores } from "./metrics.js";
import { forgetNames } from "./names.js";
import { createFrame } from "./parts/frame.js";
import { signInPage } from "./parts/sign-in.js";
import { failure, loading } from "./parts/states.js";
import { applyTheme } from "./parts/theme.js";
import { filterChoices, toolbar } from "./parts/toolbar.js";
import { forgetList } from "./reply-list.js";
import { currentRoute, here, interceptLinks, oneOf, remembered } from "./route.js";
import { VIEWS } from "./views/index.js";

const REFRESH_MS = 60_000;
const IDLE_MS = 10_000;

let frame = null;
let shown = null;
// A slow answer to an earlier click must not replace a later view.
let latestLoad = 0;
let lastUse = 0;

function showSignIn(problem) {
  token.forget();
  frame = shown = null;
  latestLoad += 1;
  document.title = "Sign in · Output quality";
  fill(document.body, signInPage(problem, () => refresh()));
  document.querySelector("input").focus();
}

/** If it is not, this asks for a token. */
async function isSignedInByProxy() {
  try {
    return await get("quality/session");
  } catch (error) {
    showSignIn(error.code === "forbidden" && error.message);
  }
}

async function readSession() {
  const session = await get("quality/session");
  adoptScores(session);
  frame?.setSession(session);
  return session;
}

/**
 * A load that is `inBackground` leaves the controls alone, and the figures too if it fails.
 * `scroll` is where to put the page; without it, the page stays where it is.
 */
async function show({ inBackground = false, isRefresh = false, scroll } = {}) {
  if (!token.get() && !frame && !(await isSignedInByProxy())) return;
  const load = ++latestLoad;
  const isCurrent = () => load === latestLoad;
  const viewName = oneOf(VIEWS, currentRoute().view, "overview");
  const view = VIEWS[viewName];
  // The list is kept only for the way to one of its replies and back.
  if (view !== VIEWS.reply && shown !== VIEWS.reply) forgetList();
  frame ??= createFrame({ onSignOut: () => showSignIn(), onRefresh: () => refresh() });
  if (shown !== view) frame.open(viewName, loading());
  shown = view;
  frame.setBusy(!inBackground);

  let controls = null;
  let session = null;
  try {
    session = await readSession();
    if (!isCurrent()) return;
    // A link shared by a global admin may name an organisation that this token cannot see.
    const { org } = currentRoute();
    if (org && (session.org_id || session.orgs?.includes(org) === false)) history.replaceState(null, "", here({ org: null }));
    const route = currentRoute();
    const [choices, content] = await Promise.allSettled([
      !inBackground && filterChoices(view, route, session),
      view.render({ route, session, refresh, readSession }),
    ]);
    if (!inBackground) controls = toolbar(view, route, session, choices.value);
    if (content.status === "rejected") throw content.reason;
    if (isCurrent()) frame.present(controls, content.value, { scroll, isRefresh });
  } catch (error) {
    if (!isCurrent()) return;
    if (error.status === 403 && !session) showSignIn(error.message);
    else if (inBackground) frame.markStale();
    else frame.presentFailure(controls, failure(error, () => show()));
  }
}

function refresh(options) {
  forgetNames();
  forgetList();
  return show({ ...options, isRefresh: true });
}

function refreshIfIdle() {
  const isInUse = Date.now() - lastUse < IDLE_MS;
  if (shown?.refreshes && !document.hidden && !isInUse) refresh({ inBackground: true });
}

/** A key presses the button that names it as its shortcut, unless it is being typed into a field. */
function pressShortcut(event) {
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat;
  if (!isPlain || event.target.matches("input, select") || !/^[a-z]$/i.test(event.key)) return;
  document.querySelector(`.view[aria-busy="false"] [aria-keyshortcuts="${event.key.toLowerCase()}"]`)?.click();
}

const showWhereItWas = () => show({ scroll: remembered().scroll });

applyTheme();
interceptLinks();
addEventListener("popstate", showWhereItWas);
addEventListener("keydown", pressShortcut);
addEventListener(TOKEN_REFUSED, (event) => frame && showSignIn(token.get() && event.detail));
for (const use of ["pointermove", "pointerdown", "keydown"]) addEventListener(use, () => (lastUse = Date.now()));
document.addEventListener("visibilitychange", refreshIfIdle);
setInterval(refreshIfIdle, REFRESH_MS);
showWhereItWas();
