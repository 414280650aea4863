// What `predict` prints, and its CSV file.
#pragma once

#include <string>

#include "commands/predict/rows.h"
#include "jobs/infer/predict.h"

namespace circlet::app {

void write_ranking_text(const Ranking& ranking, const WriteText& write);
void write_ranking_csv(const Ranking& ranking, const WriteText& write);

std::string written_files_text(const Prediction& prediction);
void write_prediction_json(const Prediction& prediction, const WriteText& write);

}  // namespace circlet::app
