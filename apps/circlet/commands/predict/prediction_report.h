// What `predict` prints, and its CSV file.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "jobs/infer/predict.h"

namespace circlet::app {

// Takes the text in pieces, since there is a row for every sample.
using WriteText = std::function<void(std::string_view)>;

void write_ranking_text(const Ranking& ranking, const WriteText& write);
void write_ranking_csv(const Ranking& ranking, const WriteText& write);

std::string written_files_text(const Prediction& prediction);
std::string prediction_json(const Prediction& prediction);

}  // namespace circlet::app
