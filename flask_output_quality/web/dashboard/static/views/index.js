// Each view: what the frame shows around it, and `render({ route, session })`.

import { renderAlerts } from "./alerts.js";
import { renderCompare } from "./compare.js";
import { renderOverview } from "./overview.js";
import { renderReplies } from "./replies.js";
import { renderReply } from "./reply.js";
import { renderSettings } from "./settings.js";
import { renderSystem } from "./system.js";

const ON_TRAFFIC = { hasPeriod: true, filters: ["model", "provider", "org"] };

export const VIEWS = {
  overview: { title: "Overview", render: renderOverview, ...ON_TRAFFIC, refreshes: true },
  compare: { title: "Compare", render: renderCompare, ...ON_TRAFFIC, refreshes: true },
  replies: { title: "Replies", render: renderReplies, ...ON_TRAFFIC },
  reply: { title: "Reply", render: renderReply, filters: [], under: "replies" },
  alerts: { title: "Alerts", render: renderAlerts, filters: ["org"] },
  settings: { title: "Settings", render: renderSettings, filters: ["org"] },
  system: { title: "System", render: renderSystem, filters: ON_TRAFFIC.filters },
};
