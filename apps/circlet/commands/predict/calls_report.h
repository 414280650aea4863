// What `predict --stream` says of recordings: a row a call, and where a word was heard.
#pragma once

#include "commands/predict/rows.h"
#include "jobs/infer/call_scores.h"
#include "render/json.h"

namespace circlet::app {

// Of many calls it gives only the detections, if there can be any, unless `lists_all`.
void write_calls_text(const CallScores& scores, const Ranking& ranking, bool lists_all, const WriteText& write);
void write_calls_csv(const CallScores& scores, const Ranking& ranking, const WriteText& write);
// Adds to the document, and writes it.
void write_calls_json(Json document, const CallScores& scores, const std::optional<Ranking>& ranking,
                      const WriteText& write);

}  // namespace circlet::app
