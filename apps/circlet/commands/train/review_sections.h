// The parts of a run's page that show single samples: the worst ones, and predicted against actual values.
#pragma once

#include <string>

#include "jobs/review/review.h"
#include "render/json.h"

namespace circlet::app {

// Each is markup, or empty where the review has nothing for it. `about` is a sentence on which samples these are.
std::string worst_samples_section(const Review& review, const std::string& about);
std::string values_section(const Review& review, const std::string& about);

// For drawValues() of web/values.js.
Json value_pairs_json(const Review& review);

}  // namespace circlet::app
