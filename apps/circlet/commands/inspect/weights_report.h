// What `inspect --weights` and `--diff` add.
#pragma once

#include <string>
#include <vector>

#include "jobs/inspect/compare.h"
#include "jobs/inspect/weight_statistics.h"
#include "render/json.h"

namespace circlet::app {

std::string weights_text(const Model& model, const std::vector<WeightStatistics>& weights);
Json weights_json(const Model& model, const std::vector<WeightStatistics>& weights);

struct ComparisonReport {
  std::string other_path;
  Format other_format = Format::Circle;
  Comparison comparison;
};

std::string comparison_text(const Model& model, const ComparisonReport& report);
Json comparison_json(const Model& model, const ComparisonReport& report);

}  // namespace circlet::app
