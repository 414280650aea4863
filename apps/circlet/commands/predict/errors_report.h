// What `predict` gives for an autoencoder: each sample's error, and whether that makes it an anomaly.
#pragma once

#include "commands/predict/rows.h"
#include "jobs/infer/predict.h"
#include "render/json.h"

namespace circlet::app {

void write_errors_text(const Prediction::Errors& errors, const KeptColumns& kept, const WriteText& write);
void write_errors_csv(const Prediction::Errors& errors, const KeptColumns& kept, const WriteText& write);
Json errors_json(const Prediction::Errors& errors, const KeptColumns& kept);

}  // namespace circlet::app
