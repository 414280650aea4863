// The part of stored_metadata.h that is about sound.
#include <algorithm>
#include <limits>

#include "format/metadata/card_tree.h"
#include "format/metadata/stored_metadata.h"

namespace circlet {

std::optional<int> stored_sample_rate(const Model& model) {
  const Index rate = first_port(model, &ModelCard::inputs, ignore_warning).sample_rate.value_or(0);
  if (rate == 0) return std::nullopt;
  return static_cast<int>(std::min<Index>(rate, std::numeric_limits<int>::max()));
}

}  // namespace circlet
