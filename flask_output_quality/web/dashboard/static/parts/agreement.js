// What the labels say: how often the scorer is right, the true share of bad replies, and a better threshold.

import { send } from "../api.js";
import { h, name } from "../dom.js";
import { count, counted, percent } from "../format.js";
import { thresholdKey } from "../metrics.js";
import { act } from "./states.js";
import { figureCard, note } from "./widgets.js";

const UNKNOWABLE = "Flagged replies alone cannot tell.";

export function agreementPanel(agreement, options) {
  const { labels, labels_needed: needed, true_bad_share_interval: interval, precision, recall, second_opinion: judge } = agreement;
  return h("section", { class: "stack", "aria-label": "What the labels say" },
    h("div", { class: "cards" },
      figureCard("Labels", count(labels), [
        h("progress", { value: labels, max: Math.max(1, labels + needed), "aria-label": "Progress" }),
        needed ? `${counted(needed, "more label is", "more labels are")} needed.` : "More labels narrow the interval.",
      ]),
      figureCard("True bad share", percent(agreement.true_bad_share ?? judge?.bad_share), [
        interval ? `95% interval: ${interval.map(percent).join(" to ")}.` : agreement.flagged_only ? UNKNOWABLE : "Too few labels.",
        !interval && judge?.bad_share != null && " This is the judge's estimate, errors and all.",
        agreement.flagged_share != null && ` The scorer flags ${percent(agreement.flagged_share)}.`,
      ]),
      figureCard("Precision and recall", precision == null && recall == null ? "–" : `${percent(precision)} · ${percent(recall)}`,
        "Of the flagged replies, the share that is bad. Of the bad ones, the share that is flagged."),
      suggestion(agreement, options)),
    judge && secondOpinion(judge),
    amongReviewers(agreement.reviewer_agreement),
    otherVerdicts(agreement));
}

function suggestion({ suggested_threshold: suggested, threshold, flagged_only: flaggedOnly }, { metric, session, org, onApplied }) {
  const title = "Suggested threshold";
  if (suggested == null) return figureCard(title, "–", `It is ${threshold} now. ${flaggedOnly ? UNKNOWABLE : "A suggestion needs enough labels, both good and bad."}`);
  if (suggested === threshold) return figureCard(title, String(suggested), h("span", { class: "is-good" }, "This threshold is in use."));
  if (!session.is_global_admin) return figureCard(title, String(suggested), `It is ${threshold} now. An admin of all organisations can change it.`);
  const output = h("output");
  const apply = async () => {
    await send("PUT", `config/${thresholdKey(metric)}`, { org_id: org }, { value: suggested });
    await onApplied();
  };
  const button = h("button", { class: "button primary", onclick: () => act(button, output, apply) }, "Apply this threshold");
  return figureCard(title, String(suggested),
    [`It is ${threshold} now, for `, org ? name(org) : "all organisations", ".", h("span", { class: "row tight" }, button, output)]);
}

const secondOpinion = ({ verdicts, disputed, labelled, confirmed, bad_share: share }) => note(
  `The judge has seen ${counted(verdicts, "reply", "replies")}, and differs from the scorer on ${count(disputed)}.`,
  share != null && ` By its verdicts alone, ${percent(share)} of all are bad.`,
  labelled > 0 && ` Reviewers side with it on ${count(confirmed)} of ${count(labelled)}; disputed replies are dealt more often.`);

const amongReviewers = ({ replies, agreed }) => replies > 0
  && note(`Reviewers agree on ${count(agreed)} of the ${counted(replies, "reply", "replies")} that several have labelled (${percent(agreed / replies)}).`);

function otherVerdicts({ other_labels: others, feedback }) {
  const line = (who, { good, bad }) => good + bad > 0 && `${who}: ${count(good)} good, ${count(bad)} bad. `;
  const lines = [line("Labels given outside this queue", others), line("Users' feedback", feedback)].filter(Boolean);
  return lines.length > 0 && note(lines, "These were not drawn at random, so the figures above leave them out.");
}
