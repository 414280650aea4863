// What `inspect --backward` adds.
#pragma once

#include <string>

#include "jobs/inspect/describe_backward.h"
#include "render/json.h"

namespace circlet::app {

std::string backward_text(const Model& model, const BackwardPass& pass);

Json to_json(const BackwardOperator& backward);
Json to_json(const SplitConstant& split);
Json to_json(const GradientStop& stop);
Json to_json(const ListedNode& node);

}  // namespace circlet::app
