// What `eval` prints.
#pragma once

#include <string>

#include "jobs/infer/evaluate.h"
#include "render/json.h"

namespace circlet::app {

// The figures that `train` also gives, of the model that it wrote.
void add_figures(Json& object, const Evaluation& evaluation);
std::string figures_text(const Evaluation& evaluation);

std::string evaluation_json(const Evaluation& evaluation, const std::string& loss_name);

// Of many classes it shows only the weakest, unless `lists_all`.
std::string evaluation_text(const Evaluation& evaluation, const std::string& loss_name, bool lists_all);

}  // namespace circlet::app
