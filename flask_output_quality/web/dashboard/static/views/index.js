// Each view: what the frame shows around it, and `render({ route, session, refresh, readSession })`.

import { renderAlerts } from "./alerts.js";
import { renderCalls } from "./calls.js";
import { renderChange } from "./change.js";
import { renderCompare } from "./compare.js";
import { renderConversation, renderConversations } from "./conversations.js";
import { renderOverview } from "./overview.js";
import { renderReplies } from "./replies.js";
import { renderReply } from "./reply.js";
import { renderReview } from "./review.js";
import { renderSettings } from "./settings.js";
import { renderSystem } from "./system.js";

const any = () => true;
const ON_TRAFFIC = { hasPeriod: true, takesFilter: any };

export const VIEWS = {
  overview: { title: "Overview", render: renderOverview, ...ON_TRAFFIC, refreshes: true },
  compare: { title: "Compare", render: renderCompare, ...ON_TRAFFIC, refreshes: true },
  change: { title: "Did the change hurt?", render: renderChange, ...ON_TRAFFIC, under: "compare" },
  calls: { title: "Calls", render: renderCalls, ...ON_TRAFFIC, refreshes: true },
  replies: { title: "Replies", render: renderReplies, ...ON_TRAFFIC },
  reply: { title: "Reply", render: renderReply, takesFilter: () => false, under: "replies" },
  conversations: { title: "Conversations", render: renderConversations, ...ON_TRAFFIC, under: "replies" },
  conversation: { title: "Conversation", render: renderConversation, takesFilter: () => false, under: "replies" },
  review: { title: "Review", render: renderReview, ...ON_TRAFFIC },
  alerts: { title: "Alerts", render: renderAlerts, ...ON_TRAFFIC },
  settings: { title: "Settings", render: renderSettings, takesFilter: (key) => key === "org" },
  system: { title: "System", render: renderSystem, takesFilter: any },
};
