// What `predict` prints, and its CSV file.
#pragma once

#include <string>

#include "commands/predict/rows.h"
#include "jobs/infer/predict.h"
#include "render/json.h"

namespace circlet::app {

// The fewest digits that give the output's own value back.
std::string exact_score(const Ranking& ranking, double score);
std::string rounded_score(const Ranking& ranking, double score);
// Its class, if it has one, and its score.
void add_guess(Json& json, const Ranking& ranking, const Guess& guess);

void write_ranking_text(const Ranking& ranking, const KeptColumns& kept, const WriteText& write);
void write_ranking_csv(const Ranking& ranking, const KeptColumns& kept, const WriteText& write);

std::string written_files_text(const Prediction& prediction);
void write_prediction_json(const Prediction& prediction, const WriteText& write);

}  // namespace circlet::app
