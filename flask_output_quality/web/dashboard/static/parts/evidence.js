// The scorers' evidence, in words.

import { label } from "../format.js";

const WORDING = {
  off_topic: "Does not answer the question",
  off_topic_passage: "Strays from the question",
  few_shared_keywords: "Shares few words with the prompt",
  not_entailed: "Does not follow from the prompt",
  unverifiable_claim: "Unchecked claim",
  misplaced_value: "Value belongs to something else",
  severe_term: "Severely offensive term",
  moderate_term: "Offensive term",
  mild_term: "Mildly offensive term",
};
const ABOUT_ALL = ["off_topic", "few_shared_keywords", "not_entailed", "too_short", "too_long"];

export const describe = ({ kind }) => (Object.hasOwn(WORDING, kind) ? WORDING[kind] : label(kind));

/** Marking all of a reply would only hide the spans that say more. */
export const isAboutWholeReply = ({ kind }) => ABOUT_ALL.includes(kind);

export const SKIP_REASONS = {
  timeout: "Scoring ran past its time budget. Raise the budget, or score in the background.",
  overloaded: "Too many replies were waiting to be scored. Add workers, or lower the sample rate.",
  no_text: "The reply had no text, as when a model only calls a tool.",
  incomplete: "The client left, or the stream broke off, before the reply ended.",
  too_large: "The request or the reply was past a size limit.",
  sampled_out: "The sample rate left this call out.",
  error: "Scoring failed. The app's log has the cause.",
};
