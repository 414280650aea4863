// What `eval` and `train` say of an autoencoder's thresholds.
#pragma once

#include <string>

#include "jobs/infer/anomaly_scores.h"
#include "render/json.h"

namespace circlet::app {

void add_anomaly_figures(Json& object, const AnomalyScores& scores);
std::string anomalies_text(const AnomalyScores& scores);

Json threshold_json(const ErrorThreshold& threshold);
std::string threshold_text(const ErrorThreshold& threshold);

}  // namespace circlet::app
