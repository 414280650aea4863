// What `eval` prints.
#pragma once

#include <string>

#include "jobs/infer/evaluate.h"

namespace circlet::app {

std::string evaluation_json(const Evaluation& evaluation, const std::string& loss_name);

// Of many classes it shows only the weakest, unless `lists_all`.
std::string evaluation_text(const Evaluation& evaluation, const std::string& loss_name, bool lists_all);

}  // namespace circlet::app
