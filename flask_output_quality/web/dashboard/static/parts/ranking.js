// The models in order, with the uncertainty of each one's place.

import { get } from "../api.js";
import { intervalPlot } from "../charts/intervals.js";
import { h, name } from "../dom.js";
import { count, score } from "../format.js";
import { reportQuery, toWorst } from "../route.js";
import { badge, note, panel, table } from "./widgets.js";

export async function rankingPanel(route) {
  const rankBy = (basis) =>
    get("quality/model-comparison", { ...reportQuery(route), rank_by: basis });
  const inContext = (await rankBy("context")).models;
  const hasContext = inContext.some((model) => model.composite_with_context != null);
  const models = hasContext || !inContext.length ? inContext : (await rankBy("all")).models;
  const about = hasContext || !models.length
    ? "Mean of the four scores, with its 95% interval. Models that chance could swap share a place."
    : "Too few replies had context, so this is the mean of the four scores over all replies.";
  return panel({ title: "Model ranking", about },
    models.length
      ? rankingTable(placed(models, hasContext))
      : note("A model is ranked once it has 10 scored replies. Try a longer period."));
}

function placed(models, hasContext) {
  let place = 0;
  return models.map((model, index) => {
    const tiedAbove = models[index - 1]?.versus_next === "tied";
    if (!tiedAbove) place = index + 1;
    return {
      id: model.model_id,
      replies: model.event_count,
      value: hasContext ? model.composite_with_context : model.composite_score,
      interval: hasContext ? model.composite_with_context_interval : model.composite_interval,
      place,
      isTied: tiedAbove || model.versus_next === "tied",
    };
  });
}

function rankingTable(rows) {
  const plot = intervalPlot(rows.map((row) => row.interval).filter(Boolean));
  const model = (row) =>
    h("span", { class: "row tight" },
      h("a", { class: "row-link", href: toWorst(null, { model: row.id }) }, name(row.id)),
      row.isTied && badge("neutral", "tied"));
  return table([
    { title: "#", kind: "place", cell: (row) => (row.interval ? row.place : "–") },
    { title: "Model", cell: model },
    { title: "Score", kind: "number strong", cell: (row) => score(row.value) },
    {
      title: plot.axis,
      kind: "plot",
      cell: (row) => (row.interval ? plot.mark(row.value, row.interval) : h("small", {}, "Too little context")),
    },
    { title: "Replies", kind: "number wide-only", cell: (row) => count(row.replies) },
  ], rows);
}
