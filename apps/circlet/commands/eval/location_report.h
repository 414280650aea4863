// What `eval` and `train` say of a detector or a keypoint model.
#pragma once

#include <string>

#include "jobs/infer/evaluate.h"
#include "render/json.h"

namespace circlet::app {

inline bool locates(const Evaluation& evaluation) { return evaluation.boxes || evaluation.points; }

// "mAP 53.80%, mAP50 86.10%".
std::string location_figures_text(const Evaluation& evaluation);
// Adds the same figures to an object.
void add_location_figures(const Evaluation& evaluation, Json& json);

std::string location_json(const Evaluation& evaluation);
// Of many classes it shows only the weakest, unless `lists_all`.
std::string location_text(const Evaluation& evaluation, bool lists_all);

}  // namespace circlet::app
