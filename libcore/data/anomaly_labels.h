// An autoencoder's data. Its targets are its inputs, so labels are optional, and only tell the anomalies.
#pragma once

#include <optional>
#include <span>

#include "data/sources/source.h"

namespace circlet {

struct AnomalyLabels {
  Column column;  // a label a sample
  Index normal = 0;
  std::string normal_name;

  // Nothing for a label that is ignored.
  std::optional<bool> is_anomaly(Index sample) const;
};

// Whether the first output has a real number for each of the first input's.
bool can_reconstruct(std::span<const Port> inputs, std::span<const Port> outputs);

// Opens the inputs and no targets, and gives the labels if the data has any and the user reads targets. Throws if the
// model is no autoencoder, or no class is known as the normal one.
OpenedData open_to_reconstruct(const GivenData& given, const DataUser& user, std::optional<AnomalyLabels>& labels);

}  // namespace circlet
