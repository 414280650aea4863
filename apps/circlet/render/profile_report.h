// The report of --profile.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "jobs/train/train.h"
#include "render/json.h"

namespace circlet::app {

// A row a node in the order in which they run, then a row for each kind of work, the slowest first.
std::string profile_text(const std::vector<NodeProfile>& nodes);
// No value without a profile.
Json profile_json(const std::vector<NodeProfile>& nodes);

// The data's share is that of the nodes' time. Empty, or null, without a profile.
std::string data_profile_text(const std::optional<DataProfile>& data, const std::vector<NodeProfile>& nodes);
Json data_profile_json(const std::optional<DataProfile>& data, const std::vector<NodeProfile>& nodes);

}  // namespace circlet::app
