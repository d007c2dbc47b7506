// Signs in, then shows the view that the URL names and keeps it fresh.

import { TOKEN_REFUSED, get, token } from "./api.js";
import { fill } from "./dom.js";
import { createFrame } from "./parts/frame.js";
import { signInPage } from "./parts/sign-in.js";
import { failure, loading } from "./parts/states.js";
import { applyTheme } from "./parts/theme.js";
import { filterChoices, forgetChoices, toolbar } from "./parts/toolbar.js";
import { currentRoute, here, interceptLinks, oneOf } from "./route.js";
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
  fill(document.body, signInPage(problem, () => show()));
  document.querySelector("input").focus();
}

/** A load that is `inBackground` leaves the controls alone, and the figures too if it fails. */
async function show({ inBackground = false } = {}) {
  if (!token.get()) return showSignIn();
  const load = ++latestLoad;
  const isCurrent = () => load === latestLoad;
  const viewName = oneOf(VIEWS, currentRoute().view, "overview");
  const view = VIEWS[viewName];
  const isNewView = shown !== view;
  if (!frame) forgetChoices();
  frame ??= createFrame({ onSignOut: () => showSignIn(), onRefresh: () => refresh() });
  if (isNewView) frame.open(viewName, loading());
  shown = view;
  frame.setBusy(!inBackground);

  let controls = null;
  try {
    const session = await get("quality/session");
    if (!isCurrent()) return;
    // A link shared by a global admin may name an organisation that this token cannot see.
    if (session.org_id && currentRoute().org) history.replaceState(null, "", here({ org: null }));
    const route = currentRoute();
    frame.setSession(session);
    const [choices, content] = await Promise.allSettled([
      !inBackground && filterChoices(view, route, session),
      view.render({ route, session }),
    ]);
    if (!inBackground) controls = toolbar(view, route, session, choices.value);
    if (content.status === "rejected") throw content.reason;
    if (isCurrent()) frame.present(controls, content.value);
  } catch (error) {
    if (!isCurrent()) return;
    if (error.status === 403) showSignIn(error.message);
    else if (inBackground) frame.markStale();
    else frame.presentFailure(controls, failure(error, () => show()));
  }
}

function refresh(options) {
  forgetChoices();
  show(options);
}

function refreshIfIdle() {
  const isInUse = Date.now() - lastUse < IDLE_MS;
  if (shown?.refreshes && !document.hidden && !isInUse) refresh({ inBackground: true });
}

applyTheme();
interceptLinks();
addEventListener("popstate", () => show());
addEventListener(TOKEN_REFUSED, (event) => token.get() && showSignIn(event.detail));
for (const use of ["pointermove", "keydown"]) addEventListener(use, () => (lastUse = Date.now()));
document.addEventListener("visibilitychange", refreshIfIdle);
setInterval(refreshIfIdle, REFRESH_MS);
show();
